//! What a session has been shown of its chat.

use serde::{Deserialize, Serialize};

use crate::base::ids::PlaceId;
use crate::types::incoming::Attachment;
use crate::types::material::Cursor;

const MAX_PLACES: usize = 50;
const MAX_FILES: usize = 100;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Seen {
    /// How far it has read each place.
    marks: Vec<(PlaceId, Cursor)>,
    /// The latest files that it was told of, and can open.
    files: Vec<NamedFile>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct NamedFile {
    pub(crate) number: u32,
    pub(crate) place: PlaceId,
    pub(crate) attachment: Attachment,
}

impl Seen {
    pub fn is_empty(&self) -> bool {
        self.marks.is_empty() && self.files.is_empty()
    }

    pub fn mark(&self, place: &PlaceId) -> Option<&Cursor> {
        self.marks.iter().find(|(marked, _)| marked == place).map(|(_, cursor)| cursor)
    }

    pub fn advance(&mut self, place: PlaceId, cursor: Cursor) {
        if self.mark(&place).is_some_and(|mark| mark.at > cursor.at) {
            return;
        }
        self.marks.retain(|(marked, _)| *marked != place);
        self.marks.insert(0, (place, cursor));
        self.marks.truncate(MAX_PLACES);
    }

    pub fn file(&self, number: u32) -> Option<&NamedFile> {
        self.files.iter().find(|file| file.number == number)
    }

    pub fn last_file(&self) -> u32 {
        self.files.last().map_or(0, |file| file.number)
    }

    pub fn name(&mut self, files: Vec<NamedFile>) {
        self.files.extend(files);
        self.files.drain(..self.files.len().saturating_sub(MAX_FILES));
    }
}
