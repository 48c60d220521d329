"""A monitor's page, and editing it."""

import csv
import json
import re

from playwright.sync_api import expect

OVER_100 = {"on": "threshold", "field": "price", "op": "gt", "value": 100}


def test_the_chart_marks_thresholds_alerts_and_failures_for_any_metric(world, page):
    prices = [{"price": price, "stock": 7} for price in (80, 95, 120, 90)]
    world.open(world.monitor(*prices[:2], None, *prices[2:], rules=[OVER_100])["page"])
    chart = world.card("Chart")
    expect(chart.get_by_role("definition")).to_have_text(["90", "+12.5 %", "80", "120"])
    expect(chart.locator(".threshold-label")).to_have_text("Alert when it rises above 100")
    expect(chart.locator("circle.alert")).to_have_count(1)
    expect(chart.locator("circle.failure")).to_have_count(1)
    alert, line = chart.locator("circle.alert").get_attribute("cy"), chart.locator(".threshold").get_attribute("y1")
    assert float(alert) < float(line)

    chart.get_by_role("img").press("ArrowLeft")
    expect(chart.locator("figcaption")).to_have_text(re.compile("^120 · .* · run 4 · alert$"))
    chart.locator("circle.failure").hover(force=True)
    expect(chart.locator("figcaption")).to_contain_text("Failed")
    world.field("Metric").select_option("stock")
    expect(chart.get_by_role("definition").first).to_have_text("7")
    expect(chart.locator(".threshold")).to_have_count(0)


def test_a_list_is_charted_as_a_whole_or_by_item_and_long_runs_unfold(world, page):
    lists = [[{"id": f"product-{n:04}", "price": n + rise} for n in range(300)] for rise in (0, 1)]
    world.open(world.monitor(*lists)["page"])
    latest = world.card("Chart").get_by_role("definition").first
    expect(latest).to_have_text("300")
    world.field("Metric").select_option("price")
    expect(latest).to_have_text("45,150")
    world.button("List all choices").click()
    world.field("Items").select_option(label="id=product-0299")
    expect(latest).to_have_text("300")

    expect(world.card("Runs")).to_contain_text("and 295 more")
    world.button("Show the whole run").click()
    expect(world.card("Runs")).to_contain_text("and 200 more")


def test_text_is_shown_as_a_diff_and_quiet_runs_share_a_line(world, page):
    terms = [{"text": "A line that stays.\n" * 20 + f"Refunds within {days} days.\n"} for days in (30, 14)]
    monitor = world.monitor(terms[0], *[None] * 14, *[terms[1]] * 21, rules=[{"on": "text_change", "field": "text"}])
    world.open(monitor["page"])
    runs = world.card("Runs")
    expect(runs.get_by_role("listitem").first).to_contain_text("No change in 20 runs")
    expect(world.card("Chart")).to_have_count(0)
    world.button("Show older runs").click()
    expect(runs.get_by_role("listitem").last).to_contain_text("Baseline")
    expect(runs.locator("del")).to_have_text("Refunds within 30 days.")
    expect(runs.locator("ins")).to_have_text("Refunds within 14 days.")
    expect(runs.locator("mark")).to_have_text(["30", "14"])


def test_failed_attempts_are_shown_and_replayed(world, page, peer):
    peer.status = 503
    world.open(world.monitor({"n": 1}, {"n": 2}, webhook={"url": world.hook})["page"])
    expect(world.card("Runs")).to_contain_text(re.compile("Pending.*Attempt 1, .*503"))
    world.button("Send a test").click()
    world.expect_toast(re.compile("The test failed: .*503"))
    expect(world.card("Webhook")).to_contain_text("2 failures in a row")

    peer.status = 200
    world.button("Replay").click()
    world.confirm("Replay")
    world.expect_toast("Sending 1 event again")
    expect(world.card("Runs")).to_contain_text(re.compile("Delivered.*Attempt 1, .*503.*Answered 200"))


def test_a_webhook_is_added_tested_rotated_and_removed(world, page):
    monitor = world.monitor({"n": 1})
    world.open(monitor["page"])
    world.button("Add a webhook").click()
    world.field("Webhook URL").fill(world.hook)
    world.confirm("Save")
    first = world.take_secret()
    world.button("Send a test").click()
    world.expect_toast("The test was delivered")
    assert json.loads(world.webhook()[1])["type"] == "test"

    world.button("Rotate secret").click()
    world.confirm("Rotate")
    second = world.take_secret()
    assert first != second and second.startswith("whsec_")
    world.button("Change").click()
    world.field("Format").select_option("slack")
    world.confirm("Save")
    expect(world.card("Webhook")).to_contain_text("Slack")
    world.button("Remove").click()
    world.confirm("Remove")
    expect(world.button("Add a webhook")).to_be_visible()
    assert world.saved(monitor)["webhook"] is None


