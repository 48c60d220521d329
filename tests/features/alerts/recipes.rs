//! The recipes in the manual, run as they are printed.

use crate::support::*;

on_both!(each_recipe_alerts_on_its_change_and_not_on_its_noise);

async fn each_recipe_alerts_on_its_change_and_not_on_its_noise(world: &World) {
    let shop = |price: u32, availability: &str| {
        let product =
            json!({"@type": "Product", "offers": {"@type": "Offer", "price": price, "availability": availability}});
        Reply::from(&*format!(
            r#"<title>Kettle</title><script type="application/ld+json">{product}</script><p>A kettle"#
        ))
    };
    let releases = |count: u32, notes: &str| {
        let release =
            |id| json!({"id": id, "tag_name": "v", "body": notes, "published_at": format!("2027-02-0{id}T00:00:00Z")});
        Value::from_iter((1..=count).rev().map(release)).into()
    };
    let hits = |ids: &[&str]| {
        json!({"hits": Value::from_iter(ids.iter().map(|id| json!({"objectID": id, "title": "t"})))}).into()
    };
    let status = |at: u32, text: &str| json!({"page": {"updated_at": at}, "status": {"description": text}}).into();
    // Where each is served, its baseline, two answers that are noise, and its change.
    let stories: [(&str, [Reply; 4]); 5] = [
        ("/price", [40, 38, 36, 35].map(|price| shop(price, "InStock"))),
        ("/stock", [shop(40, "InStock"), shop(40, "OutOfStock"), shop(30, "OutOfStock"), shop(30, "InStock")]),
        (
            "/api.github.com/repos/rust-lang/rust/releases",
            [releases(1, "a"), releases(1, "b"), releases(1, "c"), releases(2, "c")],
        ),
        (
            "/hn.algolia.com/api/v1/search_by_date",
            [hits(&["1", "2"]), hits(&["1"]), hits(&["1", "2"]), hits(&["1", "3"])],
        ),
        ("/status", [status(1, "Fine"), status(2, "Fine"), Reply::status(404), status(3, "Outage")]),
    ];
    let recipes = Vec::from_iter(include_str!("../../../docs/recipes.md").split("```json").skip(1));
    assert_eq!(recipes.len(), stories.len());
    world.restart_with(&[("WATCHBELL_CACHE_SECONDS", "0")]).await;
    for (recipe, (path, [baseline, later @ ..])) in recipes.into_iter().zip(stories) {
        let mut recipe: Value = serde_json::from_str(recipe.split("```").next().unwrap()).unwrap();
        recipe.pointer_mut("/target/params/url").into_iter().for_each(|url| *url = world.source.url(path).into());
        world.source.set(path, baseline);
        let monitor = world.monitor("", recipe).await;
        for answer in later {
            world.source.set(path, answer);
            monitor.sees("").await;
        }
        assert_eq!(each(&monitor.events(), "/run/seq"), json!([4]), "{path}: {:?}", monitor.runs().await);
    }
}
