//! A response's body: bounded, unpacked, and turned into text.

use std::io::Read;

use baton_bot_core::encoding::{self, Encoding, UTF_8, text_of};
use flate2::read::MultiGzDecoder;
use reqwest::Response;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderName};

use super::html;
use crate::documents::{self, FILE_BYTES};
use crate::{Failure, Toolbox, off_thread};

const PAGE_BYTES: usize = 3_000_000;

pub struct Body {
    pub bytes: Vec<u8>,
    is_cut: bool,
}

/// A document is of no use in part, so it may be larger than a page.
fn limit(head: &[u8]) -> usize {
    if documents::is_document(head) { FILE_BYTES as usize } else { PAGE_BYTES }
}

fn header(response: &Response, name: HeaderName) -> String {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default().trim().to_lowercase()
}

impl Body {
    pub async fn of(response: &mut Response) -> Result<Body, Failure> {
        let packing = header(response, CONTENT_ENCODING);
        let is_packed = match packing.as_str() {
            "" | "identity" => false,
            "gzip" | "x-gzip" => true,
            _ => {
                return Err(Failure(format!(
                    "the server packed it as {packing}, which is not read. Try another source"
                )));
            }
        };
        let mut bytes = Vec::new();
        let most = |head: &[u8]| if is_packed { FILE_BYTES as usize } else { limit(head) };
        while bytes.len() <= most(&bytes)
            && let Some(chunk) = response.chunk().await?
        {
            bytes.extend_from_slice(&chunk);
        }
        if is_packed {
            let unpacked = off_thread(move || Ok(unpack(&bytes))).await?;
            bytes = unpacked.map_err(|error| Failure(format!("its gzip is damaged ({error}). Try another source")))?;
        }
        let limit = limit(&bytes);
        let is_cut = bytes.len() > limit;
        bytes.truncate(limit);
        Ok(Body { bytes, is_cut })
    }
}

fn unpack(packed: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut source = MultiGzDecoder::new(packed).take(PAGE_BYTES as u64 + 1);
    source.read_to_end(&mut bytes)?;
    source.set_limit((limit(&bytes) - PAGE_BYTES) as u64);
    source.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The bytes decide what is a document, since servers often call one `application/octet-stream`.
pub async fn text(toolbox: &Toolbox, mut response: Response) -> Result<String, Failure> {
    let Body { bytes, is_cut } = Body::of(&mut response).await?;
    let url = response.url();
    let unread = |cause: String| Failure(format!("{url} cannot be read: {cause}"));
    if documents::is_document(&bytes) {
        if is_cut {
            return Err(unread(format!("it is over {} MB. Try another source", FILE_BYTES / 1_000_000)));
        }
        let text = toolbox.documents.read(&toolbox.confined, bytes).await;
        return Ok(format!("{url}\n\n{}", text.map_err(|error| unread(error.to_string()))?));
    }
    let kind = header(&response, CONTENT_TYPE);
    let encoding = declared_encoding(&kind, &bytes);
    let mut page = off_thread(move || Ok(encoding::Decoder::new(encoding).feed(&bytes, !is_cut))).await?;
    let is_media = ["image/", "audio/", "video/"].iter().any(|media| kind.starts_with(media)) && !kind.contains("xml");
    if is_media || (page.text.contains('\0') && !kind.contains("html")) {
        return Err(unread(format!("it is not text, a PDF or an Office file ({kind}). Try another source")));
    }
    if kind.contains("html") {
        let text = html::readable(&toolbox.confined, &page.text, url).await;
        page.text = text.map_err(|error| unread(format!("{error}. Try another source")))?;
    }
    let mut parts = vec![format!("{url}\n")];
    if page.has_errors {
        let name = page.encoding.name();
        parts.push(format!("[This is not valid {name}: \u{fffd} stands for bytes that could not be read]"));
    }
    let is_blank = page.text.trim().is_empty();
    parts.push(if is_blank {
        "[The page has no text. It may need JavaScript: try another source]".into()
    } else {
        page.text
    });
    parts.extend(is_cut.then(|| "[The rest of the page was not fetched]".into()));
    Ok(parts.join("\n"))
}

/// The one that the header names, or else the top of the page.
fn declared_encoding(content_type: &str, body: &[u8]) -> &'static Encoding {
    let named_in = |text: &str| {
        let label = text.split_once("charset=")?.1.trim_start_matches(['"', '\'']);
        Encoding::for_label(label.split(['"', '\'', ';', ' ', '/', '>']).next()?.as_bytes())
    };
    let top = || text_of(&body[..body.len().min(1024)]).to_lowercase();
    named_in(content_type).or_else(|| content_type.contains("html").then(|| named_in(&top()))?).unwrap_or(UTF_8)
}
