//! Reads a source's answer: its status, its text and its validators.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::time::Duration;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use http::header::{AsHeaderName, CONTENT_TYPE, DATE, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use http::{HeaderValue, Method, StatusCode};
use regex::bytes::Regex;
use serde_json::Value;
use watchbell_domain::json;
use watchbell_domain::problem::{Kind, Problem};
use watchbell_engine::ports::catalogue::Validator;
use watchbell_outbound::{Request, Response};

/// A date has only whole seconds, and a cache's clock may differ, so a recent one cannot vouch for the content.
const MODIFIED_SETTLES_AFTER: Duration = Duration::from_secs(60);

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)<(?:\?xml|meta)[^>]*(?:encoding|charset)\s*=\s*["']?([\w:.-]+)"#).expect("it is valid")
});

/// No error quotes the answer's body, which can repeat a credential or this machine's address.
pub fn successful(response: Response) -> Result<Response, Problem> {
    let kind = match response.status {
        // Part of a document, or a promise of one, would read as a change.
        StatusCode::PARTIAL_CONTENT | StatusCode::ACCEPTED => Kind::UpstreamError,
        status if status.is_success() => return Ok(response),
        StatusCode::NOT_FOUND | StatusCode::GONE => return Err(not_found()),
        StatusCode::TOO_MANY_REQUESTS => Kind::UpstreamRateLimited,
        _ => Kind::UpstreamError,
    };
    Err(kind.because(format!("the source answered HTTP {}", response.status)))
}

/// Also for what only the operator's credentials can see, which must look like what does not exist.
pub fn not_found() -> Problem {
    Kind::NotFound.because("the source has no such page or record, or keeps it private")
}

pub fn upstream_error(cause: impl Into<String>) -> Problem {
    Kind::UpstreamError.because(cause)
}

pub fn header(response: &Response, name: impl AsHeaderName) -> Option<&str> {
    response.headers.get(name)?.to_str().ok()
}

pub fn media_type(response: &Response) -> Option<mime::Mime> {
    header(response, CONTENT_TYPE)?.parse().ok()
}

fn declared_encoding(response: &Response) -> Option<&'static Encoding> {
    Encoding::for_label(media_type(response)?.get_param(mime::CHARSET)?.as_str().as_bytes())
}

/// Also says whether every byte was valid.
pub fn json_text(response: &Response) -> (Cow<'_, str>, bool) {
    let (text, _, malformed) = declared_encoding(response).unwrap_or(UTF_8).decode(&response.body);
    (text, !malformed)
}

pub fn read_json(response: &Response) -> Result<Value, Problem> {
    let (text, is_sound) = json_text(response);
    let fault = match json::parse(&text) {
        // Bytes that all decode to one replacement character would hide changes among them.
        Ok(_) if !is_sound => "it is not valid UTF-8, or in the charset that Content-Type declares".to_owned(),
        Ok(value) => return Ok(value),
        Err(error) => error.to_string(),
    };
    Err(match text.trim_start().bytes().next() {
        None => upstream_error("the source answered with an empty body"),
        Some(b'<') => upstream_error("the source answered with an HTML or XML page instead of JSON"),
        Some(_) => upstream_error(format!("the source's answer is not usable JSON: {fault}")),
    })
}

/// The text of a feed or a page. These declare their encoding inside, in a header, wrongly or not at all. Bytes that are
/// mostly UTF-8 are hardly ever so by chance, and a header that says Latin-1 is often only the server's default.
pub fn read_markup(response: &Response) -> Cow<'_, str> {
    let lead_bytes = |text: &str| text.bytes().filter(|byte| *byte >= 0xC0).count() as i64;
    let utf8_score: i64 = response
        .body
        .utf8_chunks()
        .map(|chunk| lead_bytes(chunk.valid()) - i64::from(!chunk.invalid().is_empty()))
        .sum();
    let inside = DECLARATION.captures(&response.body[..response.body.len().min(16_384)]);
    let inside = inside.and_then(|found| Encoding::for_label(&found[1])).map(Encoding::output_encoding);
    let declared = [declared_encoding(response), inside]
        .into_iter()
        .flatten()
        .find(|encoding| ![UTF_8, WINDOWS_1252].contains(encoding));
    if utf8_score > 0 { UTF_8 } else { declared.unwrap_or(WINDOWS_1252) }.decode(&response.body).0
}

/// Makes the request conditional on what was seen last, and says whether it could.
pub fn ask_if_changed(request: &mut Request, known: Option<&Validator>) -> bool {
    let condition = known.filter(|_| request.method == Method::GET).and_then(|validator| match validator {
        Validator::ETag(tag) => Some((IF_NONE_MATCH, HeaderValue::from_str(tag).ok()?)),
        Validator::Modified(date) => Some((IF_MODIFIED_SINCE, HeaderValue::from_str(date).ok()?)),
    });
    condition.map(|(name, value)| request.headers.insert(name, value)).is_some()
}

pub fn validator(response: &Response) -> Option<Validator> {
    let short = |name| header(response, name).filter(|value| value.len() <= Validator::BYTES_MAX);
    if let Some(tag) = short(ETAG) {
        return Some(Validator::ETag(tag.into()));
    }
    let modified = short(LAST_MODIFIED)?;
    let age = http_date(short(DATE)?)?.duration_since(http_date(modified)?);
    Duration::try_from(age).is_ok_and(|age| age >= MODIFIED_SETTLES_AFTER).then(|| Validator::Modified(modified.into()))
}

pub fn http_date(text: &str) -> Option<jiff::Timestamp> {
    jiff::fmt::rfc2822::DateTimeParser::new().relaxed_weekday(true).parse_timestamp(text).ok()
}
