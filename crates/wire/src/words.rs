//! Gathers a message's words from the JSON that holds them, within bounds on size and nesting.

use baton_bot_core::ports::adapter::Quote;
use serde_json::Value;

const MOST_BYTES: usize = 40_000;
/// Of all that one message shares.
const MOST_SHARED_BYTES: usize = 100_000;
const MOST_DEPTH: usize = 32;
const TOO_LONG: &str = "[… the rest is left out …]";
const TOO_DEEP: &str = "[… nested too deeply …]";

/// Where an unknown shape is likely to keep what people see, in the order in which it is read.
const WORDY: &str = "title subtitle name label summary question text content body description details value caption";
/// As in `alt_text` and `prize_description`.
const WORDY_ENDINGS: [&str; 3] = ["_text", "_title", "_description"];

/// Reads an object of a shape that the platform's reader knows. For any other it returns `false`.
pub type Shapes = fn(&mut Words, &Value) -> bool;

pub struct Words {
    shapes: Shapes,
    text: String,
    depth: usize,
    /// Where the current list item or cell began. No line ends there.
    opened: usize,
    line_ended: bool,
    in_table: bool,
    full: bool,
}

impl Words {
    pub fn new(shapes: Shapes) -> Self {
        Words { shapes, text: String::new(), depth: 0, opened: 0, line_ended: false, in_table: false, full: false }
    }

    pub fn push(&mut self, text: &str) {
        if text.is_empty() || self.full {
            return;
        }
        if std::mem::take(&mut self.line_ended) && !self.text.ends_with('\n') {
            self.text.push(if self.in_table { ' ' } else { '\n' });
        }
        let fits = &text[..text.floor_char_boundary(MOST_BYTES.saturating_sub(self.text.len()))];
        match self.in_table {
            true => self.text += &fits.replace('\n', " "),
            false => self.text += fits,
        }
        if fits.len() < text.len() {
            self.full = true;
            self.text += TOO_LONG;
        }
    }

    pub fn end_line(&mut self) {
        self.line_ended = self.text.len() > self.opened;
    }

    /// Starts a line with a mark, such as a bullet. What comes next goes on that line.
    pub fn lead(&mut self, mark: &str) {
        self.line_ended = !self.text.is_empty();
        self.push(mark);
        self.opened = self.text.len();
    }

    /// Goes on in the current line. A list's items follow each other with no gap.
    pub fn read(&mut self, node: &Value) {
        match node {
            Value::String(text) => self.push(text),
            Value::Number(number) => self.push(&number.to_string()),
            Value::Array(items) => self.deeper(|words| items.iter().for_each(|item| words.read(item))),
            Value::Object(_) => self.deeper(|words| {
                if !(words.shapes)(words, node) {
                    words.unknown(node);
                }
            }),
            Value::Null | Value::Bool(_) => {}
        }
    }

    pub fn line(&mut self, node: &Value) {
        self.end_line();
        self.read(node);
        self.end_line();
    }

    /// A line for each item of a list.
    pub fn lines(&mut self, list: &Value) {
        items(list).iter().for_each(|item| self.line(item));
    }

    /// `label (address)`, or the one of them that there is.
    pub fn link(&mut self, label: &Value, address: &Value) {
        let before = self.text.len();
        self.read(label);
        match string(address).filter(|_| label != address) {
            Some(address) if self.text.len() > before => self.push(&format!(" ({address})")),
            Some(address) => self.push(address),
            None => {}
        }
    }

    /// `name: value`, on a line of its own.
    pub fn field(&mut self, name: &Value, value: &Value) {
        self.lead(&string(name).map(|name| format!("{name}: ")).unwrap_or_default());
        self.line(value);
    }

    /// A line for each row, as in `| a | b |`.
    pub fn table(&mut self, rows: &Value) {
        let outer = self.in_table;
        for row in items(rows) {
            self.lead("|");
            self.in_table = true;
            for cell in items(row) {
                self.push(" ");
                self.opened = self.text.len();
                self.read(cell);
                self.line_ended = false;
                self.push(" |");
            }
            self.in_table = outer;
        }
        self.end_line();
    }

