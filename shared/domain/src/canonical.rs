//! One spelling for each JSON value, so that only a real difference moves a hash.

use std::fmt;
use std::io::Write;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// A number that would need more padding zeros than this is written with an exponent.
const ZEROS_MAX: i128 = 30;

/// A SHA-256 digest: bytes in storage, hex in JSON.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct ContentHash(
    #[serde(with = "serde_bytes")]
    #[schemars(with = "String")]
    pub [u8; 32],
);

/// Half a SHA-256 digest, for what is stored many times over.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShortHash(#[serde(with = "serde_bytes")] pub [u8; 16]);

impl ShortHash {
    pub fn of(bytes: &[u8]) -> Self {
        let digest = Sha256::digest(bytes);
        Self(std::array::from_fn(|index| digest[index]))
    }
}

impl fmt::Display for ContentHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl Serialize for ContentHash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { serializer.serialize_bytes(&self.0) }
    }
}

/// Appends `value` with its object keys sorted, no spaces, and equal numbers written alike.
pub fn write(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Bool(true) => out.extend_from_slice(b"true"),
        Value::Bool(false) => out.extend_from_slice(b"false"),
        Value::Number(number) => write_number(number.as_str(), out),
        Value::String(text) => write_text(text, out),
        Value::Array(values) => {
            out.push(b'[');
            for (position, value) in values.iter().enumerate() {
                out.extend((position > 0).then_some(b','));
                write(value, out);
            }
            out.push(b']');
        }
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_unstable_by_key(|(name, _)| *name);
            out.push(b'{');
            for (position, (name, value)) in fields.into_iter().enumerate() {
                out.extend((position > 0).then_some(b','));
                write_text(name, out);
                out.push(b':');
                write(value, out);
            }
            out.push(b'}');
        }
    }
}

pub fn to_string(value: &Value) -> String {
    let mut out = Vec::new();
    write(value, &mut out);
    String::from_utf8_lossy(&out).into_owned()
}

fn write_text(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("writing to memory cannot fail");
}

/// Works on the digits and not on a float, so that a change in the last of a thousand still shows.
pub(crate) fn write_number(text: &str, out: &mut Vec<u8>) {
    let unsigned = text.trim_start_matches('-');
    let plain = unsigned.len() <= ZEROS_MAX as usize && unsigned.bytes().all(|byte| byte.is_ascii_digit());
    if plain && !unsigned.starts_with('0') {
        return out.extend_from_slice(text.as_bytes());
    }
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let padded = compact_str::CompactString::from(whole) + fraction;
    let digits = padded.trim_matches('0').as_bytes();
    if digits.is_empty() {
        return out.push(b'0');
    }
    let Ok(exponent) = exponent.parse::<i64>() else {
        return out.extend_from_slice(text.as_bytes());
    };
    let trailing_zeros = padded.len() - padded.trim_end_matches('0').len();
    let exponent = i128::from(exponent) - fraction.len() as i128 + trailing_zeros as i128;
    let before_point = digits.len() as i128 + exponent;

    out.extend(text.starts_with('-').then_some(b'-'));
    if exponent > ZEROS_MAX || -before_point > ZEROS_MAX {
        out.extend_from_slice(digits);
        write!(out, "e{exponent}").expect("writing to memory cannot fail");
    } else if exponent >= 0 {
        out.extend_from_slice(digits);
        out.resize(out.len() + exponent as usize, b'0');
    } else if before_point > 0 {
        let (whole, fraction) = digits.split_at(before_point as usize);
        out.extend(whole.iter().chain(b".").chain(fraction));
    } else {
        out.extend_from_slice(b"0.");
        out.resize(out.len() + -before_point as usize, b'0');
        out.extend_from_slice(digits);
    }
}
