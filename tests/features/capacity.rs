//! What an unchanged run costs in DynamoDB write units, counted from the requests that the SDK really sends.

use futures::future::join_all;

use crate::support::*;

/// dynoxide reports the table's units and the index's. A transaction doubles only the table's.
async fn units_per_run(owner: Option<u64>, monitors: u32, passes: u32) -> Vec<f64> {
    let world = World::new(Backend::Aws).await;
    let owner = match owner {
        Some(credits) => world.metered(credits).await,
        None => world.user.clone(),
    };
    // The longest validator that is kept, so that the state is as large as it gets.
    let record = Reply::from(json!({"text": "x".repeat(2_000), "n": 1})).header("etag", &"e".repeat(100));
    let settings =
        json!({"interval": "24h", "rules": vec![json!({"on": "threshold", "field": "m", "op": "gt", "value": 0}); 10]});
    let monitors = join_all((0..monitors).map(|_| world.new_monitor(&owner, record.clone(), settings.clone()))).await;
    world.settle().await;

    let aws = world.aws.as_ref().unwrap();
    let mut units = vec![];
    for _ in 0..passes {
        world.clock.skip(DAY * 2);
        world.tick().await;
        // The accounts' daily tallies are no part of a run.
        for (_, body) in aws.state.lock().unwrap().messages.values_mut() {
            let entries: Vec<Value> = serde_json::from_str(body).unwrap();
            *body = entries.into_iter().filter(|entry| entry[1] == "state").collect::<Value>().to_string();
        }
        aws.state.lock().unwrap().write_units = 0.0;
        world.settle().await;
        units.push(aws.state.lock().unwrap().write_units / monitors.len() as f64);
    }
    assert_eq!(monitors[0].read().await["runs"], passes + 1);
    units
}

#[tokio::test]
async fn an_unchanged_run_keeps_to_its_write_units() {
    for (label, credits, units) in [("unmetered", None, 5.0), ("metered", Some(1_000), 9.0)] {
        // The thirty-third run also writes out the full streak.
        let alone = units_per_run(credits, 1, 34).await;
        assert_eq!((&alone[..32], &alone[32..]), (&[units; 32][..], &[units + 1.0, units][..]), "{label}");
        let together = units_per_run(credits, 18, 1).await[0];
        println!(
            "write units per unchanged run, {label}: {units} alone, {together} in a message of 18, and 1 more in every 32 runs"
        );
        assert!(together <= if credits.is_some() { 9.0 } else { 4.12 }, "{label}: {together}");
    }
}
