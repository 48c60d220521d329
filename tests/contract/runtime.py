"""Runs a built function under a small Lambda Runtime API."""

import json
import queue
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import loopback
from template import ROOT


class Function:
    def __init__(self, timeout, log):
        self.events, self.results, self.timeout, self.log = queue.Queue(), queue.Queue(), timeout, log

    def answer(self, request, body):
        if request.command == "POST":
            self.results.put((request.path.rsplit("/", 1)[1], json.loads(body)))
            return 202, {}, b""
        event = json.dumps(self.events.get()).encode()
        deadline = int((time.time() + self.timeout) * 1000)
        return 200, {"Lambda-Runtime-Aws-Request-Id": uuid.uuid4(), "Lambda-Runtime-Deadline-Ms": deadline}, event

    def invoke(self, event, outcome="response"):
        self.events.put(event)
        kind, result = self.results.get(timeout=self.timeout)
        assert kind == outcome, result
        return result

    def lines(self, **fields):
        """The lines of its log that have these fields. Every line must be JSON."""
        return [line for line in map(json.loads, self.log.read_text().splitlines()) if fields.items() <= line.items()]


@contextmanager
def start(name, properties, environment):
    with tempfile.NamedTemporaryFile() as log:
        function = Function(properties["Timeout"], Path(log.name))
        with loopback.serve(function.answer) as runtime:
            provided = {
                "AWS_LAMBDA_RUNTIME_API": runtime.origin.removeprefix("http://"),
                "AWS_LAMBDA_FUNCTION_NAME": name,
                "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(properties["MemorySize"]),
                "AWS_LAMBDA_FUNCTION_VERSION": "$LATEST",
            }
            environment = properties["Environment"] | provided | environment
            program = ROOT / properties["CodeUri"] / properties["Handler"]
            with subprocess.Popen([program], env=environment, stdout=log, stderr=log) as process:
                try:
                    yield function
                finally:
                    process.kill()
                    print(name, function.log.read_text(), sep="\n")
