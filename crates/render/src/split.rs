//! Packs blocks into messages. The dialect alone knows what fits, so each choice is tried on the text as it is sent.

use std::collections::VecDeque;

use unicode_segmentation::GraphemeCursor;

use crate::block::{Block, slice};
use crate::{Dialect, Message};

/// How far back from the limit an edge is looked for, in bytes.
const REACH: usize = 400;

/// Writes each message only when it is asked for.
pub(crate) struct Messages<'a> {
    dialect: &'a dyn Dialect,
    /// Comes before `blocks`.
    long: Option<LongBlock>,
    blocks: VecDeque<Block>,
}

/// A block that is too long for a message of its own. Cutting a piece off costs no more than the piece.
struct LongBlock {
    block: Block,
    text: String,
    /// Where in `text` each span starts.
    starts: Vec<usize>,
    /// How much of `text` is in earlier messages.
    taken: usize,
}

impl<'a> Messages<'a> {
    pub fn new(blocks: Vec<Block>, dialect: &'a dyn Dialect) -> Self {
        Messages { dialect, long: None, blocks: blocks.into() }
    }

    /// The blocks of the next message. There may be none, where a piece held only white space.
    fn fill(&mut self) -> Vec<Block> {
        let dialect = self.dialect;
        let mut message = Vec::new();
        if let Some(long) = &mut self.long {
            if !long.cut_into(&mut message, dialect) {
                return message;
            }
            self.long = None;
        }
        let blocks = &*self.blocks.make_contiguous();
        let whole = most(blocks.len(), |count| fits(&[&message, &blocks[..count]].concat(), dialect));
        message.extend(self.blocks.drain(..whole));

        // Only a block that is too long for a message of its own is cut, and then it fills this message first.
        if let Some(block) = self.blocks.pop_front_if(|next| !fits(std::slice::from_ref(next), dialect)) {
            let mut long = LongBlock::new(block);
            let is_used_up = long.cut_into(&mut message, dialect);
            self.long = (!is_used_up).then_some(long);
        }
        message
    }
}

impl Iterator for Messages<'_> {
    type Item = Message;

    fn next(&mut self) -> Option<Message> {
        while self.long.is_some() || !self.blocks.is_empty() {
            let blocks = self.fill();
            if !blocks.is_empty() {
                return Some(write(&blocks, self.dialect));
            }
        }
        None
    }
}

impl LongBlock {
    fn new(block: Block) -> Self {
        let mut text = String::new();
        let mut starts = Vec::new();
        for span in &block.spans {
            starts.push(text.len());
            text += &span.text;
        }
        LongBlock { block, text, starts, taken: 0 }
    }

    /// Adds as much to the message as fits. Returns whether that was all the rest.
    fn cut_into(&mut self, message: &mut Vec<Block>, dialect: &dyn Dialect) -> bool {
        let rest = &self.text[self.taken..];
        let fits_to = |end: usize| fits(&[message.as_slice(), &[self.head(end)]].concat(), dialect);
        let room = rest.floor_char_boundary(most(rest.len(), fits_to));
        let end = if room == rest.len() {
            room
        } else {
            let room = self.outside_address(room);
            let worth_filling = message.is_empty() || room >= REACH;
            match edge(rest, room).filter(|end| worth_filling && fits_to(*end)) {
                Some(end) => end,
                None if message.is_empty() => room.max(rest.ceil_char_boundary(1)),
                None => 0,
            }
        };
        message.extend(Some(self.head(end)).filter(|head| !head.is_blank()));
        self.taken += end;
        self.taken == self.text.len()
    }

    /// The next `length` bytes, less any white space at their end.
    fn head(&self, length: usize) -> Block {
        let rest = &self.text[self.taken..];
        let length = rest[..rest.floor_char_boundary(length)].trim_end().len();
        let first = self.span_at(self.taken);
        let from = self.taken - self.starts[first];
        let spans = slice(&self.block.spans[first..], from, from + length);
        Block { kind: self.block.kind.clone(), spans, tight: self.block.tight }
    }

    /// Shortens a piece that would end within an address, unless the piece starts there too.
    fn outside_address(&self, length: usize) -> usize {
        let span = self.span_at(self.taken + length);
        let start = self.starts[span];
        if start > self.taken && self.block.spans[span].is_address() { start - self.taken } else { length }
    }

    fn span_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset).saturating_sub(1)
    }
}

fn write(blocks: &[Block], dialect: &dyn Dialect) -> Message {
    Message { markup: dialect.markup(blocks), plain: dialect.disarm(Block::join(blocks, Block::plain)) }
}

fn fits(blocks: &[Block], dialect: &dyn Dialect) -> bool {
    dialect.fits(&write(blocks, dialect))
}

/// The largest count up to `limit` that passes, or 0. It tries small counts first, as a trial costs its size.
fn most(limit: usize, passes: impl Fn(usize) -> bool) -> usize {
    let mut good = 0;
    let mut bad = limit + 1;
    while good + 1 < bad {
        let trial = (good * 2 + 1).min(good.midpoint(bad));
        if passes(trial) { good = trial } else { bad = trial }
    }
    good
}

/// The best place to cut within `room` bytes: after a line, else a word, else a character as people see one.
fn edge(text: &str, room: usize) -> Option<usize> {
    let after = |mark: char| text[..room].rfind(mark).map(|at| at + 1).filter(|end| room - end < REACH);
    let character = || {
        let mut cursor = GraphemeCursor::new(text.ceil_char_boundary(room + 1), text.len(), true);
        cursor.prev_boundary(text, 0).ok().flatten().filter(|end| *end > 0)
    };
    after('\n').or_else(|| after(' ')).or_else(character)
}
