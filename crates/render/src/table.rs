//! Tables for a phone: a grid where it is narrow enough, otherwise a short record for each row.

use unicode_width::UnicodeWidthStr;

use crate::block::{Block, Kind, Span, Style, spell_out};

pub(crate) type Row = Vec<Vec<Span>>;

/// How many fixed-width characters a phone shows on a line.
const PHONE_COLUMNS: usize = 36;
/// Headings and padding are repeated for each row, so one long cell must not make every row long.
const WIDEST_REPEAT: usize = 80;
const COLUMN_GAP: &str = "  ";
/// What layout may add to a text. Past it, rows are written with no headings or padding.
const REPEATS_PER_BYTE: usize = 4;
const SPARE_BYTES: usize = 32_000;
const SPARE_CELLS: usize = 2_000;

/// Whether no more cells can come of this text than it has bytes. The parser fills each short row up with empty cells.
pub fn cells_are_in_proportion(markdown: &str) -> bool {
    let mut columns = 0;
    let mut cells = 0_usize;
    for line in markdown.lines() {
        if line.trim_matches([' ', '\t']).is_empty() {
            columns = 0;
        } else if line.contains('|') && line.chars().all(|c| "|-:>".contains(c) || c.is_whitespace()) {
            columns = line.split('|').filter(|cell| cell.contains('-')).count().max(columns);
        }
        cells = cells.saturating_add(columns);
    }
    cells <= markdown.len() + SPARE_CELLS
}

/// Lays out the tables of one text.
#[derive(Default)]
pub(crate) struct Tables {
    /// How many more bytes of headings and padding may be repeated.
    budget: usize,
}

impl Tables {
    pub fn for_text(markdown: &str) -> Self {
        Tables { budget: SPARE_BYTES + REPEATS_PER_BYTE * markdown.len() }
    }

    /// The first row holds the headings.
    pub fn lay_out(&mut self, rows: &[Row]) -> Vec<Block> {
        let Some((headings, body)) = rows.split_first() else { return Vec::new() };
        let cells: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| spell_out(cell)).collect()).collect();
        let widest = |column: usize| cells.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max();
        let widths: Vec<usize> = (0..headings.len()).filter_map(widest).map(|width| width.min(WIDEST_REPEAT)).collect();
        let width = widths.iter().sum::<usize>() + COLUMN_GAP.len() * widths.len().saturating_sub(1);
        let has_long_heading = cells[0].iter().any(|heading| heading.len() > WIDEST_REPEAT * 2);
        let as_grid = width <= PHONE_COLUMNS || body.is_empty() || has_long_heading;
        let repeated = if as_grid { width } else { cells[0].iter().map(String::len).sum() };
        let Some(left) = self.budget.checked_sub(repeated.saturating_mul(body.len())) else {
            return vec![code(cells.iter().map(|row| row.join(" | ")).collect())];
        };
        self.budget = left;
        if as_grid { vec![grid(&cells, &widths)] } else { body.iter().map(|row| record(headings, row)).collect() }
    }
}

fn grid(cells: &[Vec<String>], widths: &[usize]) -> Block {
    let line = |row: &Vec<String>| {
        let padded = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width.saturating_sub(cell.width()))));
        padded.collect::<Vec<_>>().join(COLUMN_GAP).trim_end().to_owned()
    };
    let mut lines: Vec<String> = cells.iter().map(line).collect();
    lines.insert(1, line(&widths.iter().map(|width| "-".repeat(*width)).collect()));
    code(lines)
}

fn code(lines: Vec<String>) -> Block {
    Block { kind: Kind::Code { language: String::new() }, spans: vec![Span::unstyled(lines.join("\n"))], tight: false }
}

fn record(headings: &Row, row: &Row) -> Block {
    let mut spans = Vec::new();
    for (heading, cell) in headings.iter().zip(row) {
        if !heading.is_empty() {
            spans.push(Span { text: spell_out(heading) + ":", style: Style { bold: true, ..Style::default() } });
            spans.push(Span::unstyled(" "));
        }
        spans.extend(cell.iter().cloned());
        spans.push(Span::unstyled("\n"));
    }
    Block { spans, ..Block::default() }
}
