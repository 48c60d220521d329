//! Documents and parameters with random damage are read or refused, and never bring a request down.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::*;

const PIECES: [&str; 22] = [
    "<",
    ">",
    "</",
    "/>",
    "é",
    "🙂",
    "\"",
    "'",
    "\\",
    "\\u",
    "[",
    "]]>",
    "<![CDATA[",
    "<!--",
    "{",
    ",",
    ".",
    "$",
    "1e",
    "-",
    "&#",
    " ",
];

fn mangle(text: &str, rng: &mut StdRng) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.random_range(1..4) {
        let start = text.floor_char_boundary(rng.random_range(0..=text.len()));
        let end = text.floor_char_boundary(start + rng.random_range(0..4));
        text.replace_range(start..end, PIECES[rng.random_range(0..PIECES.len())]);
    }
    text
}

#[tokio::test]
async fn damaged_input_is_read_or_refused() {
    let (world, rng) = (World::new(Backend::Sqlite).await, &mut StdRng::seed_from_u64(4));
    let feed = "<?xml encoding='utf-8'?><rss><channel><item><guid>é</guid><title><![CDATA[лé]]></title><x:y a='é'><b/></x:y><link href='/é'/>\
                <pubDate>1 Jan 2024 10:00 +0100</pubDate><description>&lt;b>é<!--é--></description></item></channel></rss>";
    let page = r#"<script type="application/ld+json">{"offers":[{"price":"1.5"}]}</script><base href=/é/><li><a href=é>é</a><b>€ 1.299<sup>50</sup></b>"#;
    let json = r#"{"é":[{"id":"\ud83d\ude42","p":"-$1,299.50","n":-1.5e3},{"id":1}]}"#;
    let cases: [(_, _, &[_]); 3] = [
        ("feed", feed, &[]),
        ("page", page, &[("each", "li"), ("price", "b")]),
        ("json", json, &[("select", "$['é'][?@.id!='é']"), ("numbers", "p")]),
    ];
    let rounds = std::env::var("WATCHBELL_TEST_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    for (endpoint, document, params) in cases {
        let mut read = 0;
        for round in 0..rounds {
            let changed = params.first().filter(|_| round % 3 == 0).map(|(name, value)| (*name, mangle(value, rng)));
            let params: Vec<_> = changed
                .iter()
                .map(|(name, value)| (*name, &**value))
                .chain(params.iter().skip(changed.iter().len()).copied())
                .collect();
            let document = if changed.is_some() { document.to_owned() } else { mangle(document, rng) };
            let status = world.read_web(endpoint, &*document, &params).await.status;
            assert!(matches!(status, 200 | 422 | 502), "{status} for {document} with {params:?}");
            read += usize::from(status == 200);
        }
        assert!(read > rounds / 20, "{endpoint} read only {read}");
    }
    for _ in 0..rounds {
        let url = mangle(
            ["https://github.com/a/b/issues/1", "at://did:plc:a/app.bsky.feed.post/b", "mastodon.social/@é/1"]
                [rng.random_range(0..3)],
            rng,
        );
        assert!(matches!(world.user.call("lookup", &[("url", &url)]).await.status, 404 | 422), "{url}");
    }
}
