//! Makes an endpoint from the operator's description of their own JSON API.

use std::sync::Arc;

use http::header::ACCEPT;
use http::{HeaderMap, HeaderValue};
use url::Url;
use watchbell_domain::address;
use watchbell_domain::canonical::ShortHash;
use watchbell_domain::problem::{Kind, Problem, shorten};
use watchbell_engine::endpoints::{OwnEndpoint, OwnParam};
use watchbell_outbound::{Reach, Request};

use crate::args::{Args, invalid};
use crate::endpoint::{Endpoint, Owner, Serving};
use crate::exchange::Exchange;
use crate::param::{Form, Param, is_name};
use crate::redaction::{self, Redactor, encode};
use crate::response::successful;
use crate::selection::Selection;
use crate::web::request::header_entry;

const ACCOUNT_HEADER: &str = "watchbell-account";
const PARAMS_MAX: usize = 20;
const DEFINITION_BYTES_MAX: usize = 64 * 1_024;
/// These start other routes under `/v1`, or have rules of their own.
const RESERVED_PLATFORMS: [&str; 7] = ["monitors", "platforms", "requests", "search", "creator", "lookup", "web"];

struct Template {
    url: String,
    /// Those in the headers and in the URL's query.
    credentials: Vec<String>,
    redactor: Redactor,
    /// The parameters that the URL does not name.
    appended: Vec<String>,
    headers: HeaderMap,
    selection: Selection,
}

pub fn check_name(platform: &str, name: &str) -> Result<(), Problem> {
    let is_valid = |text: &str| (1..=40).contains(&text.len()) && is_name(text, "-_") && text == text.to_lowercase();
    if !is_valid(platform) || !is_valid(name) {
        return Err(refused("platform and endpoint must each be 1 to 40 lowercase letters, digits, - or _"));
    }
    Ok(())
}

pub fn endpoint(path: &str, own: &OwnEndpoint) -> Result<Endpoint, Problem> {
    if let Some(platform) = path.split('/').next().filter(|platform| RESERVED_PLATFORMS.contains(platform)) {
        return Err(refused(format!("platform cannot be named {platform}")));
    }
    let definition = serde_json::json!(own).to_string();
    if definition.len() > DEFINITION_BYTES_MAX {
        return Err(refused("the endpoint's definition must be under 64 KB"));
    }
    let fixed: Vec<_> = sample_url(own)?
        .query_pairs()
        .into_owned()
        .filter(|(_, value)| !value.contains('{'))
        .chain(own.headers.clone())
        .collect();
    let credentials = redaction::credentials_in(fixed.iter().map(|(name, value)| (name.as_str(), value.as_str())));
    let in_url = placeholders(&own.url)?;
    let params = params(own, &in_url)?;
    let template = Arc::new(Template {
        url: own.url.trim().into(),
        credentials: credentials.iter().map(|text| (*text).to_owned()).collect(),
        redactor: Redactor::new(credentials),
        appended: params
            .iter()
            .map(|param| param.name.clone())
            .filter(|name| !in_url.contains(&name.as_str()))
            .collect(),
        headers: own.headers.iter().map(|(name, value)| header_entry(name, value)).collect::<Result<_, _>>()?,
        selection: Selection::new(own.select.as_deref(), own.id.as_deref(), vec![])?,
    });
    let (for_check, version) = (template.clone(), u128::from_le_bytes(ShortHash::of(definition.as_bytes()).0) as u32);
    let endpoint =
        Endpoint::new(path, own.summary.as_deref().unwrap_or(path), move |call| serve(template.clone(), call));
    Ok(endpoint.params(params).owner(Owner::Operator(version)).check(move |args| for_check.url(args).map(|_| None)))
}

/// The URL with its placeholders still in it, which is enough to judge the host.
pub fn sample_url(own: &OwnEndpoint) -> Result<Url, Problem> {
    if own.url.split(['/', '?', '#']).nth(2).is_some_and(|authority| authority.contains(['{', '}'])) {
        return Err(refused("url must not have a parameter in its host"));
    }
    address::parse(&own.url).map_err(|refusal| refused(format!("url {refusal}")))
}

fn placeholders(url: &str) -> Result<Vec<&str>, Problem> {
    let names = url
        .split('{')
        .skip(1)
        .map(|rest| rest.split_once('}').map(|(name, _)| name).filter(|name| is_name(name, "-_")));
    names
        .collect::<Option<_>>()
        .ok_or_else(|| refused("url must write each parameter as {name}, in letters, digits, - or _"))
}

fn params(own: &OwnEndpoint, in_url: &[&str]) -> Result<Vec<Param>, Problem> {
    let mut declared = own.params.clone();
    for name in in_url {
        if !declared.iter().any(|param| param.name == *name) {
            declared.push(OwnParam { name: (*name).into(), ..OwnParam::default() });
        }
    }
    if declared.len() > PARAMS_MAX {
        return Err(refused(format!("params may hold at most {PARAMS_MAX} parameters")));
    }
    let param = |(at, own): (usize, &OwnParam)| {
        let name = shorten(&own.name, 60);
        if own.name.len() > 60
            || !is_name(&own.name, "-_")
            || declared[..at].iter().any(|earlier| earlier.name == own.name)
        {
            return Err(refused(format!(
                "params must have distinct names of up to 60 letters, digits, - or _; got {name}"
            )));
        }
        let form = if own.choices.is_empty() { Form::Text(256) } else { Form::Choice(own.choices.clone()) };
        let mut param = Param::optional(&own.name, own.description.as_deref().unwrap_or_default(), form);
        param.required = own.default.is_none() && (own.required || in_url.contains(&own.name.as_str()));
        let unfit = || refused(format!("params: the default of {name} must be {}", param.expectation()));
        param.default =
            own.default.as_deref().map(|default| param.normalise(&default.into()).ok_or_else(unfit)).transpose()?;
        Ok(param)
    };
    declared.iter().enumerate().map(param).collect()
}

impl Template {
    fn url(&self, args: &Args) -> Result<Url, Problem> {
        let mut pieces = self.url.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for (name, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
            let value = args.text(name);
            // Encoding cannot help here: parsers resolve encoded dots, and some servers decode slashes.
            if !filled.contains('?') && value.split(['/', '\\']).any(|step| step.chars().all(|c| c == '.')) {
                return Err(invalid(name, "goes into a path, so it cannot have an empty step or one of dots alone"));
            }
            filled.extend([&encode(value), rest]);
        }
        let mut url = Url::parse(&filled).map_err(|_| refused("the parameters do not make a URL"))?;
        for (name, value) in self.appended.iter().filter_map(|name| Some((name, args.optional(name)?))) {
            url.query_pairs_mut().append_pair(name, value);
        }
        Ok(url)
    }
}

async fn serve(template: Arc<Template>, call: Arc<Exchange>) -> Serving {
    let mut request = Request::get(template.url(&call.args)?, Reach::Operator);
    request.headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
    request.private_headers = template.headers.clone();
    request.private_headers.extend(
        HeaderValue::try_from(call.caller.account.as_str())
            .map(|account| (http::HeaderName::from_static(ACCOUNT_HEADER), account)),
    );
    request.secrets = template.credentials.clone();
    let response = successful(call.watch(request).await?)?;
    Ok(template.selection.read(&response, &template.redactor)?)
}

fn refused(message: impl Into<String>) -> Problem {
    Kind::InvalidParams.because(message)
}
