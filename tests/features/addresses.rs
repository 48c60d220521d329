//! The address rules. Names are resolved by a script, and nothing but the test's own servers is ever dialled.

use crate::support::network::PUBLIC;
use crate::support::*;

on_both!(
    webhook_urls_must_be_https_on_a_public_host,
    every_answer_of_the_resolver_must_be_public,
    a_name_that_turns_private_is_refused_at_the_attempt,
    the_connection_goes_to_the_address_that_was_resolved,
    sources_may_use_http_and_any_port_on_public_addresses,
    every_redirect_is_checked,
    allowed_origins_are_exact_and_for_trusted_accounts,
);

const PRIVATE: [&str; 26] = [
    "0.0.0.0",
    "10.0.0.1",
    "100.64.0.1",
    "100.127.255.255",
    "127.0.0.1",
    "127.9.9.9",
    "169.254.169.254",
    "172.16.0.1",
    "172.31.255.255",
    "192.0.0.8",
    "192.0.2.1",
    "192.168.1.1",
    "198.19.0.1",
    "203.0.113.5",
    "224.0.0.1",
    "255.255.255.255",
    "::",
    "::1",
    "::ffff:93.184.216.34",
    "64:ff9b::a00:1",
    "2001::1",
    "2001:db8::1",
    "2002:a00:1::",
    "fd00:ec2::254",
    "fe80::1",
    "ff02::1",
];
const JUST_PUBLIC: [&str; 6] =
    ["100.63.255.255", "100.128.0.0", "172.15.255.255", "172.32.0.0", "223.255.255.255", "2606:4700::1111"];

fn as_host(address: &str) -> String {
    if address.contains(':') { format!("[{address}]") } else { address.into() }
}

/// The monitor is deleted at once, so an accepted public address is never used.
async fn try_create(world: &World, owner: &Client, settings: Value) -> Answer {
    let answer = owner.post("/v1/monitors", world.monitor_body("/x", settings)).await;
    if answer.status == 201 {
        owner.delete(&format!("/v1/monitors/{}", answer.data()["id"].as_str().unwrap())).await.data();
    }
    answer
}

async fn webhook_urls_must_be_https_on_a_public_host(world: &World) {
    let create = async |url: &str| try_create(world, &world.user, json!({"webhook": {"url": url}})).await;
    let refused = [
        ("http://hooks.example.com/", "https"),
        ("ftp://hooks.example.com/", "https"),
        ("hooks.example.com", "absolute URL"),
        ("https://hooks.example.com:8443/", "port 443"),
        ("https://user:pass@hooks.example.com/", "user name"),
        ("https://@hooks.example.com/", "user name"),
        ("https://127.0.0.1\\@ok.example/", "absolute URL"),
        ("https://hooks.example.com/a\nb", "absolute URL"),
        ("https://2130706433/", "as a number"),
        ("https://1572395042/", "as a number"),
        ("https://0x5d.0xb8.0xd8.0x22/", "as a number"),
        ("https://0177.0.0.1/", "as a number"),
        ("https://127.1/", "as a number"),
        ("https://localhost/", "internal name"),
        ("https://LOCALHOST./", "internal name"),
        ("https://app.localhost/", "internal name"),
        ("https://printer.local/", "internal name"),
        ("https://metadata.google.internal/", "internal name"),
        ("https://intranet/", "internal name"),
    ];
    for (url, words) in refused {
        create(url).await.refused(422, "WEBHOOK_URL_REJECTED", &["webhook.url", words]);
    }
    for address in PRIVATE {
        create(&format!("https://{}/", as_host(address))).await.refused(422, "WEBHOOK_URL_REJECTED", &["private"]);
    }
    for address in JUST_PUBLIC {
        assert_eq!(create(&format!("https://{}:443/", as_host(address))).await.status, 201, "{address}");
    }
    assert!(world.network.lookups.lock().unwrap().is_empty());
}

async fn every_answer_of_the_resolver_must_be_public(world: &World) {
    let url = "https://hooks.example.com/";
    for address in PRIVATE {
        world.network.answer_once("hooks.example.com", &[PUBLIC, address]);
        try_create(world, &world.user, json!({"webhook": {"url": url}})).await.refused(
            422,
            "WEBHOOK_URL_REJECTED",
            &["only to public"],
        );
        world.network.answer_once("hooks.example.com", &[address, PUBLIC]);
        try_create(world, &world.user, json!({"params": {"url": url}})).await.refused(
            422,
            "INVALID_PARAMS",
            &["url", "only to public"],
        );
    }
    try_create(world, &world.user, json!({"webhook": {"url": url}})).await.refused(
        422,
        "WEBHOOK_URL_REJECTED",
        &["resolves"],
    );
    world.network.answer_once("hooks.example.com", &JUST_PUBLIC);
    assert_eq!(try_create(world, &world.user, json!({"webhook": {"url": url}})).await.status, 201);
}

