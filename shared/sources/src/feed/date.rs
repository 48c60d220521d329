//! The many ways in which feeds write a date.

use std::sync::LazyLock;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use regex::Regex;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// Hours from UTC. A name that several zones share, such as IST, is not here.
const ZONES: [(&str, i8); 21] = [
    ("", 0),
    ("Z", 0),
    ("UT", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("EST", -5),
    ("EDT", -4),
    ("CST", -6),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
    ("BST", 1),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("JST", 9),
    ("AEST", 10),
    ("AEDT", 11),
];

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let day = r"(?:(?<y>\d{4})[-/](?<m>\d\d?)[-/](?<d>\d\d?)|(?:[a-z]+,? )?(?<d2>\d\d?) (?<month>[a-z]{3})[a-z]* (?<y2>\d{4}|\d\d))";
    let time = r"(?:[t ]+(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d+)?)?)?";
    let zone = r" ?(?<zone>[a-z]*)(?:(?<hours>[+-]\d\d):?(?<minutes>\d\d)?)?";
    Regex::new(&format!("(?i-u)^{day}{time}{zone}$")).expect("it is valid")
});

/// RFC 3339 in UTC. A time without a zone is taken as UTC, and one that cannot be told for sure gives `None`.
pub fn parse(text: &str) -> Option<String> {
    let found = DATE.captures(text)?;
    let part = |name| found.name(name).map_or("", |part| part.as_str());
    let number = |name| part(name).parse::<i8>().ok();
    let year: i16 = part("y").parse().or(part("y2").parse()).ok()?;
    let month = number("m")
        .or_else(|| Some(MONTHS.iter().position(|month| month.eq_ignore_ascii_case(part("month")))? as i8 + 1))?;
    let [hour, minute, second, zone_minutes] =
        ["hour", "minute", "second", "minutes"].map(|name| number(name).unwrap_or(0));
    let local = DateTime::new(
        if year < 100 { year + 2_000 } else { year },
        month,
        number("d").or(number("d2"))?,
        hour,
        minute,
        second,
        0,
    )
    .ok()?;
    let hours =
        number("hours").or_else(|| Some(ZONES.iter().find(|(name, _)| name.eq_ignore_ascii_case(part("zone")))?.1))?;
    let minutes = i32::from(hours) * 60 + i32::from(zone_minutes) * if part("hours").starts_with('-') { -1 } else { 1 };
    Some(Offset::from_seconds(minutes * 60).ok()?.to_timestamp(local).ok()?.to_string())
}
