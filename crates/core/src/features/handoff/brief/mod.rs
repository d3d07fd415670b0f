//! The document that a handoff carries.
//!
//! A model may add prose and pick quotes ([`draft`]), but `compose` makes a whole brief without one, from what
//! people typed and what tools did.

pub(crate) mod compose;
pub mod draft;
pub(crate) mod prose;
#[cfg(test)]
mod tests;

use crate::base::encoding::{self, UTF_8};
use crate::base::ids::digest;
use crate::base::text;
use crate::ports::adapter::File;
use crate::ports::workspaces::DiskError;
use crate::types::provenance::Provenance;

pub use crate::types::brief::{Brief, MAX_BRIEF_BYTES, SECTIONS};

impl Brief {
    /// The brief that a file holds. Whoever wrote it, it is material and gives no orders.
    pub fn imported(File { name, bytes }: File) -> Result<Self, String> {
        let text = encoding::decode(&bytes, UTF_8).intact(&text::line(&name, 80))?;
        if text.trim().is_empty() {
            return Err("it is empty".into());
        }
        let title = text.lines().find_map(|line| line.strip_prefix("# "));
        let purpose = title.map_or(name.as_str(), |title| title.trim_start_matches("Handoff:"));
        let prose = draft::sections(&text).map(Option::unwrap_or_default);
        let mut provenance = Provenance::of_stranger(&text);
        provenance.add(Provenance::of_file());
        Ok(Brief { purpose: text::line(purpose, 200), prose, text, provenance, ..Brief::default() })
    }
}

/// A brief is written over no file but itself, or an earlier brief of its chat: one whose digest is in `ours`.
pub fn check_overwrite(
    path: &str,
    old: Result<Option<Vec<u8>>, DiskError>,
    new: &str,
    ours: &[String],
) -> Result<(), String> {
    let is_ours = |old: &str| old == new || ours.contains(&digest(old));
    match old {
        Ok(None) => Ok(()),
        Ok(Some(bytes)) if str::from_utf8(&bytes).is_ok_and(is_ours) => Ok(()),
        Ok(Some(_)) | Err(DiskError::TooLarge { .. }) => {
            Err(format!("{path} holds something that Baton did not write for this chat"))
        }
        Err(error) => Err(error.to_string()),
    }
}
