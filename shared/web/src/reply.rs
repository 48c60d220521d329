//! Answers and errors, in the shapes that the API promises.

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value, json};
use watchbell_domain::id::RequestId;
use watchbell_domain::problem::{Kind, Problem};
use watchbell_engine::{Called, Error};

pub const JSON: &str = "application/json";
const PROBLEM_JSON: &str = "application/problem+json";
pub const CREDITS_REMAINING: HeaderName = HeaderName::from_static("x-credits-remaining");

pub trait Reply: 'static {
    const STATUS: StatusCode = StatusCode::OK;

    fn status(&self) -> StatusCode {
        Self::STATUS
    }

    fn respond(self, request_id: RequestId) -> Response;

    /// The `content` of the OpenAPI response.
    fn content(generator: &mut SchemaGenerator) -> Value;

    /// The OpenAPI response for a 200, where that is not the usual status.
    fn other_success(_: &mut SchemaGenerator) -> Option<Value> {
        None
    }
}

#[derive(Serialize)]
pub struct Envelope<T> {
    pub success: bool,
    pub data: T,
    pub metadata: Metadata,
    pub error: Option<Problem>,
}

#[derive(Serialize, JsonSchema)]
pub struct Metadata {
    pub request_id: RequestId,
    #[serde(flatten)]
    pub call: Option<CallMetadata>,
}

#[derive(Serialize, JsonSchema)]
pub struct CallMetadata {
    pub cached: bool,
    /// How long ago the source was asked.
    pub age_s: u64,
    pub credits_used: u64,
    /// The legs of a recipe that failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partial_platforms: Vec<String>,
}

/// Data in the envelope.
pub struct Data<T>(pub T);

impl<T: Serialize + JsonSchema + 'static> Reply for Data<T> {
    fn respond(self, request_id: RequestId) -> Response {
        success(self.0, Metadata { request_id, call: None })
    }

    fn content(generator: &mut SchemaGenerator) -> Value {
        let data = generator.subschema_for::<T>().into();
        json!({JSON: {"schema": envelope_schema(generator, true, data, json!({"type": "null"}))}})
    }
}

pub struct Created<T>(pub T);

impl<T: Serialize + JsonSchema + 'static> Reply for Created<T> {
    const STATUS: StatusCode = StatusCode::CREATED;

    fn respond(self, request_id: RequestId) -> Response {
        Data(self.0).respond(request_id)
    }

    fn content(generator: &mut SchemaGenerator) -> Value {
        Data::<T>::content(generator)
    }
}

/// Data from a call or a run, with what it cost.
pub struct Charged<T> {
    pub data: T,
    pub call: CallMetadata,
    pub balance: Option<u64>,
}

impl<T> From<Called<T>> for Charged<T> {
    fn from(Called { data, failed_legs, credits, cached, age, balance }: Called<T>) -> Self {
        let call = CallMetadata { cached, age_s: age.as_secs(), credits_used: credits, partial_platforms: failed_legs };
        Self { data, call, balance }
    }
}

impl<T: Serialize + JsonSchema + 'static> Reply for Charged<T> {
    fn respond(self, request_id: RequestId) -> Response {
        let mut response = success(self.data, Metadata { request_id, call: Some(self.call) });
        response.headers_mut().extend(self.balance.map(|balance| (CREDITS_REMAINING, HeaderValue::from(balance))));
        response
    }

    fn content(generator: &mut SchemaGenerator) -> Value {
        Data::<T>::content(generator)
    }
}

/// JSON without the envelope, for routes outside `/v1` and `/admin`.
pub struct Bare<T>(pub T);

impl<T: Serialize + JsonSchema + 'static> Reply for Bare<T> {
    fn respond(self, _: RequestId) -> Response {
        as_json(JSON, &self.0)
    }

    fn content(generator: &mut SchemaGenerator) -> Value {
        json!({JSON: {"schema": generator.subschema_for::<T>()}})
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Deleted {
    id: String,
    deleted: bool,
}

impl Deleted {
    pub fn new(id: impl ToString) -> Self {
        Self { id: id.to_string(), deleted: true }
    }
}

fn success<T: Serialize>(data: T, metadata: Metadata) -> Response {
    as_json(JSON, &Envelope { success: true, data, metadata, error: None })
}

fn as_json<T: Serialize>(media_type: &'static str, body: &T) -> Response {
    with_body(media_type, serde_json::to_vec(body).expect("replies hold nothing that JSON cannot"))
}

/// Replies hold secrets and other people's text, so nothing may cache them or guess at their type.
pub fn with_body(media_type: &'static str, body: Vec<u8>) -> Response {
    let safety = [("cache-control", "no-store"), ("x-content-type-options", "nosniff")];
    ([(CONTENT_TYPE, media_type)], safety, body).into_response()
}

fn envelope_schema(generator: &mut SchemaGenerator, success: bool, data: Value, error: Value) -> Value {
    json!({
        "type": "object",
        "required": ["success", "data", "metadata", "error"],
        "properties": {"success": {"const": success}, "data": data, "metadata": generator.subschema_for::<Metadata>(), "error": error},
    })
}

/// The two shapes of an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Errors {
    Envelope,
    /// RFC 9457.
    ProblemDocument,
}

