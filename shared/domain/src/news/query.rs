//! What a story must meet. `/stories` and watches both read their queries here.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::area::{Area, Point};
use super::arguments::{Arguments, invalid};
use super::expression::Expression;
use super::facet::Facet;
use super::story::StoryId;
use super::vocabulary::SIGNALS;
use super::words::{fold, stem};
use crate::json;
use crate::problem::{Kind, Problem, quote, shorten, suggest};

const Q_CHARS_MAX: usize = 1_000;
const VALUES_MAX: usize = 100;
const RADIUS_KM_DEFAULT: f64 = 50.0;
const AMOUNTS: RangeInclusive<f64> = -1e18..=1e18;

/// Beside the facets: each name, its JSON type and its description.
const PARAMETERS: [(&str, &str, &str); 14] = [
    ("q", "string", "Words, \"phrases\", OR, AND, NOT and parentheses, searched in titles and summaries."),
    ("mode", "string", "keyword (the default) needs all adjacent words of q, and loose any one of them."),
    ("story_id", "string", "A story's id."),
    ("entity_id", "string", "person:NAME, org:NAME or place:ID."),
    ("near", "string", "LATITUDE,LONGITUDE. The article must name a city or landmark near there."),
    ("radius_km", "number", "How near. The default is 50."),
    ("bbox", "string", "WEST,SOUTH,EAST,NORTH. The article must name a city or landmark inside."),
    ("amount_object", "string", "What an amount in the text counts, such as jobs."),
    ("amount_min", "number", "The least that this amount may be."),
    ("amount_max", "number", "The most that this amount may be."),
    ("signal", "string", "A signal from /stories/vocabulary."),
    ("signal_min", "number", "The least that this signal may be."),
    ("signal_max", "number", "The most that this signal may be."),
    ("signals", "string", "Several as name:min:max with commas between, where a bound may be empty."),
];

/// A story matches when one of its articles meets every part.
#[derive(Debug, Clone, Default)]
pub struct StoryQuery {
    pub text: Option<Expression>,
    /// The article needs any one value of each.
    pub filters: Vec<Vec<(Facet, String)>>,
    /// Empty for any story.
    pub stories: Vec<StoryId>,
    pub areas: Vec<Area>,
    pub amount: Option<AmountFilter>,
    pub signals: Vec<SignalFilter>,
    pub credits: u64,
}

/// Both parts must hold of the same amount.
#[derive(Debug, Clone)]
pub struct AmountFilter {
    /// Any one of these runs of stems. Empty for any object.
    pub objects: Vec<Vec<String>>,
    pub range: RangeInclusive<f64>,
}

#[derive(Debug, Clone)]
pub struct SignalFilter {
    /// Its place among the signals.
    pub signal: usize,
    pub range: RangeInclusive<f64>,
    /// Among the window's articles that have the signal.
    pub percentile_min: Option<f64>,
}

impl StoryQuery {
    /// Each parameter's name, JSON type and description.
    pub fn parameters() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
        PARAMETERS.into_iter().chain(Facet::ALL.map(|(_, name, description)| (name, "string", description)))
    }

    /// `others` are the names that the caller reads for itself. Any further name is refused.
    pub fn parse(arguments: &Arguments, others: &[&str]) -> Result<Self, Problem> {
        arguments.check_names(
            &Self::parameters().map(|(name, ..)| name).chain(others.iter().copied()).collect::<Vec<_>>(),
        )?;
        let loose = arguments.choice("mode", &[("keyword", false), ("loose", true)])?.unwrap_or(false);
        let text = arguments.text("q", Q_CHARS_MAX)?.map(|q| Expression::parse(&q, loose));
        let mut filters = vec![any_of(arguments, "entity_id", |id| Facet::of_entity(id).map(Some))?];
        for (facet, name, _) in Facet::ALL {
            filters.push(any_of(arguments, name, |text| Ok(facet.normalise(text)?.map(|value| (facet, value))))?);
        }
        filters.retain(|values| !values.is_empty());
        let story = |id: &str| StoryId::parse(id).map(Some).ok_or_else(|| "must be an id such as s-9f2c".to_owned());
        let given = |names: &[&str]| u64::from(names.iter().any(|name| arguments.get(name).is_some()));
        Ok(Self {
            text: text.transpose().map_err(|fault| invalid("q", fault))?,
            filters,
            stories: any_of(arguments, "story_id", story)?,
            areas: areas(arguments)?,
            amount: amount(arguments)?,
            signals: signals(arguments)?,
            credits: 1
                + given(&["entity_id"])
                + given(&["amount_min", "amount_max", "signal", "signals"])
                + given(&["near", "bbox", "event_type"]),
        })
    }
}

/// A filter that is given must name something, since leaving it out would match everything.
fn any_of<T>(
    arguments: &Arguments,
    name: &str,
    read: impl Fn(&str) -> Result<Option<T>, String>,
) -> Result<Vec<T>, Problem> {
    let values: Result<Vec<_>, _> =
        arguments.list(name)?.into_iter().filter_map(|text| read(text).transpose()).collect();
    let values = values.map_err(|fault| invalid(name, fault))?;
    match arguments.get(name).is_some() && !(1..=VALUES_MAX).contains(&values.len()) {
        true => Err(invalid(name, format!("must hold from 1 to {VALUES_MAX} values, with commas between them"))),
        false => Ok(values),
    }
}

