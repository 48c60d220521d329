//! Every filter, on GKG rows that were written so that each answer can be read off them.

use crate::support::*;

on_both!(
    each_filter_finds_its_rows,
    posted_articles_carry_the_same_fields,
    a_field_that_nothing_supplies_is_said_to_be_so
);

fn rows(world: &World) -> String {
    let row = |url, title, columns: &[(usize, &str)]| gkg_row(world.now(), url, title, columns);
    [
        row("https://www.abc.net.au/a", "A: Miners walk out in Kalgoorlie", &[
            (6, "ARREST#12#miners#4#Perth#AS#AS08#-31.9#115.8#-1;"),
            (8, "STRIKE;ECON_INFLATION;"),
            (10, "4#Perth, Western Australia, Australia#AS#AS08#-31.9333#115.833#-1594675;1#China#CH#CH#35#105#CH"),
            (12, "gina rinehart;jose alvarez"),
            (14, "tesla inc;rio tinto"),
            (16, "-6.5,1,7.5,8.5,20,0.5,400"),
            (17, "3#7#4#2026#10;1#0#0#1999#40"),
            (24, "Super Pit,12;Rio Tinto Ltd,80"),
            (25, "3000,jobs at risk,5;12,trucks,9;"),
            (27, "<PAGE_AUTHORS>Ren&eacute;e Roy;Sam Hill - Associated Press</PAGE_AUTHORS>"),
        ]),
        row("https://news.example.com/b", "B: Tornado flattens Paris warehouse", &[
            (8, "NATURAL_DISASTER;"),
            (10, "3#Paris, Texas, United States#US#USTX#33.6609#-95.5555#1364810;2#Kansas, United States#US#USKS#38.5#-96.8#KS;0#Georgia, , Georgia#GG#GG#42#.5#1#GG"),
            (14, "tesla"),
            (16, "-2.3,2,4.3,6.3,25,1,900"),
            (17, "4#7#4#0#10"),
            (23, "10|20|warned|stay indoors"),
            (25, "40,jobs,5;5000000,dollars,9;"),
        ]),
        row("https://www.lemonde.fr/c", "C: Le Louvre rouvre ses portes", &[
            (10, "4#Paris, France (general), France#FR#FR00#48.8667#2.33333#-1456928;5#Tyrol, Tirol, Austria#AU#AU07#47#11#-1995"),
            (12, "jose alvarez garcia"),
            (16, "4,5,1,6,18,2,200"),
            (17, "2#7#0#2026#10"),
            (26, "srclc:fra;eng:GT-FRA 1.0"),
        ]),
        row("https://www.theguardian.com/d", "D: Fiji opens a dateline resort", &[
            (10, "4#Waiyevo, Northern, Fiji#FJ#FJ03#-16.79#-179.98#-7"),
            (16, "9,9,0,9,10,0,100"),
        ]),
    ]
    .concat()
}

async fn check(world: &World, cases: &[(&str, &str)]) {
    for (query, expected) in cases {
        assert_eq!(String::from_iter(world.titles(query).await.iter().map(|title| &title[..1])), *expected, "{query}");
    }
}

