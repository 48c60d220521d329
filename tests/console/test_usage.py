"""Usage by day, and the request log."""

import re

from playwright.sync_api import expect


def test_use_is_summed_and_each_request_leads_to_its_monitor(world, page, api):
    key = api.headers["x-api-key"] = world.other_key(credits=500)["key"]
    world.monitor(*[{"n": 1}] * 52, None, name="Busy")
    world.open("/usage", key=key)
    expect(page.get_by_role("definition")).to_have_text(["448", "52", "1 of 25", "0 of 10"])
    days = world.card("By day")
    expect(days.locator(".bar").last).to_be_visible()
    days.locator(".bar").last.hover(force=True)
    expect(days.locator("figcaption")).to_have_text(re.compile(r"\d+ credits? · [1-9]\d* requests? · "))

    rows = world.card("Request log").locator("tbody tr")
    expect(rows).to_have_count(50)
    expect(rows.first).to_contain_text(re.compile("web/json(Not found|Upstream error)0"))
    world.button("Show older requests").click()
    expect(rows).to_have_count(53)
    rows.last.get_by_role("link").click()
    world.expect_heading("Busy")
