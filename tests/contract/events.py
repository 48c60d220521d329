"""The events that API Gateway, SQS and EventBridge Scheduler hand to a function."""

import time
import uuid
from urllib.parse import parse_qs, urlsplit

from template import ACCOUNT, REGION, arn

HOST = f"a1b2c3d4e5.execute-api.{REGION}.amazonaws.com"


def gateway(stage, method, target, headers, body):
    url, headers = urlsplit(target), {"Host": HOST, "X-Forwarded-Proto": "https", "X-Forwarded-Port": "443"} | headers
    query, resource = parse_qs(url.query), "/" if url.path == "/" else "/{proxy+}"
    return {
        "resource": resource,
        "path": url.path,
        "httpMethod": method,
        "headers": headers,
        "multiValueHeaders": {name: [value] for name, value in headers.items()},
        "queryStringParameters": {name: values[-1] for name, values in query.items()} or None,
        "multiValueQueryStringParameters": query or None,
        "pathParameters": None if url.path == "/" else {"proxy": url.path[1:]},
        "stageVariables": None,
        "requestContext": {
            "resourceId": "2gxmpl",
            "resourcePath": resource,
            "httpMethod": method,
            "requestTimeEpoch": int(time.time() * 1000),
            "path": f"/{stage}{url.path}",
            "accountId": ACCOUNT,
            "protocol": "HTTP/1.1",
            "stage": stage,
            "domainPrefix": HOST.split(".")[0],
            "domainName": HOST,
            "apiId": HOST.split(".")[0],
            "requestId": str(uuid.uuid4()),
            "identity": {"sourceIp": "192.0.2.1", "userAgent": None, "caller": None, "user": None},
        },
        "body": body or None,
        "isBase64Encoded": False,
    }


def sqs(queue_arn, messages):
    records = [
        {
            "messageId": message["MessageId"],
            "receiptHandle": message["ReceiptHandle"],
            "body": message["Body"],
            "attributes": message["Attributes"],
            "messageAttributes": {},
            "md5OfBody": message["MD5OfBody"],
            "eventSource": "aws:sqs",
            "eventSourceARN": queue_arn,
            "awsRegion": REGION,
        }
        for message in messages
    ]
    return {"Records": records}


def schedule():
    return {
        "version": "0",
        "id": str(uuid.uuid4()),
        "detail-type": "Scheduled Event",
        "source": "aws.scheduler",
        "account": ACCOUNT,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "region": REGION,
        "resources": [arn("scheduler", "schedule/default/Tick")],
        "detail": "{}",
    }
