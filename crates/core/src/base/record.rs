//! How inputs, events, effects and snapshots are written to a store: `FORMAT:JSON`.
//!
//! A release may add fields with defaults. A new variant or a changed meaning raises [`FORMAT`]. Migrations leave
//! records as they were written, so the types read those of every earlier format too.

use std::io::Write;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::json_path::JsonPath;

/// The one number for all that is stored: records, keys, tables and exports.
pub const FORMAT: u32 = 2;
/// Most records fit, and so are written without growing.
const USUAL_BYTES: usize = 512;
/// Free-form JSON may be as deep as serde_json parses, 128 levels, and our types wrap it in far fewer than as many again.
const MAX_DEPTH: usize = 256;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RecordError {
    #[error("a record has format {0}, from a newer Baton")]
    Newer(u32),
    #[error("a record cannot be read: {0}")]
    Unreadable(String),
}

pub fn encode(value: &impl Serialize) -> String {
    // Our types have only text keys, so this cannot fail; if it did, the record would read as damaged.
    try_encode(value).unwrap_or_default()
}

// The code for the stored types is large. Only what is never inlined is compiled once for all crates.
#[inline(never)]
pub(super) fn try_encode(value: &impl Serialize) -> Option<String> {
    let mut record = Vec::with_capacity(USUAL_BYTES);
    write!(record, "{FORMAT}:").ok()?;
    serde_json::to_writer(&mut record, value).ok()?;
    String::from_utf8(record).ok()
}

#[inline(never)]
pub fn decode<T: DeserializeOwned>(record: &str) -> Result<T, RecordError> {
    let json = without_format(record)?;
    let mut is_deep = false;
    loop {
        let mut reader = serde_json::Deserializer::from_str(json);
        if is_deep {
            reader.disable_recursion_limit();
        }
        match T::deserialize(&mut reader).and_then(|value| reader.end().map(|()| value)) {
            Ok(value) => return Ok(value),
            Err(_) if JsonPath::at_end_of(json).deepest > MAX_DEPTH => {
                return Err(RecordError::Unreadable("it is nested too deep".into()));
            }
            Err(error) if is_deep => return Err(unreadable(json, &error)),
            Err(_) => is_deep = true,
        }
    }
}

fn without_format(record: &str) -> Result<&str, RecordError> {
    let unnumbered = || RecordError::Unreadable("it has no format number".into());
    let (format, json) = record.split_once(':').ok_or_else(unnumbered)?;
    let format = format.parse().map_err(|_| unnumbered())?;
    if format > FORMAT { Err(RecordError::Newer(format)) } else { Ok(json) }
}

fn unreadable(json: &str, error: &serde_json::Error) -> RecordError {
    if let Err(error) = serde_json::from_str::<IgnoredAny>(json) {
        let fault = if error.is_eof() { "cut short" } else { "not JSON" };
        return RecordError::Unreadable(format!("it is {fault} at column {}", error.column()));
    }
    let field = match JsonPath::at_end_of(&json[..json.floor_char_boundary(error.column())]).to_string() {
        path if path.is_empty() => "the record".into(),
        path => format!("`{path}`"),
    };
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    RecordError::Unreadable(format!("{field} {}", fault(message)))
}

/// Serde's message without the value that it quotes, which does not belong in a log.
fn fault(message: &str) -> String {
    if let Some(field) = message.strip_prefix("missing field ") {
        return format!("lacks the field {field}");
    }
    if message.starts_with("unknown variant ") {
        return "has an unknown variant".into();
    }
    let is_mismatch = ["invalid type: ", "invalid value: ", "invalid length "].iter().any(|s| message.starts_with(s));
    match message.rsplit_once(", expected ") {
        Some((_found, expected)) if is_mismatch => format!("should be {expected}"),
        _ => "has an invalid value".into(),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde_json::Value;

    use super::*;

    #[derive(Debug, serde::Deserialize)]
    #[serde(rename_all = "snake_case")]
    #[expect(dead_code, reason = "only its shape matters")]
    enum Event {
        Said { turns: Vec<u8>, files: BTreeMap<String, String>, free: Value },
    }

    #[test]
    fn an_unreadable_record_names_its_field_and_fault_and_quotes_no_user() {
        for (record, expected) in [
            (r#"1:{"said":{"turns":[1,"mavis"]}}"#, "`said.turns.[1]` should be u8"),
            (r#"1:{"said":{"turns":"a, expected mavis at line 1"}}"#, "`said.turns` should be a sequence"),
            (r#"1:{"said":{"turns":[4711]}}"#, "`said.turns.[0]` should be u8"),
            (r#"1:{"said":{"files":{"mavis.md":1}}}"#, "`said.files.?` should be a string"),
            (r#"1:{"said":{"turns":[]}}"#, "`said` lacks the field `files`"),
            (r#"1:{"said":{"free":["\"{,",{}],"turns":[1,[2]]}}"#, "`said.turns.[1]` should be u8"),
            (r#"1:{"mavis":1}"#, "the record has an unknown variant"),
            (r#"1:"mavis""#, "the record has an unknown variant"),
            (r#"1:{"said":{"free":{"mavis":"#, "it is cut short at column 25"),
            (r#"1:{"said":{"turns":[],"files":{},"free":0}} mavis"#, "it is not JSON at column 43"),
            (&format!("1:{}{}", "[".repeat(10_000), "]".repeat(10_000)), "it is nested too deep"),
            ("mavis: hello", "it has no format number"),
        ] {
            assert_eq!(decode::<Event>(record).unwrap_err(), RecordError::Unreadable(expected.into()));
        }
    }
}
