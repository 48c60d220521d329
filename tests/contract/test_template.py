"""What the template promises and no stand-in for AWS would show."""

import json
import math
from http import HTTPStatus

import jsonschema_rs
import pytest

from template import Template

TEMPLATE = Template()
FUNCTIONS = TEMPLATE.functions()


@pytest.mark.parametrize("function", ["Runner", "Deliverer"])
def test_a_message_outlasts_its_tries(function):
    [source] = TEMPLATE.triggers(function, "SQS")
    queue = TEMPLATE[TEMPLATE.at(source["Queue"])]
    assert queue["VisibilityTimeout"] >= 6 * FUNCTIONS[function]["Timeout"]
    assert TEMPLATE[TEMPLATE.at(queue["RedrivePolicy"]["deadLetterTargetArn"])]["MessageRetentionPeriod"] == 14 * 86400
    assert "MaximumBatchingWindowInSeconds" not in source, "any window can add 20 s"


def test_the_api_has_room_in_a_quota_of_ten():
    at_once = 0
    for name, function in FUNCTIONS.items():
        assert "ReservedConcurrentExecutions" not in function, "a new account refuses it"
        at_once += sum(source["ScalingConfig"]["MaximumConcurrency"] for source in TEMPLATE.triggers(name, "SQS"))
        if TEMPLATE.triggers(name, "ScheduleV2"):
            assert function["EventInvokeConfig"] == {"MaximumRetryAttempts": 0, "MaximumEventAgeInSeconds": 60}
            at_once += math.ceil(function["Timeout"] / 60)
    assert at_once < 10


def test_the_gateway_is_regional_and_throttled():
    gateway = Template(RequestsPerSecond=7, RequestBurst=9)["Gateway"]
    assert gateway["EndpointConfiguration"] == {"Type": "REGIONAL"}
    everywhere = {"ResourcePath": "/*", "HttpMethod": "*"}
    assert gateway["MethodSettings"] == [everywhere | {"ThrottlingRateLimit": 7, "ThrottlingBurstLimit": 9}]


def test_only_the_deliverer_may_loop():
    assert [name for name, function in FUNCTIONS.items() if function.get("RecursiveLoop") == "Allow"] == ["Deliverer"]


def test_data_outlives_the_stack():
    for name in [*TEMPLATE.all("DynamoDB::Table"), *TEMPLATE.all("S3::Bucket")]:
        resource = TEMPLATE.source["Resources"][name]
        assert (resource["DeletionPolicy"], resource["UpdateReplacePolicy"]) == ("RetainExceptOnCreate", "Retain")
    assert TEMPLATE["Table"]["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]


def test_every_function_is_watched_and_its_log_expires():
    kept = {group["LogGroupName"]: group["RetentionInDays"] for group in TEMPLATE.all("Logs::LogGroup").values()}
    assert kept == {function["LoggingConfig"]["LogGroup"]: 30 for function in FUNCTIONS.values()}
    assert len(kept) == len(FUNCTIONS)
    metrics = [entry["MetricStat"]["Metric"] for entry in TEMPLATE["CrashesAlarm"]["Metrics"] if "MetricStat" in entry]
    assert {metric["Dimensions"][0]["Value"] for metric in metrics} == set(TEMPLATE.all("Serverless::Function"))


def test_alarms_go_to_the_address_if_there_is_one():
    assert TEMPLATE.all("SNS::Subscription") == {}
    [subscription] = Template(AlarmEmail="a@example.com").all("SNS::Subscription").values()
    assert subscription["Endpoint"] == "a@example.com"
    actions = [alarm["AlarmActions"] for alarm in TEMPLATE.all("CloudWatch::Alarm").values()]
    assert actions == [[subscription["TopicArn"]]] * 4


def test_the_architecture_is_a_parameter():
    for template, architecture in [(TEMPLATE, "x86_64"), (Template(Architecture="arm64"), "arm64")]:
        assert {tuple(function["Architectures"]) for function in template.functions().values()} == {(architecture,)}


def test_the_gateways_own_errors_have_both_shapes(api):
    components = api.session.get(f"{api.url}/openapi.json").json()["components"]
    responses = TEMPLATE["Gateway"]["GatewayResponses"]
    assert {"DEFAULT_4XX", "DEFAULT_5XX", "THROTTLED"} <= set(responses)
    for response in responses.values():
        text = response["ResponseTemplates"]["application/json"]
        body = json.loads(text.replace("$context.error.messageString", '"Bad request"'))
        for shape in ["Failure", "ProblemDocument"]:
            jsonschema_rs.validate({"$ref": f"#/components/schemas/{shape}", "components": components}, body)
        status = HTTPStatus(int(response["StatusCode"]))
        assert (body["status"], body["title"]) == (status, status.phrase)
        assert body["error"] == {"type": body["code"].upper(), "message": body["detail"]}
