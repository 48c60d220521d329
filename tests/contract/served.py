"""The real binary as a server, and its peer. The console's tests use them too."""

import json
import subprocess
from pathlib import Path

import pytest
import requests

import loopback

BINARY = Path(__file__).resolve().parents[2] / "target/debug/watchbell"


@pytest.fixture
def peer():
    with loopback.peer() as server:
        yield server


class Api:
    def __init__(self, url, api_key, admin_token, output=None):
        self.url, self.output = url, output
        self.headers = {"x-api-key": api_key, "Authorization": f"Bearer {admin_token}"}
        self.session = requests.Session()
        self.session.trust_env = False

    def call(self, method, path, body=None):
        answer = self.session.request(method, self.url + path, json=body, headers=self.headers)
        assert answer.ok, answer.text
        return answer.json().get("data", answer.json())

    def index(self, title, outlets):
        lines = [json.dumps({"url": f"https://outlet{n}.com/story", "title": title}) for n in outlets]
        answer = self.session.post(f"{self.url}/admin/articles", data="\n".join(lines), headers=self.headers)
        return answer.json()["data"]["articles"][0]["story_id"]


@pytest.fixture
def api(peer, tmp_path):
    settings = {
        "WATCHBELL_ALLOW_ORIGINS": peer.origin,
        "WATCHBELL_UPSTREAM_BASE": peer.origin,
        "WATCHBELL_CACHE_SECONDS": "0",
        "WATCHBELL_GDELT": "off",
        "WATCHBELL_LOG": "error",
    }
    command = [BINARY, "serve", "--listen", "127.0.0.1:0", "--data", tmp_path / "data"]
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE) as server:
        assert b"listening" in server.stdout.readline()
        yield Api(**json.loads((tmp_path / "data/credentials.json").read_text()), output=server.stdout)
        server.kill()
