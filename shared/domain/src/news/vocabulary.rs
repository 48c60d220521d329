//! The names that Watchbell itself defines: signals, event types and source types.

pub struct Signal {
    pub name: &'static str,
    pub meaning: &'static str,
    pub min: f64,
    pub max: f64,
}

/// In the order of GDELT's tone column. A signal is known by its place here.
pub const SIGNALS: [Signal; 7] = [
    Signal { name: "tone", meaning: "Positive less negative. Usually within 10 of zero.", min: -100.0, max: 100.0 },
    percentage("positive", "The percentage of words that are positive."),
    percentage("negative", "The percentage of words that are negative."),
    percentage("polarity", "The percentage of words that carry emotion."),
    percentage("activity", "The percentage of words that are active."),
    percentage("self_reference", "The percentage of words that are pronouns of self or group."),
    Signal { name: "word_count", meaning: "The length of the article.", min: 0.0, max: 10_000_000.0 },
];

const fn percentage(name: &'static str, meaning: &'static str) -> Signal {
    Signal { name, meaning, min: 0.0, max: 100.0 }
}

/// Each with the GDELT themes and count types that stand for it.
pub const EVENT_TYPES: [(&str, &[&str]); 20] = [
    ("arrest", &["ARREST"]),
    ("bankruptcy", &["ECON_BANKRUPTCY"]),
    ("ceasefire", &["CEASEFIRE"]),
    ("conflict", &["ARMEDCONFLICT"]),
    ("cyberattack", &["CYBER_ATTACK"]),
    ("disaster", &["NATURAL_DISASTER", "MANMADE_DISASTER"]),
    ("displacement", &["DISPLACED", "EVACUATION", "REFUGEES"]),
    ("election", &["ELECTION"]),
    ("injury", &["WOUND"]),
    ("ipo", &["ECON_IPO"]),
    ("kidnapping", &["KIDNAP"]),
    ("killing", &["KILL"]),
    ("outage", &["POWER_OUTAGE"]),
    ("protest", &["PROTEST", "VIOLENT_UNREST"]),
    ("resignation", &["RESIGNATION"]),
    ("sanctions", &["SANCTIONS"]),
    ("seizure", &["SEIZE"]),
    ("strike", &["STRIKE"]),
    ("terrorism", &["TERROR"]),
    ("trial", &["TRIAL"]),
];

/// `web` is GDELT's crawl, and the default. `feed` is one of the operator's feeds.
pub const SOURCE_TYPES: [&str; 2] = ["web", "feed"];
