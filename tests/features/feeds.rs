//! `web/feed`.

use crate::support::*;

on_both!(
    the_three_formats_read_alike,
    a_feed_reads_alike_however_it_is_saved,
    sloppy_markup_is_read_whole,
    only_an_entrys_own_elements_count,
    dates_are_read_or_left_out,
    a_feed_that_is_not_whole_is_a_failed_run,
    entries_without_ids_or_with_repeated_ones_keep_their_identity,
);

fn rss(items: &str) -> String {
    format!("<?xml version=\"1.0\"?>\n<rss version=\"2.0\">\n<channel><title>News</title>\n{items}\n</channel></rss>\n")
}

async fn the_three_formats_read_alike(world: &World) {
    let rss = rss("<item><guid isPermaLink='false'>1</guid><title>A &amp; B</title><link>/one</link><dc:creator>Ada</dc:creator>
        <pubDate>Fri, 15 Jan 2027 11:00:00 +0100</pubDate><description><![CDATA[<p>Some <b>text</b></p>]]></description></item>");
    let atom = "<a:feed xmlns:a='http://www.w3.org/2005/Atom' xml:base='/'><a:entry><a:source><a:id>theirs</a:id><a:title>Theirs</a:title></a:source>
        <a:id>1</a:id><a:title type='html'>A &amp;amp; &lt;i>B&lt;/i></a:title><a:link rel='edit' href='x'/><a:link href='one'/>
        <a:author><a:name>Ada</a:name><a:uri>x</a:uri></a:author><a:published>2027-01-15T10:00:00.5Z</a:published><a:updated>now</a:updated>
        <a:content type='xhtml'><div>Some <b>text</b></div></a:content></a:entry></a:feed>";
    let item = json!({"id": 1, "title": "A & B", "url": "/one", "content_html": "<p>Some text", "date_published": "2027-01-15 10:00:00", "authors": [{"name": "Ada"}]});
    let json_feed = json!({"version": "https://jsonfeed.org/version/1.1", "items": [item]}).to_string();
    let content = json!({"id": "1", "title": "A & B", "text": "Some text", "url": world.source.url("/one"), "published_at": "2027-01-15T10:00:00Z"});
    for feed in [&*rss, atom, &json_feed] {
        assert_eq!(
            world.read_web("feed", feed, &[]).await.data(),
            json!({"items": [{"content": content, "author": {"username": "Ada"}}]})
        );
    }
}

async fn a_feed_reads_alike_however_it_is_saved(world: &World) {
    let clean = rss("<item><guid>1</guid><title>Café\nouvert</title><description>Déjà\n\nvu</description></item>");
    let monitor = world.monitor(&*clean, json!({"endpoint": "feed"})).await;
    let latin1 = |text: &str| text.chars().map(|c| c as u8).collect::<Vec<_>>();
    let declaring = |encoding: &str| clean.replace("?>", &format!(" encoding=\"{encoding}\"?>"));
    let spellings = [
        Reply::ok(format!("\u{feff}{}", clean.replace('\n', "\r\n"))),
        Reply::ok(format!("\n\n  {}", clean.replace('\n', "\r"))),
        Reply::ok(
            format!("\u{feff}{}", declaring("UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        ),
        Reply::ok(latin1(&declaring("ISO-8859-1"))).header("content-type", "text/xml; charset=utf-8"),
        Reply::ok(latin1(&clean)),
        Reply::ok(clean.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
            .header("content-type", "text/xml; charset=utf-16le"),
        Reply::ok(format!("<b>Warning</b>: from PHP\n{clean}")),
        Reply::ok(declaring("ISO-8859-1")),
        Reply::ok(clean.replace('é', "&eacute;").replace('à', "&#xE0;")),
    ];
    for (at, reply) in spellings.into_iter().enumerate() {
        assert_eq!(monitor.sees(reply).await["status"], "unchanged", "spelling {at}");
    }
}

async fn sloppy_markup_is_read_whole(world: &World) {
    let items = "<item><title>Q&A</title><description>one<br>two</description><category><hr></item>
        <item><title>Never closed</title><link>javascript:alert(1)</link>
        <!-- <item><title>Commented out</title></item> -->
        <item><title><![CDATA[</item> in text]]></title></item>";
    let items = world.read_web("feed", &*(rss(items) + "<b>Warning</b> from PHP"), &[]).await.data()["items"].take();
    assert_eq!(each(&items, "/content/title"), json!(["Q&A", "Never closed", "</item> in text"]));
    assert_eq!((&items[0]["content"]["text"], &items[1]["content"]["url"]), (&json!("one\ntwo"), &Value::Null));
}

async fn a_feed_that_is_not_whole_is_a_failed_run(world: &World) {
    let whole = rss("<item><title>One</title></item><item><title>Two</title></item>");
    for end in 0..whole.trim_end().len() {
        world.read_web("feed", &whole[..end], &[]).await.refused(502, "UPSTREAM_ERROR", &["feed"]);
    }
    for other in [
        &*whole.replacen("One</title>", "One", 1),
        "<!DOCTYPE html><html><body>Back soon</body></html>",
        r#"{"items": []}"#,
        "<rss><error>Rate limit</error></rss>",
    ] {
        world.read_web("feed", other, &[]).await.refused(502, "UPSTREAM_ERROR", &[]);
    }
}

async fn entries_without_ids_or_with_repeated_ones_keep_their_identity(world: &World) {
    let kinds: [fn(u32, u32) -> String; 6] = [
        |n, minute| {
            format!("<link>/changelog</link><title>Post {n}</title><pubDate>2027-01-01 10:{minute:02}:00</pubDate>")
        },
        |n, _| format!("<title>Post {n}</title><link>/{n}</link>"),
        |n, _| format!("<title>Post {n}</title>"),
        |n, _| format!("<description>Post {n}</description>"),
        |n, _| format!("<guid>same</guid><title>Post {n}</title>"),
        |n, _| format!("<link>/changelog</link><description>Post {n}</description><pubDate>2027-01-0{n}</pubDate>"),
    ];
    for entry in kinds {
        let feed = |posts: &[u32], comments: u32| {
            rss(&posts
                .iter()
                .map(|n| {
                    format!(
                        "<item>{}<slash:comments>{comments}</slash:comments></item>",
                        entry(*n, comments + posts[0])
                    )
                })
                .collect::<String>())
        };
        let monitor = world.monitor(&*feed(&[1], 0), json!({"endpoint": "feed", "webhook": null})).await;
        for (posts, comments, [added, removed, changed]) in
            [(&[2, 1][..], 0, [1, 0, 0]), (&[3, 2], 0, [1, 1, 0]), (&[2, 3], 5, [0, 0, 2]), (&[4, 3], 6, [1, 1, 1])]
        {
            let summary = monitor.sees(&*feed(posts, comments)).await["delta"]["summary"].take();
            assert_eq!([&summary["added"], &summary["removed"]], [added, removed], "{} at {posts:?}", entry(1, 0));
            assert!(summary["changed"].as_u64() >= Some(changed));
        }
    }
}

async fn only_an_entrys_own_elements_count(world: &World) {
    let base = "a".repeat(20_000);
    let cases = [
        (
            rss("<item><a:object><title>Theirs</title></a:object><tags><item>x</item></tags><guid><!-- old -->g</guid><firm><id>7</id></firm>
                <title>I <3 it's</TITLE><author><email>a@b</email></author><itunes:summary>Said</itunes:summary></item>"),
            json!({"id": "g", "title": "I <3 it's", "text": "Said"}),
        ),
        (
            "<r:RDF xmlns:s='http://purl.org/rss/1.0/'><s:item rdf:about='g'><s:title>One</s:title></s:item></r:RDF>".into(),
            json!({"id": "g", "title": "One"}),
        ),
        ("<feed><entry><id>g</id><summary>Vec&lt;T&gt; if a&lt;b</summary></entry></feed>".into(), json!({"id": "g", "text": "Vec<T> if a<b"})),
        (
            format!("<feed xml:base='/{base}/'><entry><id>g</id><link href='1'/><content type='xhtml'><iframe src='x'/>After</content></entry></feed>"),
            json!({"id": "g", "text": "After", "url": world.source.url("/1")}),
        ),
    ];
    for (feed, content) in cases {
        assert_eq!(world.read_web("feed", &*feed, &[]).await.data(), json!({"items": [{"content": content}]}));
    }
}

async fn dates_are_read_or_left_out(world: &World) {
    let at_ten = [
        "Mon, 01 Jan 2024 10:00:00 GMT",
        "Monday, 1 January 2024 9:00:00 -0100",
        "01 Jan 24 11:00 CET",
        "Mon, 01 Jan 2024 15:30:00 +05:30",
        "Mon, 01 Jan 2024 10:00:00",
        "2024-01-01 11:00:00 +0100",
        "2024-01-01 10:00:00 UTC",
        "2024-01-01T09:30:00.123-00:30",
    ];
    let unsure = ["01/02/2024", "Mon, 01 Jan 2024 10:00:00 IST", "yesterday", "2024-02-30"];
    let items: String =
        at_ten.iter().chain(&unsure).map(|date| format!("<item><pubDate>{date}</pubDate></item>")).collect();
    let read = each(&world.read_web("feed", &*rss(&items), &[]).await.data()["items"], "/content/published_at");
    assert_eq!(
        read,
        at_ten.map(|_| json!("2024-01-01T10:00:00Z")).into_iter().chain(unsure.map(|_| Value::Null)).collect::<Value>()
    );
}
