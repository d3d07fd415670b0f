//! Lays text out as styled lines that fit a width.

use baton_bot_render::{Block, Kind};
use ratatui::style::{Modifier, Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::shown::harmless;

pub const TAB: &str = "    ";

pub fn lines(markdown: &str, width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for block in baton_bot_render::parse(markdown) {
        lines.extend((!block.tight && !lines.is_empty()).then(Line::default));
        let margin = match block.kind {
            Kind::Text => "",
            Kind::Quote => "│ ",
            Kind::Code { .. } => "  ",
        };
        lines.extend(wrap(&styled(&block), &margin.dim(), width));
    }
    lines
}

/// A link's address is spelled out, so that its label cannot mislead.
fn styled(block: &Block) -> Vec<Span<'_>> {
    let mut spans = Vec::new();
    for run in block.spans.chunk_by(|one, next| one.style.link == next.style.link) {
        for baton_bot_render::Span { text, style } in run {
            let marks = [
                (style.bold, Modifier::BOLD),
                (style.italic, Modifier::ITALIC),
                (style.struck, Modifier::CROSSED_OUT),
                (style.link.is_some(), Modifier::UNDERLINED),
            ];
            let look = Style::new().add_modifier(marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect());
            let is_code = style.code || matches!(block.kind, Kind::Code { .. });
            spans.push(Span::styled(text, if is_code { look.cyan() } else { look }));
        }
        let address = run[0].style.link.as_ref().filter(|_| !run.iter().all(baton_bot_render::Span::is_address));
        spans.extend(address.map(|address| format!(" ({address})").dim()));
    }
    spans
}

/// Breaks at spaces where it can. Every line starts with `margin`, and a list item's later lines hang under its text.
pub fn wrap(spans: &[Span], margin: &Span<'static>, width: usize) -> Vec<Line<'static>> {
    let texts: Vec<_> = spans.iter().map(|span| (harmless(&span.content).replace('\t', TAB), span.style)).collect();
    let cells = texts.iter().flat_map(|(text, style)| text.graphemes(true).map(|symbol| (symbol, *style)));
    let cells = Vec::from_iter(cells);
    let room = width.saturating_sub(margin.width());
    let mut lines = Vec::new();
    for mut rest in cells.split(|(symbol, _)| *symbol == "\n") {
        let hang = hanging_indent(rest).min(room / 2);
        let mut indent = 0;
        loop {
            let (row, after) = break_line(rest, room - indent);
            let runs = row.chunk_by(|one, next| one.1 == next.1);
            let runs = runs.map(|run| Span::styled(String::from_iter(run.iter().map(|cell| cell.0)), run[0].1));
            lines.push([margin.clone(), " ".repeat(indent).into()].into_iter().chain(runs).collect());
            rest = after;
            indent = hang;
            if rest.is_empty() {
                break;
            }
        }
    }
    lines
}

type Cells<'a> = &'a [(&'a str, Style)];

fn hanging_indent(line: Cells) -> usize {
    let start: String = line.iter().take(24).map(|cell| cell.0).collect();
    let is_marker = |word: &str| word == "•" || word.strip_suffix(['.', ')']).is_some_and(|n| n.parse::<u32>().is_ok());
    let text = start.trim_start();
    let text = text.split_once(' ').filter(|(word, _)| is_marker(word)).map_or(text, |(_, after)| after);
    start.width().saturating_sub(text.width())
}

/// The first part is empty only if all is.
fn break_line(cells: Cells, room: usize) -> (Cells, Cells) {
    let mut used = 0;
    let overflows = |(symbol, _): &(&str, Style)| {
        used += symbol.width();
        used > room
    };
    let Some(end) = cells.iter().position(overflows) else { return (cells, &[]) };
    match cells[..=end].iter().rposition(|(symbol, _)| *symbol == " ").filter(|space| *space > end / 4) {
        Some(space) => (&cells[..space], &cells[space + 1..]),
        None => cells.split_at(end.max(1)),
    }
}
