//! What a story query costs.

use crate::support::*;

on_both!(a_query_costs_by_its_filters, a_call_that_is_refused_or_only_estimated_is_free, overage_is_never_refused);

async fn a_query_costs_by_its_filters(world: &World) {
    let (user, mut balance) = (world.metered(100).await, 100);
    for (query, price) in [
        ("q=port&country=NL&amount_object=ships&sort=outlets", 1),
        ("entity_id=org:a,org:b", 2),
        ("amount_min=1&signals=tone:0:", 2),
        ("signal=tone&signal_percentile_min=90", 2),
        ("near=1,1&bbox=0,0,2,2&event_type=strike", 2),
        ("entity_id=org:a&amount_max=1&event_type=strike", 4),
    ] {
        let estimate = user.get(&format!("/stories?{query}&estimate=true")).await.bare();
        assert_eq!(estimate, json!({"estimate": true, "credits": {"min": price, "max": price}}));
        let answer = user.get(&format!("/stories?{query}&max_credits={price}")).await;
        balance -= price;
        assert_eq!(answer.headers["x-credits-used"], price.to_string());
        assert_eq!(answer.headers["x-credits-remaining"], balance.to_string());
    }
    assert_eq!(each(&user.log().await, "/credits_charged"), json!([4, 2, 2, 2, 2, 1]));
    assert_eq!(world.user.get("/stories").await.headers["x-credits-used"], "1");
}

async fn a_call_that_is_refused_or_only_estimated_is_free(world: &World) {
    let user = world.metered(1).await;
    user.get("/stories?near=1,1&max_credits=1").await.problem(402, "max_credits_exceeded", &["costs 2"]);
    user.get("/stories?near=1,1").await.problem(402, "insufficient_credits", &[]);
    user.get("/stories?near=1&estimate=true").await.problem(400, "invalid_parameter", &["near"]);
    user.get("/stories/s-1").await.problem(404, "not_found", &[]);
    user.get("/stories/vocabulary").await.bare();
    assert_eq!((user.balance().await, user.log().await.len()), (json!(1), 0));

    let limited = world.admin.new_key(&world.user.account, json!({"credit_limit": 1})).await;
    limited.get("/stories").await.bare();
    limited.get("/stories").await.problem(402, "key_budget_exceeded", &[]);
}

async fn overage_is_never_refused(world: &World) {
    let account = world.metered(4).await;
    let user = world.admin.new_key(&account.account, json!({"credit_limit": 3, "overage": true})).await;
    futures::future::join_all((0..3).map(|_| async { user.get("/stories?near=1,1").await.bare() })).await;
    let own = user.get("/account").await.bare();
    assert_eq!([&own["credits_remaining"], &own["key"]["credits_used"], &own["key"]["overage_credits"]], [1, 6, 3]);

    world.admin.patch(&format!("/admin/keys/{}", user.key), json!({"credit_limit": null})).await.data();
    user.get("/stories?near=1,1").await.bare();
    assert_eq!((user.balance().await, &user.log().await[0]["overage_credits"]), (json!(0), &json!(1)));
}
