//! An article as the index takes it, and its form as a line of JSON.

use serde_json::{Map, Value, json};

use super::area::Point;
use super::arguments::{Arguments, invalid};
use super::country;
use super::facet::Facet;
use super::link::Link;
use super::moment::Moment;
use super::query::signal_named;
use super::vocabulary::SIGNALS;
use crate::problem::{Problem, quote, shorten};
use crate::time::Timestamp;

pub const TITLE_CHARS_MAX: usize = 1_000;
pub const SUMMARY_CHARS_MAX: usize = 5_000;
/// Beside the facets.
const FIELDS: [&str; 8] = ["url", "title", "summary", "published_at", "entity_id", "coordinates", "amounts", "signals"];

#[derive(Debug, Clone, PartialEq)]
pub struct Article {
    pub link: Link,
    pub title: String,
    pub summary: String,
    pub published_at: Option<Timestamp>,
    facets: Vec<(Facet, String)>,
    /// Of the cities and landmarks that it names.
    pub points: Vec<Point>,
    /// Each with what it counts.
    pub amounts: Vec<(f64, String)>,
    pub signals: [Option<f32>; SIGNALS.len()],
}

impl Article {
    pub fn new(link: Link, title: String) -> Self {
        let (facets, points, amounts, signals) = Default::default();
        Self { link, title, summary: String::new(), published_at: None, facets, points, amounts, signals }
    }

    /// An error continues a sentence that starts with the facet's name.
    pub fn add(&mut self, facet: Facet, text: &str) -> Result<(), String> {
        let Some(value) = facet.normalise(text)? else { return Ok(()) };
        if facet == Facet::MentionedDate && value.len() > 5 {
            let wider = [value.get(..4), value.get(..7), value.get(5..10)];
            self.facets.extend(wider.into_iter().flatten().map(|date| (facet, date.to_owned())));
        }
        self.facets.push((facet, value));
        Ok(())
    }

    /// For a source that cannot be asked to mend a value, where the rest of the article is worth having.
    pub fn add_if_valid(&mut self, facet: Facet, text: &str) {
        drop(self.add(facet, text));
    }

    /// Fills in what follows from the address, and the defaults. Call it once every value is added.
    pub fn finished(mut self) -> Self {
        let home = country::of_publisher(&self.link.outlet);
        for (facet, usual) in
            [(Facet::Language, Some("eng")), (Facet::SourceType, Some("web")), (Facet::PublisherCountry, home)]
        {
            if !self.facets.iter().any(|(known, _)| *known == facet) {
                self.facets.extend(usual.map(|value| (facet, value.to_owned())));
            }
        }
        self.facets.push((Facet::Source, self.link.outlet.clone()));
        self.facets.sort_unstable();
        self.facets.dedup();
        self
    }

    pub fn values(&self, facet: Facet) -> impl Iterator<Item = &str> {
        let from = self.facets.partition_point(|(known, _)| *known < facet);
        self.facets[from..].iter().take_while(move |(known, _)| *known == facet).map(|(_, value)| value.as_str())
    }

    pub fn is_field(name: &str) -> bool {
        Self::field_names().any(|known| known == name)
    }

    fn field_names() -> impl Iterator<Item = &'static str> {
        FIELDS.into_iter().chain(Facet::ALL.map(|(_, name, _)| name))
    }

    /// An unknown field is passed over, unless it looks like a slip: an article cannot be sent again to mend it.
    pub fn from_json(fields: &Arguments) -> Result<Self, Problem> {
        for name in fields.0.keys().filter(|name| !Self::is_field(name)) {
            let is_meant = |known: &&str| {
                fields.get(known).is_none()
                    && strsim::damerau_levenshtein(&shorten(name, 60).to_lowercase(), known) <= 1
            };
            if let Some(meant) = Self::field_names().find(is_meant) {
                return Err(invalid(name, format!("is not a field; did you mean {meant}?")));
            }
        }
        let link = fields.read("url", "an http or https URL", Link::parse)?;
        let title = fields.text("title", TITLE_CHARS_MAX)?.filter(|title| !title.is_empty());
        let missing = |name| invalid(name, "is missing");
        let mut article = Self::new(link.ok_or_else(|| missing("url"))?, title.ok_or_else(|| missing("title"))?);
        article.summary = fields.text("summary", SUMMARY_CHARS_MAX)?.unwrap_or_default();
        if fields.get("published_at").is_some_and(|time| time != "") {
            article.published_at = fields.time("published_at")?;
        }
        // Exports often give a publisher's name as the source, and the URL says which outlet it is anyway.
        fields.list("source").unwrap_or_default().iter().for_each(|source| article.add_if_valid(Facet::Source, source));
        for (facet, name, _) in Facet::ALL.into_iter().filter(|(facet, ..)| *facet != Facet::Source) {
            fields
                .list(name)?
                .iter()
                .try_for_each(|text| article.add(facet, text))
                .map_err(|fault| invalid(name, fault))?;
        }
        for id in fields.list("entity_id")? {
            article.facets.push(Facet::of_entity(id).map_err(|fault| invalid("entity_id", fault))?);
        }
        article.points = entries(fields, "coordinates", "[latitude, longitude] pairs", |pair| {
            let [latitude, longitude] = pair.as_array()?.as_slice() else { return None };
            Point::new(latitude.as_f64()? as f32, longitude.as_f64()? as f32)
        })?;
        article.amounts = entries(fields, "amounts", "{amount, object}", |entry| {
            Some((entry["amount"].as_f64()?, entry["object"].as_str().unwrap_or_default().to_owned()))
        })?;
        if let Some(signals) = fields.get("signals") {
            let signals = signals.as_object().ok_or_else(|| invalid("signals", "must be like {\"tone\": -2.5}"))?;
            let signals = Arguments(signals.clone());
            for name in signals.0.keys() {
                let at = signal_named(name)?;
                article.signals[at] =
                    signals.number(name, SIGNALS[at].min..=SIGNALS[at].max)?.map(|value| value as f32);
            }
        }
        Ok(article.finished())
    }

    /// What [`Self::from_json`] reads back as the same article.
    pub fn to_json(&self) -> Value {
        let signals = SIGNALS.iter().zip(self.signals).map(|(signal, value)| (signal.name.to_owned(), json!(value)));
        let mut fields = json!({
            "url": self.link.url,
            "title": self.title,
            "summary": self.summary,
            "published_at": self.published_at.map(Moment),
            "coordinates": Vec::from_iter(self.points.iter().map(|point| [point.latitude, point.longitude])),
            "amounts": Vec::from_iter(self.amounts.iter().map(|(amount, object)| json!({"amount": amount, "object": object}))),
            "signals": Map::from_iter(signals),
        });
        for values in self.facets.chunk_by(|a, b| a.0 == b.0) {
            fields[values[0].0.name()] = values.iter().map(|(_, value)| value.as_str()).collect();
        }
        fields
    }
}

fn entries<T>(fields: &Arguments, name: &str, form: &str, read: fn(&Value) -> Option<T>) -> Result<Vec<T>, Problem> {
    let Some(value) = fields.get(name) else { return Ok(vec![]) };
    let entries = value.as_array().and_then(|entries| entries.iter().map(read).collect());
    entries.ok_or_else(|| invalid(name, format!("must be a list of {form}; got {}", quote(value))))
}
