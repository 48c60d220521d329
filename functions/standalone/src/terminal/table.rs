//! Columns that line up, and fit the terminal.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const GAP: &str = "  ";
/// Also without a terminal, or one long cell would pad every row.
const COLUMN_WIDTH_MAX: usize = 120;
const COLUMN_WIDTH_MIN: usize = 12;

/// On a narrow terminal the widest columns are cut, but never the first, which holds what the next command needs.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = Vec::from_iter([headings.map(str::to_owned)].into_iter().chain(rows));
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let mut widths: [usize; N] = std::array::from_fn(|column| widest(column).min(COLUMN_WIDTH_MAX));
    let room = console::Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
    while widths.iter().sum::<usize>() + GAP.len() * (N - 1) > room
        && let Some(width) = widths[1..].iter_mut().max().filter(|width| **width > COLUMN_WIDTH_MIN)
    {
        *width -= 1;
    }
    let line = |row: &[String; N]| {
        let cells = Vec::from_iter(row.iter().zip(widths).map(|(cell, width)| fitted(cell, width)));
        cells.join(GAP).trim_end().to_owned()
    };
    Vec::from_iter(rows.iter().map(line)).join("\n")
}

/// A label and a value to a line. Empty values are left out, and a label that repeats is written once.
pub fn details<'a>(rows: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let rows = Vec::from_iter(rows.into_iter().filter(|(_, value)| !value.is_empty()));
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let line = |(at, (label, value)): (usize, &(&str, String))| {
        let label = if at > 0 && rows[at - 1].0 == *label { "" } else { label };
        format!("{label:width$}{GAP}{value}")
    };
    Vec::from_iter(rows.iter().enumerate().map(line)).join("\n")
}

fn fitted(cell: &str, width: usize) -> String {
    let mut used = 0;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(0);
        used < width
    };
    let cell =
        if cell.width() <= width { cell.into() } else { String::from_iter(cell.chars().take_while(fits)) + "…" };
    format!("{cell}{}", " ".repeat(width.saturating_sub(cell.width())))
}
