//! How the console is served. `scripts/check-console` drives it in a browser.

use crate::support::*;

#[tokio::test]
async fn the_page_names_two_assets_that_can_be_cached_for_good() {
    let visitor = Client::new(World::new(Backend::Sqlite).await.current_router(), None);
    let page = visitor.get("/console").await;
    let policy = page.headers["content-security-policy"].to_str().unwrap();
    assert!(policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'"), "{policy}");
    assert!(!policy.contains("unsafe") && page.headers["cache-control"] == "no-cache");

    let addresses = Vec::from_iter(page.text().split('"').filter(|part| part.starts_with("console/")));
    assert_eq!(addresses.len(), 2);
    let mut bytes = page.text().len();
    for address in addresses {
        let asset = visitor.get(&format!("/{address}")).await;
        assert!(asset.headers["cache-control"].to_str().unwrap().contains("immutable"), "{address}");
        bytes += asset.text().len();
    }
    // The rest of a page's 200 KB is for its data.
    assert!(bytes < 120_000, "{bytes}");
    assert_eq!(visitor.get("/console/0000000000000000.js").await.status, 404);
}

#[tokio::test]
async fn the_ways_in_lead_there_by_relative_addresses() {
    let visitor = Client::new(World::new(Backend::Sqlite).await.current_router(), None);
    for (path, location) in [("/", "console"), ("/console/", "../console")] {
        let answer = visitor.get(path).await;
        assert!(answer.status == 307 && answer.headers["location"] == location, "{path}");
    }
}
