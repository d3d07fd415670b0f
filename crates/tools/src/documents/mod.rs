//! PDF and Office files as text. Their parsers run only in a confined job.

mod office;
mod pdf;
mod workbook;

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use baton_bot_core::encoding::text_of;
use parking_lot::Mutex;

use crate::confined::{Confined, JobError, Work};

/// The largest document or picture that is read.
pub const FILE_BYTES: u64 = 50_000_000;
/// How much of a file's start tells its kind.
pub const HEAD_BYTES: usize = 64;
const TEXT_BYTES: usize = 8_000_000;
/// How many texts are kept, so that each page of one does not cost a job.
const RECENT: usize = 4;

/// Why a document gives no text.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is locked with a password. Ask for a copy without one")]
    Locked,
    #[error(
        "none of its pages has text that can be read, as in a scan or with an unusual font. Ask for its text, or for pictures of its pages"
    )]
    Scan,
    #[error("it unpacks to more than {} MB. Ask for a part of it", office::UNPACKED_BYTES / 1_000_000)]
    UnpacksTooLarge,
    #[error("it is an archive, but no docx, xlsx or pptx. Ask for what it holds, or for a PDF")]
    OtherArchive,
    #[error("it is in an older Office format. Ask for it as docx, xlsx, pptx or PDF")]
    OlderFormat,
    #[error("it is damaged ({0}). Ask for another copy")]
    Damaged(String),
}

/// Whether a file that begins with `head` is one for [`Documents::read`].
pub fn is_document(head: &[u8]) -> bool {
    pdf::begins(&head[..head.len().min(HEAD_BYTES)]) || office::begins(head)
}

/// The confined job's work.
pub fn convert(bytes: &[u8]) -> Result<String, Unreadable> {
    let mut text = if pdf::begins(bytes) { pdf::text(bytes)? } else { office::text(bytes)? };
    text.retain(|c| c != '\0');
    if text.trim().is_empty() {
        return Ok("[The document has no text]".into());
    }
    if text.len() > TEXT_BYTES {
        text.truncate(text.floor_char_boundary(TEXT_BYTES));
        text += &format!("\n[The rest is left out, as the text is over {} MB]", TEXT_BYTES / 1_000_000);
    }
    Ok(text)
}

#[derive(Default)]
pub struct Documents {
    hasher: RandomState,
    /// By the hash of the file, newest first.
    recent: Mutex<VecDeque<(u64, Arc<str>)>>,
}

impl Documents {
    pub async fn read(&self, confined: &Confined, bytes: Vec<u8>) -> Result<Arc<str>, JobError> {
        let hasher = self.hasher.clone();
        let hashing = tokio::task::spawn_blocking(move || (hasher.hash_one(&bytes), bytes));
        let (hash, bytes) = hashing.await.map_err(std::io::Error::from)?;
        if let Some((_, text)) = self.recent.lock().iter().find(|(known, _)| *known == hash) {
            return Ok(text.clone());
        }
        let text: Arc<str> = text_of(&confined.run(Work::ReadDocument, &bytes).await?).into();
        let mut recent = self.recent.lock();
        recent.push_front((hash, text.clone()));
        recent.truncate(RECENT);
        Ok(text)
    }
}
