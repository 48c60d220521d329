//! A call's parameters, checked against its endpoint's declaration.

use serde_json::{Map, Value};
use watchbell_domain::canonical::{self, ShortHash};
use watchbell_domain::problem::{Kind, Problem, quote, shorten, suggest};

use crate::param::Param;

/// Has no `Debug`, since values can be secret.
#[derive(Clone)]
pub struct Args(Value);

impl Args {
    /// `source` names the endpoint or recipe in messages. A null counts as left out.
    pub fn check<'a>(
        source: &str,
        params: &[Param],
        given: impl Iterator<Item = (&'a String, &'a Value)>,
    ) -> Result<Self, Problem> {
        let mut args = Map::new();
        for (name, value) in given.filter(|(_, value)| !value.is_null()) {
            let Some(param) = params.iter().find(|param| param.name == *name) else {
                let hint = suggest(name, params.iter().map(|param| param.name.as_str()));
                return Err(Kind::InvalidParams
                    .because(format!("{} is not a parameter of {source}; {hint}", shorten(name, 60))));
            };
            let got = || if param.is_private() { String::new() } else { format!("; got {}", quote(value)) };
            args.insert(
                name.clone(),
                param
                    .normalise(value)
                    .ok_or_else(|| invalid(name, format!("must be {}{}", param.expectation(), got())))?,
            );
        }
        for param in params {
            match &param.default {
                _ if args.contains_key(&param.name) => {}
                _ if param.required => {
                    return Err(invalid(
                        &param.name,
                        format!("is required by {source}, and must be {}", param.expectation()),
                    ));
                }
                default => args.extend(default.clone().map(|default| (param.name.clone(), default))),
            }
        }
        Ok(Self(args.into()))
    }

    /// For a parameter that is required or has a default.
    pub fn text(&self, name: &str) -> &str {
        self.optional(name).unwrap_or_default()
    }

    pub fn optional(&self, name: &str) -> Option<&str> {
        self.0[name].as_str()
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0[name].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn entries(&self, name: &str) -> impl Iterator<Item = (&str, &str)> {
        self.0[name]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
    }

    /// The same for calls that may share an answer. `scope` says who they are from and what they call.
    pub fn fingerprint(&self, scope: &str) -> ShortHash {
        let mut text = scope.as_bytes().to_vec();
        canonical::write(&self.0, &mut text);
        ShortHash::of(&text)
    }
}

/// `fault` continues a sentence that starts with the parameter's name.
pub fn invalid(name: &str, fault: impl std::fmt::Display) -> Problem {
    Kind::InvalidParams.because(format!("parameter {name} {fault}"))
}
