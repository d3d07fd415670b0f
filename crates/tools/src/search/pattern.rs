//! A regular expression whose search can be stopped, even within a line.

use std::cell::Cell;
use std::io;

use baton_bot_core::ports::workspaces::DiskError;
use grep_matcher::{Match, Matcher, NoCaptures};
use regex_automata::Input;
use regex_automata::meta::Regex;

use super::Stop;

const PATTERN_BYTES: usize = 2_000_000;
/// At worst a search costs the compiled pattern's size times the text's. This bounds that product between two looks at
/// [`Stop`], to a few seconds.
const WORK: usize = 4_000_000_000;
const SMALLEST_WINDOW: usize = 4096;

pub struct Pattern<'a> {
    regex: Regex,
    /// A longer line is searched in windows of this many bytes, which overlap by half.
    window: usize,
    stop: &'a Stop,
    /// Where the latest match began in its line.
    pub latest: Cell<usize>,
    /// A line had no match in any window, so it may have one that is longer than their overlap.
    pub may_have_missed: Cell<bool>,
    pub met_invalid_text: Cell<bool>,
}

impl<'a> Pattern<'a> {
    pub fn new(pattern: &str, stop: &'a Stop) -> Result<Self, DiskError> {
        let config = Regex::config().nfa_size_limit(Some(PATTERN_BYTES));
        let regex = Regex::builder().configure(config).build(pattern).map_err(|error| match error.syntax_error() {
            Some(syntax) => DiskError::Failed(format!(
                "the pattern is not a regular expression. Put `\\` before a sign that is meant as it is: {syntax}"
            )),
            None => DiskError::Failed("the pattern is too large: use smaller counts, or `+`".into()),
        })?;
        let window = (WORK / regex.memory_usage().max(1)).max(SMALLEST_WINDOW);
        Ok(Pattern {
            regex,
            window,
            stop,
            latest: Cell::new(0),
            may_have_missed: Cell::new(false),
            met_invalid_text: Cell::new(false),
        })
    }
}

impl Matcher for Pattern<'_> {
    type Captures = NoCaptures;
    type Error = io::Error;

    fn find_at(&self, line: &[u8], at: usize) -> io::Result<Option<Match>> {
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        self.met_invalid_text.update(|met| met || str::from_utf8(line).is_err());
        let mut start = at.min(line.len());
        loop {
            if self.stop.is_asked() {
                return Err(io::Error::other("stopped"));
            }
            let end = line.len().min(start + self.window);
            // `^`, `$` and `\b` still see the whole line.
            if let Some(found) = self.regex.find(Input::new(line).range(start..end)) {
                self.latest.set(found.start());
                return Ok(Some(Match::new(found.start(), found.end())));
            }
            if end == line.len() {
                self.may_have_missed.update(|missed| missed || start > at);
                return Ok(None);
            }
            start += self.window / 2;
        }
    }

    fn new_captures(&self) -> io::Result<NoCaptures> {
        Ok(NoCaptures::new())
    }
}
