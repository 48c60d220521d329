//! `watchbell tail`.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr, Stdio};

use serde_json::{Value, json};

use super::{Desk, settings};
use crate::process::Server;

/// Stops the command if a test fails first.
struct Tail(Child, Lines<BufReader<ChildStderr>>);

impl Tail {
    fn start(desk: &Desk, arguments: &[&str]) -> Self {
        let mut child = desk.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let notes = BufReader::new(child.stderr.take().unwrap()).lines();
        let mut tail = Self(child, notes);
        tail.notes("Following events");
        tail
    }

    #[track_caller]
    fn notes(&mut self, words: &str) {
        let note = self.1.next().unwrap().unwrap();
        assert!(note.contains(words), "{note}");
    }

    fn output(mut self) -> String {
        let output = std::io::read_to_string(self.0.stdout.take().unwrap()).unwrap();
        assert!(self.0.wait().unwrap().success());
        output
    }
}

impl Drop for Tail {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

#[test]
fn it_prints_each_new_event_once_also_across_a_restart() {
    let mut desk = Desk::new();
    desk.monitor("count", 0, &["--as", "json", "--any-change"]);
    let other = desk.monitor("other", 0, &["--as", "json", "--any-change"]);
    desk.sees("count", 1).says(&[]);
    let mut all = Tail::start(&desk, &["tail", "--json", "--count", "4"]);
    let narrowed = Tail::start(&desk, &["tail", "other", "-n", "1"]);
    desk.sees("count", 2).says(&[]);
    desk.sees("other", 7).says(&[]);
    let told = narrowed.output();
    assert!(told.ends_with(&format!("Z  {other}  other changed\n  other value: 0 → 7\n")), "{told}");

    desk.server.kill();
    all.notes("waiting for it");
    desk.server = Server::start_at(&desk.path("data"), desk.server.credential("url"), &settings(&desk.origin));
    desk.sees("count", 3).says(&[]);
    desk.report("Ferry runs aground off Gotland");
    assert!(!desk.run(&["watch", "add", "ferry"]).says(&["Watch"]).contains("Secret"), "it has nothing to sign");
    let events = Vec::from_iter(all.output().lines().map(|line| line.parse::<Value>().unwrap()));
    let seen = Value::from_iter(events.iter().map(|event| event.get("data").unwrap_or(&event["kind"]).clone()));
    assert_eq!(seen, json!([{"value": 2}, {"value": 7}, {"value": 3}, "new_story"]));

    let past = desk.run(&["tail", "count", "--since", "1h", "--no-follow"]).says(&["0 → 1", "1 → 2", "2 → 3"]);
    assert_eq!(past.lines().count(), 6);
}

#[test]
fn an_event_that_is_not_yet_settled_is_printed_once() {
    let desk = Desk::new();
    let page = |settled: bool, ids: &[u32]| {
        let events = Value::from_iter(
            ids.iter().map(|id| json!({"id": id.to_string(), "settled": settled, "event": {"n": id}})),
        );
        json!({"success": true, "data": {"events": events, "next": "n", "more": !settled}}).to_string()
    };
    let (first, second) = (page(false, &[1, 3]), page(true, &[1, 2, 3]));
    let answer =
        async move |uri: axum::http::Uri| if uri.query().unwrap().contains("after=n") { second } else { first };
    let url = super::listen(&desk.runtime, axum::Router::new().fallback(answer));
    let printed = desk.run(&["tail", "--url", &url, "--since", "1h", "--no-follow", "--json"]).says(&[]);
    assert_eq!(printed, "{\"n\":1}\n{\"n\":3}\n{\"n\":2}\n");
}
