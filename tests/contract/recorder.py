"""Stands between one function and moto, and notes the permissions that IAM would ask of each call."""

import http.client
import json
import re
import threading
from urllib.parse import urlsplit

from template import arn

TRANSACTED = {"Put": "PutItem", "Update": "UpdateItem", "Delete": "DeleteItem", "ConditionCheck": "ConditionCheckItem"}
# moto's transactions are not atomic.
ONE_AT_A_TIME = threading.Lock()


def permissions(target, call):
    """Pairs of an action and a resource."""
    match target.split("."):
        case ["DynamoDB_20120810", "TransactWriteItems"]:
            items = [entry for item in call["TransactItems"] for entry in item.items()]
            return {(f"dynamodb:{TRANSACTED[kind]}", table(item["TableName"])) for kind, item in items}
        case ["DynamoDB_20120810", "BatchGetItem"]:
            return {("dynamodb:BatchGetItem", table(name)) for name in call["RequestItems"]}
        case ["DynamoDB_20120810", action]:
            index = f"/index/{call['IndexName']}" if "IndexName" in call else ""
            return {(f"dynamodb:{action}", table(call["TableName"]) + index)}
        case ["AmazonSQS", action]:
            return {(f"sqs:{action.removesuffix('Batch')}", arn("sqs", call["QueueUrl"].rsplit("/", 1)[1]))}
        case ["AWSEvents", "PutEvents"]:
            buses = [entry["EventBusName"] for entry in call["Entries"]]
            return {("events:PutEvents", arn("events", f"event-bus/{bus}")) for bus in buses}
        case ["AmazonSSM", "GetParametersByPath"]:
            return {("ssm:GetParametersByPath", arn("ssm", f"parameter{call['Path']}"))}
    return {(target, "a call that the recorder does not know")}


def table(name):
    return arn("dynamodb", f"table/{name}")


def s3_permissions(method, url, body, status):
    name, _, key = url.path[1:].partition("/")
    bucket = f"arn:aws:s3:::{name}"
    if method == "GET" and "list-type" in url.query:
        return {("s3:ListBucket", bucket)}
    if method == "POST" and url.query.startswith("delete"):
        return {("s3:DeleteObject", f"{bucket}/{key}") for key in re.findall("<Key>(.+?)</Key>", body.decode())}
    if url.query or not key:
        return {(f"{method} {url.geturl()}", "a call that the recorder does not know")}
    action = {"GET": "GetObject", "HEAD": "GetObject", "PUT": "PutObject", "DELETE": "DeleteObject"}[method]
    # S3 admits that an object is missing only to a caller who may list the bucket.
    return {(f"s3:{action}", f"{bucket}/{key}")} | ({("s3:ListBucket", bucket)} if status == 404 else set())


class Recorder:
    """It takes each message's delay off and keeps it in `delays`, so that a test checks a wait without waiting."""

    def __init__(self, moto):
        self.moto, self.used, self.delays = moto, set(), []

    def answer(self, request, body):
        target = request.headers["X-Amz-Target"]
        if target == "AmazonSQS.SendMessageBatch":
            call = json.loads(body)
            self.delays += [entry.pop("DelaySeconds", 0) for entry in call["Entries"]]
            body = json.dumps(call).encode()
        headers = {name: value for name, value in request.headers.items() if name.lower() != "content-length"}
        with ONE_AT_A_TIME:
            connection = http.client.HTTPConnection(urlsplit(self.moto).netloc)
            connection.request(request.command, request.path, body, headers)
            reply = connection.getresponse()
            content = reply.read()
            connection.close()
        if target:
            self.used.update(permissions(target, json.loads(body)))
        else:
            self.used.update(s3_permissions(request.command, urlsplit(request.path), body, reply.status))
        hop = {"Connection", "Date", "Server", "Transfer-Encoding"}
        return (
            reply.status,
            {name.title(): value for name, value in reply.getheaders() if name.title() not in hop},
            content,
        )
