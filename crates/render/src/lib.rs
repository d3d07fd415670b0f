//! Parses Markdown once, and splits it into messages that fit a platform.
//!
//! Internal to Baton: this crate has no stable API.

mod block;
mod cjk;
mod parse;
mod split;
mod table;

pub use block::{Block, Kind, Span, Style};
pub use parse::parse;
pub use table::cells_are_in_proportion;

/// How one platform writes a message, and how much of it fits.
pub trait Dialect {
    /// Writes one message. A block that was cut comes as a whole block of the same kind, so a fence reopens by itself.
    fn markup(&self, blocks: &[Block]) -> String;

    /// Makes text that is sent without markup harmless.
    fn disarm(&self, plain: String) -> String {
        plain
    }

    /// Whether the platform takes both forms as one message.
    fn fits(&self, message: &Message) -> bool;
}

/// One message's text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    pub markup: String,
    /// The same words, with no markup.
    pub plain: String,
}

/// Text with no markup, in messages of at most this many characters.
#[derive(Debug, Clone, Copy)]
pub struct Plain(pub usize);

impl Dialect for Plain {
    fn markup(&self, blocks: &[Block]) -> String {
        Block::join(blocks, Block::plain)
    }

    fn fits(&self, message: &Message) -> bool {
        message.plain.chars().count() <= self.0
    }
}

/// Renders Markdown as messages that each fit, one at a time. Text with nothing visible gives none.
pub fn render<'a>(markdown: &str, dialect: &'a dyn Dialect) -> impl Iterator<Item = Message> + use<'a> {
    split::Messages::new(parse(markdown), dialect)
}

/// Length as JavaScript and Telegram count it.
pub fn utf16_len(text: &str) -> usize {
    text.encode_utf16().count()
}

#[cfg(test)]
mod tests;
