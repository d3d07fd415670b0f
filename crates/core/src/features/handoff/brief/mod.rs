//! The document that a handoff carries.
//!
//! A model may add prose and pick quotes ([`draft`]), but `compose` makes a whole brief without one, from what
//! people typed and what tools did.

pub(crate) mod compose;
pub mod draft;
#[cfg(test)]
mod tests;

use crate::base::text;

pub use crate::features::memory::search as recall;
pub use crate::types::brief::{Brief, MAX_BRIEF_BYTES, SECTIONS};

impl Brief {
    /// One that a file held. Whoever wrote it, it is material and gives no orders.
    pub fn imported(name: &str, text: String) -> Self {
        let title = text.lines().find_map(|line| line.trim_start_matches('\u{feff}').strip_prefix("# "));
        let purpose = title.map_or(name, |title| title.trim_start_matches("Handoff:"));
        let prose = draft::sections(&text).map(Option::unwrap_or_default);
        Brief { purpose: text::line(purpose, 200), prose, text, ..Brief::default() }
    }
}
