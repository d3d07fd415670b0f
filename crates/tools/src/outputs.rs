//! Long results: bounded as they arrive, stored in the space's home, and shown by their head and tail.

use std::collections::VecDeque;
use std::path::PathBuf;

use baton_bot_core::encoding::{UTF_8, text_of};
use baton_bot_core::ids::SessionId;
use baton_bot_core::ports::tools::{MAX_OUTPUT_BYTES, ToolOutput};
use baton_bot_core::ports::workspaces::DiskError;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::files::{Start, page_of_file};
use crate::folder::Folder;
use crate::tool::{Call, Tool, arguments};
use crate::{Failure, ProfileOptions, WebOptions};

/// How much of each end of a program's output is kept.
pub const KEPT_BYTES: usize = 500_000;
/// How much of each end of a long result is shown.
const SHOWN_BYTES: usize = 8000;
const OUTPUTS_PER_SPACE: usize = 200;

arguments! {
    pub struct ReadOutput {
        id: String,
        offset: Option<u64>,
    }
}

impl Tool for ReadOutput {
    const NAME: &str = "read_output";
    const DESCRIPTION: &str = "Page a long result.";
    const READ_ONLY: bool = true;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        !profile.groups.is_empty() || !profile.mcp.is_empty() || !profile.skills.is_empty()
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        let read = move |folder: &Folder| {
            let start = Start::of(self.offset, None);
            let page = folder.view(&self.id).and_then(|view| page_of_file(view.content, view.size, UTF_8, start));
            page.map(|page| page.into_text()).map_err(|_| {
                DiskError::Failed(format!(
                    "no result is stored as {}. Give the id that a long result names, or repeat that call. \
                     For a file, use read_file",
                    self.id
                ))
            })
        };
        Ok(ToolOutput::success(Folder::within(call.outputs.to_owned(), read).await?))
    }
}

/// The head and tail of a stream.
#[derive(Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Capture {
    pub fn add(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(KEPT_BYTES);
        self.tail.drain(..excess);
        self.dropped += excess;
    }

    /// `None` if some were dropped.
    pub fn into_bytes(mut self) -> Option<Vec<u8>> {
        self.head.extend(self.tail);
        (self.dropped == 0).then_some(self.head)
    }

    pub fn into_text(mut self) -> String {
        if self.dropped > 0 {
            self.head.extend(format!("\n[{} bytes were dropped here]\n", self.dropped).bytes());
        }
        self.head.extend(self.tail);
        text_of(&self.head).replace('\0', "?")
    }
}

/// Hands all that a stream yields to `take`, piece by piece.
pub async fn drain(stream: Option<impl AsyncRead + Unpin>, mut take: impl FnMut(&[u8])) {
    let Some(mut stream) = stream else { return };
    let mut piece = vec![0; 16 * 1024];
    while let Ok(length @ 1..) = stream.read(&mut piece).await {
        take(&piece[..length]);
    }
}

/// Returns a short text as it is. A long one is stored in `folder`, where `read_output` finds it.
pub async fn fit(text: String, folder: PathBuf, session: &SessionId) -> String {
    if text.len() <= MAX_OUTPUT_BYTES {
        return text;
    }
    let head = text[..text.floor_char_boundary(SHOWN_BYTES)].to_owned();
    let tail = text[text.ceil_char_boundary(text.len() - SHOWN_BYTES)..].to_owned();
    let offset = head.len();
    let omitted = text.len() - head.len() - tail.len();
    let id = format!("{}{:08x}", prefix(session), fastrand::u32(..));
    let store = move |folder: &Folder| {
        folder.prune(OUTPUTS_PER_SPACE - 1);
        folder.write(&id, text.as_bytes()).map(|()| id)
    };
    let rest = match Folder::within(folder, store).await {
        Ok(id) => format!("read_output with id={id} offset={offset} has them"),
        Err(error) => format!("They could not be stored: {error}"),
    };
    format!("{head}\n[{omitted} bytes left out. {rest}]\n{tail}")
}

fn prefix(session: &SessionId) -> String {
    format!("out-{}-", session.short())
}

/// The session that stored the result with this id, by its short id.
pub fn owner(id: &str) -> Option<&str> {
    Some(id.strip_prefix("out-")?.rsplit_once('-')?.0)
}
