//! Reads a page's title, text and offer, or a list of its elements. No scripts are run.

use std::collections::HashSet;

use scraper::{ElementRef, Html, Selector};
use serde_json::{Value, json};
use url::Url;
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;
use watchbell_outbound::Response;

use super::offer::Offer;
use super::shown_price;
use crate::args::{Args, invalid};
use crate::html::{self, one_line, selector, text_of};
use crate::link::{absolute, base_within};
use crate::record::tidy;
use crate::redaction::Redactor;
use crate::response::{header, media_type, read_markup, upstream_error};

/// The titles of the pages that bot defences send with status 200.
const BLOCK_TITLES: [&str; 16] = [
    "access to this page has been denied",
    "bot verification",
    "checking your browser...",
    "human verification",
    "making sure you're not a bot!",
    "one moment, please...",
    "request rejected",
    "access denied",
    "are you a robot?",
    "attention required! | cloudflare",
    "blocked",
    "ddos-guard",
    "just a moment...",
    "pardon our interruption",
    "robot check",
    "vercel security checkpoint",
];
/// What gives away those that keep the site's own title.
const BLOCK_MARKUP: &str = "form[action*='validateCaptcha'], body > iframe[src*='_Incapsula_Resource']#main-iframe";
const ITEMS_MAX: usize = 50_000;
/// These look across the page for each element, so their time grows with the square of its size.
const SLOW_SELECTORS: [&str; 2] = [":has(", "~"];
const SLOW_SELECTOR_NODES_MAX: usize = 50_000;

pub struct Parts {
    select: Option<Selector>,
    each: Option<Selector>,
    price: Option<Selector>,
    is_slow: bool,
}

impl Parts {
    pub fn from_args(args: &Args) -> Result<Self, Problem> {
        let parse = |name: &str| {
            let fault = |_| invalid(name, "must be a CSS selector, such as main .price");
            args.optional(name).map(|text| Selector::parse(text).map_err(fault)).transpose()
        };
        let (select, each) = match (args.optional("each"), parse("select")?) {
            (Some("true"), None) => return Err(invalid("each", "can be true only together with select")),
            (Some("true"), select) => (None, select),
            (Some("false"), select) => (select, None),
            (_, select) => (select, parse("each")?),
        };
        let texts = ["select", "each", "price"].into_iter().filter_map(|name| args.optional(name));
        let is_slow = texts
            .map(|text| text.replace("~=", "").to_lowercase())
            .any(|text| SLOW_SELECTORS.iter().any(|slow| text.contains(slow)));
        Ok(Self { select, each, price: parse("price")?, is_slow })
    }

    pub fn read(&self, response: Response, redactor: &Redactor) -> Result<Served, Problem> {
        let page = parse(&response)?;
        if self.is_slow && page.tree.nodes().len() > SLOW_SELECTOR_NODES_MAX {
            return Err(upstream_error(format!(
                "a selector with :has() or ~ works on pages of up to {SLOW_SELECTOR_NODES_MAX} nodes"
            )));
        }
        let title = first(page.root_element(), "title:not(svg title)")
            .and_then(|title| one_line(&title.text().collect::<String>()));
        let is_block = title.as_ref().is_some_and(|title| BLOCK_TITLES.contains(&title.to_lowercase().as_str()));
        if is_block || first(page.root_element(), BLOCK_MARKUP).is_some() || header(&response, "cf-mitigated").is_some()
        {
            return Err(upstream_error("the site answered with a block page for bots"));
        }
        let parts = match &self.select {
            Some(select) => outermost(page.select(select), "select")?,
            None => vec![page.root_element()],
        };
        match &self.each {
            Some(each) => self.list(&page, &parts, each, &response.url, redactor),
            None => {
                let mut record = self.record(&page, &parts, title)?;
                redactor.blank(&mut record.data);
                Ok(record)
            }
        }
    }

