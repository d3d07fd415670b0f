//! A message's files. Name and type are noted now, because `getFile` forgets them.

use baton_bot_core::ports::adapter::Attachment;
use baton_bot_wire::words::{descendants, items, string};
use serde_json::Value;

/// An animation repeats its file as a document, and a live photo as a photo, so only the first kind counts.
const KINDS: [&str; 8] = ["photo", "voice", "voice_note", "video_note", "document", "audio", "video", "animation"];

pub fn files(message: &Value) -> Vec<Attachment> {
    let inner = ["rich_message", "paid_media", "poll"].into_iter().flat_map(|holder| descendants(&message[holder]));
    [message].into_iter().chain(inner).filter_map(file).collect()
}

fn file(holder: &Value) -> Option<Attachment> {
    let (kind, found) = KINDS.into_iter().find_map(|kind| Some((kind, holder.get(kind)?)))?;
    let file = items(found).iter().max_by_key(|size| size["width"].as_u64()).unwrap_or(found);
    let stated = string(&file["mime_type"]);
    let (name, media_type, voice) = match (kind, stated) {
        ("photo", _) => ("photo.jpg", "image/jpeg", false),
        // A transcriber tells the format by the name.
        ("voice" | "voice_note", Some("audio/mpeg")) => ("voice.mp3", "audio/mpeg", true),
        ("voice" | "voice_note", Some("audio/mp4")) => ("voice.m4a", "audio/mp4", true),
        ("voice" | "voice_note", _) => ("voice.ogg", "audio/ogg", true),
        ("video_note", _) => ("note.mp4", "video/mp4", true),
        _ => (string(&file["file_name"]).unwrap_or("file"), stated.unwrap_or("application/octet-stream"), false),
    };
    Some(Attachment {
        name: name.to_owned(),
        media_type: media_type.to_owned(),
        bytes: file["file_size"].as_u64(),
        voice,
        source: string(&file["file_id"])?.to_owned(),
    })
}
