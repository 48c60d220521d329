//! Parses HTML, and gives the text that a reader would see.

use html5ever::tendril::TendrilSink;
use scraper::{ElementRef, Html, HtmlTreeSink, Node};
use watchbell_domain::problem::Problem;

use crate::response::upstream_error;

const UNSEEN: [&str; 7] = ["script", "style", "noscript", "template", "head", "svg", "iframe"];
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

pub fn parse(mut text: &str) -> Result<Html, Problem> {
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    while !text.is_empty() {
        let piece;
        (piece, text) = text.split_at(text.ceil_char_boundary(CHECK_EVERY_BYTES));
        parser.process(piece.into());
        let page = parser.tokenizer.sink.sink.0.borrow();
        let is_deep = page.tree.nodes().next_back().is_some_and(|last| last.ancestors().nth(DEPTH_MAX).is_some());
        if is_deep || page.tree.nodes().len() > NODES_MAX {
            return Err(upstream_error(format!(
                "the HTML is nested over {DEPTH_MAX} deep, or has over {NODES_MAX} nodes"
            )));
        }
    }
    Ok(parser.finish())
}

/// `None` if there is no text. Markup that is past the limits stands for itself, so a change in it is still seen.
pub fn fragment_text(html: &str) -> Option<String> {
    let page = html.contains(['<', '&']).then(|| parse(&format!("<body>{html}")).ok()).flatten();
    page.map_or_else(|| one_line(html), |page| Some(text_of(page.root_element()))).filter(|text| !text.is_empty())
}

pub fn one_line(text: &str) -> Option<String> {
    Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|line| !line.is_empty())
}

/// A line for each block, and one space for each run of white space, so that reformatting the markup changes nothing.
pub fn text_of(root: ElementRef<'_>) -> String {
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
