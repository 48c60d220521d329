//! Sources repeat what they were sent, in a link to the next page for one. Served data goes into events, so secrets are
//! taken out of it.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Regex, RegexBuilder};
use serde_json::Value;
use watchbell_domain::served::Served;

const URL_VALUE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const BLANK: &str = "[secret]";
/// Shorter text turns up in data by chance, and blanking it there would hide changes.
const BLANKED_FROM_BYTES: usize = 6;
/// A header is taken for a credential if its name holds one of these, or its value is one long word.
const CREDENTIAL_WORDS: [&str; 8] = ["auth", "cookie", "key", "pass", "secret", "session", "sig", "token"];
const LONG_WORD_BYTES: usize = 16;
const PLAIN_HEADERS: [&str; 6] = ["accept", "accept-language", "content-type", "origin", "referer", "user-agent"];

/// A value as it is put into a URL.
pub fn encode(value: &str) -> Cow<'_, str> {
    utf8_percent_encode(value, URL_VALUE).into()
}

/// The credentials in some headers: each without a scheme such as `Bearer`, and each cookie apart.
pub fn credentials_in<'a>(headers: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<&'a str> {
    let mut credentials = vec![];
    for (name, value) in headers.map(|(name, value)| (name.to_lowercase(), value.trim())) {
        let is_long_word =
            value.len() >= LONG_WORD_BYTES && !value.contains(' ') && !PLAIN_HEADERS.contains(&name.as_str());
        if name == "cookie" {
            credentials.extend(
                value.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1)).filter(|value| value.len() >= 12),
            );
        } else if is_long_word || CREDENTIAL_WORDS.iter().any(|word| name.contains(word)) {
            credentials
                .push(value.split_once(' ').filter(|_| name == "authorization").map_or(value, |(_, token)| token));
        }
    }
    credentials
}

/// Replaces each secret, however much of it is percent-encoded, in texts, keys and numbers.
pub struct Redactor(Option<Regex>);

impl Redactor {
    pub fn new(secrets: Vec<&str>) -> Self {
        Self(pattern(secrets))
    }

    pub fn blank(&self, data: &mut Value) {
        self.0.iter().for_each(|secrets| replace(data, secrets));
    }

    /// Takes the items one at a time, so that a long list is never all parsed at once.
    pub fn list(&self, items: impl Iterator<Item = Value>) -> Served {
        let mut list = Served::list(Vec::new());
        for mut item in items {
            self.blank(&mut item);
            list.push(item);
        }
        list
    }
}

fn pattern(mut secrets: Vec<&str>) -> Option<Regex> {
    secrets.retain(|secret| secret.len() >= BLANKED_FROM_BYTES);
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets.first()?;
    let spellings = |c: char| match c {
        _ if c.is_ascii_alphanumeric() => c.to_string(),
        ' ' => r"(?:[ +]|%(?:25)*2[0Bb])".to_owned(),
        _ => {
            let escaped: String = c.to_string().bytes().map(|byte| format!("%(?:25)*{byte:02x}")).collect();
            format!("(?:{}|(?i-u:{escaped}))", regex::escape(&c.to_string()))
        }
    };
    let patterns: Vec<String> = secrets.iter().map(|secret| secret.chars().map(spellings).collect()).collect();
    let pattern = RegexBuilder::new(&patterns.join("|")).size_limit(usize::MAX).build();
    Some(pattern.expect("every character is escaped, and the size is not limited"))
}

fn replace(data: &mut Value, secrets: &Regex) {
    match data {
        Value::String(text) => {
            if let Cow::Owned(blanked) = secrets.replace_all(text, BLANK) {
                *text = blanked;
            }
        }
        Value::Number(number)
            if secrets.find(number.as_str()).is_some_and(|found| found.len() == number.as_str().len()) =>
        {
            *data = BLANK.into()
        }
        Value::Array(values) => values.iter_mut().for_each(|value| replace(value, secrets)),
        Value::Object(fields) => {
            if fields.keys().any(|name| secrets.is_match(name)) {
                *fields = std::mem::take(fields)
                    .into_iter()
                    .map(|(name, value)| (secrets.replace_all(&name, BLANK).into_owned(), value))
                    .collect();
            }
            fields.values_mut().for_each(|value| replace(value, secrets));
        }
        _ => {}
    }
}
