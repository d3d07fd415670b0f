//! What a model is shown of a tool's result.

use base64::prelude::{BASE64_STANDARD, Engine};
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::tools::{ToolJob, ToolOutput};
use baton_bot_core::transcript::Image;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};

use crate::{Toolbox, off_thread, picture};

const MOST_PICTURES: usize = 8;
/// As Base64.
const PICTURE_BYTES: usize = 20_000_000;

/// Pictures are saved in the inbox. The first comes with the result, and `read_file` shows the others.
pub async fn output(toolbox: &Toolbox, job: &ToolJob, result: &CallToolResult) -> ToolOutput {
    let mut pictures = Vec::new();
    let mut parts = Vec::new();
    for block in &result.content {
        let encoded = match block {
            ContentBlock::Text(content) => Err(content.text.as_str()),
            ContentBlock::ResourceLink(link) => Err(link.uri.as_str()),
            ContentBlock::Image(image) => Ok(&image.data),
            ContentBlock::Resource(embedded) => match &embedded.resource {
                ResourceContents::TextResourceContents { text, .. } => Err(text.as_str()),
                ResourceContents::BlobResourceContents { blob, .. } => Ok(blob),
                _ => Err("[a file that is not text]"),
            },
            _ => Err("[a sound, which cannot be played]"),
        };
        parts.push(match encoded {
            Err(text) => text.to_owned(),
            Ok(_) if pictures.len() == MOST_PICTURES => format!("[left out: a file after {MOST_PICTURES} pictures]"),
            Ok(encoded) => match save(toolbox, job, encoded).await {
                Ok(saved) => {
                    let shown = if pictures.is_empty() { "which follows" } else { "which read_file shows" };
                    format!("[the picture {}, {shown}]", pictures.push_mut(saved).path)
                }
                Err(why) => format!("[a file that cannot be shown: {why}]"),
            },
        });
    }
    let text = match &result.structured_content {
        Some(structured) if parts.is_empty() => structured.to_string(),
        _ => parts.join("\n"),
    };
    ToolOutput {
        failed: result.is_error == Some(true),
        image: pictures.into_iter().next(),
        ..ToolOutput::success(text)
    }
}

async fn save(toolbox: &Toolbox, job: &ToolJob, encoded: &str) -> Result<Image, String> {
    if encoded.len() > PICTURE_BYTES {
        return Err(format!("it is over {} MB", PICTURE_BYTES / 4 * 3 / 1_000_000));
    }
    let encoded = encoded.to_owned();
    let decoded = off_thread(move || Ok(BASE64_STANDARD.decode(encoded))).await.map_err(|error| error.to_string())?;
    let bytes = decoded.map_err(|_| "it is not Base64")?;
    let media_type = picture::media_type(&bytes).ok_or("it is no PNG, JPEG, GIF or WebP picture")?;
    let file = File { name: format!("{}.{}", job.name, media_type.trim_start_matches("image/")), bytes };
    picture::keep(toolbox, &job.workspace, &job.session, file, media_type).await
}
