//! The fields that a filter matches whole, and the one spelling that each value is brought to.

use isolang::Language;

use super::link::Link;
use super::vocabulary::{EVENT_TYPES, SOURCE_TYPES};
use super::{country, words};
use crate::problem::{shorten, suggest};

const VALUE_BYTES_MAX: usize = 300;
const COMPANY_SUFFIXES: [&str; 21] = [
    "ab",
    "ag",
    "asa",
    "bv",
    "co",
    "company",
    "corp",
    "corporation",
    "gmbh",
    "inc",
    "incorporated",
    "limited",
    "llc",
    "llp",
    "lp",
    "ltd",
    "nv",
    "plc",
    "pty",
    "sa",
    "se",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Facet {
    Author,
    City,
    Country,
    EventType,
    Language,
    Location,
    LocationId,
    MentionedDate,
    Name,
    Organization,
    Person,
    PublisherCountry,
    QuoteVerb,
    Region,
    Source,
    SourceType,
    Topic,
}

impl Facet {
    /// Each with its parameter's name and description, in the order of the variants.
    pub const ALL: [(Self, &str, &str); 17] = [
        (Self::Author, "author", "The article's author."),
        (Self::City, "city", "A city or landmark that the article names."),
        (Self::Country, "country", "The ISO code of a country in which the article names a place."),
        (Self::EventType, "event_type", "A kind of event, from /stories/vocabulary."),
        (Self::Language, "language", "The article's language, as an ISO 639 code such as eng or en."),
        (Self::Location, "location", "A place that the article names, or that such a place lies in."),
        (Self::LocationId, "location_id", "GDELT's feature id of a place."),
        (Self::MentionedDate, "mentioned_date", "A date in the text: YYYY, YYYY-MM, YYYY-MM-DD or MM-DD."),
        (Self::Name, "name", "Any proper name in the article."),
        (Self::Organization, "organization", "An organization in the article."),
        (Self::Person, "person", "A person in the article."),
        (Self::PublisherCountry, "publisher_country", "The ISO code of the outlet's home country."),
        (Self::QuoteVerb, "quote_verb", "The verb that introduces a quotation."),
        (Self::Region, "region", "A state or province by name, or any place in one by its code, such as USTX."),
        (Self::Source, "source", "The outlet's domain."),
        (Self::SourceType, "source_type", "web or feed."),
        (Self::Topic, "topic", "A GDELT theme such as ECON_INFLATION, or a feed's category."),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// `None` for text with nothing to match on. An error continues a sentence that starts with the facet's name.
    pub fn normalise(self, text: &str) -> Result<Option<String>, String> {
        let text = text.trim();
        let refuse = |expected: &str| format!("must be {expected}; got {:?}", shorten(text, 60));
        let one_of = |known: &[&str]| match known.iter().find(|name| name.eq_ignore_ascii_case(text)) {
            Some(name) => Ok((*name).to_owned()),
            None => Err(format!("cannot be {:?}; {}", shorten(text, 60), suggest(text, known.iter().copied()))),
        };
        let value = match self {
            _ if text.is_empty() => String::new(),
            _ if text.len() > VALUE_BYTES_MAX => return Err(refuse(&format!("at most {VALUE_BYTES_MAX} bytes long"))),
            Self::Country | Self::PublisherCountry => {
                country::from_iso(text).ok_or_else(|| refuse("an ISO country code, such as GB or USA"))?.into()
            }
            Self::Language => language(text).ok_or_else(|| refuse("an ISO 639 code, such as eng or fr"))?.into(),
            Self::MentionedDate => date(text).ok_or_else(|| refuse("YYYY, YYYY-MM, YYYY-MM-DD or MM-DD"))?,
            Self::Source => {
                let link = Link::parse(text).or_else(|| Link::parse(&format!("https://{text}")));
                link.filter(|_| text.contains('.')).ok_or_else(|| refuse("a domain, such as example.com"))?.outlet
            }
            Self::EventType => one_of(&EVENT_TYPES.map(|(name, _)| name))?,
            Self::SourceType => one_of(&SOURCE_TYPES)?,
            Self::LocationId => text.to_uppercase(),
            Self::Name | Self::Organization => without_company_suffixes(&name(text)).into(),
            Self::Author | Self::Person => name(text),
            _ => words::fold(text),
        };
        Ok(Some(value).filter(|value| !value.is_empty()))
    }

    /// Reads `person:elon-musk`, `org:tesla` or `place:-2601889`.
    pub fn of_entity(id: &str) -> Result<(Self, String), String> {
        let known = |(kind, value): (&str, &str)| {
            let facet = match kind {
                "person" => Self::Person,
                "org" => Self::Organization,
                "place" => Self::LocationId,
                _ => return None,
            };
            Some((facet, facet.normalise(value).ok()??))
        };
        let refusal = || format!("must be person:NAME, org:NAME or place:ID; got {:?}", shorten(id, 60));
        id.trim().split_once(':').and_then(known).ok_or_else(refusal)
    }
}

/// GDELT writes initials with spaces between them.
fn name(text: &str) -> String {
    let folded = words::fold(text);
    let words = Vec::from_iter(folded.split(' '));
    Vec::from_iter(words.chunk_by(|a, b| a.len() == 1 && b.len() == 1).map(<[_]>::concat)).join(" ")
}

/// A name that is only a suffix is what a comma left of "Tesla, Inc.", unless it is also a name of its own, like AG.
fn without_company_suffixes(mut name: &str) -> &str {
    while let Some(rest) = COMPANY_SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix)?.strip_suffix(' ')) {
        name = rest;
    }
    if name.len() > 2 && COMPANY_SUFFIXES.contains(&name) { "" } else { name }
}

fn language(tag: &str) -> Option<&'static str> {
    let code = tag.split(['-', '_']).next()?.to_ascii_lowercase();
    // ISO 639-2 has a second code for twenty languages, and some of those mean nothing in 639-3.
    let usual = "alb sqi arm hye baq eus bur mya chi zho cze ces dut nld fre fra geo kat ger deu gre ell ice isl \
                 mac mkd mao mri may msa per fas rum ron slo slk tib bod wel cym";
    let usual = usual.as_bytes().chunks(8).find(|pair| pair[..3] == *code.as_bytes());
    let code = usual.and_then(|pair| str::from_utf8(&pair[4..7]).ok()).unwrap_or(&code);
    Language::from_639_3(code).or_else(|| Language::from_639_1(code)).map(|language| language.to_639_3())
}

fn date(text: &str) -> Option<String> {
    let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    let text = match text.len() {
        8 if is_digits => format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..]),
        _ => text.to_owned(),
    };
    let whole = match text.len() {
        4 => format!("{text}-01-01"),
        5 => format!("2000-{text}"),
        7 => format!("{text}-01"),
        _ => text.clone(),
    };
    whole.parse::<jiff::civil::Date>().is_ok_and(|date| date.to_string() == whole).then_some(text)
}
