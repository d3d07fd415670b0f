//! A session's search index: one packed entry for each passage, in the order of the journal.
//!
//! An entry is its kind and number of terms (a byte each), which passage of its event it is (two), the event's position
//! and the time in seconds (four each), and then the terms. The text stays in the journal.

use super::passages;
use super::terms::{Term, author_terms, terms};
use crate::base::time::Time;
use crate::state::session::events::SessionEvent;
use crate::types::search::{Passage, Source};

/// An index that does not begin with this version's [`START`] is built again.
pub const VERSION: u8 = 1;
const START: u8 = 0;
/// What stands before the last of these has left the window.
const COMPACTION: u8 = 1;
const SOURCES: [Source; 6] =
    [Source::Person, Source::Overheard, Source::Reply, Source::Report, Source::Note, Source::Tool];
const HEADER_BYTES: usize = 12;

/// Is given a journal's events in order.
#[derive(Default)]
pub struct Indexer {
    bytes: Vec<u8>,
    position: u64,
    /// Few events hold a time, so the others get the latest that is known.
    at: Time,
}

impl Indexer {
    /// For the events of one commit, of which the first will have this position.
    pub fn resume(position: u64, now: Time) -> Self {
        Indexer { bytes: Vec::new(), position, at: now }
    }

    pub fn add(&mut self, event: &SessionEvent) {
        if self.position == 0 {
            self.push(START, VERSION.into(), self.at, &[]);
        }
        match event {
            SessionEvent::Queued(waiting) => self.at = self.at.max(waiting.at),
            SessionEvent::Shrunk { .. } => self.push(COMPACTION, 0, self.at, &[]),
            _ => {}
        }
        self.add_passages(&passages::of_event(event));
        self.position += 1;
    }

    pub fn add_passages(&mut self, passages: &[Passage]) {
        for (part, passage) in (0..=u16::MAX).zip(passages) {
            let mut all = Vec::new();
            if matches!(passage.source, Source::Person | Source::Overheard | Source::Reply) {
                all = author_terms(&passage.who);
            }
            // People ask for what someone said by their name, and for a result by its goal.
            let is_named = !matches!(passage.source, Source::Reply | Source::Tool);
            all.extend(terms(&format!("{} {}", if is_named { &passage.who } else { "" }, passage.text)));
            self.push(passage.source as u8, part, passage.at.unwrap_or(self.at), &all);
        }
    }

    fn push(&mut self, kind: u8, part: u16, at: Time, terms: &[Term]) {
        let narrow = |number: u64| u32::try_from(number).unwrap_or(u32::MAX).to_le_bytes();
        let count = u8::try_from(terms.len()).unwrap_or(u8::MAX);
        self.bytes.extend([kind, count]);
        self.bytes.extend(part.to_le_bytes());
        self.bytes.extend(narrow(self.position));
        self.bytes.extend(narrow(at.0 / 1000));
        self.bytes.extend(terms[..count.into()].as_flattened());
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }
}

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    header: &'a [u8; HEADER_BYTES],
    pub terms: &'a [Term],
}

impl Entry<'_> {
    /// `None` for an entry that is no passage.
    pub fn source(&self) -> Option<Source> {
        SOURCES.into_iter().find(|source| *source as u8 == self.header[0])
    }

    pub fn is_compaction(&self) -> bool {
        self.header[0] == COMPACTION
    }

    pub fn part(&self) -> usize {
        u16::from_le_bytes([self.header[2], self.header[3]]).into()
    }

    pub fn position(&self) -> u64 {
        self.number_at(4)
    }

    pub fn at(&self) -> Time {
        Time(self.number_at(8) * 1000)
    }

    fn number_at(&self, start: usize) -> u64 {
        u32::from_le_bytes(std::array::from_fn(|nth| self.header[start + nth])).into()
    }
}

pub(super) fn entries(mut index: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    std::iter::from_fn(move || {
        let (header, rest) = index.split_first_chunk::<HEADER_BYTES>()?;
        let (terms, rest) = rest.split_at_checked(usize::from(header[1]) * size_of::<Term>())?;
        index = rest;
        Some(Entry { header, terms: terms.as_chunks().0 })
    })
}

/// It covers its journal from the first event.
pub fn is_whole(index: &[u8]) -> bool {
    entries(index).next().is_some_and(|first| first.header[0] == START && first.part() == usize::from(VERSION))
}
