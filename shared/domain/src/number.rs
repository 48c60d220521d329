//! Exact decimal numbers. No value passes through a float, so 64-bit ids and prices keep every digit.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use bigdecimal::{BigDecimal, RoundingMode};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use crate::canonical;

/// A longer number, or one with a larger exponent, still moves the hash, but no arithmetic is done on it.
pub const LENGTH_MAX: usize = 100;
pub const EXPONENT_MAX: u32 = 400;
const SMALL_SCALE_MAX: u32 = 18;

#[derive(Debug, Clone)]
pub struct Number(Repr);

#[derive(Debug, Clone)]
enum Repr {
    /// `units` / 10^`scale`, without trailing zeros in a fraction. Nearly every number is one, and needs no heap.
    Small {
        units: i64,
        scale: u32,
    },
    Big(Box<BigDecimal>),
}

impl Number {
    pub const ZERO: Self = Self(Repr::Small { units: 0, scale: 0 });

    /// Reads a number in JSON's syntax, or gives `None` beyond the limits above.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(units) = text.parse::<i64>() {
            return Some(Self(Repr::Small { units, scale: 0 }));
        }
        if let Some((whole, fraction)) = text.split_once('.')
            && let Ok(units) = (compact_str::CompactString::from(whole) + fraction).parse::<i64>()
            && let Some(small) = Self::small(units.into(), fraction.len() as u32)
        {
            return Some(small);
        }
        let text = respell(text);
        let exponent = text.split_once(['e', 'E']).map_or(Ok(0), |(_, exponent)| exponent.parse::<i32>()).ok()?;
        if text.len() > LENGTH_MAX || exponent.unsigned_abs() > EXPONENT_MAX {
            return None;
        }
        Some(Self::from_big(text.parse().ok()?))
    }

    pub fn is_zero(&self) -> bool {
        *self == Self::ZERO
    }

    pub fn plus(&self, other: &Self) -> Self {
        let small = self.aligned(other).and_then(|(left, right, scale)| Self::small(left + right, scale));
        small.unwrap_or_else(|| Self::from_big(self.big() + other.big()))
    }

    pub fn minus(&self, other: &Self) -> Self {
        let small = self.aligned(other).and_then(|(left, right, scale)| Self::small(left - right, scale));
        small.unwrap_or_else(|| Self::from_big(self.big() - other.big()))
    }

    /// 100 × (`to` - `self`) / |`self`|, to four decimals. `None` from zero.
    pub fn percent_to(&self, to: &Self) -> Option<Self> {
        to.minus(self).scaled_ratio(100, self, 4)
    }

    /// The mean of `count` values that add up to `self`, to ten decimals.
    pub fn mean_of(&self, count: u64) -> Option<Self> {
        self.scaled_ratio(1, &count.into(), 10)
    }

    /// Judged on the exact values, so that 4.99996 % is not rounded up to 5.
    pub fn moved_by_percent(&self, to: &Self, percent: &Self) -> bool {
        to.minus(self).big().abs() * BigDecimal::from(100) >= percent.big() * self.big().abs()
    }

    /// `self` × `factor` / |`divisor`|, rounded half away from zero.
    fn scaled_ratio(&self, factor: i64, divisor: &Self, decimals: u32) -> Option<Self> {
        if divisor.is_zero() {
            return None;
        }
        let small = self.aligned(divisor).and_then(|(dividend, divisor, _)| {
            let doubled = dividend.checked_mul(2 * i128::from(factor) * 10_i128.pow(decimals))? / divisor.abs();
            Self::small((doubled + doubled.signum()) / 2, decimals)
        });
        Some(small.unwrap_or_else(|| {
            let ratio = self.big() * BigDecimal::from(factor) / divisor.big().abs();
            Self::from_big(ratio.with_scale_round(decimals.into(), RoundingMode::HalfUp))
        }))
    }

    /// Both numbers as integers at one scale. An i128 holds that for any two small ones.
    fn aligned(&self, other: &Self) -> Option<(i128, i128, u32)> {
        let (&Repr::Small { units: left, scale: left_scale }, &Repr::Small { units: right, scale: right_scale }) =
            (&self.0, &other.0)
        else {
            return None;
        };
        let scale = left_scale.max(right_scale);
        let widen = |units: i64, from: u32| i128::from(units) * i128::from(10_i64.pow(scale - from));
        Some((widen(left, left_scale), widen(right, right_scale), scale))
    }

    fn small(units: i128, mut scale: u32) -> Option<Self> {
        let mut units = i64::try_from(units).ok()?;
        while scale > 0 && units % 10 == 0 {
            (units, scale) = (units / 10, scale - 1);
        }
        (scale <= SMALL_SCALE_MAX).then_some(Self(Repr::Small { units, scale }))
    }

    fn from_big(big: BigDecimal) -> Self {
        Self(Repr::Big(Box::new(big)))
    }

    fn big(&self) -> BigDecimal {
        match &self.0 {
            Repr::Small { units, scale } => BigDecimal::new((*units).into(), (*scale).into()),
            Repr::Big(big) => (**big).clone(),
        }
    }
}

fn respell(text: &str) -> String {
    let mut out = Vec::new();
    canonical::write_number(text, &mut out);
    String::from_utf8_lossy(&out).into_owned()
}

impl From<u64> for Number {
    fn from(count: u64) -> Self {
        Self::small(count.into(), 0).unwrap_or_else(|| Self::from_big(count.into()))
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        self.aligned(other).map_or_else(|| self.big().cmp(&other.big()), |(left, right, _)| left.cmp(&right))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl Number {
    /// Appends its text. An export writes hundreds of thousands, where `fmt` would take most of the time.
    pub fn write(&self, out: &mut Vec<u8>) {
        let (units, scale) = match &self.0 {
            Repr::Small { units, scale } => (*units, *scale as usize),
            Repr::Big(big) => {
                let (digits, scale) = big.as_bigint_and_scale();
                return canonical::write_number(&format!("{digits}e{}", -scale), out);
            }
        };
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(units.unsigned_abs()).as_bytes();
        out.extend((units < 0).then_some(b'-'));
        out.resize(out.len() + (scale + 1).saturating_sub(digits.len()), b'0');
        out.extend_from_slice(digits);
        if scale > 0 {
            out.insert(out.len() - scale, b'.');
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::with_capacity(24);
        self.write(&mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

/// A number in JSON. In storage: an integer, a pair of units and scale, or text.
impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Repr::Small { units, scale: 0 } => serializer.serialize_i64(units),
            _ if serializer.is_human_readable() => {
                self.to_string().parse::<serde_json::Number>().map_err(ser::Error::custom)?.serialize(serializer)
            }
            Repr::Small { units, scale } => (units, scale).serialize(serializer),
            Repr::Big(_) => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Stored)
    }
}

struct Stored;

impl<'de> Visitor<'de> for Stored {
    type Value = Number;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a stored number")
    }

    fn visit_i64<E>(self, units: i64) -> Result<Number, E> {
        Ok(Number(Repr::Small { units, scale: 0 }))
    }

    fn visit_u64<E>(self, units: u64) -> Result<Number, E> {
        Ok(units.into())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Number, E> {
        text.parse().map(Number::from_big).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<Number, A::Error> {
        let pair = pair.next_element::<i64>()?.zip(pair.next_element::<u32>()?);
        pair.and_then(|(units, scale)| Number::small(units.into(), scale))
            .ok_or_else(|| de::Error::custom("bad number"))
    }
}

impl JsonSchema for Number {
    fn schema_name() -> Cow<'static, str> {
        "Number".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "number"})
    }
}
