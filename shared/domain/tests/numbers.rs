//! Exact arithmetic and canonical spelling, against a big-decimal library.

// Helpers outside `#[test]` functions unwrap too.
#![allow(clippy::unwrap_used)]

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use watchbell_domain::number::Number;
use watchbell_domain::{canonical, json};

/// Short ones collide often, and long ones pass the edge of 64 bits.
fn spelling() -> impl Strategy<Value = String> {
    prop_oneof!["-?[01](\\.[01]{1,2})?(e-?[01])?", "-?(0|[1-9][0-9]{0,21})(\\.[0-9]{1,21})?([eE][+-]?[0-4]?[0-9])?"]
}

fn exact(number: &Number) -> BigDecimal {
    serde_json::to_string(number).unwrap().parse().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn two_spellings_are_alike_exactly_when_the_numbers_are_equal(a in spelling(), b in spelling()) {
        let [left, right] = [&a, &b].map(|text| canonical::to_string(&json::parse(text).unwrap()));
        prop_assert_eq!(left.parse::<BigDecimal>().unwrap(), a.parse::<BigDecimal>().unwrap());
        prop_assert_eq!(left == right, a.parse::<BigDecimal>().unwrap() == b.parse::<BigDecimal>().unwrap());
    }

    #[test]
    fn arithmetic_is_exact(a in spelling(), b in spelling()) {
        let ([from, to], [big_from, big_to]) = ([&a, &b].map(|text| Number::parse(text).unwrap()), [&a, &b].map(|text| text.parse::<BigDecimal>().unwrap()));
        prop_assert_eq!(from.cmp(&to), big_from.cmp(&big_to));
        prop_assert_eq!((exact(&to.minus(&from)), exact(&to.plus(&from))), (&big_to - &big_from, &big_to + &big_from));
        let percent = (!big_from.is_zero()).then(|| ((&big_to - &big_from) * BigDecimal::from(100) / big_from.abs()).with_scale_round(4, RoundingMode::HalfUp));
        prop_assert_eq!(from.percent_to(&to).as_ref().map(exact), percent);
    }
}
