//! The text that a reader would see in some HTML.

use scraper::node::Node;
use scraper::{ElementRef, Html};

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

pub fn of_fragment(html: &str) -> String {
    if html.contains(['<', '&']) {
        of(Html::parse_fragment(html).root_element())
    } else {
        html.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// A line for each block, and one space for each run of white space, so that reformatting the markup changes nothing.
pub fn of(root: ElementRef<'_>) -> String {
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
