//! The input: text of many lines, a cursor, and what was sent before.

use std::collections::VecDeque;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::markdown::TAB;
use crate::shown::harmless;

/// Well past what the core takes as one message, which it then says.
const MAX_BYTES: usize = 1_000_000;
const MAX_HISTORY: usize = 200;

#[derive(Default)]
pub struct Editor {
    text: String,
    /// In bytes.
    cursor: usize,
    /// The latest first.
    history: VecDeque<String>,
    /// The entry on show, and the unsent text that it stands in for.
    recalled: Option<(usize, String)>,
}

/// Where the cursor goes, or up to where text is erased.
#[derive(Clone, Copy)]
pub enum Motion {
    Left,
    Right,
    WordLeft,
    WordRight,
    LineStart,
    LineEnd,
}

impl Editor {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn replace(&mut self, text: &str) {
        self.text = String::new();
        self.cursor = 0;
        self.insert(text);
    }

    pub fn insert(&mut self, text: &str) {
        let text = harmless(&text.replace("\r\n", "\n").replace('\r', "\n"));
        let text = &text[..text.floor_char_boundary(MAX_BYTES - self.text.len())];
        self.text.insert_str(self.cursor, text);
        self.cursor += text.len();
    }

    pub fn go(&mut self, motion: Motion) {
        self.cursor = self.target(motion);
    }

    pub fn erase(&mut self, motion: Motion) {
        let target = self.target(motion);
        let from = self.cursor.min(target);
        let to = self.cursor.max(target);
        self.text.drain(from..to);
        self.cursor = from;
    }

    fn target(&self, motion: Motion) -> usize {
        let (before, after) = self.text.split_at(self.cursor);
        let in_word = |c: char| !c.is_whitespace();
        match motion {
            Motion::Left => self.cursor - before.graphemes(true).next_back().map_or(0, str::len),
            Motion::Right => self.cursor + after.graphemes(true).next().map_or(0, str::len),
            Motion::WordLeft => before.trim_end().trim_end_matches(in_word).len(),
            Motion::WordRight => self.text.len() - after.trim_start().trim_start_matches(in_word).len(),
            Motion::LineStart => before.rfind('\n').map_or(0, |at| at + 1),
            Motion::LineEnd => self.cursor + after.find('\n').unwrap_or(after.len()),
        }
    }

    /// To the line above, or from the first line to the message before.
    pub fn up(&mut self) {
        if let Some(end_above) = self.target(Motion::LineStart).checked_sub(1) {
            return self.keep_column(end_above);
        }
        let index = self.recalled.as_ref().map_or(0, |(index, _)| index + 1);
        if let Some(earlier) = self.history.get(index).cloned() {
            self.recalled.get_or_insert((index, self.text.clone())).0 = index;
            self.replace(&earlier);
        }
    }

    pub fn down(&mut self) {
        let end = self.target(Motion::LineEnd);
        if end < self.text.len() {
            return self.keep_column(end + 1);
        }
        match self.recalled.take() {
            Some((0, unsent)) => self.replace(&unsent),
            Some((index, unsent)) => {
                self.replace(&self.history[index - 1].clone());
                self.recalled = Some((index - 1, unsent));
            }
            None => {}
        }
    }

    /// Moves to the line that holds `offset`.
    fn keep_column(&mut self, offset: usize) {
        let column = self.text[self.target(Motion::LineStart)..self.cursor].graphemes(true).count();
        self.cursor = offset;
        self.go(Motion::LineStart);
        let line = &self.text[self.cursor..self.target(Motion::LineEnd)];
        self.cursor += line.graphemes(true).take(column).map(str::len).sum::<usize>();
    }

    /// Empties the input into the history.
    pub fn put_away(&mut self) {
        let text = std::mem::take(&mut self.text);
        self.cursor = 0;
        self.recalled = None;
        if !text.trim().is_empty() && self.history.front() != Some(&text) {
            self.history.push_front(text);
            self.history.truncate(MAX_HISTORY);
        }
    }

    /// Its rows at this width, and the cursor's row and column.
    pub fn rows(&self, width: usize) -> (Vec<String>, (usize, usize)) {
        let mut rows = Vec::new();
        let mut row = String::new();
        let mut used = 0;
        let mut cursor = (0, 0);
        for (offset, symbol) in self.text.grapheme_indices(true).chain([(self.text.len(), "\n")]) {
            let shown = if symbol == "\t" { TAB } else { symbol };
            if used > 0 && used + shown.width().max(1) > width {
                rows.push(std::mem::take(&mut row));
                used = 0;
            }
            if offset <= self.cursor {
                cursor = (rows.len(), used);
            }
            if symbol == "\n" {
                rows.push(std::mem::take(&mut row));
                used = 0;
            } else {
                row.push_str(shown);
                used += shown.width();
            }
        }
        (rows, cursor)
    }
}
