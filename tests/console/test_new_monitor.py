"""From a pasted URL to a working alert."""

import hmac
import json
import re

from playwright.sync_api import expect

import loopback
from world import eventually

PRODUCTS = [{"id": n, "title": f"Kettle {n}", "price": 20 + n, "views": n} for n in range(12)]


def test_a_pasted_list_becomes_a_signed_alert(world, page):
    world.open()
    world.paste(world.serve("/products", PRODUCTS))
    for text in ["web/json", "12 items", "Kettle 0", "and 4 more items"]:
        expect(world.card("Preview")).to_contain_text(text)
    expect(world.field("Remember ids for days")).to_have_value("30")
    expect(page.get_by_text("720 credits a month")).to_be_visible()
    world.field("Check every").select_option("15m")
    expect(page.get_by_text("2,880 credits a month")).to_be_visible()

    world.button("Alert on price").click()
    world.field("Moves").select_option(label="down by at least")
    world.field("Amount").fill("5")
    # Ignoring a field takes its rules away.
    world.button("Alert on views").click()
    world.button("Ignore views").click()
    world.field("Name").fill("Kettles")
    world.field("Webhook URL").fill(world.hook)
    world.button("Create monitor").click()
    secret = world.take_secret()
    world.expect_heading("Kettles")
    expect(world.card("Runs")).to_contain_text("Baseline")
    assert secret not in page.content() + page.evaluate("JSON.stringify([localStorage, sessionStorage])")

    [monitor] = world.monitors()
    assert (monitor["interval"], monitor["options"]) == ("15m", {"ignore": ["views"]})
    assert monitor["rules"] == [
        {"on": "new_items", "remember_days": 30},
        {"on": "field_change", "field": "price", "op": "lte", "value": -5},
    ]
    world.serve("/products", [PRODUCTS[0] | {"price": 10}, *PRODUCTS[1:]])
    world.button("Run now").click()
    expect(world.card("Runs")).to_contain_text(re.compile(r"Kettle 0\s*price\s*20 → 10 -50 %"))
    headers, body = world.webhook()
    sent_at, digest = re.fullmatch(r"t=(\d+),v1=(\w+)", headers["Onekey-Signature"]).groups()
    assert hmac.digest(secret.encode(), f"{sent_at}.".encode() + body, "sha256").hex() == digest
    assert json.loads(body)["type"] == "monitor.changed"


def test_an_example_leads_to_its_built_in_endpoint(world, page):
    repository = {"id": 1, "full_name": "rust-lang/rust", "stargazers_count": 104_500}
    world.serve("/api.github.com/repos/rust-lang/rust", repository)
    world.open()
    page.get_by_role("button", name="Stars on a repository").click()
    expect(world.card("Preview")).to_contain_text("github/repo")
    expect(world.card("Fields")).to_contain_text("104,500")
    world.button("Create monitor").click()
    expect(world.card("Chart")).to_contain_text("104,500")
    assert world.monitors()[0]["target"]["params"] == {"owner": "rust-lang", "repo": "rust"}


def test_a_page_starts_on_a_diff_and_can_be_read_as_a_list(world, page):
    html = "<!doctype html><title>Jobs</title><p>We are hiring.<ul><li><a href=/a>Baker</a><li><a href=/b>Cook</a></ul>"
    world.open("/monitors/new")
    world.paste(world.serve("/jobs", html))
    expect(world.card("Preview")).to_contain_text("We are hiring.")
    expect(world.field("Alert when")).to_have_value("text_change")
    expect(world.field("Field")).to_have_value("content.text")

    page.get_by_text("Read it another way").click()
    world.field("Each item").fill("li")
    world.field("Request headers").fill("no colon")
    world.button("Preview again").click()
    expect(page.get_by_role("alert")).to_contain_text("Line 1 of the request headers")
    world.field("Request headers").fill("X-Token: hidden-value")
    world.button("Preview again").click()
    expect(world.card("Preview").get_by_role("link")).to_have_text(["Baker", "Cook"])
    with page.expect_request("**/v1/monitors") as created:
        world.button("Create monitor").click()
    params = created.value.post_data_json["target"]["params"]
    assert (params["each"], params["headers"]) == ("li", {"X-Token": "hidden-value"})
    assert eventually(world.monitors)[0]["rules"][0]["on"] == "new_items"


def test_a_feed_is_found_and_mistakes_are_explained_in_place(world, page):
    world.open("/monitors/new", key=world.other_key(credits=101)["key"])
    world.paste(f"{world.peer.origin}/missing")
    expect(page.get_by_role("alert")).to_be_visible()
    feed = "<rss><channel><title>News</title><item><title>Hello</title><guid>1</guid></item></channel></rss>"
    world.paste(world.serve("/feed", feed))
    expect(world.card("Preview")).to_contain_text("web/feed")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_text("You have 100 credits, enough for 4 days.")).to_be_visible()

    world.field("Name").fill("Kept")
    world.field("Webhook URL").fill("not a URL")
    world.button("Create monitor").click()
    expect(page.get_by_role("alert")).to_contain_text("ebhook")
    world.field("Webhook URL").clear()
    world.button("Create monitor").click()
    world.expect_heading("Kept")


def test_headers_do_not_follow_to_another_site(world, page):
    world.open("/monitors/new")
    page.get_by_text("Read it another way").click()
    world.field("Request headers").fill("X-Token: hidden-value")
    world.paste(world.serve("/private", {"n": 1}))
    expect(world.card("Preview")).to_contain_text("web/json")
    with loopback.peer() as other, page.expect_request("**/suggest?*") as asked:
        world.paste(f"{other.origin}/private")
    assert asked.value.post_data_json["params"] == {}
    expect(world.field("Request headers")).to_be_empty()
