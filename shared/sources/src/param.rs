//! The declaration of a parameter, and the check of a value against it.

use serde_json::{Value, json};
use watchbell_domain::{canonical, json};
use watchbell_engine::ports::catalogue::ParamListing;

const LIST_ENTRIES_MAX: usize = 64;
const PRIVATE_ENTRIES_MAX: usize = 20;
const PRIVATE_VALUE_BYTES_MAX: usize = 8_192;
const JSON_BYTES_MAX: usize = 64 * 1_024;

#[derive(Debug, Clone)]
pub struct Param {
    pub name: String,
    description: String,
    form: Form,
    pub required: bool,
    pub default: Option<Value>,
}

/// Every form can also be written as text, since a direct call takes its parameters from the query string.
#[derive(Debug, Clone)]
pub enum Form {
    /// One line, of at most this many characters.
    Text(usize),
    /// Letters, digits and `also`, and not dots alone. Such a value cannot leave its segment of a path.
    Name {
        also: &'static str,
        chars_max: usize,
    },
    /// From 1.
    Whole,
    Choice(Vec<String>),
    /// A list of texts, or one text with commas.
    List,
    /// Names and texts that are never shown again.
    Private,
    Json,
}

impl Param {
    pub fn required(name: &str, description: &str, form: Form) -> Self {
        Self { name: name.into(), description: description.into(), form, required: true, default: None }
    }

    pub fn optional(name: &str, description: &str, form: Form) -> Self {
        Self { required: false, ..Self::required(name, description, form) }
    }

    /// The first choice is the default.
    pub fn choice(name: &str, description: &str, choices: &[&str]) -> Self {
        let form = Form::Choice(choices.iter().map(|choice| (*choice).to_owned()).collect());
        Self { default: Some(choices[0].into()), ..Self::optional(name, description, form) }
    }

    pub fn is_private(&self) -> bool {
        matches!(self.form, Form::Private)
    }

    /// The value in the one shape that [`Args`](crate::args::Args) reads for this form.
    pub fn normalise(&self, value: &Value) -> Option<Value> {
        let text = match value {
            Value::String(text) => Some(text.trim().to_owned()),
            Value::Number(_) | Value::Bool(_) => Some(canonical::to_string(value)),
            _ => None,
        };
        let is_line =
            |text: &str, chars_max| (1..=chars_max).contains(&text.chars().count()) && !text.contains(char::is_control);
        match &self.form {
            Form::Text(chars_max) => text.filter(|text| is_line(text, *chars_max)).map(Into::into),
            Form::Name { also, chars_max } => {
                text.filter(|text| is_line(text, *chars_max) && is_name(text, also)).map(Into::into)
            }
            Form::Whole => {
                text?.parse::<u64>().ok().filter(|number| *number > 0).map(|number| number.to_string().into())
            }
            Form::Choice(choices) => {
                let text = text?;
                choices.iter().find(|choice| choice.eq_ignore_ascii_case(&text)).map(|choice| choice.as_str().into())
            }
            Form::List => {
                let entries: Vec<&str> = match value {
                    Value::Array(entries) => {
                        entries.iter().map(|entry| entry.as_str().map(str::trim)).collect::<Option<_>>()?
                    }
                    other => other.as_str()?.split(',').map(str::trim).filter(|entry| !entry.is_empty()).collect(),
                };
                (entries.len() <= LIST_ENTRIES_MAX && entries.iter().all(|entry| is_line(entry, 512)))
                    .then(|| entries.into())
            }
            Form::Private => {
                let value = value.as_str().map_or(Some(value.clone()), |text| json::parse(text).ok())?;
                let fits = |(name, text): (&String, &Value)| {
                    is_line(name, 100) && text.as_str().is_some_and(|text| text.len() <= PRIVATE_VALUE_BYTES_MAX)
                };
                let entries = value.as_object()?;
                (entries.len() <= PRIVATE_ENTRIES_MAX && entries.iter().all(fits)).then_some(value)
            }
            Form::Json => (value.to_string().len() <= JSON_BYTES_MAX).then(|| value.clone()),
        }
    }

    /// Continues "must be".
    pub fn expectation(&self) -> String {
        match &self.form {
            Form::Text(chars_max) => format!("one line of text, of 1 to {chars_max} characters"),
            Form::Name { also, chars_max } => format!("1 to {chars_max} letters, digits or any of {also}"),
            Form::Whole => "a whole number from 1".into(),
            Form::Choice(choices) => format!("one of {}", choices.join(", ")),
            Form::List => format!("a list of at most {LIST_ENTRIES_MAX} texts, or one text with commas between them"),
            Form::Private => {
                format!(
                    "an object of at most {PRIVATE_ENTRIES_MAX} names, each with a text of at most {PRIVATE_VALUE_BYTES_MAX} bytes"
                )
            }
            Form::Json => "text or JSON of at most 64 KB".into(),
        }
    }

    pub fn listing(&self) -> ParamListing {
        let mut schema = match &self.form {
            Form::Text(chars_max) => json!({"type": "string", "minLength": 1, "maxLength": chars_max}),
            Form::Name { also, chars_max } => {
                json!({"type": "string", "pattern": format!("^[A-Za-z0-9{}]{{1,{chars_max}}}$", also.replace('-', "\\-"))})
            }
            Form::Whole => json!({"type": "integer", "minimum": 1, "maximum": u64::MAX}),
            Form::Choice(choices) => json!({"type": "string", "enum": choices}),
            Form::List => json!({"type": ["string", "array"], "items": {"type": "string"}}),
            Form::Private => json!({"type": "object", "additionalProperties": {"type": "string"}, "writeOnly": true}),
            Form::Json => json!({}),
        };
        if let Some(default) = &self.default {
            schema["default"] = default.clone();
        }
        ParamListing { name: self.name.clone(), description: self.description.clone(), required: self.required, schema }
    }
}

pub fn is_name(text: &str, also: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || also.contains(c)) && !text.chars().all(|c| c == '.')
}
