//! A workbook as tables with their row numbers and column letters, which formulas and merged ranges refer to.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use baton_bot_core::encoding::text_of;
use office_oxide::core::opc::OpcReader;
use office_oxide::xlsx::date::is_date_cell;
use office_oxide::xlsx::numfmt::format_general;
use office_oxide::xlsx::worksheet::parse_comments;
use office_oxide::xlsx::{Cell, CellRef, CellValue, HyperlinkTarget, SheetState, Worksheet, XlsxDocument};

/// `file` is what `book` was read from.
pub fn text(book: &XlsxDocument, file: &[u8]) -> String {
    let comments = mended_comments(file);
    let mut parts = Vec::from_iter(book.worksheets.iter().map(|sheet| sheet_text(book, sheet, &comments)));
    parts.extend(book.chart_text.iter().map(|chart| format!("Chart: {chart}")));
    let unread = book.unreadable_sheets.iter().chain(&book.unreadable_parts);
    parts.extend(unread.map(|(name, why)| format!("[{name} could not be read: {why}]")));
    parts.join("\n\n")
}

/// The library appends the digits of a comment's position, which LibreOffice writes. This maps such a text to the true one.
fn mended_comments(file: &[u8]) -> BTreeMap<String, String> {
    let Ok(mut package) = OpcReader::new(Cursor::new(file)) else { return BTreeMap::new() };
    let texts = |xml: &str| parse_comments(xml.as_bytes()).unwrap_or_default().into_iter().map(|comment| comment.text);
    let mut mended = BTreeMap::new();
    for part in package.part_names().iter().filter(|part| part.filename().starts_with("comments")) {
        let xml = text_of(&package.read_part(part).unwrap_or_default());
        let pieces =
            xml.split("</commentPr>").map(|piece| piece.rsplit_once("<commentPr").map_or(piece, |(text, _)| text));
        mended.extend(texts(&xml).zip(texts(&String::from_iter(pieces))));
    }
    mended
}

fn sheet_text(book: &XlsxDocument, sheet: &Worksheet, comments: &BTreeMap<String, String>) -> String {
    let hidden = if sheet.state == SheetState::Visible { "" } else { " (hidden)" };
    let mut lines = vec![format!("## Sheet {}{hidden}", sheet.name)];
    if !sheet.merged_cells.is_empty() {
        lines.push(format!("Merged, so the first cell stands for all: {}", sheet.merged_cells.join(", ")));
    }
    lines.extend(table(book, sheet));
    lines.extend(sheet.comments.iter().map(|comment| {
        format!("Comment on {}: {}", comment.cell_ref, comments.get(&comment.text).unwrap_or(&comment.text))
    }));
    lines.extend(sheet.hyperlinks.iter().filter_map(|link| match &link.target {
        HyperlinkTarget::External(address) => Some(format!("Link in {}: {address}", link.cell_ref)),
        HyperlinkTarget::Internal(_) => None,
    }));
    lines.extend(sheet.text_shapes.iter().map(|shape| format!("Text box: {}", shape.text)));
    lines.extend(sheet.chart_text.iter().map(|chart| format!("Chart: {chart}")));
    lines.extend(sheet.damage.iter().map(|why| format!("[The rest of this sheet could not be read: {why}]")));
    lines.join("\n")
}

/// Without the rows and columns that are empty.
fn table(book: &XlsxDocument, sheet: &Worksheet) -> Vec<String> {
    let mut rows = BTreeMap::<u32, BTreeMap<u32, String>>::new();
    for row in &sheet.rows {
        let cells = row.cells.iter().map(|cell| (cell.reference.col, cell_text(book, cell)));
        rows.entry(row.index).or_default().extend(cells.filter(|(_, text)| !text.is_empty()));
    }
    rows.retain(|_, cells| !cells.is_empty());
    let columns = BTreeSet::from_iter(rows.values().flat_map(BTreeMap::keys).copied());
    if columns.is_empty() {
        return Vec::new();
    }
    let letters = Vec::from_iter(columns.iter().copied().map(CellRef::col_name));
    let body = rows.iter().map(|(number, cells)| {
        let cells = Vec::from_iter(columns.iter().map(|column| cells.get(column).map_or("", String::as_str)));
        format!("{number} | {}", cells.join(" | "))
    });
    [format!("Row | {}", letters.join(" | "))].into_iter().chain(body).collect()
}

fn cell_text(book: &XlsxDocument, cell: &Cell) -> String {
    let shown = match cell.value {
        CellValue::Number(value) => number(book, cell, value),
        CellValue::Empty => String::new(),
        _ => book.format_cell_value(cell),
    };
    let text = match cell.formula() {
        // The program that wrote it did not compute it.
        Some(formula) if shown.is_empty() => format!("[={formula}]"),
        Some(formula) => format!("{shown} [={formula}]"),
        None => shown,
    };
    text.trim().replace('|', "\\|").replace('\r', "").replace('\n', "<br>")
}

fn number(book: &XlsxDocument, cell: &Cell, value: f64) -> String {
    let code = book.styles.as_ref().zip(cell.style_index).and_then(|(styles, index)| styles.number_format_for(index));
    let code = code.unwrap_or_default();
    let shown = book.format_cell_value(cell);
    if is_date_cell(cell.style_index, book.styles.as_ref()) {
        return duration(&code.to_lowercase(), value).unwrap_or(shown);
    }
    // As for postal codes, whose zeros the library drops.
    if code.bytes().all(|sign| sign == b'0') && value >= 0.0 && value.fract() == 0.0 {
        return format!("{shown:0>width$}", width = code.len());
    }
    // A format may round or scale the value, or show its sign only as a colour.
    let exact = format_general(value);
    let digits = shown.replace(|c: char| !c.is_ascii_digit() && !matches!(c, '.' | '-'), "");
    let scale = if shown.contains('%') { 100.0 } else { 1.0 };
    let is_faithful = shown == exact || digits.parse().is_ok_and(|read: f64| format_general(read / scale) == exact);
    if is_faithful { shown } else { format!("{exact} (shown as {})", shown.trim()) }
}

/// A time with no date, which the library would put on a day in 1900.
fn duration(code: &str, days: f64) -> Option<String> {
    // Brackets hold a colour, a locale, or the unit of an elapsed time.
    let fields = String::from_iter(code.split(['[', ']', '"']).step_by(2));
    let is_elapsed = ["[h", "[m]", "[mm]", "[s"].iter().any(|unit| code.contains(unit));
    let is_time_of_day = days < 1.0 && !fields.contains(['d', 'y']);
    let seconds = (days.abs() * 86_400.0).round() as u64;
    let sign = if days < 0.0 { "-" } else { "" };
    (is_elapsed || is_time_of_day)
        .then(|| format!("{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60))
}
