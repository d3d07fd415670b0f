//! A message's files, wherever it shows them.

use baton_bot_core::ports::adapter::Attachment;
use baton_bot_wire::words::{descendants, items, string};
use serde_json::Value;
use serenity::all::MessageFlags;

/// An attachment, or what an embed or a component shows.
pub struct File<'a> {
    fields: &'a Value,
    pub address: &'a str,
    voice: bool,
}

/// A picture from elsewhere is fetched only through Discord's proxy, as its own address could be any.
pub fn files(body: &Value) -> impl Iterator<Item = File<'_>> {
    let voice = body["flags"].as_u64().is_some_and(|flags| flags & MessageFlags::IS_VOICE_MESSAGE.bits() != 0);
    let attached = items(&body["attachments"]);
    let is_attached = |media: &&Value| attached.iter().any(|file| file["id"] == media["attachment_id"]);
    let in_embeds = items(&body["embeds"]).iter().filter(|embed| embed["type"] == "rich").map(|embed| &embed["image"]);
    let in_components = descendants(&body["components"]).flat_map(|node| [&node["file"], &node["media"]]);
    let shown = in_embeds.chain(in_components).filter(move |media| !is_attached(media)).filter_map(|fields| {
        let field = if fields["attachment_id"].is_null() { "proxy_url" } else { "url" };
        Some(File { fields, address: string(&fields[field])?, voice: false })
    });
    attached.iter().map(move |fields| File { voice, ..File::attached(fields) }).chain(shown)
}

impl<'a> File<'a> {
    pub fn attached(fields: &'a Value) -> Self {
        File { fields, address: fields["url"].as_str().unwrap_or_default(), voice: false }
    }

    /// Its id, or else its place among the message's files.
    pub fn key(&self, index: usize) -> String {
        string(&self.fields["id"]).map_or_else(|| index.to_string(), str::to_owned)
    }

    pub fn with_source(&self, source: String) -> Attachment {
        let field = |name: &str| string(&self.fields[name]);
        let last_of_path = self.address.split('?').next().and_then(|path| path.rsplit('/').next());
        let media_type = field("content_type").and_then(|full| full.split(';').next());
        Attachment {
            name: field("filename").or(last_of_path).unwrap_or("file").to_owned(),
            media_type: media_type.unwrap_or("application/octet-stream").to_owned(),
            bytes: self.fields["size"].as_u64(),
            voice: self.voice || field("waveform").is_some(),
            source,
        }
    }
}