    fn record(&self, page: &Html, parts: &[ElementRef<'_>], title: Option<String>) -> Result<Served, Problem> {
        let text =
            parts.iter().map(|part| text_of(*part)).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n");
        let mut offer = Offer::in_markup(page);
        if let Some(price) = &self.price {
            let shown = parts.iter().flat_map(|part| part.select(price)).chain(page.select(price)).next();
            offer.price = shown_price::read(
                shown.ok_or_else(|| upstream_error("price matches nothing on the page"))?,
                &offer,
                page,
            );
        }
        if self.select.is_none() && text.is_empty() && offer.price.is_none() {
            return Err(upstream_error("the page has no text; it may need scripts, which are not run"));
        }
        Ok(Served::record(tidy(json!({"content": {"title": title, "text": text}, "offer": offer}))))
    }

    /// With `select` as their container there may be no items. Without it, none means that this is some other page.
    fn list(
        &self,
        page: &Html,
        parts: &[ElementRef<'_>],
        each: &Selector,
        url: &Url,
        redactor: &Redactor,
    ) -> Result<Served, Problem> {
        let base = base_within(url, first(page.root_element(), "base[href]").and_then(|base| base.attr("href")));
        let elements = outermost(parts.iter().flat_map(|part| part.select(each)), "each");
        let elements = if self.select.is_some() { elements.unwrap_or_default() } else { elements? };
        if elements.len() > ITEMS_MAX {
            return Err(upstream_error(format!("each matches over {ITEMS_MAX} elements")));
        }
        let [headings, links] = ["h1, h2, h3, h4, h5, h6", "a[href]:not([href^='#'])"].map(selector);
        let item = |element: &ElementRef<'_>| -> Value {
            let heading = element.select(&headings).next();
            let own_link = Some(*element).filter(|element| links.matches(element));
            let link = own_link.or_else(|| heading?.select(&links).next()).or_else(|| element.select(&links).next());

            let shown = self.price.as_ref().and_then(|price| element.select(price).next());
            tidy(json!({
                "content": {
                    "title": heading.or(link).and_then(|title| one_line(&text_of(title))),
                    "text": text_of(*element),
                    "url": link.and_then(|link| absolute(&base, link.attr("href")?)),
                },
                "offer": {"price": shown.and_then(|shown| shown_price::read(shown, &Offer::default(), page))},
            }))
        };
        Ok(redactor.list(elements.iter().map(item)))
    }
}

fn parse(response: &Response) -> Result<Html, Problem> {
    let text = read_markup(response);
    match media_type(response) {
        Some(kind)
            if [mime::IMAGE, mime::AUDIO, mime::VIDEO].contains(&kind.type_()) || kind.subtype() == mime::PDF =>
        {
            Err(upstream_error("the source answered with an image, a recording or a PDF instead of a page"))
        }
        // Its angle brackets are text, and would be lost as tags.
        Some(kind) if kind.subtype() == mime::PLAIN && !text.trim_start().starts_with('<') => {
            html::parse(&html_escape::encode_text(&text).replace('\n', "<br>"))
        }
        _ => html::parse(&text),
    }
}

/// Leaves out matches inside other matches, whose text would be there twice.
fn outermost<'a>(matches: impl Iterator<Item = ElementRef<'a>>, param: &str) -> Result<Vec<ElementRef<'a>>, Problem> {
    let mut matches: Vec<_> = matches.collect();
    let ids: HashSet<_> = matches.iter().map(|element| element.id()).collect();
    matches.retain(|element| !element.ancestors().any(|ancestor| ids.contains(&ancestor.id())));
    Some(matches)
        .filter(|matches| !matches.is_empty())
        .ok_or_else(|| upstream_error(format!("{param} matches nothing on the page")))
}

fn first<'a>(within: ElementRef<'a>, css: &str) -> Option<ElementRef<'a>> {
    within.select(&selector(css)).next()
}
