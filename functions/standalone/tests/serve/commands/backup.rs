//! `watchbell backup`, and starting from its copy.

use std::sync::atomic::{AtomicBool, Ordering};

use reqwest::Method;
use serde_json::json;

use super::{Desk, Outcome, settings, watchbell};
use crate::process::{Server, data};

fn files_in(folder: &std::path::Path) -> Vec<String> {
    let mut names =
        Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn a_copy_made_under_load_restores_monitors_news_and_credentials() {
    let mut desk = Desk::new();
    let id = desk.monitor("count", 0, &["--as", "json", "--any-change"]);
    desk.sees("count", 1).says(&[]);
    desk.report("Ferry runs aground off Gotland");
    std::fs::write(desk.path("data/news/1-1.segment"), "no manifest names this").unwrap();

    let is_done = AtomicBool::new(false);
    let copied = std::thread::scope(|threads| {
        threads.spawn(|| {
            for count in (2..).take_while(|_| !is_done.load(Ordering::SeqCst)) {
                desk.publish("/count", count);
                desk.runtime.block_on(desk.server.post(&format!("/v1/monitors/{id}/run"), json!({})));
            }
        });
        // Another server's address must not be asked for this folder's data.
        let copied = Outcome::of(desk.command(&["backup", "copies/live"]).env("WATCHBELL_URL", &desk.origin));
        is_done.store(true, Ordering::SeqCst);
        copied
    });
    copied.says(&["news segments (1)", "serve --data"]);
    desk.run(&["backup", "copies/live"]).fails(2, &["not an empty folder"]);
    assert!(!files_in(&desk.path("data")).concat().contains("snapshot"));
    let without_token = desk.server.request(Method::POST, "/admin/snapshot");
    assert_eq!(desk.runtime.block_on(data(without_token)), None);
    desk.server.kill();
    assert_eq!(desk.json(&["backup", "copies/stopped"])["segments"], 1);
    assert_eq!(files_in(&desk.path("copies")), ["live", "stopped"]);
    std::fs::remove_dir_all(desk.path("data")).unwrap();
    desk.run(&["backup", "copies/none"]).fails(5, &["holds no data"]);

    for copy in ["copies/live", "copies/stopped"].map(|name| desk.path(name)) {
        assert_eq!(files_in(&copy), ["credentials.json", "news", "watchbell.db"]);
        #[cfg(unix)]
        for folder in [copy.clone(), copy.join("news")] {
            for path in files_in(&folder).iter().map(|name| folder.join(name)).chain([folder.clone()]) {
                assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0, "{path:?}");
            }
        }
        let restored = Server::start(&copy, &settings(&desk.origin));
        assert_eq!(restored.credential("api_key"), desk.server.credential("api_key"));
        let run = |arguments: &[&str]| Outcome::of(watchbell(arguments).arg("--data").arg(&copy));
        run(&["stories", "ferry"]).says(&["Gotland", "complete"]);
        // The state, the snapshot and the history are of one moment: run N saw N - 1.
        let runs = desk.runtime.block_on(restored.get(&format!("/v1/monitors/{id}")))["runs"].as_u64().unwrap();
        desk.publish("/count", -1);
        run(&["run", "count"]).says(&[&format!("Run {}:", runs + 1), &format!("value: {} → -1", runs - 1)]);
        assert_eq!(run(&["export", "count"]).says(&[]).lines().count() as u64, runs + 2);
    }
}
