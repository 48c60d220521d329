"""What a source says is only ever text."""

import pytest
from playwright.sync_api import Error, expect

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script><b>"
LINKS = [
    "javascript:alert(3)",
    " JaVaScRiPt:alert(4)",
    "data:text/html,hello",
    "//example.com/",
    "https://example.com/",
]


def expect_only_text(page, shown=MARKUP):
    expect(page.locator("main")).to_contain_text(shown)
    expect(page.locator("body").locator("img, script, b")).to_have_count(0)
    for href, rel in page.locator("a").evaluate_all("links => links.map(a => [a.getAttribute('href'), a.rel])"):
        assert href.startswith("#/") or (href.startswith(("http://", "https://")) and rel == "noopener noreferrer")


def test_markup_and_script_links_stay_text_on_every_page(world, page, api):
    def items(count, n):
        return [
            {"id": f"{MARKUP}{at}", "title": MARKUP, "url": url, MARKUP: n, "text": f"{MARKUP} {n}"}
            for at, url in enumerate(LINKS[:count])
        ]

    rules = [{"on": "new_items"}, {"on": "field_change", "field": MARKUP}, {"on": "text_change", "field": "text"}]
    monitor = world.monitor(items(1, 1), items(5, 2), name=MARKUP, rules=rules)
    api.index(f"Dockers strike {MARKUP} in Rotterdam", range(2))
    watch = api.call("POST", "/watches", {"label": MARKUP, "q": "strike", "interval_minutes": 15})

    world.open()
    expect_only_text(page)
    world.paste(world.peer.origin + monitor["path"])
    expect(world.card("Preview").get_by_role("link")).to_have_attribute("href", "https://example.com/")
    expect_only_text(page)
    pages = [
        (monitor["page"], "ins"),
        (f"{monitor['page']}/edit", ".match"),
        ("/watches", ".watch-row"),
        (f"/watches/{watch['id']}", ".story"),
    ]
    for fragment, last_to_load in pages:
        page.goto(f"{api.url}/console#{fragment}")
        expect(page.locator(last_to_load).first).to_be_visible()
        expect_only_text(page)


def test_the_policy_would_stop_markup_that_got_through(world, page):
    world.open()
    world.expect_heading("Tell me when it changes")
    with pytest.raises(Error, match="TrustedHTML"), page.expect_console_message():
        page.evaluate("markup => { document.body.innerHTML = markup }", MARKUP)
    with page.expect_console_message(lambda message: "style-src" in message.text):
        page.evaluate("document.body.setAttribute('style', 'color: red')")
    assert page.faults, "the other tests count on a violation being noticed"
    page.faults.clear()
