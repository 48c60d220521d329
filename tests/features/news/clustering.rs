//! Which articles make one story.

use std::collections::BTreeSet;

use crate::support::*;

on_both!(
    headlines_of_one_pattern_stay_apart,
    a_well_covered_story_does_not_draw_in_others,
    syndicated_copies_join_and_count_their_outlets,
    other_words_for_one_event_join_and_other_events_do_not,
    boilerplate_and_site_names_make_no_story,
    a_story_keeps_its_id_and_closes_after_three_quiet_days,
);

fn distinct(stories: &[String]) -> usize {
    BTreeSet::from_iter(stories).len()
}

async fn syndicated_copies_join_and_count_their_outlets(world: &World) {
    let title = "Ferry runs aground off Gotland with 70 aboard";
    let stories = world
        .index(&[
            article("www.bbc.co.uk", title),
            article("sport.bbc.co.uk", title),
            article("ca.news.yahoo.com", &format!("{title} - Yahoo News")),
            article("dailyecho.co.uk", &format!("{} | Daily Echo", title.to_uppercase())),
            article("a.blogspot.com", title),
            article("b.blogspot.com", title),
        ])
        .await;
    assert_eq!(distinct(&stories), 1);
    let found = world.search("q=gotland").await;
    assert_eq!([&found["total"], &found["stories"][0]["count"], &found["stories"][0]["outlets"]], [1, 6, 5]);
    assert_eq!(world.search("q=yahoo").await["total"], 0);
    assert_eq!(distinct(&world.index(&copies("東京で大規模な停電が発生、鉄道が運休", 0..3)).await), 1);
}

async fn other_words_for_one_event_join_and_other_events_do_not(world: &World) {
    let one_event = [
        article("a.com", "Earthquake of magnitude 7.1 strikes off Hokkaido, tsunami warning issued"),
        article("b.com", "Tsunami warning after magnitude 7.1 earthquake hits Hokkaido"),
    ];
    let others = [
        article("c.com", "Man arrested after stabbing in Leeds"),
        article("d.com", "Man arrested after stabbing in Tucson"),
        article("e.com", "Acme Capital LLC Raises Stock Position in Tesla, Inc. (NASDAQ:TSLA)"),
        article("f.com", "Acme Capital LLC Raises Stock Position in Pfizer Inc. (NYSE:PFE)"),
        article("g.com", "Hokkaido dairy farmers protest at milk prices"),
    ];
    let stories = world.index(&[&one_event[..], &others].concat()).await;
    assert_eq!((distinct(&stories[..2]), distinct(&stories)), (1, 6), "{stories:?}");
}

async fn boilerplate_and_site_names_make_no_story(world: &World) {
    let titles =
        ["Subscribe to the Harbour Bulletin", "Access Denied", "Police Blotter", "Page not found", "Today in History"];
    let stories = world.index(&titles.map(|title| copies(title, 0..3)).concat()).await;
    assert_eq!(distinct(&stories), 15);
    assert_eq!(world.search("").await["total"], 0);
    world
        .index(&[
            with(article("a.com", "Morning briefing"), json!({"summary": "Wombats"})),
            article("nasa.gov", "NASA: Artemis is late"),
        ])
        .await;
    assert_eq!(world.search("q=wombat OR nasa artemis").await["total"], 2);

    let titles = ["Council approves cycle lane", "Bakery wins national prize", "Otters return to river"];
    let suffixed = titles.map(|title| article("harbourbulletin.com", &format!("{title} | Harbour Bulletin")));
    assert_eq!(distinct(&world.index(&suffixed).await), 3);
}

async fn a_story_keeps_its_id_and_closes_after_three_quiet_days(world: &World) {
    let title = "Dockers in Antwerp vote to extend their strike";
    let first = world.index(&copies(title, 0..2)).await.remove(0);
    for day in 1..=5 {
        world.advance(DAY * 2).await;
        world.index_round().await;
        world.restart_with(&[]).await;
        let later =
            with(copies(title, day..day + 1).remove(0), json!({"url": format!("https://outlet{day}.com/{day}")}));
        assert_eq!(world.index(&[later]).await, std::slice::from_ref(&first));
    }
    // Its first articles have aged out, and still count.
    let story = world.user.get(&format!("/stories/{first}")).await.bare();
    assert_eq!([&story["count"], &story["outlets"], &story["total"]], [7, 6, 5]);

    world.advance(DAY * 3 + MINUTE).await;
    assert_ne!(world.index(&copies(title, 20..21)).await, [first]);
}

async fn stories_of(world: &World, titles: &[impl AsRef<str>]) -> Vec<String> {
    let on_own_site = |title: &str| article(&format!("site{}.com", title.bytes().map(u32::from).sum::<u32>()), title);
    world.index(&Vec::from_iter(titles.iter().map(|title| on_own_site(title.as_ref())))).await
}

async fn headlines_of_one_pattern_stay_apart(world: &World) {
    for pair in [
        ["Port congestion worsens in Rotterdam", "Port congestion worsens in Long Beach"],
        ["Acme Corp announces acquisition of Widget Inc", "Acme Corp announces resignation of chief executive"],
        ["Fed raises interest rates by quarter point", "ECB raises interest rates by quarter point"],
        ["Senate passes climate bill", "Senate rejects climate bill"],
        ["Oil prices rise after OPEC meeting", "Oil prices fall after OPEC meeting"],
        [
            "Wildfire forces thousands to evacuate homes - Greece",
            "Wildfire forces thousands to evacuate homes - Canada",
        ],
        ["東京で大規模な地震が発生", "大阪で大規模な地震が発生"],
    ] {
        assert_eq!(distinct(&stories_of(world, &pair).await), 2, "{pair:?}");
    }
    let rising = [12, 31].map(|toll| format!("Death toll from Nepal landslide rises to {toll}"));
    assert_eq!(distinct(&stories_of(world, &rising).await), 1);
    stories_of(world, &["Fire Destroys Louvre Archives"]).await;
    assert_eq!(world.search("q=louvre").await["total"], 1);
}

async fn a_well_covered_story_does_not_draw_in_others(world: &World) {
    let wordings = ["erupts", "is erupting", "eruption begins", "erupts again"].into_iter().flat_map(|verb| {
        ["town evacuated", "residents evacuated", "lava flows"]
            .map(|end| format!("Iceland volcano {verb} near Grindavik, {end}"))
    });
    let covered = stories_of(world, &Vec::from_iter(wordings)).await;
    let others = stories_of(world, &["Iceland elects new president", "Volcano erupts in Indonesia"]).await;
    assert_eq!(distinct(&[&covered[..], &others].concat()), distinct(&covered) + 2);
}
