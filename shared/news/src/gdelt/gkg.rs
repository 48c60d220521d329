//! Reads GDELT's Global Knowledge Graph files, version 2.1: an article to a row, in 27 columns with tabs between.

use std::io::{self, BufRead, BufReader, Read, Seek};

use html_escape::decode_html_entities;
use watchbell_domain::news::area::Point;
use watchbell_domain::news::article::{Article, TITLE_CHARS_MAX};
use watchbell_domain::news::country;
use watchbell_domain::news::facet::Facet;
use watchbell_domain::news::link::Link;
use watchbell_domain::news::moment::Moment;
use watchbell_domain::news::vocabulary::{EVENT_TYPES, SIGNALS};
use watchbell_domain::problem::shorten;

use crate::segment::Part;

const COLUMNS: usize = 27;
/// The longest row seen is 36 KB, and the largest file 40 MB.
const LINE_BYTES_MAX: usize = 1_024 * 1_024;
const MEMBER_BYTES_MAX: u64 = 1_024 * 1_024 * 1_024;

/// Its first line's number, and its article or what is wrong with it.
pub type Row = (usize, Result<Article, String>);

/// The fields that GDELT fills. Its quotations never have a verb.
pub(crate) fn supplied() -> u64 {
    !Part::Facet(Facet::QuoteVerb).bit()
}

/// Calls `read` with the text of each file in a zip archive.
pub fn each_member<E: From<io::Error>>(
    archive: impl Read + Seek,
    mut read: impl FnMut(&mut dyn BufRead) -> Result<(), E>,
) -> Result<(), E> {
    let mut archive = zip::ZipArchive::new(archive).map_err(io::Error::from)?;
    for n in 0..archive.len() {
        let member = archive.by_index(n).map_err(io::Error::from)?;
        if member.size() > MEMBER_BYTES_MAX {
            return Err(io::Error::other("a file in it is over the limit of 1 GB").into());
        }
        // macOS adds a hidden file beside each one that it packs.
        if member.is_file() && !member.name_raw().starts_with(b"__MACOSX/") {
            read(&mut BufReader::with_capacity(256 * 1_024, member.take(MEMBER_BYTES_MAX + 1)))?;
        }
    }
    Ok(())
}

pub fn rows(text: impl BufRead) -> impl Iterator<Item = io::Result<Row>> {
    let mut lines = (1..).zip(lines(text, LINE_BYTES_MAX)).peekable();
    std::iter::from_fn(move || {
        let (number, line) = lines.find(|(_, line)| !line.as_ref().is_ok_and(|line| line.trim_ascii().is_empty()))?;
        Some(line.map(|mut row| {
            // The last column can hold raw line breaks.
            let mut tags = Tags::default().and(&row[memchr::memrchr(b'\t', &row).unwrap_or(0)..]);
            while row.len() <= LINE_BYTES_MAX
                && starts_row(&row)
                && (tags.titles == 0 || tags.open > 0)
                && let Some((_, Ok(more))) =
                    lines.next_if(|(_, line)| line.as_ref().is_ok_and(|line| !starts_row(line)))
            {
                tags = tags.and(&more);
                row.push(b' ');
                row.extend(more);
            }
            (number, article(&row))
        }))
    })
}

#[derive(Default)]
struct Tags {
    titles: isize,
    open: isize,
}

impl Tags {
    fn and(self, text: &[u8]) -> Self {
        let count = |tag: &str| memchr::memmem::find_iter(text, tag).count() as isize;
        Self { titles: self.titles + count("</PAGE_TITLE>"), open: self.open + count("<PAGE_") - count("</PAGE_") }
    }
}

/// The lines without their ends. Of one that is over `bytes_max`, only enough is kept to tell.
pub fn lines(mut text: impl BufRead, bytes_max: usize) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let mut read = move || {
        let mut line = vec![];
        if text.by_ref().take(bytes_max as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.pop_if(|last| *last == b'\n').is_none() {
            text.skip_until(b'\n')?;
        }
        line.pop_if(|last| *last == b'\r');
        Ok(Some(line))
    };
    std::iter::from_fn(move || read().transpose())
}

/// A row starts with its id: the slot, a dash and a number.
pub fn starts_row(line: &[u8]) -> bool {
    line.get(..15).is_some_and(|id| id[..14].iter().all(u8::is_ascii_digit) && id[14] == b'-')
}

