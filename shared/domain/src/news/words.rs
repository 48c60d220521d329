//! How text becomes words. Articles and queries go through the same steps, so that they meet.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Lower-case words without accents, with one space between them. An apostrophe's `s` is dropped, and initials join.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    if text.is_ascii() {
        push_words(&mut folded, text.bytes().map(|byte| byte.to_ascii_lowercase() as char));
    } else {
        // Only the accents of European scripts. In others a mark is part of the letter.
        let letters = text.nfkd().filter(|letter| !matches!(letter, '\u{300}'..='\u{36f}' | '\u{ad}'));
        push_words(&mut folded, letters.flat_map(char::to_lowercase));
    }
    folded
}

fn push_words(folded: &mut String, letters: impl Iterator<Item = char> + Clone) {
    let (mut letters, mut gap, mut word_letters) = (letters, false, 0);
    while let Some(letter) = letters.next() {
        if matches!(letter, '\'' | '’') && !gap {
            let mut ahead = letters.clone();
            if ahead.next() == Some('s') && !ahead.next().is_some_and(is_letter) {
                letters.next();
            }
        } else if letter == '.' && !gap && word_letters == 1 && is_initial(letters.clone()) {
            word_letters = 0; // U.S. is US.
        } else if !is_letter(letter) {
            gap = true;
        } else {
            if (gap || is_unspaced(letter)) && !folded.is_empty() {
                folded.push(' ');
            }
            word_letters = if !letter.is_alphabetic() {
                2
            } else if gap {
                1
            } else {
                word_letters + 1
            };
            gap = is_unspaced(letter);
            match letter {
                'ß' => folded.push_str("ss"),
                'æ' => folded.push_str("ae"),
                'œ' => folded.push_str("oe"),
                'ø' => folded.push('o'),
                'ł' => folded.push('l'),
                'đ' => folded.push('d'),
                'ı' => folded.push('i'),
                other => folded.push(other),
            }
        }
    }
}

fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || is_combining_mark(letter)
}

fn is_initial(mut ahead: impl Iterator<Item = char>) -> bool {
    ahead.next().is_some_and(char::is_alphabetic) && !ahead.next().is_some_and(is_letter)
}

/// Chinese, Japanese and Thai are written without spaces, so each character stands as a word.
pub fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// The English stem of one folded word.
pub fn stem(word: &str) -> Cow<'_, str> {
    Stemmer::create(Algorithm::English).stem(word)
}
