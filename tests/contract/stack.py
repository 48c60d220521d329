"""The Lambda binaries as template.yaml deploys them, over moto, all on loopback."""

import functools
import json
import logging
import os
import re
from contextlib import ExitStack

import boto3
import requests
from moto.server import ThreadedMotoServer

import events
import loopback
import runtime
from recorder import Recorder
from template import REGION, STACK, Template

# So that no SDK looks for credentials anywhere.
OFFLINE = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "none", "AWS_SECRET_ACCESS_KEY": "none"}


@functools.cache
def moto():
    os.environ.update(OFFLINE, NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    return f"http://127.0.0.1:{server.get_host_and_port()[1]}"


@functools.cache
def client(service):
    endpoint = moto()
    return boto3.Session("none", "none", region_name=REGION).client(service, endpoint_url=endpoint)


class Stack(ExitStack):
    def __init__(self, **parameters):
        super().__init__()
        self.template, self.started = Template(**parameters), {}
        self.recorders = {name: Recorder(moto()) for name in self.template.functions()}
        requests.post(f"{moto()}/moto-api/reset").raise_for_status()
        self.create(self.template)
        if self.template.all("Events::EventBus"):
            self.create(Template("infra/example-rule.yaml", Bus=STACK))
        self.peer = self.enter_context(loopback.peer())

    @staticmethod
    def create(template):
        for name, table in template.all("DynamoDB::Table").items():
            schema = ["BillingMode", "AttributeDefinitions", "KeySchema", "GlobalSecondaryIndexes"]
            client("dynamodb").create_table(TableName=name, **{part: table[part] for part in schema})
        for name in template.all("S3::Bucket"):
            client("s3").create_bucket(Bucket=template.ref(name))
        for name, queue in sorted(template.all("SQS::Queue").items(), key=lambda entry: "RedrivePolicy" in entry[1]):
            client("sqs").create_queue(QueueName=name, Attributes={key: json.dumps(queue[key]) for key in queue})
        for bus in template.all("Events::EventBus").values():
            client("events").create_event_bus(**bus)
        for name, rule in template.all("Events::Rule").items():
            bus = {"EventBusName": rule["EventBusName"]}
            client("events").put_rule(Name=name, EventPattern=json.dumps(rule["EventPattern"]), **bus)
            client("events").put_targets(Rule=name, Targets=rule["Targets"], **bus)

    def __getitem__(self, name):
        """A function, which starts on first use."""
        if name not in self.started:
            environment = OFFLINE | {
                "AWS_ENDPOINT_URL": self.enter_context(loopback.serve(self.recorders[name].answer)).origin,
                "AWS_REGION": REGION,
                "WATCHBELL_ALLOW_ORIGINS": self.peer.origin,
                "WATCHBELL_UPSTREAM_BASE": self.peer.origin,
                "WATCHBELL_CACHE_SECONDS": "0",
            }
            self.started[name] = self.enter_context(runtime.start(name, self.template.functions()[name], environment))
        return self.started[name]

    def request(self, method, target, headers, body=None):
        event = events.gateway(self.template["Gateway"]["StageName"], method, target, headers, body)
        reply = self["Api"].invoke(event)
        # The gateway has no binary media types, so it would pass base64 on as it is.
        assert not reply["isBase64Encoded"], reply
        return reply

    def gateway(self, request, body):
        """For `loopback.serve`: API Gateway, for clients that speak HTTP."""
        target = request.path.removeprefix(f"/{self.template['Gateway']['StageName']}")
        reply = self.request(request.command, target, dict(request.headers), body.decode())
        headers = {name.title(): values[-1] for name, values in reply["multiValueHeaders"].items()}
        return reply["statusCode"], headers, (reply.get("body") or "").encode()

    def call(self, method, target, body=None):
        """As the operator and the user, after `sign_up`. The envelope is taken off."""
        text = body if body is None or isinstance(body, str) else json.dumps(body)
        reply = self.request(method, target, self.headers, text)
        assert reply["statusCode"] < 300, reply
        answer = json.loads(reply["body"])
        return answer.get("data", answer)

    def sign_up(self, **account):
        path = self.template.resolve(self.template.source["Outputs"]["ParameterPath"]["Value"])
        client("ssm").put_parameter(Name=f"{path}/WATCHBELL_ADMIN_TOKEN", Value="token", Type="SecureString")
        self.headers = {"Authorization": "Bearer token"}
        made = self.call("POST", "/admin/accounts", {"trusted": True, **account})
        self.key = self.call("POST", f"/admin/accounts/{made['id']}/keys", {})
        self.headers["x-api-key"] = self.key["key"]

    def tick(self, function, outcome="response"):
        [schedule] = self.template.triggers(function, "ScheduleV2")
        assert schedule == {"ScheduleExpression": "rate(1 minute)", "OmitName": True}
        return self[function].invoke(events.schedule(), outcome)

    def receive(self, queue, count=10):
        wanted = {"MaxNumberOfMessages": count, "MessageSystemAttributeNames": ["All"]}
        return client("sqs").receive_message(QueueUrl=queue, **wanted).get("Messages", [])

    def work(self, function):
        """Hands over one batch as the event source mapping does, and gives the bodies of the messages that failed."""
        [source] = self.template.triggers(function, "SQS")
        queue = self.template.at(source["Queue"])
        messages = self.receive(queue, source["BatchSize"])
        assert messages, f"{queue} is empty"
        reported = self[function].invoke(events.sqs(source["Queue"], messages))["batchItemFailures"]
        is_heeded = "ReportBatchItemFailures" in source.get("FunctionResponseTypes", [])
        failed = [message for message in messages if is_heeded and {"itemIdentifier": message["MessageId"]} in reported]
        for message in messages:
            handle = {"QueueUrl": queue, "ReceiptHandle": message["ReceiptHandle"]}
            if message in failed:
                client("sqs").change_message_visibility(VisibilityTimeout=0, **handle)
            else:
                client("sqs").delete_message(**handle)
        return [message["Body"] for message in failed]

    def bus_events(self):
        """What the example rule has passed on since the last call."""
        return [json.loads(message["Body"]) for message in self.receive("Queue")]

    def metric(self, alarm):
        """The values that the template's log filters have given to the metric that an alarm watches."""
        watched, values = (self.template[alarm]["Namespace"], self.template[alarm]["MetricName"]), []
        for name, function in self.started.items():
            group = self.template.functions()[name]["LoggingConfig"]["LogGroup"]
            for log_filter in self.template.all("Logs::MetricFilter").values():
                [metric] = log_filter["MetricTransformations"]
                if (log_filter["LogGroupName"], metric["MetricNamespace"], metric["MetricName"]) == (group, *watched):
                    field, text = re.fullmatch(r'\{ \$\.(\w+) = "(.+)" \}', log_filter["FilterPattern"]).groups()
                    value, lines = metric["MetricValue"], function.lines(**{field: text})
                    values += [line[value[2:]] if value.startswith("$.") else int(value) for line in lines]
        return values
