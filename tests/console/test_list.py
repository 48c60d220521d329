"""The list of monitors."""

from playwright.sync_api import expect


def rows(page):
    return page.get_by_role("list", name="Monitors").get_by_role("listitem")


def test_each_row_says_what_changed_and_how_the_monitor_is(world, page, api):
    posts = [{"id": n, "title": f"Post {n}"} for n in range(4)]
    world.monitor({"stars": 1000}, {"stars": 1200}, {"stars": 1500}, name="Stars")
    world.monitor(posts[:1], posts, name="Posts", rules=[{"on": "new_items"}])
    broken = world.monitor({"n": 1}, name="Broken")
    error = world.run(broken, None)["error"]["message"]
    api.call("PATCH", world.monitor({"n": 1}, name="Resting")["route"], {"status": "paused"})
    calls = []
    page.on("request", lambda request: request.resource_type == "fetch" and calls.append(request.url))
    world.open()

    expected = {
        "Stars": (["stars: 1,200 → 1,500, +25.00 %", "Alert", "Healthy"], "stars from 1,000 to 1,500"),
        "Posts": (["New: Post 1", "2 more"], "1 change in the last 2 runs"),
        "Broken": ([error[1:], "Failing"], "0 changes in the last 2 runs"),
        "Resting": (["No change", "Paused"], "0 changes in the last 1 run"),
    }
    for name, (texts, sparkline) in expected.items():
        row = rows(page).filter(has=page.get_by_text(name, exact=True))
        expect(row.get_by_role("img")).to_have_accessible_name(sparkline)
        for text in texts:
            expect(row).to_contain_text(text)
    assert len(calls) == 1


def test_a_long_list_is_paged_and_searched(world, page):
    world.monitor({"n": 1}, name="Needle")
    world.many_monitors(f"Hay {n}" for n in range(29))
    world.open()
    expect(rows(page)).to_have_count(25)
    world.button("Show more").click()
    expect(rows(page)).to_have_count(30)
    expect(world.button("Show more")).to_have_count(0)

    world.field("Search monitors").fill("nothing like it")
    expect(page.get_by_text("No monitor matches.")).to_be_visible()
    world.field("Search monitors").fill("needle")
    expect(rows(page)).to_have_count(1)
    rows(page).click()
    world.expect_heading("Needle")
    page.go_back()
    expect(world.field("Search monitors")).to_have_value("needle")


def test_the_list_keeps_itself_current_and_outlives_an_outage(world, page):
    monitor = world.monitor({"n": 1})
    page.clock.install()
    world.open()
    expect(rows(page)).to_contain_text("No change")
    page.context.set_offline(True)
    page.clock.fast_forward("01:01")
    world.expect_toast("cannot be reached")
    page.context.set_offline(False)
    world.run(monitor, {"n": 2})
    page.clock.fast_forward("01:01")
    expect(rows(page)).to_contain_text("n: 1 → 2")
