"""Stripe's library verifies the same scheme as Onekey-Signature, so it is a check that Watchbell did not write."""

import json
import os
import time
from pathlib import Path

import pytest
import stripe

REPO = "/api.github.com/repos/hub4j/github-api"


def written():
    return {"id": 1, "description": "café 🙂", "stargazers_count": 1230}


def recorded():
    folder = os.environ.get("WATCHBELL_TEST_DATA")
    if not folder or not Path(folder, "upstreams").is_dir():
        pytest.skip("needs the recorded responses")
    return json.loads(Path(folder, "upstreams/github/repo.json").read_text())


@pytest.mark.parametrize("load", [written, recorded])
def test_stripe_verifies_a_change(api, peer, load):
    repo = load()
    peer.documents[REPO] = json.dumps(repo).encode()
    target = {"platform": "github", "endpoint": "repo", "params": {"owner": "hub4j", "repo": "github-api"}}
    monitor = api.call("POST", "/v1/monitors", {"target": target, "interval": "1h", "webhook": {"url": peer.origin}})
    path, secret = f"/v1/monitors/{monitor['id']}", monitor["webhook"]["secret"]
    for _ in range(1000):
        if api.call("GET", path)["runs"]:
            break
        time.sleep(0.01)

    peer.documents[REPO] = json.dumps(repo | {"stargazers_count": 1231}).encode()
    api.call("POST", f"{path}/run")
    headers, body = peer.webhooks.get(timeout=10)
    signature = headers["Onekey-Signature"]
    assert stripe.WebhookSignature.verify_header(body.decode(), signature, secret, tolerance=300)
    assert json.loads(body)["delta"]["changed"][0]["fields"]["entity.stats.stars"]["to"] == 1231

    rotated = api.call("POST", f"{path}/webhook/rotate")["webhook"]["secret"]
    for payload, key in [(body.decode().replace("1231", "1232"), secret), (body.decode(), rotated)]:
        with pytest.raises(stripe.SignatureVerificationError):
            stripe.WebhookSignature.verify_header(payload, signature, key, tolerance=300)
