//! A request's body.

use axum::body::Bytes;
use axum::http::header::CONTENT_LENGTH;
use axum::http::request::Parts;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use watchbell_domain::canonical::{self, ShortHash};
use watchbell_domain::json;
use watchbell_domain::problem::{Kind, Problem};
use watchbell_engine::Idempotency;

use crate::input;
use crate::reply::JSON;

pub const KEY_BYTES_MAX: usize = 255;
const MB: usize = 1_024 * 1_024;
/// A little too much is still read, since closing on a client that is sending can lose it the answer.
const READ_BYTES_MAX: usize = 8 * MB;

pub trait Body: Sized + Send + 'static {
    const ERRORS: &'static [Kind];
    const MEDIA_TYPE: &'static str = JSON;

    fn read(parts: &Parts, body: axum::body::Body) -> impl Future<Output = Result<Self, Problem>> + Send;

    fn schema(generator: &mut SchemaGenerator) -> Option<Schema>;
}

pub struct NoBody;

impl Body for NoBody {
    const ERRORS: &'static [Kind] = &[];

    async fn read(_: &Parts, _: axum::body::Body) -> Result<Self, Problem> {
        Ok(Self)
    }

    fn schema(_: &mut SchemaGenerator) -> Option<Schema> {
        None
    }
}

/// A body that is a JSON object, whatever its Content-Type says.
pub trait JsonBody: DeserializeOwned + JsonSchema + Send + 'static {
    const MALFORMED: Kind = Kind::InvalidParams;
}

impl<T: JsonBody> Body for T {
    const ERRORS: &'static [Kind] = &[T::MALFORMED, Kind::PayloadTooLarge];

    async fn read(parts: &Parts, body: axum::body::Body) -> Result<Self, Problem> {
        input::object(json_within(parts, body, T::MALFORMED).await?, "", T::MALFORMED)
    }

    fn schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        Some(generator.subschema_for::<T>())
    }
}

/// The body of a request that may come with an `Idempotency-Key`.
pub struct Repeatable<T>(pub T, pub Option<Idempotency>);

impl<T: JsonBody> Body for Repeatable<T> {
    const ERRORS: &'static [Kind] = &[T::MALFORMED, Kind::PayloadTooLarge, Kind::IdempotencyKeyReused];

    async fn read(parts: &Parts, body: axum::body::Body) -> Result<Self, Problem> {
        let (value, key) = (json_within(parts, body, T::MALFORMED).await?, parts.headers.get("idempotency-key"));
        if key.is_some_and(|key| !(1..=KEY_BYTES_MAX).contains(&key.len())) {
            return Err(Kind::InvalidParams.because(format!("Idempotency-Key must be 1 to {KEY_BYTES_MAX} bytes long")));
        }
        let request = key.map(|key| Idempotency {
            key: ShortHash::of(&[parts.uri.path().as_bytes(), b" ", key.as_bytes()].concat()),
            body: ShortHash::of(canonical::to_string(&value).as_bytes()),
        });
        Ok(Self(input::object(value, "", T::MALFORMED)?, request))
    }

    fn schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        <T as Body>::schema(generator)
    }
}

async fn json_within(parts: &Parts, body: axum::body::Body, malformed: Kind) -> Result<Value, Problem> {
    let bytes = bytes_within(parts, body, 1, malformed).await?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    match text.trim() {
        _ if is_malformed => Err(malformed.because("the body must be UTF-8")),
        "" => Ok(Map::new().into()),
        _ => json::parse(&text).map_err(|fault| malformed.because(format!("the body must be JSON: {fault}"))),
    }
}

pub async fn bytes_within(
    parts: &Parts,
    body: axum::body::Body,
    mb_max: usize,
    malformed: Kind,
) -> Result<Bytes, Problem> {
    let too_large = || Kind::PayloadTooLarge.because(format!("the request body is over the limit of {mb_max} MB"));
    let announced = parts.headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if announced.is_some_and(|length| length > READ_BYTES_MAX) {
        return Err(too_large());
    }
    let bytes =
        Limited::new(body, READ_BYTES_MAX).collect().await.map_err(|error| match error.is::<LengthLimitError>() {
            true => too_large(),
            false => malformed.because("the request body broke off"),
        })?;
    Some(bytes.to_bytes()).filter(|bytes| bytes.len() <= mb_max * MB).ok_or_else(too_large)
}
