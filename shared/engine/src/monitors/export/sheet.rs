//! Writes rows as CSV or JSON. Groups of rows come newest first, and leave oldest first.

use watchbell_domain::number::Number;

use super::ExportFormat;
use crate::api::carried_size;

/// What a spreadsheet takes as the start of a formula, with the full-width forms that some of them convert.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

#[derive(Clone, Copy)]
pub(super) enum Cell<'a> {
    Text(&'a str),
    Number(&'a Number),
    Count(u64),
    Flag(bool),
    Null,
}

pub(super) struct Sheet {
    format: ExportFormat,
    columns: &'static [&'static str],
    /// The cells that every row of this group starts with, written once, and how many they are.
    shared: (Vec<u8>, usize),
    text: Vec<u8>,
    group_ends: Vec<usize>,
    carried_bytes: usize,
}

impl Sheet {
    pub fn new(format: ExportFormat, columns: &'static [&'static str]) -> Self {
        Self { format, columns, shared: (vec![], 0), text: vec![], group_ends: vec![0], carried_bytes: 0 }
    }

    pub fn start_rows_with(&mut self, cells: &[Cell<'_>]) {
        let mut shared = vec![];
        write_cells(self.format, self.columns, cells, &mut shared);
        self.shared = (shared, cells.len());
    }

    pub fn row(&mut self, cells: &[Cell<'_>]) {
        let (open, close): (&[u8], &[u8]) =
            if self.format == ExportFormat::Csv { (b"", b"\r\n") } else { (b"{", b"},") };
        self.text.extend_from_slice(open);
        self.text.extend_from_slice(&self.shared.0);
        write_cells(self.format, &self.columns[self.shared.1..], cells, &mut self.text);
        self.text.pop();
        self.text.extend_from_slice(close);
    }

    /// Returns the size so far, as Lambda would carry it.
    pub fn end_group(&mut self) -> usize {
        let group = &self.text[self.group_ends.last().copied().unwrap_or(0)..];
        self.carried_bytes += carried_size(group);
        self.group_ends.push(self.text.len());
        self.carried_bytes
    }

    pub fn finish(self) -> Vec<u8> {
        let is_csv = self.format == ExportFormat::Csv;
        let mut body = if is_csv { format!("{}\r\n", self.columns.join(",")).into_bytes() } else { b"[".to_vec() };
        body.reserve(self.text.len() + 1);
        for group in self.group_ends.windows(2).rev() {
            body.extend_from_slice(&self.text[group[0]..group[1]]);
        }
        if !is_csv {
            body.pop_if(|last| *last == b',');
            body.push(b']');
        }
        body
    }
}

/// Each cell is followed by a comma.
fn write_cells(format: ExportFormat, columns: &[&str], cells: &[Cell<'_>], out: &mut Vec<u8>) {
    let is_csv = format == ExportFormat::Csv;
    for (column, cell) in columns.iter().zip(cells) {
        if !is_csv {
            out.push(b'"');
            out.extend_from_slice(column.as_bytes());
            out.extend_from_slice(b"\":");
        }
        match cell {
            Cell::Text(text) if is_csv => write_csv_text(text, out),
            Cell::Text(text) => serde_json::to_writer(&mut *out, text).expect("writing to memory cannot fail"),
            Cell::Number(number) => number.write(out),
            Cell::Count(count) => Number::from(*count).write(out),
            Cell::Flag(flag) => out.extend_from_slice(if *flag { b"true" } else { b"false" }),
            Cell::Null => out.extend_from_slice(if is_csv { b"" } else { b"null" }),
        }
        out.push(b',');
    }
}

fn write_csv_text(text: &str, out: &mut Vec<u8>) {
    let is_formula = !text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && (text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(FORMULA_STARTS));
    let guard = if is_formula { "'" } else { "" };
    if text.bytes().fold(false, |found, byte| found | matches!(byte, b',' | b'"' | b'\r' | b'\n')) {
        return out.extend_from_slice(format!("\"{guard}{}\"", text.replace('"', "\"\"")).as_bytes());
    }
    out.extend(is_formula.then_some(b'\''));
    out.extend_from_slice(text.as_bytes());
}
