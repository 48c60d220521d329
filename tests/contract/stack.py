"""The Lambda binaries as template.yaml deploys them, over moto and a small Runtime API, all on loopback."""

import json
import queue
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import boto3
import yaml

ROOT = Path(__file__).parents[2]


class Loader(yaml.SafeLoader):
    """Reads `!Ref X` as {"Ref": "X"}, and so on."""


def construct_intrinsic(loader, name, node):
    read = loader.construct_scalar if isinstance(node, yaml.ScalarNode) else loader.construct_sequence
    return {name: read(node)}


Loader.add_multi_constructor("!", construct_intrinsic)
TEMPLATE = yaml.load((ROOT / "template.yaml").read_text(), Loader)


def properties(resource):
    return TEMPLATE["Resources"][resource]["Properties"]


class RuntimeApi(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        event = json.dumps(self.server.events.get()).encode()
        self.send_response(200)
        self.send_header("Lambda-Runtime-Aws-Request-Id", "request")
        self.send_header("Lambda-Runtime-Deadline-Ms", "9999999999999")
        self.send_header("Content-Length", str(len(event)))
        self.end_headers()
        self.wfile.write(event)

    def do_POST(self):
        self.server.results.put((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(202)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


class Function:
    def __init__(self, resource, environment):
        self.runtime = ThreadingHTTPServer(("127.0.0.1", 0), RuntimeApi)
        self.runtime.events, self.runtime.results = queue.Queue(), queue.Queue()
        threading.Thread(target=self.runtime.serve_forever, daemon=True).start()
        provided = {
            "AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{self.runtime.server_port}",
            "AWS_LAMBDA_FUNCTION_NAME": resource,
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "512",
            "AWS_LAMBDA_FUNCTION_VERSION": "$LATEST",
        }
        own = properties(resource).get("Environment", {}).get("Variables", {})
        bootstrap = ROOT / properties(resource)["CodeUri"] / "bootstrap"
        self.process = subprocess.Popen([bootstrap], env=environment | provided | own)

    def invoke(self, event):
        self.runtime.events.put(event)
        path, result = self.runtime.results.get(timeout=30)
        assert path.endswith("/response"), result
        return json.loads(result)


class Stack:
    def __init__(self, endpoint, settings):
        session = boto3.Session("none", "none", region_name="us-east-1")
        self.sqs, self.events, self.ssm, dynamodb = (
            session.client(service, endpoint_url=endpoint) for service in ["sqs", "events", "ssm", "dynamodb"]
        )
        schema = ["BillingMode", "AttributeDefinitions", "KeySchema", "GlobalSecondaryIndexes"]
        dynamodb.create_table(TableName="Table", **{name: properties("Table")[name] for name in schema})
        self.events.create_event_bus(Name="Bus")
        queues = ["RunsQueue", "DeliveriesQueue"]
        self.refs = {"Table": "Table", "Bus": "Bus"}
        self.refs |= {name: self.sqs.create_queue(QueueName=name)["QueueUrl"] for name in queues}

        variables = TEMPLATE["Globals"]["Function"]["Environment"]["Variables"]
        self.environment = {name: self.resolve(value) for name, value in variables.items()} | settings
        self.environment |= {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": "none",
            "AWS_SECRET_ACCESS_KEY": "none",
            "AWS_REGION": "us-east-1",
        }
        names = ["Api", "Scheduler", "Runner", "Deliverer"]
        self.functions = {name: Function(f"{name}Function", self.environment) for name in names}

    def resolve(self, value):
        [(intrinsic, argument)] = value.items()
        if intrinsic == "If":
            return self.resolve(argument[1])
        return self.refs[argument] if intrinsic == "Ref" else argument.replace("${AWS::StackName}", "stack")

    def request(self, method, path, headers, body=None, query=None):
        """As API Gateway sends it, under a stage."""
        event = {
            "resource": "/{proxy+}",
            "path": path,
            "httpMethod": method,
            "headers": {"Host": "id.execute-api.us-east-1.amazonaws.com"} | headers,
            "multiValueQueryStringParameters": {name: [value] for name, value in (query or {}).items()},
            "requestContext": {"stage": "api", "httpMethod": method, "path": f"/api{path}", "identity": {}},
            "body": None if body is None else json.dumps(body),
            "isBase64Encoded": False,
        }
        reply = self.functions["Api"].invoke(event)
        assert reply["statusCode"] < 300 and not reply["isBase64Encoded"], reply
        return reply["body"]

    def work(self, function, queue_name):
        """Hands the queue's messages to a function, as an event source mapping does."""
        url = self.refs[queue_name]
        messages = self.sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, WaitTimeSeconds=5)["Messages"]
        records = [{"messageId": message["MessageId"], "body": message["Body"]} for message in messages]
        assert self.functions[function].invoke({"Records": records}) == {"batchItemFailures": []}

    def stop(self):
        for function in self.functions.values():
            function.process.kill()
            function.process.wait()
