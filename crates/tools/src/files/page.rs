//! One page of a long text. Offsets count the bytes of the text as UTF-8, whatever the file's encoding.

use std::io::{self, Read};

use baton_bot_core::encoding::{Decoder, Encoding};
use baton_bot_core::ports::tools::MAX_OUTPUT_BYTES;

use super::ENCODINGS;

/// Leaves room for a note on how to go on.
pub const PAGE_BYTES: usize = MAX_OUTPUT_BYTES - 1000;
const PIECE_BYTES: usize = 32 * 1024;

#[derive(Clone, Copy)]
pub enum Start {
    Offset(u64),
    /// From 1.
    Line(u64),
}

impl Start {
    /// Models fill in both, so an offset of 0 gives way to the line.
    pub fn of(offset: Option<u64>, line: Option<u64>) -> Start {
        offset.filter(|offset| *offset > 0).map_or(Start::Line(line.unwrap_or(1)), Start::Offset)
    }
}

pub struct Page {
    text: String,
    offset: u64,
    /// The line that it begins in.
    line: u64,
    /// Of the whole file, which is about that of its text.
    size: u64,
    has_more: bool,
    /// The encoding that some of its bytes are not valid in.
    invalid_in: Option<&'static Encoding>,
}

/// Decodes from the file's start, since only that tells where a character begins.
pub fn page_of_file(mut file: impl Read, size: u64, encoding: &'static Encoding, start: Start) -> io::Result<Page> {
    let mut page = Page { text: String::new(), offset: 0, line: 1, size, has_more: false, invalid_in: None };
    let mut decoder = Decoder::new(encoding);
    let mut piece = vec![0; PIECE_BYTES];
    while !page.has_more {
        let length = file.read(&mut piece)?;
        let decoded = decoder.feed(&piece[..length], length == 0);
        page.invalid_in = page.invalid_in.or(decoded.has_errors.then_some(decoded.encoding));
        page.add(&decoded.text, start);
        if length == 0 {
            break;
        }
    }
    page.invalid_in.take_if(|_| !page.text.contains(char::REPLACEMENT_CHARACTER));
    Ok(page)
}

impl Page {
    fn add(&mut self, piece: &str, start: Start) {
        let skipped = match start {
            Start::Offset(offset) => {
                piece.ceil_char_boundary(usize::try_from(offset.saturating_sub(self.offset)).unwrap_or(usize::MAX))
            }
            Start::Line(line) => {
                let lines = usize::try_from(line.saturating_sub(self.line)).unwrap_or(usize::MAX);
                piece.split_inclusive('\n').take(lines).map(str::len).sum()
            }
        };
        self.offset += skipped as u64;
        self.line += piece[..skipped].matches('\n').count() as u64;
        self.text += &piece[skipped..];
        if self.text.len() > PAGE_BYTES {
            let full = &self.text[..self.text.floor_char_boundary(PAGE_BYTES)];
            self.text.truncate(full.rfind('\n').map_or(full.len(), |at| at + 1));
            self.has_more = true;
        }
    }

    pub fn is_text(&self) -> bool {
        !self.text.contains('\0')
    }

    /// Whether it is all of the text, in at most so many bytes.
    pub fn is_whole_within(&self, max_bytes: usize) -> bool {
        !self.has_more && self.text.len() <= max_bytes
    }

    /// With the notes that a model needs to go on.
    pub fn into_text(self) -> String {
        let Page { mut text, offset, line, size, .. } = self;
        let end = offset + text.len() as u64;
        if self.has_more {
            text += &format!("\n[{end} of about {size} bytes so far. For more, call again with offset={end}]");
        } else if end == 0 {
            text = "[The file is empty]".into();
        } else if text.is_empty() {
            text = format!("[Nothing here: the text ends at offset={end}, in line {line}]");
        }
        match self.invalid_in.map(Encoding::name) {
            Some(encoding) => format!(
                "[This is not valid {encoding}: \u{fffd} stands for bytes that could not be read. \
                 Call read_file with its `encoding`, such as {ENCODINGS}]\n{text}"
            ),
            None => text,
        }
    }
}