def test_a_monitor_is_paused_run_exported_and_deleted(world, page):
    monitor = world.monitor({"n": 1}, {"n": 3}, name="Counter")
    world.open(monitor["page"])
    world.button("Pause").click()
    expect(world.button("Resume")).to_be_focused()
    assert world.saved(monitor)["status"] == "paused"
    world.serve(monitor["path"], None)
    world.button("Run now").click()
    expect(page.get_by_role("alert")).to_contain_text("The last run failed")

    world.button("Export").click()
    world.field("Rows").select_option("changes")
    with page.expect_download() as download:
        world.confirm("Download")
    [row] = csv.DictReader(download.value.path().read_text().splitlines())
    assert (download.value.suggested_filename, row["from"], row["to"]) == (f"{monitor['id']}-changes.csv", "1", "3")

    world.serve(monitor["path"], {"n": 3})
    world.button("Resume").click()
    expect(page.get_by_text("Healthy")).to_be_visible()
    world.button("Delete monitor").click()
    world.confirm("Cancel")
    assert len(world.monitors()) == 1
    world.button("Delete monitor").click()
    world.confirm("Delete")
    world.expect_heading("Tell me when it changes")
    page.go_back()
    world.expect_heading("Not found")


def test_rules_are_backtested_as_they_are_edited(world, page):
    documents = [{"price": price, "views": n} for n, price in enumerate((80, 120, 90, 130, 95))]
    monitor = world.monitor(*documents, rules=[OVER_100])
    world.open(monitor["page"])
    page.get_by_role("link", name="Tune").click()
    backtest = world.card("Backtest")
    expect(backtest).to_contain_text("2 alerts in the last 5 runs")
    world.field("Value").fill("lots")
    expect(backtest.get_by_role("alert")).to_contain_text("value")
    world.field("Value").fill("125")
    expect(backtest).to_contain_text(re.compile("1 alert in the last 5 runs.*90 → 130"))
    assert world.saved(monitor)["rules"] == [OVER_100]

    backtest.locator(".note", has_text="views moved on 4 of 4 runs").get_by_role("button").click()
    world.button("Save").click()
    expect(world.card("Alert when").get_by_role("listitem")).to_have_text(["price rises above 125", "Ignores views"])


def test_every_form_of_rule_and_option_survives_the_editor(world, page):
    rules = [
        {"on": "any_change"},
        {"on": "new_items", "min_count": 3, "remember_days": 7},
        {"on": "removed_items", "min_count": 2},
        {"on": "field_change", "field": "n"},
        {"on": "field_change", "field": "n", "op": "lt", "value": 2.5, "since": "last_alert"},
        {"on": "field_change", "field": "n", "op": "changed_by_pct", "value": 5},
        {"on": "threshold", "field": "$count", "op": "gte", "value": 12345678901234567890123},
        {"on": "text_change", "field": "t", "contains": "down"},
        {"on": "text_change", "field": "t", "matches": "^v2\\."},
        {"on": "text_change", "field": "t"},
    ]
    options = {"ignore": ["a", "b.*"], "rank": True, "max_items": 9, "confirm": 2, "alert_after_failures": 3}
    monitor = world.monitor([{"id": 1, "n": 1, "t": "up"}], rules=rules, options=options)
    world.open(f"{monitor['page']}/edit")
    expect(world.button("Add a rule")).to_have_count(0)
    world.button("Remove this rule").last.click()
    world.field("Cooldown after an alert").fill("6h")
    world.button("Save").click()
    world.expect_toast("Saved")
    saved = world.saved(monitor)
    assert (saved["rules"], saved["options"]) == (rules[:-1], options | {"cooldown": "6h"})


def test_text_fields_are_fetched_for_picking_and_a_notice_names_its_rule(world, page):
    monitor = world.monitor({"price": 120, "state": "open"}, rules=[OVER_100])
    world.open(monitor["page"])
    expect(page.get_by_text("The rule “price rises above 100” was already met")).to_be_visible()
    page.get_by_role("link", name="Edit").click()
    world.button("Fetch them all, for 1 credit").click()
    world.button("Alert on state").click()
    world.button("Save").click()
    expect(world.card("Alert when").get_by_role("listitem")).to_have_text(["price rises above 100", "state changes"])


def test_a_source_that_moved_is_replaced(world, page):
    monitor = world.monitor({"price": 1}, None, rules=[OVER_100])
    world.open(monitor["page"])
    page.get_by_role("link", name="Change source").click()
    expect(world.field("URL to monitor")).to_have_value(world.peer.origin + monitor["path"])
    moved = world.serve("/moved", {"price": 2})
    world.paste(moved)
    world.button("Use this source").click()
    expect(page.get_by_role("link", name="/moved")).to_be_visible()
    saved = world.saved(monitor)
    assert (saved["target"]["params"], saved["rules"]) == ({"url": moved}, [OVER_100])


def test_extreme_numbers_keep_their_digits_and_break_no_chart(world, page):
    numbers = ["1e400", "-1e308", "1e308", "1e-320", "12345678901234567890", "12345678901234567891"]
    world.open(world.monitor(*[f'{{"n": {number}}}' for number in numbers])["page"])
    expect(world.card("Runs")).to_contain_text("12345678901234567890 → 12345678901234567891")
    expect(world.card("Chart").locator("path.line")).to_have_attribute("d", re.compile(r"^M[\d.,L]+$"))
