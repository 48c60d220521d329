"""Schemathesis must find no server error, and no reply that the OpenAPI document does not describe."""

import json
import os
import subprocess
import time
from pathlib import Path

import jsonschema_rs

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "ignored_auth",
]
# The stand-in source has few documents, and a source's failure is a documented 502.
CONFIG = """
[checks.not_a_server_error]
expected-statuses = ["2xx", "4xx", 502]
"""


def monitor_with_history(api, peer, **settings):
    rules = [{"on": "new_items"}, {"on": "field_change", "field": "n"}, {"on": "field_change", "field": "missing"}]
    target = {"platform": "web", "endpoint": "json", "params": {"url": f"{peer.origin}/doc"}}
    peer.documents["/doc"] = b'[{"id": 1, "n": 0}, {"id": 2}]'
    body = {"target": target, "interval": "1h", "rules": rules, "webhook": {"url": peer.origin}}
    monitor = api.call("POST", "/v1/monitors", body | settings)["id"]
    while not api.call("GET", f"/v1/monitors/{monitor}")["runs"]:
        time.sleep(0.01)
    for document in [None, b'[{"id": 1, "n": 1.5}, {"id": 3, "title": "t", "url": "u"}]']:
        peer.documents["/doc"] = document
        api.call("POST", f"/v1/monitors/{monitor}/run")
    return monitor


def test_replies_keep_to_the_document(api, peer, tmp_path):
    account = api.call("POST", "/admin/accounts", {"credits": 5})["id"]
    ids = {
        "/stories": [api.index("Port strike halts Rotterdam", range(2))],
        "/watches": [api.call("POST", "/watches", {"interval_minutes": 15, "webhook_url": peer.origin})["id"]],
        "/v1/monitors": [monitor_with_history(api, peer) for _ in range(2)],
        "/admin/accounts": [account],
        "/admin/keys": [api.call("POST", f"/admin/accounts/{account}/keys", {})["id"]],
    }
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    environment = os.environ | {
        "KNOWN": json.dumps({"url": f"{peer.origin}/doc", "ids": ids}),
        "SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("hooks.py")),
        "NO_PROXY": "127.0.0.1",
    }
    command = ["schemathesis", "run", f"{api.url}/openapi.json", "--checks", ",".join(CHECKS), "--seed", "1"]
    command += ["--max-examples", os.environ.get("EXAMPLES", "30"), "--phases", "examples,coverage,fuzzing"]
    # It discards many of its own strings as unfit for a path, which says nothing about the server.
    command += ["--suppress-health-check", "filter_too_much"]
    for name, value in api.headers.items():
        command += ["--header", f"{name}: {value}"]
    assert subprocess.run(command, env=environment, cwd=tmp_path, check=False).returncode == 0


def test_webhooks_keep_to_the_document(api, peer):
    monitor = monitor_with_history(api, peer, options={"alert_after_failures": 1})
    api.call("POST", f"/v1/monitors/{monitor}/webhook/test")
    api.index("Port strike halts Rotterdam", range(2))
    api.call("POST", "/watches", {"interval_minutes": 15, "webhook_url": peer.origin})
    heard = [peer.webhooks.get(timeout=10) for _ in range(5)]
    key = api.call("GET", f"/v1/monitors/{monitor}")["key_id"]
    api.call("PATCH", f"/admin/keys/{key}", {"credit_limit": 0})
    assert api.session.post(f"{api.url}/v1/monitors/{monitor}/run", headers=api.headers).status_code == 402
    heard += [peer.webhooks.get(timeout=10) for _ in ["the failed run", "the pause"]]

    document = api.session.get(f"{api.url}/openapi.json").json()
    seen = set()
    for headers, body in heard:
        event = headers["Onekey-Event"] or headers["x-unzoi-event"]
        operation = document["webhooks"][event]["post"]
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        jsonschema_rs.validate(schema | {"components": document["components"]}, json.loads(body))
        assert all(header["name"] in headers for header in operation["parameters"])
        seen.add(event)
    # Growth takes a second run, which is minutes away. It has the schema of a new story.
    assert seen == set(document["webhooks"]) - {"story_growth"}
