//! The stand-in for AWS in tests and benchmarks: dynoxide for DynamoDB, and a few lines for the rest.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use dynoxide::Database;
use serde_json::{Value, json};
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::clock::Clock;

pub const TABLE: &str = "watchbell";

/// Played in place of the next call of an operation.
pub struct Planted {
    pub operation: &'static str,
    /// Whether the call takes effect all the same.
    pub applied: bool,
    pub status: u16,
    pub body: Value,
}

#[derive(Default)]
pub struct AwsState {
    /// By the time they become visible, and then in the order they were sent. Each is a queue's URL and a body.
    pub messages: BTreeMap<(Timestamp, usize), (String, String)>,
    pub bus: Vec<Value>,
    pub parameters: Vec<(String, String)>,
    pub planted: VecDeque<Planted>,
    /// Every operation, with its request.
    pub calls: Vec<(String, Value)>,
    pub read_units: f64,
    pub write_units: f64,
    sent: usize,
}

#[derive(Clone)]
pub struct Aws {
    database: Database,
    clock: Arc<dyn Clock>,
    pub state: Arc<Mutex<AwsState>>,
}

impl Aws {
    pub fn new(clock: Arc<dyn Clock>) -> Self {
        let key = |hash, range| json!([{"AttributeName": hash, "KeyType": "HASH"}, {"AttributeName": range, "KeyType": "RANGE"}]);
        let attributes = [("pk", "S"), ("sk", "S"), ("shard", "N"), ("due", "S")]
            .map(|(name, kind)| json!({"AttributeName": name, "AttributeType": kind}));
        let table = json!({
            "TableName": TABLE, "BillingMode": "PAY_PER_REQUEST", "KeySchema": key("pk", "sk"), "AttributeDefinitions": attributes,
            "GlobalSecondaryIndexes": [{"IndexName": "due", "KeySchema": key("shard", "due"), "Projection": {"ProjectionType": "KEYS_ONLY"}}],
        });
        let database = Database::memory().unwrap();
        database.create_table(serde_json::from_value(table).unwrap()).unwrap();
        Self { database, clock, state: Arc::default() }
    }

    pub fn plant(&self, operation: &'static str, applied: bool, status: u16, body: Value) {
        self.state.lock().unwrap().planted.push_back(Planted { operation, applied, status, body });
    }

    pub fn calls(&self, operation: &str) -> Vec<Value> {
        self.state
            .lock()
            .unwrap()
            .calls
            .iter()
            .filter(|(name, _)| name == operation)
            .map(|(_, request)| request.clone())
            .collect()
    }

    pub fn answer(&self, operation: &str, request: Value) -> (u16, Value) {
        let mut state = self.state.lock().unwrap();
        state.calls.push((operation.into(), request.clone()));
        match state.planted.pop_front_if(|planted| planted.operation == operation) {
            Some(Planted { applied, status, body, .. }) => {
                applied.then(|| self.apply(&mut state, operation, request));
                (status, body)
            }
            None => self.apply(&mut state, operation, request),
        }
    }

    fn apply(&self, state: &mut AwsState, operation: &str, mut request: Value) -> (u16, Value) {
        macro_rules! dynamo {
            ($method:ident) => {{
                request["ReturnConsumedCapacity"] = "TOTAL".into();
                match self.database.$method(serde_json::from_str(&request.to_string()).unwrap()) {
                    Ok(output) => json!(output),
                    Err(error) => return (error.status_code(), serde_json::from_str(&error.to_json()).unwrap()),
                }
            }};
        }
        let output = match operation {
            "BatchGetItem" => dynamo!(batch_get_item),
            "Query" => dynamo!(query),
            "PutItem" => dynamo!(put_item),
            "DeleteItem" => dynamo!(delete_item),
            "TransactWriteItems" => dynamo!(transact_write_items),
            "SendMessageBatch" => self.send_messages(state, &request),
            "PutEvents" => {
                state.bus.extend(request["Entries"].as_array().unwrap().iter().cloned());
                json!({"FailedEntryCount": 0, "Entries": [{"EventId": "1"}]})
            }
            "GetParametersByPath" => {
                let under_path =
                    state.parameters.iter().filter(|(name, _)| name.starts_with(request["Path"].as_str().unwrap()));
                json!({"Parameters": under_path.map(|(name, value)| json!({"Name": name, "Value": value})).collect::<Vec<_>>()})
            }
            other => panic!("{other} is not an operation that the functions' roles allow"),
        };
        let units =
            ["/ConsumedCapacity/CapacityUnits", "/ConsumedCapacity/0/CapacityUnits"].map(|at| output.pointer(at));
        let units = units.into_iter().flatten().filter_map(Value::as_f64).sum::<f64>();
        match operation {
            "BatchGetItem" | "Query" => state.read_units += units,
            _ => state.write_units += units,
        }
        (200, output)
    }

    fn send_messages(&self, state: &mut AwsState, request: &Value) -> Value {
        let entries = request["Entries"].as_array().unwrap();
        assert!((1..=10).contains(&entries.len()), "SQS takes 1 to 10 entries");
        for entry in entries {
            let delay =
                entry["DelaySeconds"].as_u64().filter(|delay| *delay <= 900).expect("SQS takes a delay of 0 to 900 s");
            let [queue, body] =
                [&request["QueueUrl"], &entry["MessageBody"]].map(|text| text.as_str().unwrap().to_owned());
            state.sent += 1;
            state.messages.insert((self.clock.now() + Duration::from_secs(delay), state.sent), (queue, body));
        }
        json!({"Successful": [], "Failed": []})
    }
}
