//! A group's latest messages, where its platform cannot read them back.

use serde::{Deserialize, Serialize};

use crate::types::incoming::{History, Quote, Span};

/// At least this much stays. At twice as much, the rest is erased.
const KEPT_BYTES: usize = 64_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Overheard {
    /// Oldest first.
    messages: Vec<Quote>,
    /// What the journal holds of them, earlier wordings included.
    bytes: usize,
    has_lost_some: bool,
}

fn weight(message: &Quote) -> usize {
    let files = message.attachments.iter().map(|file| 100 + file.name.len() + file.source.len());
    100 + message.text.len() + files.sum::<usize>()
}

impl Overheard {
    /// An edit takes the place of its message.
    pub(crate) fn put(&mut self, message: Quote) {
        self.bytes += weight(&message);
        match self.messages.iter_mut().rfind(|old| old.id == message.id) {
            Some(old) => *old = Quote { written: old.written, ..message },
            None => self.messages.push(message),
        }
    }

    pub(crate) fn has(&self, message: &Quote) -> bool {
        self.messages.iter().any(|old| old.id == message.id)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.bytes > 2 * KEPT_BYTES
    }

    pub(crate) fn trim(&mut self) {
        self.bytes = 0;
        let fits = |message: &&Quote| {
            let has_room = self.bytes < KEPT_BYTES;
            self.bytes += if has_room { weight(message) } else { 0 };
            has_room
        };
        let lost = self.messages.len() - self.messages.iter().rev().take_while(fits).count();
        self.messages.drain(..lost);
        self.has_lost_some |= lost > 0;
    }

    pub fn history(&self, span: &Span) -> History {
        let is_within = |message: &&Quote| message.written.is_some_and(|at| span.holds(at));
        let within = Vec::from_iter(self.messages.iter().filter(is_within));
        let left_out = within.len().saturating_sub(span.most);
        History {
            messages: within.into_iter().skip(left_out).cloned().collect(),
            left_out,
            goes_on: self.has_lost_some && self.messages.first().is_some_and(|oldest| is_within(&oldest)),
        }
    }
}
