//! What AWS does and its stand-in never would: colliding transactions, lost answers, and partial failures.

use std::sync::Arc;

use async_trait::async_trait;
use secrecy::ExposeSecret;
use watchbell_aws::{ParameterStore, handle_batch};
use watchbell_engine::ports::queue::Message;
use watchbell_engine::ports::secrets::Secrets;
use watchbell_engine::{Error, Worker};

use crate::support::aws::Aws;
use crate::support::clock::ManualClock;
use crate::support::*;

fn error(name: &str) -> Value {
    json!({"__type": format!("com.amazonaws.dynamodb.v20120810#{name}"), "message": "planted"})
}

fn cancelled(reason: &str) -> Value {
    let mut error = error("TransactionCanceledException");
    error["CancellationReasons"] = json!([{"Code": "None"}, {"Code": reason}]);
    error
}

#[tokio::test]
async fn collisions_and_lost_answers_end_in_one_run_and_one_charge() {
    let world = World::new(Backend::Aws).await;
    let (aws, user) = (world.aws.as_ref().unwrap(), world.metered(5).await);
    let monitor = world.new_monitor(&user, json!(1), json!({})).await;
    aws.plant("PutItem", false, 400, error("TransactionConflictException"));
    aws.plant("PutItem", true, 500, error("InternalServerError"));
    aws.plant("TransactWriteItems", false, 400, cancelled("TransactionConflict"));
    aws.plant("TransactWriteItems", false, 400, cancelled("ThrottlingError"));
    aws.plant("TransactWriteItems", true, 500, error("InternalServerError"));
    assert_eq!(world.settle().await, 0);
    assert!(aws.state.lock().unwrap().planted.is_empty());
    assert_eq!(
        (monitor.statuses().await, monitor.fetches().len(), user.balance().await),
        (json!(["baseline"]), 1, json!(4))
    );

    aws.plant("TransactWriteItems", true, 500, error("InternalServerError"));
    world.admin.post(&format!("/admin/accounts/{}/credits", user.account), json!({"amount": 1})).await.data();
    assert_eq!(user.balance().await, 5);
}

#[tokio::test]
async fn runs_that_share_a_transaction_are_each_charged_once_when_its_answer_is_lost() {
    let world = World::new(Backend::Aws).await;
    let (aws, user) = (world.aws.as_ref().unwrap(), world.metered(20).await);
    let monitors = futures::future::join_all((0..4).map(|_| world.new_monitor(&user, json!(1), json!({})))).await;
    world.settle().await;
    world.clock.skip(HOUR * 3);
    world.tick().await;
    for _ in 0..3 {
        aws.plant("TransactWriteItems", true, 500, error("InternalServerError"));
    }
    world.settle().await;
    world.advance(MINUTE * 10).await;
    assert!(aws.state.lock().unwrap().planted.is_empty());
    for monitor in &monitors {
        assert_eq!(monitor.statuses().await, json!(["baseline", "unchanged"]));
    }
    assert_eq!(user.balance().await, 12);
}

#[tokio::test]
async fn keys_that_a_batch_left_unread_are_asked_for_again() {
    let world = World::new(Backend::Aws).await;
    let keys = json!([{"pk": {"S": world.user.key}, "sk": {"S": "key"}}]);
    world.aws.as_ref().unwrap().plant(
        "BatchGetItem",
        false,
        200,
        json!({"Responses": {}, "UnprocessedKeys": {"watchbell": {"Keys": keys}}}),
    );
    assert_eq!(world.user.get("/v1/monitors").await.status, 200);
}

#[tokio::test]
async fn a_refused_message_is_sent_again_and_long_waits_rest_in_the_table() {
    let world = World::new(Backend::Aws).await;
    let aws = world.aws.as_ref().unwrap();
    aws.plant(
        "SendMessageBatch",
        false,
        200,
        json!({"Successful": [], "Failed": [{"Id": "0", "SenderFault": false, "Code": "InternalError"}]}),
    );
    let monitor = world.monitor(json!(1), json!({"interval": "24h"})).await;
    assert_eq!(monitor.statuses().await, json!(["baseline"]));

    monitor.receive_with(Reply::status(500));
    monitor.sees(json!(2)).await;
    let delay = aws.calls("SendMessageBatch").pop().unwrap()["Entries"][0]["DelaySeconds"].as_u64().unwrap();
    assert!((48..=72).contains(&delay));
    world.advance(MINUTE * 20).await;
    assert_eq!((monitor.webhooks().len(), aws.state.lock().unwrap().messages.len()), (3, 0));
}

#[tokio::test]
async fn an_event_that_the_bus_refuses_is_put_again() {
    let world = World::new(Backend::Aws).await;
    let monitor = world.monitor(json!(1), json!({})).await;
    for _ in 0..7 {
        let refusal = json!({"FailedEntryCount": 1, "Entries": [{"ErrorCode": "ThrottlingException"}]});
        world.aws.as_ref().unwrap().plant("PutEvents", false, 200, refusal);
    }
    monitor.sees(json!(2)).await;
    world.advance(HOUR * 4).await;
    assert_eq!(world.bus_events(), Some(monitor.events()));
    assert_eq!((monitor.webhooks().len(), &monitor.read().await["webhook"]["consecutive_failures"]), (1, &json!(0)));
}

#[tokio::test]
async fn only_the_failed_messages_of_a_batch_are_reported() {
    struct Picky;

    #[async_trait]
    impl Worker for Picky {
        async fn handle(&self, message: &Message) -> Result<(), Error> {
            if message.work[0].key.partition == "bad" { Err(Error::Contended) } else { Ok(()) }
        }
    }
    let record = |id: &str, body: &str| json!({"messageId": id, "body": body});
    let records = [record("1", r#"[["good","s",0]]"#), record("2", r#"[["bad","s",0]]"#), record("3", "garbage")];
    let response = handle_batch(&Picky, serde_json::from_value(json!({"Records": records})).unwrap()).await;
    assert_eq!(json!(response), json!({"batchItemFailures": [{"itemIdentifier": "2"}, {"itemIdentifier": "3"}]}));
}

#[tokio::test]
async fn parameters_are_read_on_first_use_and_kept_for_five_minutes() {
    let clock = Arc::new(ManualClock::new());
    let aws = Aws::new(clock.clone());
    let store = ParameterStore::new(&aws.config(), "/watchbell/prod".into(), clock.clone());
    let token =
        async || store.get("WATCHBELL_ADMIN_TOKEN").await.unwrap().map(|token| token.expose_secret().to_owned());
    assert!(aws.calls("GetParametersByPath").is_empty());
    assert_eq!(token().await, None);

    aws.state.lock().unwrap().parameters.push(("/watchbell/prod/WATCHBELL_ADMIN_TOKEN".into(), "hush\n".into()));
    assert_eq!(token().await, None);
    clock.skip(MINUTE * 6);
    assert_eq!(token().await.as_deref(), Some("hush"));
    assert_eq!(each(&aws.calls("GetParametersByPath"), "/WithDecryption"), json!([true, true]));
}
