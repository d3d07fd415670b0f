//! Reading, writing and editing a file.

use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use baton_bot_core::ports::tools::{MAX_OUTPUT_BYTES, ToolOutput};
use baton_bot_core::ports::workspaces::DiskError;

use crate::folder::{Folder, failed};
use crate::secret_files::SecretFile;
use crate::tool::{Call, Tool, arguments};
use crate::{Failure, Group, ProfileOptions, WebOptions};

/// Leaves room for a note on how to go on.
pub const PAGE_BYTES: usize = MAX_OUTPUT_BYTES - 1000;
/// The largest file that is edited.
const TEXT_BYTES: u64 = 4_000_000;

arguments! {
    pub struct ReadFile {
        path: String,
        line: Option<u64>,
        offset: Option<u64>,
    }
}

impl Tool for ReadFile {
    const NAME: &str = "read_file";
    const DESCRIPTION: &str = "Read a workspace file.";
    const READ_ONLY: bool = true;
    const SHOWS_FILES: bool = true;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Files)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        call.in_workspace(move |folder| page(folder, &self.path, self.line, self.offset).map_err(failed(&self.path)))
            .await
    }
}

/// A page of a text file, from a byte `offset` or else from a `line`.
pub fn page(folder: &Folder, path: &str, line: Option<u64>, offset: Option<u64>) -> io::Result<String> {
    let mut file = BufReader::new(folder.view(path)?.content);
    let size = file.seek(SeekFrom::End(0))?;
    let mut start = file.seek(SeekFrom::Start(offset.unwrap_or(0)))?;
    for _ in 1..line.filter(|_| start == 0).unwrap_or(1) {
        match file.skip_until(b'\n')? {
            0 => break,
            skipped => start += skipped as u64,
        }
    }
    let mut bytes = Vec::new();
    file.take(PAGE_BYTES as u64).read_to_end(&mut bytes)?;
    if bytes.contains(&0) {
        return Err(io::Error::other(format!("not text ({size} bytes)")));
    }
    if start + (bytes.len() as u64) < size {
        // End on a line, or else before a character that may be cut.
        let line_end = bytes.iter().rposition(|byte| *byte == b'\n').map(|at| at + 1);
        let character = bytes.iter().rposition(|byte| byte & 0xc0 != 0x80).filter(|at| *at > 0);
        bytes.truncate(line_end.or(character).unwrap_or(bytes.len()));
    }
    let mut text = text_of(&bytes);
    let end = start + bytes.len() as u64;
    if end < size {
        let _ = write!(text, "\n[{end} of {size} bytes so far. For more, call again with offset={end}]");
    } else if text.is_empty() {
        text = format!("[Nothing here: the file has {size} bytes]");
    }
    Ok(text)
}

/// Never longer than `bytes`, as it could be with the usual replacement character.
pub fn text_of(bytes: &[u8]) -> String {
    bytes.utf8_chunks().flat_map(|chunk| [chunk.valid(), if chunk.invalid().is_empty() { "" } else { "?" }]).collect()
}

arguments! {
    pub struct WriteFile {
        path: String,
        content: String,
    }
}

impl Tool for WriteFile {
    const NAME: &str = "write_file";
    const DESCRIPTION: &str = "Create or replace a file.";
    const READ_ONLY: bool = false;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Files)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        let done = format!("Wrote {} bytes to {}", self.content.len(), self.path);
        call.in_workspace(move |folder| folder.write(&self.path, self.content.as_bytes()).map(|()| done)).await
    }
}

arguments! {
    pub struct EditFile {
        path: String,
        old: String,
        new: String,
    }
}

impl Tool for EditFile {
    const NAME: &str = "edit_file";
    const DESCRIPTION: &str = "Replace text that occurs once in a file.";
    const READ_ONLY: bool = false;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Files)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        call.in_workspace(|folder| self.edit(folder)).await
    }
}

impl EditFile {
    fn edit(self, folder: &Folder) -> Result<String, DiskError> {
        let EditFile { path, old, new } = self;
        if old.is_empty() && folder.secrecy(&path) == Some(SecretFile::Variables) {
            return folder.append(&path, &new).map(|()| format!("Appended to {path}")).map_err(failed(&path));
        }
        let refused = |why: &str| DiskError::Failed(format!("{path} {why}"));
        let bytes = folder.read(&path, TEXT_BYTES)?.ok_or_else(|| refused("does not exist"))?;
        let text = String::from_utf8(bytes).map_err(|_| refused("is not UTF-8 text"))?;
        match (text.find(&old), text.rfind(&old)) {
            (None, _) => Err(refused("does not hold `old`: read it, and copy the text exactly")),
            (first, last) if first != last => Err(refused("holds `old` more than once: include more around it")),
            _ => folder.write(&path, text.replacen(&old, &new, 1).as_bytes()).map(|()| format!("Edited {path}")),
        }
    }
}
