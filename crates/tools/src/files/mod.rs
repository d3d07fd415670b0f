//! Reading, writing and editing a file.

mod advice;
mod page;
mod read;
mod reads;
mod write;

use baton_bot_core::encoding::{Encoding, UTF_8};

pub use self::advice::{on_existing, on_new, on_skills_file};
pub use self::page::{PAGE_BYTES, Start, page_of_file};
pub use self::read::{ReadFile, preview};
pub use self::write::{EditFile, WriteFile};
use crate::Failure;

const ENCODINGS: &str = "windows-1252, windows-1251, gb18030, shift_jis or utf-16le";

/// The encoding that a call names.
fn encoding_named(label: Option<&str>) -> Result<&'static Encoding, Failure> {
    let Some(label) = label.filter(|label| !label.is_empty()) else { return Ok(UTF_8) };
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Failure(format!("{label} is no encoding. Leave `encoding` out, or give one such as {ENCODINGS}"))
    })
}
