//! What must hold once the faults have stopped, read through the API and from the receivers' side.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;

use super::{GRANTED, Simulation, TOP_UP};
use crate::support::*;

#[derive(Debug, Default)]
pub struct Totals {
    pub runs: usize,
    pub changes: usize,
    pub retried: usize,
    pub dropped: usize,
    pub deleted: usize,
    pub killed: usize,
    pub summaries: usize,
    pub watch_events: usize,
}

struct Heard {
    /// By event id: the body, and whether any attempt was accepted.
    webhooks: BTreeMap<String, (Value, bool)>,
    bus: BTreeSet<String>,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

fn credits(entries: &[Value], field: &str) -> u64 {
    entries.iter().map(|entry| entry[field].as_u64().unwrap()).sum()
}

pub async fn check(simulation: &Simulation, totals: &mut Totals) {
    let heard = listen(simulation);
    let mut alive = BTreeSet::new();
    for user in &simulation.users {
        let (log, account) = (user.log().await, user.get("/account").await.json());
        let run_ids = || log.iter().filter_map(|entry| entry["run_id"].as_str());
        let logged_runs: BTreeSet<String> = run_ids().map(Into::into).collect();
        assert_eq!(logged_runs.len(), run_ids().count(), "a run is in the log twice");
        assert_eq!(credits(account["usage_by_day"].as_array().unwrap(), "credits"), credits(&log, "credits_charged"));
        if let Some(balance) = account["credits_remaining"].as_u64() {
            assert_eq!(balance + credits(&log, "credits_charged"), GRANTED + TOP_UP, "the ledger does not balance");
        }
        assert_eq!(account["active_monitors"], 0);

        for monitor in user.all("/v1/monitors", "monitors").await {
            let mut runs = user.all(&format!("/v1/monitors/{}/runs", text(&monitor["id"])), "runs").await;
            runs.reverse();
            assert_eq!(each(&runs, "/seq"), json!((1..=monitor["runs"].as_u64().unwrap()).collect::<Vec<_>>()));
            let logged: Vec<Value> = log.iter().filter(|entry| entry["monitor_id"] == monitor["id"]).cloned().collect();
            assert!(
                logged.len() == runs.len() && runs.iter().all(|run| logged_runs.contains(&text(&run["id"]))),
                "runs and log differ"
            );
            assert_eq!(
                [credits(&runs, "credits_charged"), credits(&logged, "credits_charged")],
                [monitor["credits_spent"].as_u64().unwrap(); 2]
            );

            let last_reported = check_changes(&runs, totals);
            let source =
                simulation.outside.state().sources[monitor["target"]["params"]["source"].as_u64().unwrap() as usize];
            assert!(
                account["credits_remaining"].is_u64() || last_reported.is_none_or(|last| last == source),
                "a change was missed"
            );
            check_deliveries(&monitor, &runs, &heard, totals);
            alive.insert(text(&monitor["id"]));
        }
        assert_eq!(user.get("/health").await.json()["overdue_s"], 0);
    }

    let deleted = simulation.outside.state().deleted.clone();
    assert!(deleted.iter().all(|id| !alive.contains(id)), "a deleted monitor came back");
    totals.deleted += deleted.len();
    for item in simulation.outside.table.items.lock().unwrap().values() {
        assert!(
            !item.key.partition.starts_with("mon_") || alive.contains(&item.key.partition),
            "{} was left behind",
            item.key
        );
        let recurs = item.key.sort == "usage" || (item.key.partition.starts_with("w-") && item.key.sort == "state");
        assert!(item.due.is_none() || recurs, "{} never settled", item.key);
    }
}

fn listen(simulation: &Simulation) -> Heard {
    let state = simulation.outside.state();
    let parse = |body: &Bytes| serde_json::from_slice::<Value>(body).unwrap();
    let mut webhooks = BTreeMap::new();
    for (body, accepted) in &state.posted {
        let Some(event) = Some(parse(body)).filter(|event| event["monitor"].is_object()) else { continue };
        let (first, was_accepted) = webhooks.entry(text(&event["id"])).or_insert((event.clone(), false));
        assert_eq!(*first, event, "two attempts differ");
        *was_accepted |= accepted;
    }
    let runs_told = |event: Value| {
        let (last, monitor) = (event["run"]["seq"].as_u64().unwrap_or(0), event["monitor"]["id"].clone());
        (event["suppressed"]["from_seq"].as_u64().unwrap_or(last)..=last)
            .map(move |seq| format!("{monitor} {seq} {}", event["type"]))
    };
    let bus = state.bus.iter().map(parse).flat_map(runs_told).collect();
    Heard { webhooks, bus }
}

/// Each change starts where the last one ended, and goes up, as the source did. Returns the last value reported.
fn check_changes(runs: &[Value], totals: &mut Totals) -> Option<u64> {
    let succeeded: Vec<&Value> = runs.iter().filter(|run| run["status"] != "failed").collect();
    for (at, run) in succeeded.iter().enumerate() {
        assert_eq!(run["status"] == "baseline", at == 0);
        assert!(at == 0 || run["previous_hash"] == succeeded[at - 1]["content_hash"]);
    }
    let mut last = None;
    for run in succeeded.iter().filter(|run| run["status"] == "changed") {
        let [from, to] = ["from", "to"].map(|side| run["delta"]["changed"][0]["fields"]["n"][side].as_u64().unwrap());
        assert!(from < to && last.is_none_or(|last| last == from), "a change was invented: {run}");
        last = Some(to);
        totals.changes += 1;
    }
    totals.runs += runs.len();
    last
}

fn check_deliveries(monitor: &Value, runs: &[Value], heard: &Heard, totals: &mut Totals) {
    let mut known = BTreeSet::new();
    for run in runs {
        let expected = [("changed", "monitor.changed"), ("failed", "monitor.run_failed")]
            .into_iter()
            .find(|(status, _)| run["status"] == *status);
        assert!(
            expected
                .is_none_or(|(_, event)| heard.bus.contains(&format!("{} {} \"{event}\"", monitor["id"], run["seq"]))),
            "the bus never heard of {run}"
        );
        totals.summaries += usize::from(run["suppressed"] == true);
        totals.killed +=
            usize::from(run["error"]["message"].as_str().is_some_and(|cause| cause.contains("interrupted")));
        for delivery in run["deliveries"].as_array().unwrap() {
            let attempts = delivery["attempts"].as_array().unwrap();
            match delivery["status"].as_str().unwrap() {
                "delivered" => assert!(heard.webhooks[&text(&delivery["id"])].1),
                "failed" => assert_eq!(attempts.len(), 6),
                "dropped" => totals.dropped += 1,
                other => panic!("a delivery is still {other}"),
            }
            assert!(attempts.len() <= 6);
            for (pair, wait) in attempts.windows(2).zip([MINUTE, MINUTE * 5, MINUTE * 30, HOUR * 2, HOUR * 12]) {
                assert!(
                    time(&pair[1]["at"]).since(time(&pair[0]["at"])) + SECOND >= wait.mul_f64(0.8),
                    "a retry came early: {delivery}"
                );
                totals.retried += 1;
            }
            known.insert(text(&delivery["id"]));
        }
    }
    for (id, (event, _)) in &heard.webhooks {
        assert!(
            event["monitor"]["id"] != monitor["id"] || event["type"] == "test" || known.contains(id),
            "{id} belongs to no run"
        );
    }
}