async fn a_name_that_turns_private_is_refused_at_the_attempt(world: &World) {
    // Were the guard to fail, the source's second answer would lead to this test's own server.
    for (host, later) in [("hooks.example.com", "127.0.0.1"), ("api.example.com", "127.0.0.1")] {
        world.network.answer_once(host, &[PUBLIC]);
        world.network.answer_once(host, &[later]);
    }
    let source = format!("http://api.example.com:{}/rebound", world.source.port);
    let monitor =
        world.monitor("", json!({"params": {"url": source}, "webhook": {"url": "https://hooks.example.com/"}})).await;
    let run = monitor.last_run().await;
    for error in [&run["error"]["message"], &run["deliveries"][0]["attempts"][0]["error"]] {
        assert!(error.as_str().unwrap().contains("resolves only to public addresses"), "{run}");
    }
    assert!(world.source.all_received().is_empty());
}

async fn the_connection_goes_to_the_address_that_was_resolved(world: &World) {
    let host = format!("hooks.test:{}", world.receiver.port);
    let monitor = world.monitor(json!(1), json!({"webhook": {"url": format!("http://{host}/named")}})).await;
    for attempts in 1..=2 {
        world.network.answer_once("hooks.test", &["127.0.0.1"]);
        assert_eq!(monitor.post("/webhook/test").await.data()["status"], "delivered");
        assert_eq!(world.network.lookups.lock().unwrap().len(), attempts, "each attempt resolves once");
    }
    assert_eq!(world.receiver.received("/named")[0].header("host"), host);
}

async fn sources_may_use_http_and_any_port_on_public_addresses(world: &World) {
    let create = async |url: &str| try_create(world, &world.user, json!({"params": {"url": url}})).await;
    let literals = PRIVATE.map(|address| format!("http://{}/", as_host(address)));
    let others = [
        "file:///etc/passwd",
        "http://localhost/",
        "http://127.0.0.1\\@ok.example/",
        "http://a:b@example.com/",
        "http://0x7f000001/",
    ];
    for url in literals.iter().map(String::as_str).chain(others) {
        create(url).await.refused(422, "INVALID_PARAMS", &["parameter url must"]);
    }
    assert_eq!(create(&format!("http://{PUBLIC}:8080/")).await.status, 201);
}

async fn every_redirect_is_checked(world: &World) {
    let monitor = world.monitor(json!(1), json!({})).await;
    // All of these lead to a server of this test's that is not an allowed origin.
    let bystander = stub::Stub::start(200).await;
    world.network.answer_once("inside.example.com", &["127.0.0.1"]);
    for host in ["127.0.0.1", "[::ffff:127.0.0.1]", "2130706433", "localhost", "inside.example.com"] {
        let run = monitor.sees(Reply::redirect(302, &format!("http://{host}:{}/", bystander.port))).await;
        assert!(run["error"]["message"].as_str().unwrap().contains("the address was refused"), "{run}");
    }
    assert!(bystander.all_received().is_empty());

    for hop in 1..=5 {
        world.source.set(&format!("/hop{hop}"), Reply::redirect(301, &format!("hop{}", hop - 1)));
    }
    world.source.set("/hop0", json!(1));
    assert_eq!(monitor.sees(Reply::redirect(308, "/hop4")).await["status"], "unchanged");
    assert_eq!(
        monitor.sees(Reply::redirect(308, "/hop5")).await["error"]["message"],
        "there were more than 5 redirects"
    );
}

async fn allowed_origins_are_exact_and_for_trusted_accounts(world: &World) {
    let tenant = world.admin.new_account(json!({})).await;
    try_create(world, &tenant, json!({"webhook": null})).await.refused(422, "INVALID_PARAMS", &["private"]);
    tenant.get(&format!("/v1/web/json?url={}", world.source.url("/"))).await.refused(
        422,
        "INVALID_PARAMS",
        &["private"],
    );
    let github = json!({"platform": "github", "endpoint": "repo", "params": {"owner": "a", "repo": "b"}});
    try_create(world, &tenant, json!({"target": github})).await.refused(422, "WEBHOOK_URL_REJECTED", &[]);
    for url in ["http://127.0.0.1:1/".to_owned(), world.receiver.url("/").replace("http", "https")] {
        try_create(world, &world.user, json!({"webhook": {"url": url}})).await.refused(
            422,
            "WEBHOOK_URL_REJECTED",
            &[],
        );
    }

    let monitor = world.monitor(json!(1), json!({})).await;
    world.admin.patch(&format!("/admin/accounts/{}", world.user.account), json!({"trusted": false})).await.data();
    assert_eq!(monitor.sees(json!(2)).await["status"], "failed");
    assert_eq!((monitor.fetches().len(), monitor.webhooks().len()), (1, 0));
}
