//! The language of `q`: words, "phrases", OR, AND, NOT and parentheses.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::words::{fold, stem};

pub const TERMS_MAX: usize = 64;
const DEPTH_MAX: usize = 16;
const QUOTES: [char; 4] = ['"', '“', '”', '„'];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Expression {
    pub terms: Vec<Term>,
    root: Node,
}

/// Words that stand together. Without quotes there are several only in the likes of `covid-19`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Term {
    pub words: Vec<String>,
    pub stemmed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Node {
    Term(usize),
    All(Vec<Node>),
    Any(Vec<Node>),
    Not(Box<Node>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Token {
    Term(usize),
    Or,
    And,
    Not,
    Open,
    Close,
}

impl Expression {
    /// With `loose`, any one of adjacent words will do. An error continues a sentence that starts with `q`.
    pub fn parse(text: &str, loose: bool) -> Result<Self, String> {
        let (tokens, terms) = split(text)?;
        if !(1..=TERMS_MAX).contains(&terms.len()) {
            return Err(format!("must hold from 1 to {TERMS_MAX} words or phrases"));
        }
        let mut parser = Parser { tokens: tokens.into_iter().peekable(), loose };
        let root = parser.alternatives(0)?;
        parser.tokens.next().map_or(Ok(Self { terms, root }), |_| Err("has a ) without a ( before it".into()))
    }

    /// Bit `n` of `found` says whether the text holds term `n`.
    pub fn holds(&self, found: u64) -> bool {
        self.root.holds(found)
    }
}

impl Node {
    fn holds(&self, found: u64) -> bool {
        match self {
            Self::Term(term) => found >> term & 1 == 1,
            Self::All(nodes) => nodes.iter().all(|node| node.holds(found)),
            Self::Any(nodes) => nodes.iter().any(|node| node.holds(found)),
            Self::Not(node) => !node.holds(found),
        }
    }
}

fn split(text: &str) -> Result<(Vec<Token>, Vec<Term>), String> {
    let (mut tokens, mut terms) = (vec![], vec![]);
    if text.matches(QUOTES).count() % 2 == 1 {
        return Err("has a quotation mark that is not closed".into());
    }
    for (n, part) in text.split(QUOTES).enumerate() {
        let (is_quoted, spaced) = (n % 2 == 1, part.replace('(', " ( ").replace(')', " ) "));
        let pieces = if is_quoted { vec![part] } else { spaced.split_whitespace().collect() };
        for piece in pieces {
            let signs =
                [("OR", Token::Or), ("AND", Token::And), ("NOT", Token::Not), ("(", Token::Open), (")", Token::Close)];
            if let Some((_, sign)) = signs.iter().find(|(text, _)| *text == piece && !is_quoted) {
                tokens.push(*sign);
                continue;
            }
            // Elsewhere this leaves a word out, so taking it as the word would do the opposite of what was meant.
            if !is_quoted && piece.strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_alphabetic)) {
                return Err("takes NOT, and no minus sign, to leave a word out".into());
            }
            let as_searched = |word: &str| if is_quoted { word.to_owned() } else { stem(word).into_owned() };
            let words: Vec<_> = fold(piece).split_whitespace().map(as_searched).collect();
            if !words.is_empty() {
                tokens.push(Token::Term(terms.len()));
                terms.push(Term { words, stemmed: !is_quoted });
            }
        }
    }
    Ok((tokens, terms))
}

struct Parser {
    tokens: Peekable<IntoIter<Token>>,
    loose: bool,
}

impl Parser {
    fn alternatives(&mut self, depth: usize) -> Result<Node, String> {
        self.joined(Token::Or, |parser| parser.joined(Token::And, |parser| parser.adjacent(depth)).map(Node::All))
            .map(Node::Any)
    }

    fn joined(&mut self, by: Token, part: impl Fn(&mut Self) -> Result<Node, String>) -> Result<Vec<Node>, String> {
        let mut parts = vec![part(self)?];
        while self.tokens.next_if_eq(&by).is_some() {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn adjacent(&mut self, depth: usize) -> Result<Node, String> {
        let mut parts = vec![self.single(depth)?];
        while matches!(self.tokens.peek(), Some(Token::Term(_) | Token::Not | Token::Open)) {
            parts.push(self.single(depth)?);
        }
        let wanted: Vec<_> = parts.extract_if(.., |part| self.loose && !matches!(part, Node::Not(_))).collect();
        parts.extend((!wanted.is_empty()).then_some(Node::Any(wanted)));
        Ok(Node::All(parts))
    }

    fn single(&mut self, depth: usize) -> Result<Node, String> {
        match self.tokens.next() {
            _ if depth > DEPTH_MAX => Err(format!("is nested more than {DEPTH_MAX} deep")),
            Some(Token::Term(term)) => Ok(Node::Term(term)),
            Some(Token::Not) => Ok(Node::Not(self.single(depth + 1)?.into())),
            Some(Token::Open) => {
                let inner = self.alternatives(depth + 1)?;
                self.tokens.next().map(|_| inner).ok_or_else(|| "has a ( that is not closed".into())
            }
            _ => Err("lacks a word beside an OR, AND, NOT or parenthesis".into()),
        }
    }
}
