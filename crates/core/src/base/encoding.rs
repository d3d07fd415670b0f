//! The one place where bytes become text. A byte-order mark overrides the encoding that was named. Nothing is guessed.

use encoding_rs::{CoderResult, UTF_16BE, UTF_16LE};
pub use encoding_rs::{Encoding, UTF_8};

pub struct Decoded {
    pub text: String,
    pub encoding: &'static Encoding,
    /// Some bytes are not valid in `encoding`, and U+FFFD stands for them.
    pub has_errors: bool,
}

/// For bytes that come in pieces.
pub struct Decoder(encoding_rs::Decoder);

impl Decoder {
    pub fn new(encoding: &'static Encoding) -> Self {
        Decoder(encoding.new_decoder())
    }

    pub fn feed(&mut self, mut bytes: &[u8], is_last: bool) -> Decoded {
        let mut text = String::new();
        let mut has_errors = false;
        loop {
            text.reserve(bytes.len() + 16);
            let (result, read, replaced) = self.0.decode_to_string(bytes, &mut text, is_last);
            has_errors |= replaced;
            bytes = &bytes[read..];
            if result == CoderResult::InputEmpty {
                return Decoded { text, encoding: self.0.encoding(), has_errors };
            }
        }
    }
}

pub fn decode(bytes: &[u8], encoding: &'static Encoding) -> Decoded {
    Decoder::new(encoding).feed(bytes, true)
}

/// For text that is only shown, where U+FFFD itself tells of an error.
pub fn text_of(bytes: &[u8]) -> String {
    decode(bytes, UTF_8).text
}

/// The byte-order mark that `bytes` begin with, which may be none.
pub fn mark(bytes: &[u8]) -> &[u8] {
    &bytes[..Encoding::for_bom(bytes).map_or(0, |(_, length)| length)]
}

/// Adds no mark. `None`: the encoding lacks one of the characters.
pub fn encode(text: &str, encoding: &'static Encoding) -> Option<Vec<u8>> {
    // The library reads UTF-16, but does not write it.
    if encoding == UTF_16LE {
        return Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
    }
    if encoding == UTF_16BE {
        return Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
    }
    let (bytes, _, has_unmappable) = encoding.encode(text);
    (!has_unmappable).then(|| bytes.into_owned())
}

impl Decoded {
    /// What to tell of the file `name`, if it has errors.
    pub fn complaint(&self, name: &str) -> Option<String> {
        let before = self.text.split_once(char::REPLACEMENT_CHARACTER).filter(|_| self.has_errors)?.0;
        let line = 1 + before.matches('\n').count();
        Some(format!("line {line} of {name} is not valid {}, so save the file as UTF-8", self.encoding.name()))
    }

    /// For text that is kept or written back, where an error would spoil it for good.
    pub fn intact(self, name: &str) -> Result<String, String> {
        self.complaint(name).map_or(Ok(self.text), Err)
    }
}
