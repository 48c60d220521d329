"""Trying a news query, saving it, and following its stories."""

import re

from playwright.sync_api import expect

STRIKE = "Dockers strike closes the port of Rotterdam"


def test_a_query_is_tried_saved_and_followed(world, page, api):
    api.index(STRIKE, range(3))
    world.open()
    page.get_by_role("link", name="Watches").click()
    page.get_by_role("link", name="New watch").click()
    world.field("Words to look for").fill("strike (")
    world.button("Try it").click()
    expect(page.get_by_role("alert")).to_be_visible()
    world.field("Words to look for").fill("port strike")
    world.button("Try it").click()
    stories = world.card("Stories of the last 24 hours")
    expect(stories).to_contain_text(f"3 outlets{STRIKE}")
    stories.get_by_text("3 articles").click()
    expect(stories).to_contain_text("outlet2.com")
    expect(page.get_by_role("link", name="The GDELT Project")).to_be_visible()
    expect(page.get_by_text("720 credits a month")).to_be_visible()

    world.field("Name").fill("Ports")
    world.field("Outlets a story needs").fill("3")
    world.field("Webhook URL").fill(world.hook)
    world.button("Save watch").click()
    assert world.take_secret().startswith("whsec_")
    world.expect_heading("Ports")
    expect(world.card("Stories of the last seven days")).to_contain_text(re.compile("New in 3 outlets.*Delivered"))
    [watch] = api.call("GET", "/watches")["watches"]
    assert (watch["query"], watch["interval_minutes"], watch["minimum_outlets"]) == ({"q": "port strike"}, 60, 3)

    world.button("Replay").click()
    world.confirm("Replay")
    world.expect_toast("Nothing was missed")
    page.get_by_role("link", name="Watches").click()
    page.get_by_role("link", name="Ports").click()
    world.button("Delete watch").click()
    world.confirm("Delete")
    world.expect_heading("Follow the news")


def test_a_story_shows_its_growth(world, page, api):
    """A watch cannot be run by hand, so the second run's event is made here from the first's."""
    api.index(STRIKE, range(3))
    watch = api.call("POST", "/watches", {"q": "strike", "interval_minutes": 15})

    def add_growth(route):
        answer = route.fetch().json()
        grown = {"kind": "story_growth", "previous_outlets": 3, "current_outlets": 15}
        answer["events"][:0] = [new | grown | {"story": new["story"] | {"outlets": 15}} for new in answer["events"]]
        route.fulfill(json=answer)

    page.route("**/events?*", add_growth)
    world.open(f"/watches/{watch['id']}")
    expect(page.locator(".story")).to_contain_text(f"15 outlets{STRIKE}")
    expect(page.locator(".growth li")).to_contain_text(["Grew from 3 to 15 outlets", "New in 3 outlets"])


def test_filters_reach_the_query_and_its_price(world, page):
    world.open("/watches/new")
    world.button("Save watch").click()
    expect(page.get_by_role("alert")).to_contain_text("Give some words or a filter first")
    page.get_by_text("Filters", exact=True).click()
    world.field("Country").fill("NL")
    world.field("Other filters").fill("signal=tone&signal_max=-5")
    world.button("Try it").click()
    expect(page.get_by_text("1,440 credits a month")).to_be_visible()
    world.button("Save watch").click()
    expect(world.card("About")).to_contain_text(re.compile("country: NL.*signal_max: -5"))
