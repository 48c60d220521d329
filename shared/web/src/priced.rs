//! The arguments and answers of the news routes, where every call has a price.

use std::borrow::Cow;
use std::marker::PhantomData;

use axum::http::{HeaderName, HeaderValue};
use axum::response::Response;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};
use watchbell_domain::id::RequestId;
use watchbell_domain::news::arguments::Arguments;
use watchbell_domain::news::growth::EventKind;
use watchbell_domain::problem::Kind;
use watchbell_engine::{Estimate, Priced, PricedCall, Session};

use crate::ask::Ask;
use crate::reply::{Bare, CREDITS_REMAINING, JSON, Reply};

pub const CREDITS_USED: HeaderName = HeaderName::from_static("x-credits-used");
pub const UNPAID: [Kind; 4] =
    [Kind::UnknownParameter, Kind::MaxCreditsExceeded, Kind::InsufficientCredits, Kind::KeyBudgetExceeded];

/// A name, its JSON type and its description.
pub type Parameter = (&'static str, &'static str, &'static str);

pub trait Parameters: Send + Sync + 'static {
    const SHARED: &[Parameter] = &PricedCall::PARAMETERS;
    const REQUIRED: &[&str] = &[];

    fn own() -> Vec<Parameter>;
}

/// Arguments that the use case reads for itself. `P` only describes them.
pub struct Raw<P>(pub Arguments, PhantomData<P>);

impl<'de, P> Deserialize<'de> for Raw<P> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Map::deserialize(deserializer).map(|map| Self(Arguments(map), PhantomData))
    }
}

impl<P: Parameters> JsonSchema for Raw<P> {
    fn schema_name() -> Cow<'static, str> {
        std::any::type_name::<P>().into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let property = |(name, kind, description): Parameter| {
            let mut schema = json!({"type": kind, "description": description});
            let bound = json!({"type": "number"});
            let signal =
                json!({"type": "object", "properties": {"name": {"type": "string"}, "min": bound, "max": bound}});
            match name {
                "notify_on" => schema["items"] = json!({"type": "string", "enum": EventKind::ALL}),
                "signals" => {
                    schema = json!({"description": description, "anyOf": [{"type": kind}, {"type": "array", "items": signal}]})
                }
                _ => {}
            }
            (name.into(), schema)
        };
        let properties = Map::from_iter(P::own().into_iter().chain(P::SHARED.iter().copied()).map(property));
        json_schema!({"type": "object", "properties": properties, "required": P::REQUIRED})
    }
}

impl<P, B> Ask<Session, Raw<P>, B> {
    pub fn priced(&self) -> PricedCall<'_> {
        PricedCall { session: &self.caller, request: &self.request_id, arguments: &self.query.0 }
    }
}

impl<T: Serialize + JsonSchema + 'static> Reply for Priced<T> {
    fn respond(self, request_id: RequestId) -> Response {
        match self {
            Self::Estimate(estimate) => Bare(estimate).respond(request_id),
            Self::Paid { answer, credits, balance } => {
                let mut response = Bare(answer).respond(request_id);
                response.headers_mut().insert(CREDITS_USED, credits.into());
                response.headers_mut().extend(balance.map(|balance| (CREDITS_REMAINING, HeaderValue::from(balance))));
                response
            }
        }
    }

    fn content(generator: &mut SchemaGenerator) -> Value {
        json!({JSON: {"schema": {"anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Estimate>()]}}})
    }
}