fn article(row: &[u8]) -> Result<Article, String> {
    if row.len() > LINE_BYTES_MAX {
        return Err("the row is over the limit of 1 MB".into());
    }
    if memchr::memchr_iter(b'\r', row).any(|at| starts_row(&row[at + 1..])) {
        return Err("the rows end in a bare carriage return; save the file with LF or CRLF line ends".into());
    }
    let row = String::from_utf8_lossy(row);
    let columns: [&str; COLUMNS] = Vec::from_iter(row.splitn(COLUMNS, '\t')).try_into().map_err(|found: Vec<_>| {
        format!("a GKG row has {COLUMNS} columns with tabs between, and this has {}", found.len())
    })?;
    // Numbered from 1, as GDELT's codebook has them.
    let column = |n: usize| columns[n - 1];
    let entries = |n: usize| column(n).split(';').filter(|entry| !entry.is_empty());
    let extra = |tag: &str| {
        let (_, rest) = column(27).split_once(&format!("<PAGE_{tag}>"))?;
        Some(decode_html_entities(rest.split_once(&format!("</PAGE_{tag}>"))?.0))
    };

    let link = Link::parse(column(5)).ok_or("the row has no http or https URL")?;
    let title = Vec::from_iter(extra("TITLE").unwrap_or_default().split_whitespace()).join(" ");
    if title.is_empty() {
        return Err("the row has no title".into());
    }
    let mut article = Article::new(link, shorten(&title, TITLE_CHARS_MAX - 1));
    let slot = Moment::parse(column(2)).ok_or("the row has no date")?;
    // A page's own time can be hours after GDELT has read it.
    let own_time = extra("PRECISEPUBTIMESTAMP").and_then(|time| Moment::parse(&time));
    article.published_at = Some(own_time.unwrap_or(slot).min(slot));

    let kinds = Vec::from_iter(entries(8).chain(entries(6).filter_map(|count| count.split('#').next())));
    let events = EVENT_TYPES.iter().filter(|(_, signs)| signs.iter().any(|sign| kinds.contains(sign)));
    let mut add =
        |facet, values: &mut dyn Iterator<Item = &str>| values.for_each(|value| article.add_if_valid(facet, value));
    add(Facet::EventType, &mut events.map(|(name, _)| *name));
    add(Facet::Topic, &mut entries(8));
    add(Facet::Person, &mut entries(12));
    add(Facet::Organization, &mut entries(14));
    add(Facet::Name, &mut entries(24).filter_map(|name| Some(name.rsplit_once(',')?.0)));
    add(Facet::QuoteVerb, &mut column(23).split('#').filter_map(|quotation| quotation.split('|').nth(2)));
    add(Facet::Language, &mut entries(26).filter_map(|part| part.strip_prefix("srclc:")));
    add(Facet::Author, &mut extra("AUTHORS").unwrap_or_default().split([';', ',']).flat_map(|name| name.split(" - ")));
    add(Facet::MentionedDate, &mut Vec::from_iter(entries(17).filter_map(date)).iter().map(String::as_str));
    entries(10).for_each(|place| add_place(&mut article, place));

    article.amounts = entries(25).filter_map(amount).collect();
    for ((slot, signal), value) in article.signals.iter_mut().zip(&SIGNALS).zip(column(16).split(',')) {
        *slot = value.parse().ok().filter(|value| (signal.min..=signal.max).contains(&f64::from(*value)));
    }
    Ok(article.finished())
}

/// An entry with a field too many, or of no known type, is dropped.
fn add_place(article: &mut Article, place: &str) {
    let fields = Vec::from_iter(place.split('#'));
    let [kind @ ("1" | "2" | "3" | "4" | "5"), name, fips, region, latitude, longitude, feature] = fields[..] else {
        return;
    };
    let own_name = name.split(',').next().unwrap_or_default();
    name.split(',').for_each(|part| article.add_if_valid(Facet::Location, part));
    article.add_if_valid(Facet::LocationId, feature);
    article.add_if_valid(Facet::Country, country::from_fips(fips).unwrap_or_default());
    if region.len() > fips.len() {
        article.add_if_valid(Facet::Region, region);
    }
    match kind {
        "2" | "5" => article.add_if_valid(Facet::Region, own_name),
        // The coordinates of the others are only their centres.
        "3" | "4" => {
            article.add_if_valid(Facet::City, own_name);
            article
                .points
                .extend(latitude.parse().ok().zip(longitude.parse().ok()).and_then(|(y, x)| Point::new(y, x)));
        }
        _ => {}
    }
}

fn date(entry: &str) -> Option<String> {
    let numbers: Vec<u32> = entry.split(['#', ',']).map(|number| number.parse().ok()).collect::<Option<_>>()?;
    match numbers[..] {
        [1, _, _, year, _] => Some(format!("{year:04}")),
        [2, month, _, year, _] => Some(format!("{year:04}-{month:02}")),
        [3, month, day, year, _] => Some(format!("{year:04}-{month:02}-{day:02}")),
        [4, month, day, _, _] => Some(format!("{month:02}-{day:02}")),
        _ => None,
    }
}

fn amount(entry: &str) -> Option<(f64, String)> {
    let (amount, rest) = entry.split_once(',')?;
    Some((amount.parse().ok().filter(|amount: &f64| amount.is_finite())?, rest.rsplit_once(',')?.0.to_owned()))
}
