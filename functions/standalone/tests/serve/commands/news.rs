//! `watchbell watch` and `watchbell stories`.

use serde_json::json;

use super::Desk;
use crate::process::eventually;

#[test]
fn a_story_is_found_and_watched() {
    let desk = Desk::new();
    desk.report("Ferry runs aground off Gotland");
    desk.report("Robots weld cars in Berlin");
    let found = desk.run(&["stories", "ferry", "--since", "2h", "-f", "source=a.com"]).says(&["Gotland", "1 of 1"]);
    assert!(!found.contains("Berlin"));
    desk.run(&["stories", "-f", "contry=SE"]).fails(2, &["country"]);

    desk.run(&["watch", "add"]).fails(2, &["required"]);
    let hook = desk.publish("/hook", "");
    let flags = ["--label", "ships", "-i", "30m", "--only", "new_story", "-f", "language=en", "--webhook", &hook];
    let watch = desk.json(&[&["watch", "add", "ferry OR tanker"], &flags[..]].concat());
    assert_eq!(watch["query"], json!({"q": "ferry OR tanker", "language": "en"}));
    assert_eq!((&watch["interval_minutes"], &watch["notify_on"]), (&json!(30), &json!(["new_story"])));
    let id = watch["id"].as_str().unwrap();
    desk.runtime
        .block_on(eventually(async || desk.json(&["watch", "events", id])[0]["delivery"]["status"] == "delivered"));

    desk.run(&["watch", "events", "ships"]).says(&[
        "New story in 2 outlets",
        "Gotland  https://",
        "Webhook: delivered",
    ]);
    desk.run(&["tail", "ships", "--since", "1h", "--no-follow"]).says(&[id, "Gotland"]);
    desk.run(&["watch", "list"]).says(&[id, "ships", "30m", "active", "q=ferry OR tanker"]);
    desk.run(&["watch", "show", "ships"]).says(&["new_story, from 2 outlets", &hook]);
    desk.run(&["watch", "replay", "ships", "--since", "2d"]).says(&["queued again: 0"]);
    desk.run(&["watch", "rm", "ships"]).says(&["Deleted", id]);
    desk.run(&["tail", id]).fails(5, &["NOT_FOUND"]);
    desk.run(&["watch", "show", id]).fails(5, &["NOT_FOUND"]);
}
