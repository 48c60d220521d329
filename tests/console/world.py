"""What a test arranges behind the console's back, and the few moves that most tests make in it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect


def eventually(look):
    """Asks the server until it has done its background work."""
    deadline = time.monotonic() + 30
    while not (found := look()):
        assert time.monotonic() < deadline, "the server did not get there"
        time.sleep(0.01)
    return found


class World:
    def __init__(self, page, api, peer):
        self.page, self.api, self.peer = page, api, peer
        self.key, self.hook = api.headers["x-api-key"], f"{peer.origin}/hook"

    def serve(self, path, document):
        """Text is served as it is, None as a 404, and anything else as JSON."""
        text = document if isinstance(document, str | None) else json.dumps(document)
        self.peer.documents[path] = text and text.encode()
        return self.peer.origin + path

    def monitor(self, first, *later, endpoint="json", **settings):
        """A monitor that has seen these documents, one on each run."""
        path = f"/source{len(self.peer.documents)}"
        target = {"platform": "web", "endpoint": endpoint, "params": {"url": self.serve(path, first)}}
        monitor = self.api.call("POST", "/v1/monitors", {"target": target, "interval": "1h", **settings})
        monitor |= {"path": path, "route": f"/v1/monitors/{monitor['id']}", "page": f"/monitors/{monitor['id']}"}
        eventually(lambda: self.saved(monitor)["runs"])
        for document in later:
            self.run(monitor, document)
        return monitor

    def many_monitors(self, names):
        target = {"platform": "web", "endpoint": "json", "params": {"url": self.serve("/shared", {"n": 1})}}
        bodies = [{"name": name, "target": target, "interval": "24h"} for name in names]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda body: self.api.call("POST", "/v1/monitors", body), bodies))
        eventually(lambda: all(monitor["runs"] for monitor in self.monitors()))

    def run(self, monitor, document):
        self.serve(monitor["path"], document)
        return self.api.call("POST", f"{monitor['route']}/run")

    def saved(self, monitor):
        return self.api.call("GET", monitor["route"])

    def monitors(self):
        return self.api.call("GET", "/v1/monitors")["monitors"]

    def other_key(self, **account):
        made = self.api.call("POST", "/admin/accounts", {"trusted": True, **account})
        return self.api.call("POST", f"/admin/accounts/{made['id']}/keys", {})

    def webhook(self):
        """The next one's headers and body."""
        return self.peer.webhooks.get(timeout=30)

    def open(self, fragment="/", key=None):
        """Starts signed in."""
        store = f"localStorage.setItem('watchbell:/console:key', '{key or self.key}')"
        self.page.add_init_script(f"if (origin === '{self.api.url}') {store}")
        self.page.goto(f"{self.api.url}/console#{fragment}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def confirm(self, action):
        self.page.get_by_role("dialog").get_by_role("button", name=action, exact=True).click()

    def expect_heading(self, text):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(text)

    def expect_toast(self, text):
        expect(self.page.get_by_role("status")).to_contain_text(text)

    def paste(self, url):
        self.field("URL to monitor").fill(url)
        self.button("Preview").click()

    def take_secret(self):
        secret = self.field("Signing secret").input_value()
        self.confirm("Done")
        return secret
