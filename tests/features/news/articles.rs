//! `POST /admin/articles`.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::*;

on_both!(
    an_article_sent_twice_counts_once,
    bad_lines_are_reported_and_the_rest_is_indexed,
    files_as_people_save_them_give_the_same_articles,
    input_past_a_limit_is_refused,
    mangled_lines_never_fail_a_request,
);

async fn post(world: &World, body: impl Into<axum::body::Body>) -> Answer {
    world.admin.send("POST", "/admin/articles", body).await
}

async fn an_article_sent_twice_counts_once(world: &World) {
    let spellings = [
        "https://www.example.com/port/?id=7",
        "http://example.com/port?id=7",
        "https://EXAMPLE.com:443/port?utm_source=feed&id=7#comments",
    ];
    let lines = spellings.map(|url| format!("{}\n", json!({"url": url, "title": "Port strike halts Rotterdam"})));
    let first = post(world, lines.concat()).await.data();
    assert_eq!([&first["added"], &first["repeated"]], [1, 2]);
    assert_eq!(each(&first["articles"], "/url"), json!(spellings));

    world.advance(DAY * 5).await;
    world.restart_with(&[]).await;
    let again = post(world, lines[1].clone()).await.data();
    assert_eq!((&again["added"], &again["articles"][0]["story_id"]), (&json!(0), &first["articles"][2]["story_id"]));
    assert_eq!(world.search("").await["total"], 0);

    let others = [
        "https://example.com/port?id=8",
        "https://example.com/port?id=7#update-2",
        "https://example.com/port?id=7&ref=2",
        "https://example.com/port?id=7#/p?n=2",
    ];
    let stories = world.index(&others.map(|url| json!({"url": url, "title": "Ferry fares double in Oslo"}))).await;
    assert_eq!(world.user.get(&format!("/stories/{}", stories[0])).await.bare()["count"], 4);
}

async fn bad_lines_are_reported_and_the_rest_is_indexed(world: &World) {
    let good = article("a.com", "Volcano erupts near Reykjavik");
    let cases = [
        ("{\"url\": ".to_owned(), "JSON object"),
        ("[1]".into(), "JSON object"),
        (json!({"title": "t"}).to_string(), "url is missing"),
        (with(good.clone(), json!({"url": "javascript:alert(1)"})).to_string(), "url must be an http"),
        (with(good.clone(), json!({"title": " "})).to_string(), "title is missing"),
        (with(good.clone(), json!({"title": "t".repeat(1_001)})).to_string(), "at most 1000"),
        (with(good.clone(), json!({"published_at": "01/02/2027"})).to_string(), "published_at must be a time"),
        (with(good.clone(), json!({"country": "UK"})).to_string(), "ISO country code"),
        (with(good.clone(), json!({"persons": ["a"]})).to_string(), "did you mean person?"),
        (with(good.clone(), json!({"signals": {"tones": 1}})).to_string(), "did you mean tone?"),
        (with(good.clone(), json!({"coordinates": [[91, 0]]})).to_string(), "coordinates must be"),
    ];
    let mut body = format!("\n{}\n", with(good, json!({"body": "…", "source": "Reuters"}))).into_bytes();
    cases.iter().for_each(|(line, _)| body.extend(format!("{line}\n").bytes()));
    body.extend(b"{\"url\": \"https://b.com/\", \"title\": \"Caf\xe9\"}");

    let added = post(world, body).await.data();
    assert_eq!(
        [&added["added"], &added["skipped"], &added["ignored_fields"]],
        [&json!(1), &json!(12), &json!(["body"])]
    );
    assert_eq!(each(&added["errors"], "/line"), json!(Vec::from_iter(3..15)));
    for (error, expected) in
        added["errors"].as_array().unwrap().iter().zip(cases.map(|case| case.1).into_iter().chain(["UTF-8"]))
    {
        assert!(error["message"].as_str().unwrap().contains(expected), "{error}");
    }
    assert_eq!(world.titles("").await, ["Volcano erupts near Reykjavik"]);
    world.user.send("POST", "/admin/articles", "{}").await.refused(401, "MISSING_API_KEY", &[]);
}

async fn files_as_people_save_them_give_the_same_articles(world: &World) {
    let times = ["20270115083000", "2027-01-15T09:30:00+01:00", "2027-01-15 08:30:00", "Fri, 15 Jan 2027 08:30:00 GMT"];
    for (n, published_at) in times.into_iter().enumerate() {
        let title = format!("Café {}", headline(n));
        let line = with(article("a.com", &title), json!({"published_at": published_at, "summary": null})).to_string();
        let body = match n {
            0 => format!("\u{feff}{line}\r\n\r\n").into_bytes(),
            1 => format!("\u{feff}{line}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => format!("  {line}  ").into_bytes(),
        };
        let id = post(world, body).await.data()["articles"][0]["story_id"].take();
        let story = world.user.get(&format!("/stories/{}", id.as_str().unwrap())).await.bare();
        assert_eq!([&story["title"], &story["published_at"]], [&title, "20270115083000"]);
    }
    let future = world.index(&[with(article("a.com", &headline(9)), json!({"published_at": "2030-01-01"}))]).await;
    assert_eq!(world.user.get(&format!("/stories/{}", future[0])).await.bare()["published_at"], moment(world.now()));
}

async fn input_past_a_limit_is_refused(world: &World) {
    post(world, " ".repeat(5 * 1_024 * 1_024 + 1)).await.refused(413, "PAYLOAD_TOO_LARGE", &["5 MB"]);
    post(world, "1\n".repeat(50_001)).await.refused(413, "PAYLOAD_TOO_LARGE", &["50000 lines"]);
    post(world, "\n").await.refused(422, "INVALID_PARAMS", &["one JSON object to a line"]);
    let added = post(world, "1\n".repeat(50_000)).await.data();
    assert_eq!((&added["skipped"], added["errors"].as_array().unwrap().len()), (&json!(50_000), 100));
}

async fn mangled_lines_never_fail_a_request(world: &World) {
    let fields = json!({
        "summary": "Ünï 東京", "mentioned_date": ["2027-01-15", "07-04"], "language": "en-GB", "source": "b.co.uk",
        "entity_id": "org:x", "amounts": [{"amount": 3, "object": "ships"}], "published_at": "2027-01-01T00:00:00Z",
    });
    let line: Vec<char> = with(article("a.com", "Ports – close | A.com"), fields).to_string().chars().collect();
    let (mut rng, spice) = (StdRng::seed_from_u64(5), Vec::from_iter("é東'-:,.|\"09 \u{301}".chars()));
    let length = line.len();
    let mangled = (0..1_500).map(|n| {
        let mut line = line.clone();
        (0..2).for_each(|_| line[rng.random_range(0..length)] = spice[rng.random_range(0..spice.len())]);
        String::from_iter(line).replacen("a.com", &format!("a{n}.com"), 1) + "\n"
    });
    let added = post(world, String::from_iter(mangled)).await.data();
    let [good, bad] = ["added", "skipped"].map(|count| added[count].as_u64().unwrap());
    assert!(good > 50 && bad > 50 && good + bad + added["repeated"].as_u64().unwrap() == 1_500, "{good} {bad}");
}
