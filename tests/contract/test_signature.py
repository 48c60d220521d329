"""Signatures, verified by libraries that Watchbell did not write. Stripe's scheme is that of Onekey-Signature."""

import json
import os
import time
from pathlib import Path

import pytest
import stripe
from standardwebhooks import Webhook, WebhookVerificationError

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


def test_standard_webhooks_verifies_a_monitor_with_both_secrets_after_a_rotation(api, peer):
    peer.documents["/doc"] = b"{}"
    target = {"platform": "web", "endpoint": "json", "params": {"url": f"{peer.origin}/doc"}}
    body = {"name": "café 🙂", "target": target, "interval": "1h", "webhook": {"url": peer.origin}}
    monitor = api.call("POST", "/v1/monitors", body)
    path, secrets = f"/v1/monitors/{monitor['id']}/webhook", [monitor["webhook"]["secret"]]
    secrets += [api.call("POST", f"{path}/rotate")["webhook"]["secret"]]
    api.call("POST", f"{path}/test")
    headers, body = peer.webhooks.get(timeout=10)

    for secret in secrets:
        assert Webhook(secret).verify(body, dict(headers))["monitor"]["name"] == "café 🙂"
    stranger = api.call("POST", f"{path}/rotate")["webhook"]["secret"]
    for payload, secret in [(body.replace(b"caf", b"kaf"), secrets[1]), (body, stranger)]:
        with pytest.raises(WebhookVerificationError):
            Webhook(secret).verify(payload, dict(headers))


def test_standard_webhooks_verifies_watches_under_ids_of_their_own(api, peer):
    api.index("Port strike halts Rotterdam café 🙂", range(2))
    watches = [api.call("POST", "/watches", {"interval_minutes": 15, "webhook_url": peer.origin}) for _ in range(2)]
    secrets = {watch["id"]: watch["webhook_secret"] for watch in watches}
    heard = [peer.webhooks.get(timeout=10) for _ in watches]

    for headers, body in heard:
        assert Webhook(secrets.pop(json.loads(body)["watch_id"])).verify(body, dict(headers))["kind"] == "new_story"
    assert len({headers["webhook-id"] for headers, _ in heard}) == 2
