//! The OpenAPI document. `scripts/check-contract` tests the server against it.

use crate::support::*;

/// A change to the contract shows up in review. Accept one with `INSTA_UPDATE=always cargo test --workspace openapi`.
#[tokio::test]
async fn the_document_is_as_reviewed() {
    let document = World::new(Backend::Sqlite).await.user.get("/openapi.json").await.json();
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("openapi", serde_json::to_string_pretty(&document).unwrap());
    });
}
