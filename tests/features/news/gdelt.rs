//! Polling GDELT.

use watchbell_domain::time::Timestamp;

use crate::support::*;

on_both!(
    polling_starts_with_a_query_and_ends_a_day_later,
    a_backfill_is_dated_back_and_asks_only_for_listed_files,
    a_late_or_corrupt_file_is_read_when_it_comes,
    a_backfill_that_meets_an_outage_keeps_its_dates,
    a_file_that_never_comes_is_given_up,
    an_outage_is_made_up_for,
    faulty_rows_are_mended_or_skipped,
    the_translation_feed_has_its_own_cursor,
    a_crash_or_a_second_indexer_neither_loses_nor_doubles_a_file,
);

/// A file with one story, from two outlets.
fn file(slot: Timestamp, story: usize) -> Vec<u8> {
    zipped(
        ["a", "b"]
            .map(|outlet| gkg_row(slot, &format!("https://{outlet}.com/{story}"), &headline(story), &[]))
            .concat(),
    )
}

fn asked(world: &World, slot: Timestamp) -> usize {
    world.source.received(&gkg_path(slot)).len()
}

async fn seen(world: &World, query: &str) -> (u64, String) {
    let found = world.search(query).await;
    (found["total"].as_u64().unwrap(), found["coverage"].as_str().unwrap().into())
}

/// Polls, with the first file read and nothing pending.
async fn start(world: &World) {
    world.restart_with(&[("WATCHBELL_GDELT", "always")]).await;
    world.publish_gkg(world.now(), file(world.now(), 0));
    world.source.set(&format!("{GDELT}masterfilelist.txt"), &*listing(&gkg_path(world.now()), &file(world.now(), 0)));
    world.index_round().await;
    world.source.set(&format!("{GDELT}masterfilelist.txt"), Reply::status(503));
}

async fn polling_starts_with_a_query_and_ends_a_day_later(world: &World) {
    world.publish_gkg(world.now(), file(world.now(), 0));
    assert_eq!(seen(world, "").await, (0, "complete".into()));
    world.index_round().await;
    world.restart_with(&[("WATCHBELL_GDELT", "auto")]).await;
    world.index_round().await;
    assert!(world.source.all_received().is_empty());

    assert_eq!(seen(world, "").await, (0, "stale".into()));
    world.indexer().woken().await;
    world.index_round().await;
    assert_eq!(seen(world, "").await, (1, "complete".into()));
    world.advance(HOUR + SECOND).await;
    assert_eq!(seen(world, "").await, (1, "stale".into()));

    let lists = || world.source.received(&format!("{GDELT}lastupdate.txt")).len();
    for (wait, expected) in [(DAY - MINUTE, 2), (MINUTE * 12, 2)] {
        world.advance(wait).await;
        world.index_round().await;
        assert_eq!(lists(), expected);
    }
}

async fn a_backfill_is_dated_back_and_asks_only_for_listed_files(world: &World) {
    let now = world.now();
    // Out of order, starting mid-line, and with a slot that is too old.
    let slots = [now - DAY - SLOT, now - SLOT, now - HOUR * 5, now];
    let mut list = "3 http://data.gdeltproject.org/gdeltv2/2027\nmalformed\n".to_owned();
    for (story, slot) in slots.into_iter().enumerate() {
        world.publish_gkg(slot, file(slot, story));
        list += &listing(&gkg_path(slot), &file(slot, story));
    }
    world.source.set(&format!("{GDELT}masterfilelist.txt"), Reply::status(206).body(list));
    world.source.set(&gkg_path(now - SLOT), Reply::ok(file(now - SLOT, 1)).held());
    world.restart_with(&[("WATCHBELL_GDELT", "always")]).await;

    tokio::join!(world.index_round(), async {
        world.source.wait_for(&gkg_path(now - SLOT), 1).await;
        assert_eq!(seen(world, "").await, (1, "stale".into()));
        world.source.release();
    });
    assert_eq!(seen(world, "").await, (3, "complete".into()));
    assert_eq!(seen(world, &format!("from={}", moment(now - HOUR))).await.0, 2);
    assert_eq!(world.source.all_received().iter().filter(|request| request.path.ends_with(".zip")).count(), 3);
    assert!(world.source.received(&format!("{GDELT}masterfilelist.txt"))[0].header("range").starts_with("bytes=-"));
}

async fn a_late_or_corrupt_file_is_read_when_it_comes(world: &World) {
    start(world).await;
    world.advance(SLOT).await;
    let late = world.now();
    world.publish_gkg(late, file(late, 1));
    world.source.play(&gkg_path(late), [Reply::status(404), Reply::ok(file(late, 66)), Reply::ok(file(late, 1))]);
    world.index_round().await;
    world.index_round().await;
    assert_eq!(asked(world, late), 1);

    world.advance(SLOT).await;
    world.publish_gkg(world.now(), file(world.now(), 2));
    world.index_round().await;
    assert_eq!((asked(world, late), seen(world, "").await), (2, (2, "complete".into())));

    world.advance(SLOT).await;
    world.index_round().await;
    assert_eq!(world.titles(&format!("from={}", moment(world.now()))).await, [headline(1)]);
}