#[derive(Serialize, JsonSchema)]
struct ProblemDocument {
    title: &'static str,
    status: u16,
    code: String,
    detail: String,
}

impl Errors {
    pub fn at(path: &str) -> Self {
        if path.starts_with("/v1/") || path.starts_with("/admin/") { Self::Envelope } else { Self::ProblemDocument }
    }

    /// The two APIs have their own names for a bad argument.
    pub fn own(self, kind: Kind) -> Kind {
        if self == Self::ProblemDocument && kind == Kind::InvalidParams { Kind::InvalidParameter } else { kind }
    }

    pub fn code(self, kind: Kind) -> String {
        if self == Self::ProblemDocument { kind.name().to_lowercase() } else { kind.name() }
    }

    pub fn respond(self, error: Error, request_id: RequestId) -> Response {
        let problem = match error {
            Error::Refused(problem) => Problem { kind: self.own(problem.kind), ..problem },
            ours => {
                tracing::error!(%request_id, error = %ours, "request failed");
                Kind::InternalError.because(format!("the server failed; its log has the cause under {request_id}"))
            }
        };
        let status = status_of(problem.kind);
        let response = match self {
            Self::Envelope => {
                let metadata = Metadata { request_id, call: None };
                as_json(JSON, &Envelope { success: false, data: (), metadata, error: Some(problem) })
            }
            Self::ProblemDocument => {
                let (title, code) = (status.canonical_reason().unwrap_or_default(), self.code(problem.kind));
                as_json(
                    PROBLEM_JSON,
                    &ProblemDocument { title, status: status.as_u16(), code, detail: problem.message },
                )
            }
        };
        (status, response).into_response()
    }

    pub fn content(self, generator: &mut SchemaGenerator) -> Value {
        if self == Self::ProblemDocument {
            return json!({PROBLEM_JSON: {"schema": generator.subschema_for::<ProblemDocument>()}});
        }
        let problem = generator.subschema_for::<Problem>().into();
        let schema = envelope_schema(generator, false, json!({"type": "null"}), problem);
        generator.definitions_mut().insert("Failure".into(), schema);
        json!({JSON: {"schema": {"$ref": "#/components/schemas/Failure"}}})
    }
}

pub fn status_of(kind: Kind) -> StatusCode {
    match kind {
        Kind::MissingApiKey | Kind::InvalidApiKey => StatusCode::UNAUTHORIZED,
        Kind::InvalidParameter | Kind::UnknownParameter | Kind::UnknownSignal | Kind::WatchLimit => {
            StatusCode::BAD_REQUEST
        }
        Kind::InsufficientCredits | Kind::KeyBudgetExceeded | Kind::KeyRevoked | Kind::MaxCreditsExceeded => {
            StatusCode::PAYMENT_REQUIRED
        }
        Kind::MonitorNotFound | Kind::NotFound => StatusCode::NOT_FOUND,
        Kind::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        Kind::MonitorLimitReached | Kind::MonitorRunInProgress | Kind::WebhookDisabled => StatusCode::CONFLICT,
        Kind::PayloadTooLarge | Kind::ExportTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Kind::InvalidInterval
        | Kind::InvalidRule
        | Kind::InvalidTarget
        | Kind::InvalidParams
        | Kind::UnsupportedUrl
        | Kind::UnsupportedPlatform
        | Kind::IdempotencyKeyReused
        | Kind::WebhookUrlRejected => StatusCode::UNPROCESSABLE_ENTITY,
        Kind::UpstreamRateLimited => StatusCode::TOO_MANY_REQUESTS,
        Kind::InternalError => StatusCode::INTERNAL_SERVER_ERROR,
        Kind::UpstreamError => StatusCode::BAD_GATEWAY,
        Kind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
    }
}