async fn each_filter_finds_its_rows(world: &World) {
    world.restart_with(&[("WATCHBELL_GDELT", "always")]).await;
    world.publish_gkg(world.now(), zipped(rows(world)));
    world.index_round().await;
    let cases = [
        ("author=renee roy", "A"),
        ("author=Sam Hill", "A"),
        ("city=paris", "BC"),
        ("city=kansas,tyrol,china", ""),
        ("city=Paris&country=fr", "C"),
        ("city=perth&country=FR", ""),
        ("country=AU", "A"),
        ("country=AT", "C"),
        ("country=CHN,FJ", "AD"),
        ("country=CH,AS,GE", ""),
        ("language=fra", "C"),
        ("language=fre", "C"),
        ("language=en", "ABD"),
        ("location=texas,china", "AB"),
        ("location_id=-1456928", "C"),
        ("location_id=1456928", ""),
        ("region=kansas,tyrol", "BC"),
        ("region=USTX", "B"),
        ("mentioned_date=2026-07-04", "A"),
        ("mentioned_date=20260704", "A"),
        ("mentioned_date=2026-07", "AC"),
        ("mentioned_date=07-04", "AB"),
        ("mentioned_date=1999", "A"),
        ("name=super pit", "A"),
        ("name=Rio Tinto", "A"),
        ("organization=tesla", "AB"),
        ("organization=Tesla, Inc.", "AB"),
        ("organization=rio", ""),
        ("person=Jos%C3%A9 %C3%81lvarez", "A"),
        ("publisher_country=AU,GB", "AD"),
        ("publisher_country=FR", "C"),
        ("quote_verb=warned", "B"),
        ("source=abc.net.au", "A"),
        ("source=https://www.example.com/", "B"),
        ("source_type=web", "ABCD"),
        ("source_type=feed", ""),
        ("topic=econ_inflation", "A"),
        ("entity_id=org:tesla", "AB"),
        ("entity_id=person:gina-rinehart,place:-7", "AD"),
        ("event_type=arrest", "A"),
        ("event_type=strike,disaster", "AB"),
        // Versailles is 17 km from the point that stands for Paris.
        ("near=48.8049,2.1204&radius_km=18", "C"),
        ("near=48.8049,2.1204&radius_km=16", ""),
        ("near=48.8049,2.1204", "C"),
        ("near=35,105", ""),
        ("near=-16.79,179.9&radius_km=20", "D"),
        ("bbox=-100,30,10,50", "BC"),
        ("bbox=110,-40,-170,0", "AD"),
        ("amount_object=job", "AB"),
        ("amount_object=jobs&amount_min=41", "A"),
        ("amount_object=jobs&amount_max=40", "B"),
        ("amount_object=trucks&amount_min=13", ""),
        ("amount_min=1e6", "B"),
        ("signal=tone&signal_max=-2.3", "AB"),
        ("signal=tone&signal_min=-2.3&signal_max=4", "BC"),
        ("signals=tone::0,word_count:500:", "B"),
        ("signal=negative&signal_percentile_min=50", "AB"),
        ("signal=tone&signal_percentile_min=100", "D"),
        ("signal=tone&signal_percentile_min=50&city=paris", "C"),
        ("q=tornado&organization=tesla", "B"),
    ];
    check(world, &cases).await;

    let vocabulary = world.user.get("/stories/vocabulary").await.bare();
    for signal in vocabulary["signals"].as_array().unwrap() {
        check(
            world,
            &[(&format!("signals={}:{}:{}", signal["name"].as_str().unwrap(), signal["min"], signal["max"]), "ABCD")],
        )
        .await;
    }
    let event_types: Vec<String> = serde_json::from_value(vocabulary["event_types"].clone()).unwrap();
    check(world, &[(&format!("event_type={}", event_types.join(",")), "AB")]).await;
}

async fn posted_articles_carry_the_same_fields(world: &World) {
    let title = "A: Shipyard cuts 900 jobs in Gdansk";
    let fields = json!({
        "city": "Gdańsk", "country": ["PL", "deu"], "organization": "Remontowa S.A.", "entity_id": "person:Anna Nowak",
        "coordinates": [[54.35, 18.65]], "amounts": [{"amount": 900, "object": "jobs"}], "signals": {"tone": -4},
    });
    world
        .index(&[with(article("a.com", title), fields), with(article("b.com", title), json!({"topic": "labour"}))])
        .await;
    let cases = [
        (
            "city=gdansk&country=DE&organization=remontowa&person=anna nowak&near=54,18.6&amount_min=900&signals=tone::-4",
            "A",
        ),
        ("topic=labour", "A"),
        // One article must meet every filter.
        ("topic=labour&city=gdansk", ""),
    ];
    check(world, &cases).await;
}

async fn a_field_that_nothing_supplies_is_said_to_be_so(world: &World) {
    world.index(&[with(article("a.com", "Owls nest in the town hall"), json!({"author": "A. Writer"}))]).await;
    for (query, field) in
        [("person=x", "person"), ("near=1,1", "coordinates"), ("amount_min=1", "amounts"), ("signals=tone:0:", "tone")]
    {
        let found = world.search(query).await;
        assert_eq!([&found["coverage"], &found["notices"][0]["type"]], ["field_unavailable"; 2]);
        assert!(found["notices"][0]["message"].as_str().unwrap().contains(field));
    }
    assert_eq!(world.search("author=nobody").await["coverage"], "complete");

    world.restart_with(&[("WATCHBELL_GDELT", "always")]).await;
    world.publish_gkg(world.now(), zipped(""));
    world.index_round().await;
    assert_eq!(world.search("person=x").await["coverage"], "complete");
    assert_eq!(world.search("quote_verb=said").await["coverage"], "field_unavailable");
}
