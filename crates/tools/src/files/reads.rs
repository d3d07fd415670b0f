//! What a session last saw of each file, so that it does not undo what another has written since. It is kept on disk,
//! as a session outlives its process.

use std::fs;
use std::path::PathBuf;

use baton_bot_core::ports::workspaces::DiskError;

use crate::erasure::READS;
use crate::folder::{Folder, failed};
use crate::layout;
use crate::tool::Call;

/// `None` in a worktree, where nobody else writes.
pub struct Reads(Option<PathBuf>);

impl Reads {
    pub fn of(call: Call<'_>) -> Result<Self, DiskError> {
        let workspace = &call.job.workspace;
        let home = call.toolbox.layout.home(&workspace.space)?;
        let notes = home.join(READS).join(layout::file_name(call.job.session.short())?);
        Ok(Reads(workspace.worktree.is_none().then_some(notes)))
    }

    /// The session knows the file as it is now.
    pub fn note(&self, folder: &Folder, path: &str) -> Result<(), DiskError> {
        let Some((note, content)) = self.note_of(folder, path) else { return Ok(()) };
        note.parent().map(layout::make).transpose()?;
        fs::write(note, content).map_err(failed(path))
    }

    /// `None` if the session has not read it.
    pub fn is_current(&self, folder: &Folder, path: &str) -> Option<bool> {
        let (note, content) = self.note_of(folder, path)?;
        Some(fs::read_to_string(note).ok()? == content)
    }

    fn note_of(&self, folder: &Folder, path: &str) -> Option<(PathBuf, String)> {
        let notes = self.0.as_ref()?;
        folder.fingerprint(path).map(|(file, content)| (notes.join(file), content))
    }
}
