//! The operator's news feeds.

use crate::support::*;

on_both!(
    a_feed_is_polled_into_the_index,
    an_entry_that_stays_in_a_feed_is_news_once,
    a_dead_feed_shows_only_in_the_list
);

fn rss(items: &[(&str, &str)]) -> Reply {
    let items = items.iter().map(|(title, more)| {
        format!(
            "<item><title>{title}</title><link>{}</link>{more}</item>",
            article("paper.de", title)["url"].as_str().unwrap()
        )
    });
    Reply::ok(format!("<rss><channel><language>de-DE</language>{}</channel></rss>", String::from_iter(items)))
}

async fn add(world: &World, path: &str) -> Value {
    world.admin.post("/admin/feeds", json!({"url": world.source.url(path)})).await.data()
}

async fn a_feed_is_polled_into_the_index(world: &World) {
    let details = "<description>&lt;p&gt;Kräne stehen still&lt;/p&gt;</description><category>Wirtschaft</category>\
                   <author>ak@paper.de (Anna Klein)</author><pubDate>Fri, 15 Jan 2027 09:00:00 +0100</pubDate>";
    let archive = "<pubDate>Mon, 04 Jan 2027 09:00:00 GMT</pubDate>";
    let feed = rss(&[("Streik im Hamburger Hafen", details), ("Eisbahn am Rathaus eröffnet", archive)])
        .header("etag", "\"1\"");
    world.source.play("/rss", [feed, Reply::status(304)]);
    let atom = "<feed xml:lang='fr'><entry><title>Grève au port du Havre</title><link href='https://b.fr/1'/>\
                <category term='ports'/></entry><entry><title>Sans lien</title></entry></feed>";
    world.source.set("/atom", atom);
    let added = add(world, "/rss").await;
    assert_eq!(add(world, "/rss").await["id"], added["id"]);
    add(world, "/atom").await;
    world.index_round().await;

    assert_eq!(world.titles("source_type=feed").await, ["Grève au port du Havre", "Streik im Hamburger Hafen"]);
    assert_eq!(world.titles("language=fra&topic=ports").await.len(), 1);
    let found = world.search("q=krane&language=deu&topic=wirtschaft&author=anna klein&publisher_country=DE").await;
    assert_eq!(each(&found["stories"], "/published_at"), json!(["20270115080000"]));

    for wait in [MINUTE * 4, MINUTE] {
        world.advance(wait).await;
        world.index_round().await;
    }
    assert_eq!(
        Vec::from_iter(world.source.received("/rss").iter().map(|poll| poll.header("if-none-match"))),
        ["", "\"1\""]
    );
    let feeds = world.admin.get("/admin/feeds").await.data()["feeds"].take();
    assert_eq!([each(&feeds, "/skipped"), each(&feeds, "/last_error")], [json!([1, 0]), json!([null, null])]);

    let path = format!("/admin/feeds/{}", added["id"].as_str().unwrap());
    assert_eq!(world.admin.delete(&path).await.data()["deleted"], true);
    world.admin.delete(&path).await.refused(404, "NOT_FOUND", &[]);
    world.advance(HOUR).await;
    world.index_round().await;
    assert_eq!(world.source.received("/rss").len(), 2);
}

async fn an_entry_that_stays_in_a_feed_is_news_once(world: &World) {
    world.source.set("/rss", rss(&[("Neue Brücke über die Elbe", "")]));
    add(world, "/rss").await;
    world.table.fail_write_to("shelf#feeds");
    world.indexer().tick().await.unwrap_err();
    world.index_round().await;
    assert_eq!(each(&world.search("").await["stories"], "/count"), json!([1]));

    world.advance(DAY * 9).await;
    world.index_round().await;
    world.advance(HOUR).await;
    world.source.set("/rss", rss(&[("Zoo meldet Nachwuchs bei Pinguinen", ""), ("Neue Brücke über die Elbe", "")]));
    world.index_round().await;
    assert_eq!(world.titles("").await, ["Zoo meldet Nachwuchs bei Pinguinen"]);
}

async fn a_dead_feed_shows_only_in_the_list(world: &World) {
    world.source.set("/page", "<html></html>");
    world.source.set("/rss", rss(&[("Sturm legt Fähren lahm", "")]));
    for path in ["/gone", "/page", "/rss"] {
        add(world, path).await;
    }
    world.index_round().await;
    let found = world.search("").await;
    assert_eq!((&found["total"], &found["coverage"]), (&json!(1), &json!("complete")));
    let feeds = world.admin.get("/admin/feeds").await.data()["feeds"].take();
    assert_eq!(each(&feeds, "/last_read_at"), json!([world.now(), null, null]));
    assert!(feeds[1]["last_error"].as_str().unwrap().contains("RSS, Atom or JSON feed"));
    world.admin.post("/admin/feeds", json!({"url": "http://10.0.0.1/rss"})).await.refused(
        422,
        "INVALID_PARAMS",
        &["private"],
    );
}
