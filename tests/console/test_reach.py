"""The console under a gateway's stage, from a keyboard, on a phone, in the dark, and on a slow line."""

import re

import pytest
from playwright.sync_api import expect

import loopback

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
PAGE_BYTES_MAX = 200_000


def test_it_works_under_a_stage_prefix(world, page, api):
    paths = []

    def gateway(request, body):
        """Like API Gateway, it takes off the stage, and passes on /stage and /stage/ alike."""
        paths.append(request.path)
        url = f"{api.url}/{request.path.removeprefix('/stage').removeprefix('/')}"
        headers = dict(request.headers) | {"X-Forwarded-Proto": "https"}
        answer = api.session.request(request.command, url, data=body, headers=headers, allow_redirects=False)
        return answer.status_code, {name.title(): value for name, value in answer.headers.items()}, answer.content

    with loopback.serve(gateway) as stage:
        for entry in [f"/stage#key={world.key}", "/stage/", "/stage/console/"]:
            page.goto(stage.origin + entry, wait_until="commit")
            world.expect_heading("Tell me when it changes")
            assert page.url.split("#")[0] == f"{stage.origin}/stage/console"
        world.paste(world.serve("/counter", {"n": 5}))
        world.button("Create monitor").click()
        expect(world.card("Runs")).to_contain_text("Baseline")
        page.get_by_role("link", name="Watches").click()
        world.expect_heading("Follow the news")
    assert [path for path in paths if not path.startswith("/stage")] == []


def tab_to(page, control):
    expect(control).to_be_visible()
    for _ in range(40):
        if control.evaluate("control => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {control}")


def test_a_keyboard_alone_makes_and_manages_a_monitor(world, page, api):
    page.goto(f"{api.url}/console")
    for label, text in [("API key", world.key), ("URL to monitor", world.serve("/counter", {"n": 5}))]:
        expect(world.field(label)).to_be_focused()
        page.keyboard.insert_text(text)
        page.keyboard.press("Enter")
    tab_to(page, world.field("Webhook URL"))
    page.keyboard.insert_text(world.hook)
    page.keyboard.press("Enter")
    expect(world.field("Signing secret")).to_be_focused()
    page.keyboard.press("Escape")

    expect(page.get_by_text("Healthy")).to_be_visible()
    tab_to(page, world.button("Export"))
    page.keyboard.press("Enter")
    expect(world.field("Rows")).to_be_focused()
    page.keyboard.press("Escape")
    expect(world.button("Export")).to_be_focused()
    page.keyboard.press("n")
    world.expect_heading("New monitor")
    tab_to(page, page.get_by_role("link", name="Monitors"))
    page.keyboard.press("Enter")
    world.expect_heading("Monitors")
    page.keyboard.press("/")
    expect(world.field("Search monitors")).to_be_focused()


@pytest.mark.parametrize("device", [PHONE], ids=["phone"])
def test_every_page_fits_a_phone_and_names_its_controls(world, page, api):
    word = "unbroken" * 20
    documents = [[{"id": word, "title": word, word: n, "text": f"{word} {n}"}] for n in (1, 2)]
    rules = [{"on": "field_change", "field": word}, {"on": "text_change", "field": "text"}]
    monitor = world.monitor(*documents, name=word, rules=rules, webhook={"url": f"{world.hook}/{word}"})
    api.index(f"Dockers strike {word}", range(2))
    watch = api.call("POST", "/watches", {"label": word, "q": "strike", "interval_minutes": 15})

    def check(last_to_load):
        expect(page.locator(last_to_load).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url
        unnamed = re.findall(
            r"- (?:button|link|textbox|combobox|checkbox|spinbutton|img)(?::|$)", snapshot(), re.MULTILINE
        )
        assert unnamed == [], page.url

    def snapshot():
        return page.locator("body").aria_snapshot()

    world.open()
    check(".monitor-row")
    world.paste(world.peer.origin + monitor["path"])
    check(".rule")
    pages = {
        monitor["page"]: ".plot .grid + text",
        f"{monitor['page']}/edit": ".verdict",
        "/watches": ".watch-row",
        "/watches/new": ".cost",
        f"/watches/{watch['id']}": ".story",
        "/usage": ".bar",
    }
    for fragment, last_to_load in pages.items():
        page.goto(f"{api.url}/console#{fragment}")
        check(last_to_load)


@pytest.mark.parametrize("device", [{"color_scheme": "dark"}], ids=["dark"])
def test_the_theme_follows_the_system_until_it_is_switched(world, page):
    world.open()
    expect(page.locator("html")).to_have_css("background-color", "rgb(17, 20, 22)")
    world.button("Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("background-color", "rgb(247, 247, 244)")


def test_pages_of_a_heavy_monitor_stay_light(world, page, api):
    def items(run):
        fields = {f"a_long_name_for_number_{n}": 1_000_000 + run for n in range(12)}
        return [{"id": f"item-{n}", "title": "Title " * 30, "text": "word " * 600} | fields for n in range(30)]

    rules = [{"on": "field_change", "field": "a_long_name_for_number_0"}]
    monitor = world.monitor(*map(items, range(14)), rules=rules)
    world.many_monitors(f"Monitor {n}" for n in range(30))
    answers = []
    page.on("response", lambda answer: answers.append(answer))
    world.open()

    def weigh(last_to_load):
        """With the page and its assets, which only the first visit fetches."""
        expect(page.locator(last_to_load).first).to_be_visible()
        assert len(answers) <= 3 + 4 and sum(len(answer.body()) for answer in answers) < PAGE_BYTES_MAX, page.url
        del answers[3:]

    weigh(".monitor-row")
    world.paste(world.peer.origin + monitor["path"])
    weigh(".rule")
    for fragment, last_to_load in [
        (monitor["page"], ".plot"),
        (f"{monitor['page']}/edit", ".verdict"),
        ("/usage", ".bar"),
    ]:
        page.goto(f"{api.url}/console#{fragment}")
        weigh(last_to_load)
