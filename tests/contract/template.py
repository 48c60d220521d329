"""A CloudFormation template with its references worked out, for moto's account and region."""

import re
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
ACCOUNT, REGION, STACK = "123456789012", "us-east-1", "stack"
NO_VALUE = object()


class Loader(yaml.SafeLoader):
    """Reads `!Ref X` as {"!Ref": "X"}, and so on."""


def construct_intrinsic(loader, name, node):
    read = loader.construct_scalar if isinstance(node, yaml.ScalarNode) else loader.construct_sequence
    return {f"!{name}": read(node)}


Loader.add_multi_constructor("!", construct_intrinsic)


def arn(service, resource):
    return f"arn:aws:{service}:{REGION}:{ACCOUNT}:{resource}"


class Template:
    """A resource that the template does not name is named after its logical id."""

    def __init__(self, path="template.yaml", **parameters):
        self.source = yaml.load((ROOT / path).read_text(), Loader)
        self.values = {name: parameter["Default"] for name, parameter in self.source["Parameters"].items()} | parameters
        self.values |= {"AWS::AccountId": ACCOUNT, "AWS::Region": REGION, "AWS::StackName": STACK}
        self.values |= {"AWS::Partition": "aws", "AWS::URLSuffix": "amazonaws.com", "AWS::NoValue": NO_VALUE}
        self.types = {
            name: resource["Type"].removeprefix("AWS::")
            for name, resource in self.source["Resources"].items()
            if "Condition" not in resource or self.holds(resource["Condition"])
        }

    def __getitem__(self, name):
        return self.resolve(self.source["Resources"][name].get("Properties", {}))

    def all(self, kind):
        return {name: self[name] for name, its_kind in self.types.items() if its_kind == kind}

    def functions(self):
        shared, functions = self.resolve(self.source["Globals"]["Function"]), {}
        for name, own in self.all("Serverless::Function").items():
            variables = shared["Environment"]["Variables"] | own.get("Environment", {}).get("Variables", {})
            functions[name.removesuffix("Function")] = shared | own | {"Environment": variables}
        return functions

    def triggers(self, function, kind):
        events = self[f"{function}Function"]["Events"].values()
        return [event["Properties"] for event in events if event["Type"] == kind]

    def at(self, its_arn):
        [name] = [name for name in self.types if self.arn(name) == its_arn]
        return name

    def holds(self, condition):
        return self.resolve(self.source["Conditions"][condition])

    def ref(self, name):
        if name in self.values:
            return self.values[name]
        match self.types[name]:
            case "Events::EventBus":
                return self[name]["Name"]
            case "Logs::LogGroup":
                return self[name]["LogGroupName"]
            case "S3::Bucket":
                return name.lower()
            case "SQS::Queue":
                return f"https://sqs.{REGION}.amazonaws.com/{ACCOUNT}/{name}"
        return name

    def arn(self, name):
        return {
            "DynamoDB::Table": arn("dynamodb", f"table/{name}"),
            "Events::EventBus": arn("events", f"event-bus/{self.ref(name)}"),
            "Logs::LogGroup": arn("logs", f"log-group:{self.ref(name)}:*"),
            "S3::Bucket": f"arn:aws:s3:::{self.ref(name)}",
            "SQS::Queue": arn("sqs", name),
        }.get(self.types[name], name)

    def lookup(self, reference):
        name, _, attribute = reference.partition(".")
        return {"": self.ref, "Arn": self.arn, "QueueName": str}[attribute](name)

    def resolve(self, value):
        match value:
            case {"!Ref": reference} | {"!GetAtt": reference}:
                return self.lookup(reference)
            case {"!Sub": text}:
                return re.sub(r"\$\{(.+?)\}", lambda found: self.lookup(found[1]), text)
            case {"!If": [condition, then, otherwise]}:
                return self.resolve(then if self.holds(condition) else otherwise)
            case {"!Equals": [one, other]}:
                return self.resolve(one) == self.resolve(other)
            case {"!Not": [inner]}:
                return not self.resolve(inner)
            case dict():
                assert not any(key.startswith("!") for key in value), f"{value} is not understood"
                return {key: self.resolve(inner) for key, inner in value.items()}
            case list():
                return [inner for inner in map(self.resolve, value) if inner is not NO_VALUE]
        return value
