//! Real news data, which is not part of the project. These run only when asked:
//! `WATCHBELL_TEST_DATA=DIR cargo test --workspace recorded -- --ignored`, where DIR holds `news/`.

use std::collections::{BTreeSet, HashMap};
use std::io::{Cursor, Read};

use crate::support::*;

/// B-cubed F1.
fn score(labels: &[&str], stories: &[String]) -> f64 {
    let (mut both, mut labelled, mut placed) = (HashMap::new(), HashMap::new(), HashMap::new());
    for (label, story) in labels.iter().zip(stories) {
        *both.entry((label, story)).or_insert(0.0) += 1.0;
        *labelled.entry(label).or_insert(0.0) += 1.0;
        *placed.entry(story).or_insert(0.0) += 1.0;
    }
    let precision: f64 = both.iter().map(|((_, story), shared)| shared * shared / placed[story]).sum();
    let recall: f64 = both.iter().map(|((label, _), shared)| shared * shared / labelled[label]).sum();
    2.0 * precision * recall / (precision + recall) / labels.len() as f64
}

#[tokio::test]
#[ignore = "needs the news data"]
async fn labelled_headlines_are_clustered_well_enough() {
    for (file, target) in [("dev.tsv", 0.80), ("dev_sparse.tsv", 0.72)] {
        let text = String::from_utf8(recorded_news(&format!("stories/{file}"))).unwrap();
        let rows = Vec::from_iter(text.lines().skip(1).map(|line| Vec::from_iter(line.split('\t'))));
        let articles =
            Vec::from_iter(rows.iter().map(|row| json!({"url": row[2], "title": row[3], "published_at": row[0]})));
        for batch_size in [100, articles.len()] {
            let (world, mut stories) = (World::new(Backend::Sqlite).await, vec![]);
            for batch in articles.chunks(batch_size) {
                stories.extend(world.index(batch).await);
            }
            let f1 = score(&Vec::from_iter(rows.iter().map(|row| row[4])), &stories);
            println!("{file} in batches of {batch_size}: B-cubed F1 {f1:.3}");
            assert!(f1 >= target);
        }
    }
}

#[tokio::test]
#[ignore = "needs the news data"]
async fn filters_agree_with_a_plain_reading_of_a_real_file() {
    let (world, archive, mut text) = (World::new(Backend::Sqlite).await, recorded_news(REAL_GKG), String::new());
    zip::ZipArchive::new(Cursor::new(&archive)).unwrap().by_index(0).unwrap().read_to_string(&mut text).unwrap();
    world.restart_with(&[("WATCHBELL_GDELT", "always")]).await;
    world.publish_gkg(world.now(), archive);
    world.index_round().await;
    let found = async |query: &str| {
        let mut stories = BTreeSet::new();
        loop {
            let page = world.search(&format!("{query}&limit=100&offset={}", stories.len())).await;
            stories.extend(serde_json::from_value::<Vec<String>>(each(&page["stories"], "/story_id")).unwrap());
            if stories.len() == page["total"] {
                return stories;
            }
        }
    };
    let searchable = found("").await;

    // Sending a URL again only asks for its story.
    let rows = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split('\t'))));
    let stories = world.index(&Vec::from_iter(rows.iter().map(|row| json!({"url": row[4], "title": "again"})))).await;
    assert_eq!((rows.len(), world.segment_files().len()), (951, 1));

    fn has(list: &str, is_it: impl Fn(&[&str]) -> bool, between: char) -> bool {
        list.split(';').any(|entry| !entry.is_empty() && is_it(&Vec::from_iter(entry.split(between))))
    }
    fn is_city(place: &[&str]) -> bool {
        ["3", "4"].contains(&place[0])
    }
    fn within(number: &str, low: f64, high: f64) -> bool {
        number.parse().is_ok_and(|number| (low..=high).contains(&number))
    }
    type Reading = fn(&[&str]) -> bool;
    let cases: [(&str, Reading); 15] = [
        ("person=Joe Biden", |row| has(row[11], |name| name == ["joe biden"], '#')),
        ("organization=Supreme Court", |row| has(row[13], |name| name == ["supreme court"], '#')),
        ("name=Ajit Pawar", |row| has(row[23], |name| name[0] == "Ajit Pawar", ',')),
        ("topic=ECON_INFLATION", |row| has(row[7], |theme| theme == ["ECON_INFLATION"], '#')),
        ("country=AU", |row| has(row[9], |place| place[2] == "AS", '#')),
        ("city=London", |row| has(row[9], |place| is_city(place) && place[1].starts_with("London,"), '#')),
        ("region=USTX", |row| has(row[9], |place| place[3] == "USTX", '#')),
        ("location_id=-2601889", |row| has(row[9], |place| place[6] == "-2601889", '#')),
        ("bbox=-5,42,8,51", |row| {
            has(row[9], |at| is_city(at) && within(at[4], 42.0, 51.0) && within(at[5], -5.0, 8.0), '#')
        }),
        ("source=thehindu.com", |row| row[3] == "thehindu.com"),
        ("publisher_country=AU", |row| row[3].ends_with(".au")),
        ("mentioned_date=07-04", |row| has(row[16], |date| date[1..3] == ["7", "4"], '#')),
        ("amount_min=1e9", |row| has(row[24], |amount| within(amount[0], 1e9, 1e18), ',')),
        ("signal=tone&signal_max=-8", |row| has(row[15], |tone| within(tone[0], -100.0, -8.0), ',')),
        ("event_type=arrest", |row| {
            has(row[7], |theme| theme == ["ARREST"], '#') || has(row[5], |count| count[0] == "ARREST", '#')
        }),
    ];
    for (query, reading) in cases {
        let meeting = rows.iter().zip(&stories).filter(|(row, story)| reading(row) && searchable.contains(*story));
        let expected = BTreeSet::from_iter(meeting.map(|(_, story)| story.clone()));
        assert!(expected.len() >= 3, "{query}");
        assert_eq!(found(query).await, expected, "{query}");
    }

    let story_of = |title: &str| {
        BTreeSet::from_iter(
            rows.iter().zip(&stories).filter(|(row, _)| row[26].contains(title)).map(|(_, story)| story),
        )
    };
    assert_eq!(story_of(">Hunt for suspects after shooting at street party leaves two dead<").len(), 1);
    assert!(story_of(">Subscribe to the Gold Coast Bulletin<").iter().all(|story| !searchable.contains(*story)));
}

#[tokio::test]
#[ignore = "needs the news data"]
async fn rows_from_before_gdelt_had_titles_are_skipped() {
    for (file, languages) in
        [("excerpt-2015-2020.gkg.csv", "eng"), ("excerpt-2015-2020.translation.gkg.csv", "vie,ces,slv,fra")]
    {
        let (world, rows) = (World::new(Backend::Sqlite).await, recorded_news(&format!("gkg/{file}")));
        world.restart_with(&[("WATCHBELL_GDELT", "always")]).await;
        world.publish_gkg(world.now(), zipped(rows));
        world.index_round().await;
        let stories = world.search(&format!("language={languages}&limit=100")).await["stories"].take();
        let dates =
            Vec::from_iter(stories.as_array().unwrap().iter().map(|story| story["published_at"].as_str().unwrap()));
        assert!(dates.len() > 25 && dates.iter().all(|date| *date > "2016"), "{dates:?}");
    }
}
