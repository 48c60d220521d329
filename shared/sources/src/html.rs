//! Parses HTML, and gives the text that a reader would see.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use html5ever::tendril::TendrilSink;
use regex::Regex;
use scraper::node::Element;
use scraper::{ElementRef, Html, HtmlTreeSink, Node, Selector};
use watchbell_domain::problem::Problem;

use crate::response::upstream_error;

const UNSEEN: [&str; 8] = ["title", "script", "style", "noscript", "template", "head", "svg", "iframe"];
const BLOCKS: [&str; 33] = [
    "address",
    "article",
    "aside",
    "blockquote",
    "br",
    "dd",
    "details",
    "div",
    "dl",
    "dt",
    "figcaption",
    "figure",
    "footer",
    "form",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "header",
    "hr",
    "li",
    "main",
    "nav",
    "ol",
    "option",
    "p",
    "pre",
    "section",
    "table",
    "tr",
    "ul",
];

/// The parser's time grows with the square of the depth, and its memory with the number of nodes.
const DEPTH_MAX: usize = 512;
const NODES_MAX: usize = 500_000;
const CHECK_EVERY_BYTES: usize = 4_096;
/// Its time also grows with the square of one tag's attributes, which cannot be counted from outside. A piece normally
/// takes a hundredth of this, so several in a row that add no node are such a tag, and not a busy machine.
const SLOW_PIECE: Duration = Duration::from_millis(8);
const SLOW_PIECES_MAX: usize = 5;

/// XHTML may write these without an end, where an HTML parser would take all that follows as their content.
static SELF_CLOSED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<(?:iframe|script|style|textarea|title) [^<>]*/>").expect("it is valid"));

pub enum Treatment {
    Usual,
    Skip,
    /// Puts this before the element's text.
    Mark(char),
}

pub fn parse(mut text: &str) -> Result<Html, Problem> {
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    let (mut nodes, mut slow_pieces) = (0, 0);
    while !text.is_empty() {
        let started = Instant::now();
        let piece;
        (piece, text) = text.split_at(text.ceil_char_boundary(CHECK_EVERY_BYTES));
        parser.process(piece.into());
        let page = parser.tokenizer.sink.sink.0.borrow();
        let grew = std::mem::replace(&mut nodes, page.tree.nodes().len()) < nodes;
        slow_pieces = if grew || started.elapsed() < SLOW_PIECE { 0 } else { slow_pieces + 1 };
        if slow_pieces > SLOW_PIECES_MAX {
            return Err(upstream_error("the HTML has a tag with thousands of attributes"));
        }
        let is_deep = page.tree.nodes().next_back().is_some_and(|last| last.ancestors().nth(DEPTH_MAX).is_some());
        if is_deep || nodes > NODES_MAX {
            return Err(upstream_error(format!(
                "the HTML is nested over {DEPTH_MAX} deep, or has over {NODES_MAX} nodes"
            )));
        }
    }
    Ok(parser.finish())
}

/// `None` if there is no text. Markup that is past the limits stands for itself, so a change in it is still seen.
pub fn fragment_text(html: &str) -> Option<String> {
    let page = html
        .contains(['<', '&'])
        .then(|| parse(&format!("<body>{}", SELF_CLOSED.replace_all(html, ""))).ok())
        .flatten();
    page.map_or_else(|| one_line(html), |page| Some(text_of(page.root_element()))).filter(|text| !text.is_empty())
}

pub fn one_line(text: &str) -> Option<String> {
    Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|line| !line.is_empty())
}

/// A line for each block, and one space for each run of white space, so that reformatting the markup changes nothing.
pub fn text_of(root: ElementRef<'_>) -> String {
    text_with(root, |_| Treatment::Usual)
}

pub fn text_with(root: ElementRef<'_>, treat: fn(&Element) -> Treatment) -> String {
    enum Step<'a> {
        Enter(ego_tree::NodeRef<'a, Node>),
        Gap(char),
    }
    let (mut text, mut gap) = (String::new(), None);
    // A stack and not recursion, since a page can nest without limit.
    let mut steps: Vec<Step<'_>> = root.children().rev().map(Step::Enter).collect();
    while let Some(step) = steps.pop() {
        let node = match step {
            Step::Enter(node) => node,
            Step::Gap(next) => {
                gap = if gap == Some('\n') { gap } else { Some(next) };
                continue;
            }
        };
        match node.value() {
            Node::Text(run) => {
                for c in run.chars() {
                    if c.is_whitespace() {
                        gap = gap.or(Some(' '));
                    } else {
                        text.extend(gap.take().filter(|_| !text.is_empty()));
                        text.push(c);
                    }
                }
            }
            Node::Element(element) if !UNSEEN.contains(&element.name()) => {
                match treat(element) {
                    Treatment::Usual => {}
                    Treatment::Skip => continue,
                    Treatment::Mark(mark) => text.push(mark),
                }
                let around = match element.name() {
                    "td" | "th" => Some(' '),
                    name => BLOCKS.contains(&name).then_some('\n'),
                };
                steps.extend(around.map(Step::Gap));
                steps.extend(node.children().rev().map(Step::Enter));
                steps.extend(around.map(Step::Gap));
            }
            _ => {}
        }
    }
    text
}

pub fn selector(css: &str) -> Selector {
    Selector::parse(css).expect("the selectors in the code are valid")
}
