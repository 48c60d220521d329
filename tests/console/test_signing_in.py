"""Keys: how they get in, and what other sites cannot do with them."""

from playwright.sync_api import expect

import loopback

WELCOME = "Tell me when it changes"


def stored_key(page):
    return page.evaluate("localStorage.getItem('watchbell:/console:key')")


def test_the_printed_link_signs_in_and_leaves_no_key_in_the_address(world, page, api):
    sent = []
    page.on("request", lambda request: sent.append(request.url))
    printed = next(line for line in api.output if b"Console:" in line)
    page.goto(printed.split()[-1].decode())
    world.expect_heading(WELCOME)
    assert page.url == f"{api.url}/console#/"
    assert not any(world.key in url for url in sent) and page.context.cookies() == []
    page.reload()
    world.expect_heading(WELCOME)


def test_a_pasted_key_is_checked_and_leads_to_the_page_that_was_asked_for(world, page, api):
    page.goto(f"{api.url}/#/usage")
    for wrong, message in [("wrong", "key"), ("clé à molette", "This is not an API key")]:
        world.field("API key").fill(wrong)
        world.button("Sign in").click()
        expect(page.get_by_role("alert")).to_contain_text(message)
    world.field("API key").fill(f" {world.key} ")
    world.field("Stay signed in on this device").uncheck()
    world.button("Sign in").click()
    world.expect_heading("Usage")
    assert stored_key(page) is None

    world.button("Sign out").click()
    world.expect_heading("Sign in to Watchbell")
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_a_link_asks_before_it_replaces_a_key(world, page, api):
    other = world.other_key(name="Someone else")["key"]
    page.goto(f"{api.url}/console#key={world.key}")
    world.expect_heading(WELCOME)

    page.goto(f"{api.url}/console#key={other}")
    expect(page.get_by_role("dialog")).to_contain_text("Someone else")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.goto(f"{api.url}/console#key=wrong")
    world.expect_toast("The link did not sign you in")
    assert stored_key(page) == world.key

    page.goto(f"{api.url}/console#key={other}")
    world.confirm("Switch")
    page.get_by_role("link", name="Usage").click()
    expect(page.get_by_text("Account: Someone else")).to_be_visible()


def test_a_revoked_key_signs_out(world, page, api):
    key = world.other_key()
    page.goto(f"{api.url}/console#key={key['key']}")
    world.expect_heading(WELCOME)
    api.call("PATCH", f"/admin/keys/{key['id']}", {"status": "revoked"})
    page.get_by_role("link", name="Usage").click()
    world.expect_heading("Sign in to Watchbell")
    world.expect_toast("no longer accepted")
    assert stored_key(page) is None


def test_another_site_can_neither_frame_the_console_nor_act_through_it(world, page, api):
    monitor = world.monitor({"n": 1})
    world.open()
    world.expect_heading("Monitors")
    # A link can fill in the box, but not fetch.
    page.goto(f"{api.url}/console#/monitors/new?url=example.com")
    expect(world.field("URL to monitor")).to_have_value("example.com")
    expect(page.get_by_text("Or start from an example")).to_be_visible()
    page.goto(f"{api.url}/console#/monitors/{monitor['id']}/../../../account")
    world.expect_heading("Not found")

    html = (
        f"<iframe src='{api.url}/console'></iframe><form method=post action='{api.url}{monitor['route']}/run'><button>"
    )
    with loopback.serve(lambda *_: (200, {"Content-Type": "text/html"}, html.encode())) as site:
        with page.context.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.goto(site.origin)
        with page.expect_response("**/run") as posted:
            page.get_by_role("button").click()
    assert posted.value.status == 401 and world.saved(monitor)["runs"] == 1
    page.faults[:] = [fault for fault in page.faults if "frame-ancestors" not in fault]
