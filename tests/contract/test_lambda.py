"""The built functions, and their roles against what they did. Run scripts/build-lambda first."""

from fnmatch import fnmatchcase

import pytest

from journeys import JOURNEYS
from template import Template, arn

TEMPLATE = Template()
FUNCTIONS = TEMPLATE.functions()


def listed(value):
    return value if isinstance(value, list) else [value]


def allowed(function):
    role, pairs = TEMPLATE[TEMPLATE.at(FUNCTIONS[function]["Role"])], set()
    assert set(role) == {"AssumeRolePolicyDocument", "Policies"}, "a managed policy would go unchecked"
    for policy in role["Policies"]:
        for statement in policy["PolicyDocument"]["Statement"]:
            assert statement["Effect"] == "Allow" and set(statement) == {"Effect", "Action", "Resource"}
            actions, resources = listed(statement["Action"]), listed(statement["Resource"])
            pairs |= {(action, resource) for action in actions for resource in resources}
    return pairs


def used(function):
    pairs = {pair for journey in JOURNEYS for pair in journey()[function]}
    # Lambda makes these calls itself, under the function's role.
    group = arn("logs", f"log-group:{FUNCTIONS[function]['LoggingConfig']['LogGroup']}:*")
    pairs |= {("logs:CreateLogStream", group), ("logs:PutLogEvents", group)}
    for source in TEMPLATE.triggers(function, "SQS"):
        pairs |= {
            (f"sqs:{call}", source["Queue"]) for call in ["DeleteMessage", "GetQueueAttributes", "ReceiveMessage"]
        }
    # Objects have random names, so a whole bucket is as narrow as a role can be.
    bucket = TEMPLATE.arn("Segments")
    return {(action, f"{bucket}/*" if fnmatchcase(on, f"{bucket}/*") else on) for action, on in pairs}


@pytest.mark.parametrize("journey", JOURNEYS, ids=lambda journey: journey.__name__)
def test_journey(journey):
    assert journey()["Api"]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_role_allows_what_its_function_does_and_nothing_else(function):
    assert used(function) - allowed(function) == set(), "the role does not name these"
    assert allowed(function) - used(function) == set(), "no journey needs these"
