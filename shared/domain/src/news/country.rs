//! Country codes. GDELT writes FIPS codes, and callers write ISO ones.

use std::sync::LazyLock;

/// National domains that are sold to anyone, and so say nothing of where a publisher is.
const VANITY_DOMAINS: [&str; 14] = ["ac", "ai", "am", "cc", "co", "fm", "gg", "io", "la", "ly", "me", "to", "tv", "ws"];

/// FIPS, alpha-2 and alpha-3.
static COUNTRIES: LazyLock<Vec<[&str; 3]>> = LazyLock::new(|| {
    include_str!("countries.txt").lines().skip(1).map(|line| [&line[..2], &line[3..5], &line[6..]]).collect()
});

pub fn from_fips(code: &str) -> Option<&'static str> {
    COUNTRIES.iter().find(|[fips, ..]| *fips == code).map(|[_, iso, _]| *iso)
}

/// The alpha-2 code for an alpha-2 or alpha-3 code in any case.
pub fn from_iso(code: &str) -> Option<&'static str> {
    let is_it = |codes: &&[&str; 3]| codes[1..].iter().any(|known| known.eq_ignore_ascii_case(code));
    COUNTRIES.iter().find(is_it).map(|[_, iso, _]| *iso)
}

/// Where an outlet is at home, if it is a well-known one or its domain says.
pub fn of_publisher(outlet: &str) -> Option<&'static str> {
    static KNOWN: LazyLock<foldhash::HashMap<&str, &str>> = LazyLock::new(|| {
        let lines = include_str!("publishers.txt").lines();
        lines.flat_map(|line| line[3..].split(' ').map(|outlet| (outlet, &line[..2]))).collect()
    });
    KNOWN.get(outlet).copied().or_else(|| match outlet.split_once('.')?.1 {
        "gov" | "edu" | "mil" => Some("US"),
        suffix if VANITY_DOMAINS.contains(&suffix) => None,
        suffix => match suffix.rsplit('.').next()? {
            "uk" => Some("GB"),
            last => from_iso(last).filter(|_| last.len() == 2),
        },
    })
}
