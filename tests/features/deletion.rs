//! Deleting a monitor.

use crate::support::*;

on_both!(
    deleting_removes_history_secret_and_pending_deliveries,
    a_run_in_progress_does_not_bring_it_back,
    nor_does_an_attempt_in_progress
);

async fn assert_gone(world: &World, monitor: &Monitor<'_>) {
    monitor.get("").await.refused(404, "MONITOR_NOT_FOUND", &[]);
    assert!(
        world.table.items().await.iter().all(|item| !String::from_utf8_lossy(&item.body).contains(monitor.secret()))
    );
    world.advance(MINUTE * 20).await;
    assert_eq!(world.table.keys_in(&monitor.id).await, [""; 0]);
    assert!(!world.table.keys_in(&monitor.owner.account).await.contains(&monitor.id));
    assert_eq!(monitor.owner.get("/account").await.json()["active_monitors"], 0);
}

async fn deleting_removes_history_secret_and_pending_deliveries(world: &World) {
    let monitor = world.monitor(json!(0), json!({})).await;
    for n in 1..=40 {
        monitor.sees(json!(n)).await;
    }
    monitor.receive_with(Reply::status(500));
    monitor.sees(json!(-1)).await;
    assert_eq!(world.user.delete(&monitor.route("")).await.data(), json!({"id": monitor.id, "deleted": true}));
    world.user.delete(&monitor.route("")).await.refused(404, "MONITOR_NOT_FOUND", &[]);
    assert_gone(world, &monitor).await;
    assert_eq!((monitor.webhooks().len(), world.user.log().await.len()), (41, 42));
}

async fn a_run_in_progress_does_not_bring_it_back(world: &World) {
    let user = world.metered(5).await;
    let monitor = world.new_monitor(&user, json!(1), json!({})).await;
    world.settle().await;
    monitor.serve(Reply::from(json!(2)).held());
    let (run, ()) = tokio::join!(monitor.post("/run"), async {
        world.source.wait_for(&monitor.path, 2).await;
        user.delete(&monitor.route("")).await.data();
        world.settle().await;
        world.source.release();
    });
    run.refused(404, "MONITOR_NOT_FOUND", &[]);
    assert_gone(world, &monitor).await;
    assert_eq!((user.balance().await, user.log().await.len(), monitor.webhooks().len()), (json!(4), 1, 0));
}

async fn nor_does_an_attempt_in_progress(world: &World) {
    let monitor = world.monitor(json!(1), json!({})).await;
    monitor.receive_with(Reply::status(500).held());
    tokio::join!(monitor.sees(json!(2)), async {
        world.receiver.wait_for(&monitor.path, 1).await;
        world.user.delete(&monitor.route("")).await.data();
        world.receiver.release();
    });
    assert_gone(world, &monitor).await;
    assert_eq!(monitor.webhooks().len(), 1);
}