    /// Whatever text an object has, at any depth.
    pub fn unknown(&mut self, node: &Value) {
        let Some(fields) = node.as_object() else { return };
        WORDY.split(' ').filter_map(|name| fields.get(name)).for_each(|value| self.line(value));
        for (name, value) in fields.iter().filter(|(name, _)| !WORDY.split(' ').any(|wordy| wordy == *name)) {
            match WORDY_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
                true => self.line(value),
                false => self.search(value),
            }
        }
    }

    /// Outside the wordy fields, a bare string is an id or a setting.
    fn search(&mut self, node: &Value) {
        match node {
            Value::Array(items) => self.deeper(|words| items.iter().for_each(|item| words.search(item))),
            Value::Object(_) => self.line(node),
            _ => {}
        }
    }

    fn deeper(&mut self, read: impl FnOnce(&mut Self)) {
        if self.depth < MOST_DEPTH && !self.full {
            self.depth += 1;
            read(self);
            self.depth -= 1;
        } else if !self.text.ends_with(TOO_DEEP) {
            self.push(TOO_DEEP);
        }
    }

    pub fn finish(self) -> String {
        self.text.trim().to_owned()
    }
}

/// The first of what a message shares, as far as they fit. The last of those says how many others there are.
pub fn fitting(mut shared: Vec<Quote>) -> Vec<Quote> {
    let (all, mut bytes) = (shared.len(), 0);
    shared.retain(|quote| {
        bytes += quote.text.len();
        bytes <= MOST_SHARED_BYTES
    });
    let left_out = all - shared.len();
    if let Some(last) = shared.last_mut().filter(|_| left_out > 0) {
        last.text += &format!("\n[… {left_out} more shared with this, and left out …]");
    }
    shared
}

/// A string that is there and not empty.
pub fn string(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// Nothing, for anything but a list.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// `root` and every value within it, parents first.
pub fn descendants(root: &Value) -> impl Iterator<Item = &Value> {
    let mut waiting = vec![root];
    std::iter::from_fn(move || {
        let node = waiting.pop()?;
        waiting.extend(items(node).iter().rev());
        waiting.extend(node.as_object().into_iter().flat_map(|fields| fields.values().rev()));
        Some(node)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn gathered(read: impl FnOnce(&mut Words)) -> String {
        let mut words = Words::new(|_, _| false);
        read(&mut words);
        words.finish()
    }

    #[test]
    fn an_unknown_shape_yields_its_text_and_not_its_ids() {
        let card = json!({ "id": "x1", "tags": ["t"], "parts": [[{ "text": "98%" }]], "title": { "text": "Disk" } });
        assert_eq!(gathered(|words| words.read(&card)), "Disk\n98%");
    }

    #[test]
    fn an_empty_item_does_not_swallow_the_next() {
        let fields =
            |words: &mut Words| ["a", "b"].into_iter().for_each(|name| words.field(&name.into(), &json!(null)));
        assert_eq!(gathered(fields), "a: \nb:");
    }

    #[test]
    fn a_row_stays_on_one_line_and_keeps_its_empty_cells() {
        let rows = json!([["a\nb", null, 3], [{ "title": "c", "text": "d" }]]);
        assert_eq!(gathered(|words| words.table(&rows)), "| a b |  | 3 |\n| c d |");
    }

    #[test]
    fn a_cut_is_marked_once_and_splits_no_character() {
        let text = gathered(|words| words.lines(&json!(["é".repeat(10), "é".repeat(MOST_BYTES), "more"])));
        assert!(text.ends_with(&format!("é{TOO_LONG}")) && text.len() <= MOST_BYTES + TOO_LONG.len());
    }

    #[test]
    fn shared_messages_past_the_bound_are_counted() {
        let shared = fitting(vec![Quote { text: "a".repeat(MOST_BYTES), ..Quote::default() }; 5]);
        assert_eq!(shared.len(), 2);
        assert!(shared[1].text.ends_with("[… 3 more shared with this, and left out …]"));
    }

    #[test]
    fn what_is_nested_too_deeply_is_marked_and_the_rest_is_read() {
        let deep = (0..100).fold(json!({ "text": "hidden" }), |inner, _| json!({ "inner": inner }));
        assert_eq!(gathered(|words| words.lines(&json!([deep, "after"]))), format!("{TOO_DEEP}\nafter"));
    }
}
