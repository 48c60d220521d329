//! `POST /v1/monitors/preview`.

use crate::support::*;

on_both!(a_preview_shows_what_a_monitor_would_see, a_preview_that_fails_is_free);

async fn a_preview_shows_what_a_monitor_would_see(world: &World) {
    let item = |id| json!({"id": id, "title": "Lamp", "price": "9.50", "stock": {"any": true}, "at": "noon", "link": "/?k=hush-hush"});
    world.source.set("/doc", Value::from_iter((0..30).map(item)));
    let settings = json!({"params": {"secrets": {"k": "hush-hush"}, "url": world.source.url("/doc?k={{k}}")}, "options": {"ignore": ["at", "seen"]}, "rules": [{"on": "field_change", "field": "cost"}]});
    let user = world.metered(5).await;
    let answer = user.post("/v1/monitors/preview", world.monitor_body("/doc", settings)).await;
    let preview = answer.data();
    assert_eq!(
        [&preview["is_list"], &preview["count"], &preview["items"][19]["id"]],
        [&json!(true), &json!(30), &json!("id=19")]
    );
    assert_eq!(each(&preview["fields"], "/path"), json!(["id", "price", "title", "stock.any", "link"]));
    assert_eq!(each(&preview["fields"], "/type"), json!(["number", "number", "text", "boolean", "text"]));
    assert_eq!(each(&preview["notices"], "/type"), json!(["field_not_found", "ignore_not_found"]));
    assert!(!answer.text().contains("hush-hush"));
    assert_eq!((user.balance().await, user.all("/v1/monitors", "monitors").await.len()), (json!(4), 0));
}

async fn a_preview_that_fails_is_free(world: &World) {
    let (user, target) = (world.metered(5).await, world.monitor_body("/absent", json!({}))["target"].take());
    user.post("/v1/monitors/preview", json!({"target": target})).await.refused(404, "NOT_FOUND", &[]);
    user.post("/v1/monitors/preview", json!({"target": target, "rules": [1]})).await.refused(422, "INVALID_RULE", &[]);
    user.post("/v1/monitors/preview", json!({})).await.refused(422, "INVALID_TARGET", &[]);
    assert_eq!(user.balance().await, 5);
}