async fn a_backfill_that_meets_an_outage_keeps_its_dates(world: &World) {
    let slots = [HOUR * 5, MINUTE * 30, Duration::ZERO].map(|age| world.now() - age);
    for (story, slot) in slots.into_iter().enumerate() {
        world.publish_gkg(slot, file(slot, story));
        world.source.play(&gkg_path(slot), [Reply::status(503), Reply::ok(file(slot, story))]);
    }
    world.restart_with(&[("WATCHBELL_GDELT", "always")]).await;
    world.index_round().await;
    assert_eq!(seen(world, "").await, (0, "stale".into()));
    world.advance(MINUTE).await;
    world.index_round().await;
    assert_eq!(seen(world, &format!("from={}", moment(world.now() - HOUR))).await, (2, "complete".into()));
}

async fn a_file_that_never_comes_is_given_up(world: &World) {
    start(world).await;
    let (missing, mut tries) = (world.now() + SLOT, vec![]);
    world.advance(SLOT).await;
    for story in 1..=9 {
        world.advance(HOUR).await;
        world.publish_gkg(world.now(), file(world.now(), story));
        world.index_round().await;
        assert_eq!(seen(world, "").await, (story as u64 + 1, "complete".into()));
        tries.push(asked(world, missing));
    }
    assert_eq!(tries, [1, 2, 3, 4, 5, 6, 7, 7, 7]);
}

async fn an_outage_is_made_up_for(world: &World) {
    start(world).await;
    for story in 1..=3 {
        world.advance(HOUR * 10).await;
        world.publish_gkg(world.now(), file(world.now(), story));
    }
    world.restart_with(&[("WATCHBELL_GDELT", "always")]).await;
    world.index_round().await;
    assert_eq!(seen(world, &format!("from={}", moment(world.now()))).await, (3, "complete".into()));
}

async fn faulty_rows_are_mended_or_skipped(world: &World) {
    let row = |n: usize, title: &str, extras: &str| {
        gkg_row(world.now(), &format!("https://a.com/{n}"), title, &[(27, extras)])
    };
    let rows = [
        row(
            0,
            "Caf&#xE9; owners &amp; bakers sue \"R&D\" lab",
            "<PAGE_PRECISEPUBTIMESTAMP>20270115083000</PAGE_PRECISEPUBTIMESTAMP>",
        ),
        "a line of something else\n".into(),
        row(1, "Lighthouse keeper retires", "<PAGE_LINKS>https://b.com/\nhttps://c.com/</PAGE_LINKS>\n"),
        row(2, "", ""),
        row(3, "Cut short", "")[..40].to_owned() + "\n",
        row(4, "Swans block the ~ motorway", "<PAGE_PRECISEPUBTIMESTAMP>20270115183000</PAGE_PRECISEPUBTIMESTAMP>")
            .replace('\n', "\r\n"),
        row(0, "The same address again", ""),
        gkg_row(world.now(), "BBC Monitoring", "Not on the web", &[]),
    ];
    world.restart_with(&[("WATCHBELL_GDELT", "always")]).await;
    world.publish_gkg(
        world.now(),
        zipped(Vec::from_iter(rows.concat().bytes().map(|byte| if byte == b'~' { 0xff } else { byte }))),
    );
    world.index_round().await;
    let stories = world.search("").await["stories"].take();
    let titles =
        ["Swans block the \u{fffd} motorway", "Lighthouse keeper retires", "Café owners & bakers sue \"R&D\" lab"];
    assert_eq!(each(&stories, "/title"), json!(titles));
    assert_eq!(each(&stories, "/published_at"), json!(["20270115100000", "20270115100000", "20270115083000"]));
}

async fn the_translation_feed_has_its_own_cursor(world: &World) {
    start(world).await;
    let (path, archive) =
        (format!("/mirror/{}.translation.gkg.csv.zip", moment(world.now() - SLOT)), file(world.now(), 1));
    world.source.set("/mirror/lastupdate-translation.txt", &*listing(&path, &archive));
    world.source.set(&path, Reply::ok(archive));
    let mirror = world.source.url("/mirror");
    world
        .restart_with(&[
            ("WATCHBELL_GDELT", "always"),
            ("WATCHBELL_GDELT_TRANSLATIONS", "true"),
            ("WATCHBELL_GDELT_URL", &mirror),
        ])
        .await;
    assert_eq!(seen(world, "").await, (1, "stale".into()));
    world.index_round().await;
    assert_eq!(seen(world, "").await, (2, "complete".into()));
}

async fn a_crash_or_a_second_indexer_neither_loses_nor_doubles_a_file(world: &World) {
    start(world).await;
    let first = world.indexer();
    world.restart_with(&[("WATCHBELL_GDELT", "always")]).await;
    let second = world.indexer();
    for story in 1..=2 {
        world.advance(SLOT).await;
        world.publish_gkg(world.now(), file(world.now(), story));
        world.source.set(&gkg_path(world.now()), Reply::ok(file(world.now(), story)).held());
        let release = async {
            world.source.wait_for(&gkg_path(world.now()), 2).await;
            if story == 2 {
                world.table.fail_write_to("manifest");
            }
            world.source.release();
        };
        let (one, other, ()) = tokio::join!(first.tick(), second.tick(), release);
        assert_eq!(usize::from(one.is_err()) + usize::from(other.is_err()), story - 1, "{one:?} {other:?}");
    }
    assert_eq!(each(&world.search("").await["stories"], "/count"), json!([2, 2, 2]));
}
