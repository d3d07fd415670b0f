//! The files that were named on the command line, which go with the first message.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use baton_bot_core::ports::adapter::{Attachment, File, SendError};

#[derive(Default)]
pub(crate) struct Files {
    /// By a key that no other run has, since a stored message may outlive this one.
    by_source: BTreeMap<String, File>,
    are_sent: AtomicBool,
}

impl Files {
    pub fn new(files: Vec<File>) -> Self {
        let run = fastrand::u64(..);
        let keyed = files.into_iter().enumerate().map(|(index, file)| (format!("{run:x}-{index:06}"), file));
        Files { by_source: keyed.collect(), are_sent: AtomicBool::new(false) }
    }

    /// All of them at the first call, and then none.
    pub fn take(&self) -> Vec<Attachment> {
        if self.are_sent.swap(true, Ordering::Relaxed) {
            return Vec::new();
        }
        let attachment = |(source, file): (&String, &File)| Attachment {
            name: file.name.clone(),
            bytes: Some(file.bytes.len() as u64),
            source: source.clone(),
            ..Attachment::default()
        };
        self.by_source.iter().map(attachment).collect()
    }

    pub fn download(&self, attachment: &Attachment) -> Result<Vec<u8>, SendError> {
        let file = self.by_source.get(&attachment.source);
        let gone = || SendError::Refused("it was given to an earlier run, so name it with --file again".into());
        file.map(|file| file.bytes.clone()).ok_or_else(gone)
    }
}
