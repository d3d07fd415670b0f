//! Writing a file, and editing one in its own encoding and line ends.

use std::ops::Range;

use baton_bot_core::encoding::{self, Encoding};
use baton_bot_core::ports::tools::ToolOutput;
use baton_bot_core::ports::workspaces::DiskError;

use super::reads::Reads;
use super::{ENCODINGS, encoding_named, on_existing, on_new};
use crate::folder::{Folder, failed};
use crate::secret_files::SecretFile;
use crate::tool::{Call, Tool, arguments};
use crate::{Failure, Group, ProfileOptions, WebOptions, documents};

/// The largest file that is edited.
const TEXT_BYTES: u64 = 4_000_000;

arguments! {
    pub struct WriteFile {
        path: String,
        content: String,
    }
}

impl Tool for WriteFile {
    const NAME: &str = "write_file";
    const DESCRIPTION: &str = "Write a file.";
    const READ_ONLY: bool = false;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Files)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        let WriteFile { path, content } = self;
        let reads = Reads::of(call)?;
        let write = move |folder: &Folder| {
            if reads.is_current(folder, &path) == Some(false) {
                return Err(DiskError::Failed(format!(
                    "{path} was not written: it has changed since you read it, and that change would be lost. \
                     Read it again, or use edit_file"
                )));
            }
            folder.write(&path, content.as_bytes()).map_err(on_new(&path))?;
            reads.note(folder, &path).map(|()| format!("Wrote {} bytes to {path}", content.len()))
        };
        let _turn = call.toolbox.writing.lock().await;
        call.in_workspace(write).await
    }
}

arguments! {
    pub struct EditFile {
        path: String,
        old: String,
        new: String,
        encoding: Option<String>,
    }
}

impl Tool for EditFile {
    const NAME: &str = "edit_file";
    const DESCRIPTION: &str = "Replace unique text.";
    const READ_ONLY: bool = false;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Files)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        let encoding = encoding_named(self.encoding.as_deref())?;
        let reads = Reads::of(call)?;
        let edit = move |folder: &Folder| {
            // An edit keeps what others have written, but does not show it.
            let knows_the_rest = reads.is_current(folder, &self.path) == Some(true);
            let done = self.edit(folder, encoding).map_err(on_existing(folder, &self.path))?;
            knows_the_rest.then(|| reads.note(folder, &self.path)).transpose().map(|_| done)
        };
        let _turn = call.toolbox.writing.lock().await;
        call.in_workspace(edit).await
    }
}

impl EditFile {
    fn edit(&self, folder: &Folder, encoding: &'static Encoding) -> Result<String, DiskError> {
        let EditFile { path, old, new, .. } = self;
        if old.is_empty() && folder.secrecy(path) == Some(SecretFile::Variables) {
            return folder.append(path, new).map(|()| format!("Appended to {path}")).map_err(failed(path));
        }
        let refused = |why: &str| DiskError::Failed(format!("{path} {why}"));
        let bytes = folder.read(path, TEXT_BYTES)?.ok_or_else(|| DiskError::Missing(path.clone()))?;
        let mut file = encoding::decode(&bytes, encoding);
        if documents::is_document(&bytes) || file.text.contains('\0') {
            return Err(refused("is not plain text, so it cannot be edited. Put the new text in a file of its own"));
        }
        let name = file.encoding.name();
        let encode = |text: &str| Some([encoding::mark(&bytes), &encoding::encode(text, file.encoding)?].concat());
        if encode(&file.text).as_ref() != Some(&bytes) {
            return Err(refused(&format!("is not valid {name}. Call again with its `encoding`, such as {ENCODINGS}")));
        }
        let place = find_once(&file.text, old).map_err(refused)?;
        let new = new.replace("\r\n", "\n").replace('\n', line_end_at(&file.text, place.start));
        file.text.replace_range(place, &new);
        let lacking = || refused(&format!("is in {name}, which lacks a character of `new`. Use others"));
        folder.write(path, &encode(&file.text).ok_or_else(lacking)?).map(|()| format!("Edited {path}"))
    }
}

/// Either kind of line end matches the other, since models write only `\n`.
fn find_once(text: &str, old: &str) -> Result<Range<usize>, &'static str> {
    let plain = text.replace("\r\n", "\n");
    let old = old.replace("\r\n", "\n");
    let in_text = |at: usize| {
        let returns = text.match_indices("\r\n").enumerate().take_while(|(before, (index, _))| index - before < at);
        at + returns.count()
    };
    match (plain.find(&old), plain.rfind(&old)) {
        (Some(first), Some(last)) if first == last => Ok(in_text(first)..in_text(first + old.len())),
        _ if old.is_empty() => Err("was not changed, as `old` is empty: give the text to replace, or use write_file"),
        (None, _) => Err("does not hold `old`: read it, and copy the text exactly"),
        _ => Err("holds `old` more than once: include more around it"),
    }
}

/// That of the line at `offset`, or else of the one before.
fn line_end_at(text: &str, offset: usize) -> &'static str {
    let end = text[offset..].find('\n').map(|at| offset + at).or(text.rfind('\n'));
    if end.is_some_and(|end| text[..end].ends_with('\r')) { "\r\n" } else { "\n" }
}
