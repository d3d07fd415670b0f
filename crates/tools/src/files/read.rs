//! Reading a file, whose first bytes decide whether it is text, a document or a picture.

use std::io::{self, Read, Seek};

use baton_bot_core::encoding::{Encoding, UTF_8};
use baton_bot_core::ids::SessionId;
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::tools::ToolOutput;
use baton_bot_core::ports::workspaces::{DiskError, Preview, Workspace};
use baton_bot_core::transcript::Image;

use super::page::Page;
use super::reads::Reads;
use super::{Start, encoding_named, on_existing, page_of_file};
use crate::documents::{self, FILE_BYTES, HEAD_BYTES};
use crate::folder::{Folder, failed};
use crate::tool::{Call, Tool, arguments};
use crate::{Failure, Group, ProfileOptions, Toolbox, WebOptions, off_thread, picture};

arguments! {
    pub struct ReadFile {
        path: String,
        line: Option<u64>,
        offset: Option<u64>,
        encoding: Option<String>,
    }
}

impl Tool for ReadFile {
    const NAME: &str = "read_file";
    const DESCRIPTION: &str = "Read text, PDF, Office or image.";
    const READ_ONLY: bool = true;
    const SHOWS_FILES: bool = true;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Files)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        let encoding = encoding_named(self.encoding.as_deref())?;
        let start = Start::of(self.offset, self.line);
        let reads = Reads::of(call)?;
        let path = self.path.clone();
        // First, so that a change in between counts as unseen. A full disk must not keep a file from being read.
        let _ = call.toolbox.layout.within(&call.job.workspace, move |folder| reads.note(folder, &path)).await;
        match read(call.toolbox, &call.job.workspace, &call.job.session, &self.path, encoding, start).await? {
            Reading::Page(page) if page.is_text() => Ok(ToolOutput::success(page.into_text())),
            Reading::Page(_) => Err(Failure(format!(
                "{} holds zero bytes, so it is not text. Nor is it a PDF, an Office file, or a PNG, JPEG, GIF or WebP picture. \
                 If it is UTF-16 text, call again with encoding \"utf-16le\"",
                self.path
            ))),
            Reading::Picture(image) => Ok(ToolOutput {
                image: Some(image),
                ..ToolOutput::success(format!("{} is a picture, which follows", self.path))
            }),
        }
    }
}

/// See [`Workspaces::preview`].
pub async fn preview(
    toolbox: &Toolbox,
    workspace: &Workspace,
    owner: &SessionId,
    path: &str,
    max_bytes: usize,
) -> Result<Preview, DiskError> {
    Ok(match read(toolbox, workspace, owner, path, UTF_8, Start::Line(1)).await? {
        Reading::Page(page) if page.is_text() && page.is_whole_within(max_bytes) => Preview::Text(page.into_text()),
        Reading::Page(_) => Preview::Nothing,
        Reading::Picture(image) => Preview::Picture(image),
    })
}

enum Reading {
    Page(Page),
    Picture(Image),
}

enum Content {
    Text(Page),
    Document(Vec<u8>),
    Picture { bytes: Vec<u8>, media_type: &'static str },
}

async fn read(
    toolbox: &Toolbox,
    workspace: &Workspace,
    owner: &SessionId,
    path: &str,
    encoding: &'static Encoding,
    start: Start,
) -> Result<Reading, DiskError> {
    let owned = path.to_owned();
    let open = move |folder: &Folder| {
        content(folder, &owned, encoding, start).map_err(failed(&owned)).map_err(on_existing(folder, &owned))
    };
    let unread = |cause: String| DiskError::Failed(format!("{path} cannot be read: {cause}"));
    match toolbox.layout.within(workspace, open).await? {
        Content::Text(page) => Ok(Reading::Page(page)),
        Content::Document(bytes) => {
            let text =
                toolbox.documents.read(&toolbox.confined, bytes).await.map_err(|error| unread(error.to_string()))?;
            let page =
                move || page_of_file(text.as_bytes(), text.len() as u64, UTF_8, start).map_err(failed("its text"));
            off_thread(page).await.map(Reading::Page)
        }
        Content::Picture { bytes, media_type } => {
            let file = File { name: path.rsplit('/').next().unwrap_or(path).into(), bytes };
            picture::keep(toolbox, workspace, owner, file, media_type).await.map(Reading::Picture).map_err(unread)
        }
    }
}

fn content(folder: &Folder, path: &str, encoding: &'static Encoding, start: Start) -> io::Result<Content> {
    let view = folder.view(path)?;
    let mut file = view.content;
    let mut head = Vec::new();
    file.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    file.rewind()?;
    let media_type = picture::media_type(&head);
    if media_type.is_none() && !documents::is_document(&head) {
        return page_of_file(file, view.size, if view.is_secret { UTF_8 } else { encoding }, start).map(Content::Text);
    }
    if view.size > FILE_BYTES {
        return Err(io::Error::other(format!("it is over {} MB. Ask for a part of it", FILE_BYTES / 1_000_000)));
    }
    let mut bytes = Vec::new();
    file.take(FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(match media_type {
        Some(media_type) => Content::Picture { bytes, media_type },
        None => Content::Document(bytes),
    })
}
