"""The built functions, and what they rely on in the template. Run scripts/build-lambda first."""

import json

import pytest
from moto.server import ThreadedMotoServer

from stack import Stack, properties


@pytest.fixture
def stack(peer, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    moto = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    moto.start()
    stack = Stack(f"http://127.0.0.1:{moto.get_host_and_port()[1]}", {"WATCHBELL_ALLOW_ORIGINS": peer.origin})
    yield stack
    stack.stop()
    moto.stop()


def test_a_change_reaches_the_webhook_and_the_bus(stack, peer):
    name = stack.environment["WATCHBELL_PARAMETER_PATH"] + "/WATCHBELL_ADMIN_TOKEN"
    stack.ssm.put_parameter(Name=name, Value="token", Type="SecureString")
    heard = stack.sqs.create_queue(QueueName="heard")["QueueUrl"]
    stack.events.put_rule(Name="all", EventBusName="Bus", EventPattern='{"source": ["watchbell"]}')
    heard_arn = "arn:aws:sqs:us-east-1:123456789012:heard"
    stack.events.put_targets(Rule="all", EventBusName="Bus", Targets=[{"Id": "heard", "Arn": heard_arn}])

    def post(path, headers, body=None):
        return json.loads(stack.request("POST", path, headers, body))["data"]

    admin = {"Authorization": "Bearer token"}
    account = post("/admin/accounts", admin, {"trusted": True, "credits": 5})["id"]
    user = {"x-api-key": post(f"/admin/accounts/{account}/keys", admin, {})["key"]}
    peer.documents["/doc"] = b'{"n": 1}'
    target = {"platform": "web", "endpoint": "json", "params": {"url": f"{peer.origin}/doc"}}
    monitor = post("/v1/monitors", user, {"target": target, "interval": "1h", "webhook": {"url": peer.origin}})["id"]

    # Without the API's own message, only the scheduler can bring the baseline about.
    stack.sqs.purge_queue(QueueUrl=stack.refs["RunsQueue"])
    stack.functions["Scheduler"].invoke({"source": "aws.scheduler", "detail": "{}"})
    stack.work("Runner", "RunsQueue")
    peer.documents["/doc"] = b'{"n": 2}'
    assert post(f"/v1/monitors/{monitor}/run", user)["status"] == "changed"
    stack.work("Deliverer", "DeliveriesQueue")

    event = json.loads(peer.webhooks.get(timeout=5)[1])
    assert event["delta"]["changed"][0]["fields"]["n"]["to"] == 2
    assert json.loads(stack.sqs.receive_message(QueueUrl=heard)["Messages"][0]["Body"])["detail"] == event
    assert json.loads(stack.request("GET", "/account", user))["credits_remaining"] == 3
    export = stack.request("GET", f"/v1/monitors/{monitor}/export", user, query={"kind": "changes"})
    assert export.endswith(",changed,item,n,1,2,1,100\r\n")


@pytest.mark.parametrize("function", ["RunnerFunction", "DelivererFunction"])
def test_a_failed_message_is_retried_and_not_lost(function):
    [source] = [event["Properties"] for event in properties(function)["Events"].values()]
    queue = properties(source["Queue"]["GetAtt"].split(".")[0])
    assert source["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    assert queue["VisibilityTimeout"] >= 6 * properties(function)["Timeout"]
    assert queue["RedrivePolicy"]["maxReceiveCount"] >= 5
