//! `GET /stories` and `/stories/{id}`: `q`, the window, order and pages, and what is refused.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::*;

on_both!(
    q_has_words_phrases_and_operators,
    random_expressions_agree_with_a_plain_reading,
    the_window_is_on_the_time_of_indexing,
    stories_are_sorted_and_paged,
    one_story_comes_with_its_articles,
    bad_parameters_are_named,
);

async fn q_has_words_phrases_and_operators(world: &World) {
    let titles = [
        "A: Port congestion worsens in Durban",
        "B: Containers backlogged at Felixstowe",
        "C: Congestion charge reaches ports of Kent, U.K.",
        "D: Müller's COVID-19 vaccine trial ends",
        "E: 東京で大規模な停電",
    ];
    let mut articles = titles.map(|title| article("a.com", title));
    articles[3]["summary"] = json!("Lawyers dispute the container that held it.");
    world.index(&articles).await;
    for (query, expected) in [
        ("q=port congestion", "AC"),
        ("q=PORTS", "AC"),
        ("q=\"port congestion\"", "A"),
        ("q=%E2%80%9Cport congestion%E2%80%9D", "A"),
        ("q=\"ports\"", "C"),
        ("q=port congestion OR container backlog", "ABC"),
        ("q=port AND durban OR felixstowe", "AB"),
        ("q=port (durban OR felixstowe)", "A"),
        ("q=congestion NOT durban", "C"),
        ("q=NOT (port OR container)", "E"),
        ("q=port or durban", ""),
        ("q=durban felixstowe", ""),
        ("q=durban felixstowe&mode=loose", "AB"),
        ("q=port felixstowe NOT kent&mode=loose", "AB"),
        ("q=port AND durban&mode=loose", "A"),
        ("q=container", "BD"),
        ("q=\"ends lawyers\"", ""),
        ("q=muller covid-19", "D"),
        ("q=19-covid", ""),
        ("q=UK", "C"),
        ("q=u.k. kent", "C"),
        ("q=%E5%81%9C%E9%9B%BB", "E"),
    ] {
        assert_eq!(String::from_iter(world.titles(query).await.iter().map(|title| &title[..1])), expected, "{query}");
    }
}

async fn random_expressions_agree_with_a_plain_reading(world: &World) {
    const WORDS: [&str; 4] = ["amber", "birch", "cobalt", "dune"];
    /// Its text, and the articles that it finds. Article `n` holds the words whose bits are set in `n`.
    fn expression(rng: &mut StdRng, depth: u32) -> (String, u16) {
        if depth == 0 {
            let word = rng.random_range(0..4);
            return (WORDS[word].into(), (0..16).filter(|n| n >> word & 1 == 1).map(|n| 1 << n).sum());
        }
        let [(a, with_a), (b, with_b), (c, with_c)] = [depth - 1, 0, depth / 2].map(|depth| expression(rng, depth));
        match rng.random_range(0..4) {
            0 => (format!("({a} {b} OR {c})"), with_a & with_b | with_c),
            1 => (format!("({a} OR {b} AND {c})"), with_a | with_b & with_c),
            2 => (format!("({a} NOT {c})"), with_a & !with_c),
            _ => (format!("(NOT {a} OR {b})"), !with_a | with_b),
        }
    }
    let summary = |n: usize| Vec::from_iter((0..4).filter(|word| n >> word & 1 == 1).map(|word| WORDS[word])).join(" ");
    world
        .index(&Vec::from_iter((0..16).map(|n| with(article("a.com", &headline(n)), json!({"summary": summary(n)})))))
        .await;
    let mut rng = StdRng::seed_from_u64(1);
    for round in 0..60 {
        let (q, holders) = expression(&mut rng, round % 4);
        let mut expected = Vec::from_iter((0..16).filter(|n| holders >> n & 1 == 1).map(headline));
        expected.sort();
        assert_eq!(world.titles(&format!("q={q}")).await, expected, "{q}");
    }
}

async fn the_window_is_on_the_time_of_indexing(world: &World) {
    let (start, title) = (world.now(), "Glacier collapses above Blatten village");
    world.index(&[with(article("a.com", title), json!({"published_at": moment(start - DAY * 2)}))]).await;
    world.advance(HOUR + SECOND / 2).await;
    world.index(&[article("b.com", title), article("b.com", "Cocoa futures hit a record")]).await;
    let total = async |query: String| world.search(&query).await["total"].take();

    assert_eq!(total(format!("from={}", moment(start + HOUR + SECOND))).await, 0);
    assert_eq!(total(format!("from={0}&to={0}", moment(start + HOUR))).await, 2);
    assert_eq!(total(format!("to={}", moment(start - SECOND))).await, 0);
    assert_eq!(total("from=2027-01-15&to=2027-01-15".into()).await, 2);
    let earlier = world.search("from=2027-01-15&to=2027-01-15T10:30:00Z").await["stories"].take();
    assert_eq!(each(&earlier, "/match/source"), json!(["a.com"]));
    assert_eq!([&earlier[0]["outlets"], &earlier[0]["match"]["indexed_at"]], [&json!(2), &json!(moment(start))]);

    world.advance(DAY + SECOND).await;
    assert_eq!(total(String::new()).await, 0);
    assert_eq!(total(format!("from={}", moment(world.now() - DAY * 7))).await, 2);
    assert_eq!(world.search("from=2020-01-01&to=2020-01-02").await["notices"][0]["type"], "beyond_retention");
}

