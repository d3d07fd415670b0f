//! A page of results, with a note of all that it leaves out.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::ControlFlow;

use crate::files::PAGE_BYTES;

/// Leaves room for the notes.
const LINES_BYTES: usize = PAGE_BYTES - 4000;
const NAMES_PER_NOTE: usize = 6;
const NAME_BYTES: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    Ignored,
    Secret,
    Binary,
    NotUtf8,
    LongLines,
    Unreadable,
}

impl Omission {
    fn words(self) -> &'static str {
        match self {
            Omission::Ignored => "Ignored, unless named as `path`",
            Omission::Secret => "Secret, so its values were not searched",
            Omission::Binary => "Binary, so not searched to the end (read_file reads documents)",
            Omission::NotUtf8 => "Not UTF-8, so only ASCII was matched (read_file takes an `encoding`)",
            Omission::LongLines => "Very long lines, where only a short match is found",
            Omission::Unreadable => "Not read: no plain file, no permission, or a line over 64 MB",
        }
    }
}

#[derive(Default)]
pub struct Findings {
    lines: String,
    is_full: bool,
    /// The first few names, and how many there are.
    left_out: BTreeMap<Omission, (Vec<String>, usize)>,
}

impl Findings {
    pub fn add(&mut self, line: &str) -> ControlFlow<()> {
        self.is_full |= self.lines.len() + line.len() >= LINES_BYTES;
        if !self.is_full {
            self.lines.extend([line, "\n"]);
        }
        self.flow()
    }

    pub fn flow(&self) -> ControlFlow<()> {
        if self.is_full { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn leave_out(&mut self, name: &str, why: Omission) {
        let (names, count) = self.left_out.entry(why).or_default();
        *count += 1;
        if names.len() < NAMES_PER_NOTE {
            names.push(name[..name.floor_char_boundary(NAME_BYTES)].to_owned());
        }
    }

    /// `flow` is how the walk ended.
    pub fn finish(self, flow: ControlFlow<()>, if_none: &str) -> String {
        let mut text = if self.lines.is_empty() && flow.is_continue() { if_none.to_owned() } else { self.lines };
        for (why, (names, count)) in self.left_out {
            let more = if count > names.len() { format!(" and {} more", count - names.len()) } else { String::new() };
            let _ = write!(text, "\n[{}: {}{more}]", why.words(), names.join(", "));
        }
        if flow.is_break() {
            let cause = if self.is_full { "the page is full" } else { "time is up" };
            let _ = write!(
                text,
                "\n[Stopped early, as {cause}, so there may be more. Ask for less, or name a narrower path]"
            );
        }
        text
    }
}