fn areas(arguments: &Arguments) -> Result<Vec<Area>, Problem> {
    let numbers = |name| -> Option<Vec<f32>> { arguments.list(name).ok()?.iter().map(|n| n.parse().ok()).collect() };
    let radius_km = arguments.number("radius_km", 0.001..=20_000.0)?;
    if radius_km.is_some() && arguments.get("near").is_none() {
        return Err(invalid("radius_km", "needs near"));
    }
    let near = || {
        let [latitude, longitude] = numbers("near")?.try_into().ok()?;
        Some(Area::Near { centre: Point::new(latitude, longitude)?, radius_km: radius_km.unwrap_or(RADIUS_KM_DEFAULT) })
    };
    let bbox = || {
        let [west, south, east, north] = numbers("bbox")?.try_into().ok()?;
        let area = Area::Box { south_west: Point::new(south, west)?, north_east: Point::new(north, east)? };
        (south <= north).then_some(area)
    };
    let forms = [("near", near(), "LATITUDE,LONGITUDE"), ("bbox", bbox(), "WEST,SOUTH,EAST,NORTH")];
    let given = forms.into_iter().filter_map(|(name, area, form)| {
        let value = arguments.get(name)?;
        Some(area.ok_or_else(|| invalid(name, format!("must be {form} in degrees; got {}", quote(value)))))
    });
    given.collect()
}

fn amount(arguments: &Arguments) -> Result<Option<AmountFilter>, Problem> {
    let stems = |text: &str| {
        let stems: Vec<_> = fold(text).split_whitespace().map(|word| stem(word).into_owned()).collect();
        Ok(Some(stems).filter(|stems| !stems.is_empty()))
    };
    let objects = any_of(arguments, "amount_object", stems)?;
    let range = bounds(arguments, ["amount_min", "amount_max"], AMOUNTS)?;
    Ok((range.is_some() || !objects.is_empty()).then(|| AmountFilter { objects, range: range.unwrap_or(AMOUNTS) }))
}

fn signals(arguments: &Arguments) -> Result<Vec<SignalFilter>, Problem> {
    let single = ["signal", "signal_min", "signal_max", "signal_percentile_min"];
    let is_given = single.iter().any(|name| arguments.get(name).is_some());
    let mut filters = Vec::from_iter(is_given.then(|| signal(arguments, single)).transpose()?);
    let malformed = || invalid("signals", "must be name:min:max with commas between, or a list of {name, min, max}");
    // A query string carries a list as JSON.
    let listed = arguments.get("signals").and_then(Value::as_str).filter(|text| text.starts_with('['));
    let listed = listed.map(|text| json::parse(text).map_err(|_| malformed())).transpose()?;
    let entries: Vec<Arguments> = match listed.as_ref().or(arguments.get("signals")) {
        None => return Ok(filters),
        Some(Value::Array(entries)) if entries.iter().all(Value::is_object) => {
            entries.iter().filter_map(Value::as_object).cloned().map(Arguments).collect()
        }
        Some(_) => {
            let unpack = |packed: &str| {
                let parts = ["name", "min", "max", "more"].into_iter().zip(packed.split(':'));
                Arguments(
                    parts.filter(|(_, part)| !part.is_empty()).map(|(name, part)| (name.into(), part.into())).collect(),
                )
            };
            arguments.list("signals").map_err(|_| malformed())?.into_iter().map(unpack).collect()
        }
    };
    let is_sound = |entry: &Arguments| entry.check_names(&["name", "min", "max"]).is_ok();
    if !(1..=VALUES_MAX).contains(&entries.len()) || !entries.iter().all(is_sound) {
        return Err(malformed());
    }
    for entry in entries {
        let filter = signal(&entry, ["name", "min", "max", ""]);
        filters.push(filter.map_err(|problem| problem.kind.because(format!("signals: {problem}")))?);
    }
    Ok(filters)
}

fn signal(arguments: &Arguments, [name, min, max, percentile]: [&str; 4]) -> Result<SignalFilter, Problem> {
    let given = arguments.text(name, 100)?.ok_or_else(|| invalid(name, "must name the signal that is bounded"))?;
    let signal = signal_named(&given)?;
    let whole = SIGNALS[signal].min..=SIGNALS[signal].max;
    let range = bounds(arguments, [min, max], whole.clone())?;
    let percentile_min = arguments.number(percentile, 0.0..=100.0)?;
    if range.is_none() && percentile_min.is_none() {
        return Err(invalid(&given, format!("needs a bound: {min} or {max}")));
    }
    Ok(SignalFilter { signal, range: range.unwrap_or(whole), percentile_min })
}

pub fn signal_named(name: &str) -> Result<usize, Problem> {
    SIGNALS.iter().position(|signal| signal.name == name).ok_or_else(|| {
        let hint = suggest(name, SIGNALS.iter().map(|signal| signal.name));
        Kind::UnknownSignal.because(format!("there is no signal {}; {hint}", shorten(name, 60)))
    })
}

/// `None` when neither bound is given.
fn bounds(
    arguments: &Arguments,
    [min, max]: [&str; 2],
    whole: RangeInclusive<f64>,
) -> Result<Option<RangeInclusive<f64>>, Problem> {
    match (arguments.number(min, whole.clone())?, arguments.number(max, whole.clone())?) {
        (None, None) => Ok(None),
        (Some(low), Some(high)) if low > high => Err(invalid(min, format!("must not be above {max}"))),
        (low, high) => Ok(Some(low.unwrap_or(*whole.start())..=high.unwrap_or(*whole.end()))),
    }
}