async fn stories_are_sorted_and_paged(world: &World) {
    let dated = |articles: Vec<Value>, hours_ago: u32, summary: &str| {
        let more = json!({"published_at": moment(world.now() - HOUR * hours_ago), "summary": summary});
        Vec::from_iter(articles.into_iter().map(|article| with(article, more.clone())))
    };
    let titles = ["Copper smelter closes in Zambia", "Tin and copper prices slide", "Museum reopens its east wing"];
    let stories = [(0..3, 2, ""), (0..1, 3, ""), (0..2, 1, "Its roof is copper.")];
    for (title, (outlets, hours_ago, summary)) in titles.into_iter().zip(stories) {
        world.index(&dated(copies(title, outlets), hours_ago, summary)).await;
    }
    for (query, order) in [
        ("", &[2, 0, 1][..]),
        ("sort=outlets", &[0, 2, 1]),
        ("q=copper OR tin&sort=relevance", &[1, 0, 2]),
        ("limit=1&offset=1", &[0]),
        ("sort=outlets&limit=2&offset=2", &[1]),
        ("offset=5", &[]),
    ] {
        let found = world.search(query).await;
        assert_eq!(each(&found["stories"], "/title"), Value::from_iter(order.iter().map(|at| titles[*at])), "{query}");
        assert_eq!(
            [&found["total"], &found["partial"], &found["coverage"]],
            [&json!(3), &json!(false), &json!("complete")]
        );
    }
    world.index(&Vec::from_iter((0..30).map(|n| article("a.com", &headline(n))))).await;
    assert_eq!(world.search("").await["stories"].as_array().unwrap().len(), 20);
}

async fn one_story_comes_with_its_articles(world: &World) {
    let title = "Suez canal blocked by <b>grounded</b> tanker";
    let first = with(
        article("a.fr", title),
        json!({"summary": "Tugs are out.", "language": "fr", "published_at": "20270115090000"}),
    );
    let id = world.index(std::slice::from_ref(&first)).await.remove(0);
    world.advance(MINUTE).await;
    world.index(&[with(article("b.com", title), json!({"published_at": "20270115080000"}))]).await;

    let story = world.user.get(&format!("/stories/{id}?offset=1&limit=1")).await.bare();
    let shown = json!({
        "title": title, "url": first["url"], "source": "a.fr", "language": "fra", "published_at": "20270115090000",
        "indexed_at": "20270115100000", "summary": "Tugs are out.",
    });
    let expected = json!({
        "story_id": id, "title": title, "url": first["url"], "count": 2, "outlets": 2, "published_at": "20270115090000",
        "articles": [shown], "total": 2, "partial": false,
    });
    assert_eq!(story, expected);
    assert_eq!(world.search(&format!("story_id=s-1,{id}")).await["total"], 1);
    for unknown in ["s-1", "s-ffffffffffffffff", "nonsense"] {
        world.user.get(&format!("/stories/{unknown}")).await.problem(404, "not_found", &[]);
    }
    world.user.get(&format!("/stories/{id}?q=a")).await.problem(400, "unknown_parameter", &["q"]);
}

async fn bad_parameters_are_named(world: &World) {
    let get = async |query: &str| world.user.get(&format!("/stories?{}", query.replace(' ', "%20"))).await;
    get("organisation=x").await.problem(400, "unknown_parameter", &["organisation", "did you mean organization?"]);
    get("signal=tones&signal_min=1").await.problem(400, "unknown_signal", &["did you mean tone?"]);
    get("signals=tone:1:2,anger:1:").await.problem(400, "unknown_signal", &["anger", "polarity"]);
    let (deep, long) = (format!("q={}a{}", "(".repeat(17), ")".repeat(17)), format!("q={}", "a ".repeat(65)));
    for (query, word) in [
        ("q=", "1 to 64"),
        (&long, "1 to 64"),
        (&deep, "16 deep"),
        ("q=a OR", "lacks a word"),
        ("q=(a", "not closed"),
        ("q=a)", "without a ("),
        ("q=%22a", "quotation mark"),
        ("q=port -wine", "NOT"),
        ("q=a&q=b", "twice"),
        ("mode=fuzzy", "keyword or loose"),
        ("sort=newest", "recency"),
        ("limit=0", "1 to 100"),
        ("limit=101", "1 to 100"),
        ("offset=-1", "whole number"),
        ("from=yesterday", "a time such as"),
        ("from=2027-01-02&to=2027-01-01", "after to"),
        ("from=2027-01-01", "7 days"),
        ("country=UK", "GB"),
        ("language=english", "ISO 639"),
        ("person=", "1 to 100 values"),
        ("event_type=protests", "did you mean protest?"),
        ("entity_id=Q42", "person:NAME"),
        ("story_id=7", "s-9f2c"),
        ("mentioned_date=2027-02-30", "YYYY"),
        ("near=91,0", "LATITUDE,LONGITUDE"),
        ("near=NaN,0", "LATITUDE,LONGITUDE"),
        ("radius_km=5", "needs near"),
        ("bbox=0,10,5,5", "WEST,SOUTH"),
        ("amount_min=2&amount_max=1", "above amount_max"),
        ("signal=tone", "needs a bound"),
        ("signal_min=1", "must name the signal"),
        ("signal=tone&signal_min=-101", "-100 to 100"),
        ("signal=tone&signal_percentile_min=101", "0 to 100"),
        ("signals=tone:1:2:3", "name:min:max"),
        ("estimate=yes", "true or false"),
    ] {
        get(query).await.problem(400, "invalid_parameter", &[word]);
    }
    Client::new(world.user.router.clone(), None).get("/stories").await.problem(401, "missing_api_key", &[]);
}
