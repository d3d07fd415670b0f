//! How inputs, events, effects and snapshots are written to a store: `FORMAT:JSON`.
//!
//! A release may add fields with defaults. A new variant or a changed meaning raises [`FORMAT`]. Migrations leave
//! records as they were written, so the types read those of every earlier format too.

use std::io::Write;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

/// The one number for all that is stored: records, keys, tables and exports.
pub const FORMAT: u32 = 2;
/// Most records fit, and so are written without growing.
const USUAL_BYTES: usize = 512;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RecordError {
    #[error("a record has format {0}, from a newer Baton")]
    Newer(u32),
    #[error("a record cannot be read: {0}")]
    Unreadable(String),
}

pub fn encode(value: &impl Serialize) -> String {
    let mut record = Vec::with_capacity(USUAL_BYTES);
    // Our types have only text keys, so this cannot fail; if it did, the record would read as damaged.
    drop(write!(record, "{FORMAT}:"));
    drop(serde_json::to_writer(&mut record, value));
    String::from_utf8(record).unwrap_or_default()
}

pub fn decode<T: DeserializeOwned>(record: &str) -> Result<T, RecordError> {
    let unnumbered = || RecordError::Unreadable("it has no format number".into());
    let (format, json) = record.split_once(':').ok_or_else(unnumbered)?;
    let format = format.parse().map_err(|_| unnumbered())?;
    if format > FORMAT {
        return Err(RecordError::Newer(format));
    }
    let mut json = serde_json::Deserializer::from_str(json);
    let value = serde_path_to_error::deserialize(&mut json).map_err(|error| unreadable(&error))?;
    json.end().map_err(|error| not_json(&error))?;
    Ok(value)
}

fn unreadable(error: &serde_path_to_error::Error<serde_json::Error>) -> RecordError {
    // Broken syntax can lie within free-form JSON, whose keys are a user's words.
    if !error.inner().is_data() {
        return not_json(error.inner());
    }
    let path: Vec<_> = error.path().iter().map(segment_name).collect();
    let field = if path.is_empty() { "the record".into() } else { format!("`{}`", path.join(".")) };
    RecordError::Unreadable(format!("{field} {}", fault(&error.inner().to_string())))
}

fn not_json(error: &serde_json::Error) -> RecordError {
    let fault = if error.is_eof() { "cut short" } else { "not JSON" };
    RecordError::Unreadable(format!("it is {fault} at column {}", error.column()))
}

/// A map's keys come as fields do, so only what is spelt like a field is shown.
fn segment_name(segment: &Segment) -> String {
    match segment {
        Segment::Map { key } if !key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') => "?".into(),
        _ => segment.to_string(),
    }
}

/// Serde's message without the value that it quotes, which does not belong in a log.
fn fault(message: &str) -> String {
    let message = message.rsplit_once(" at line ").map_or(message, |(start, _position)| start);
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

    use super::*;

    #[derive(Debug, serde::Deserialize)]
    #[serde(rename_all = "snake_case")]
    #[expect(dead_code, reason = "only its shape matters")]
    enum Event {
        Said { turns: Vec<u8>, files: BTreeMap<String, String>, free: serde_json::Value },
    }

    #[test]
    fn an_unreadable_record_names_its_field_and_fault_and_quotes_no_user() {
        for (record, expected) in [
            (r#"1:{"said":{"turns":[1,"mavis"]}}"#, "`said.turns.[1]` should be u8"),
            (r#"1:{"said":{"turns":"a, expected mavis at line 1"}}"#, "`said.turns` should be a sequence"),
            (r#"1:{"said":{"turns":[4711]}}"#, "`said.turns.[0]` should be u8"),
            (r#"1:{"said":{"files":{"mavis.md":1}}}"#, "`said.files.?` should be a string"),
            (r#"1:{"said":{"turns":[]}}"#, "`said` lacks the field `files`"),
            (r#"1:"mavis""#, "the record has an unknown variant"),
            (r#"1:{"said":{"free":{"mavis":"#, "it is cut short at column 25"),
            (r#"1:{"said":{"turns":[],"files":{},"free":0}} mavis"#, "it is not JSON at column 43"),
            ("mavis: hello", "it has no format number"),
        ] {
            assert_eq!(decode::<Event>(record).unwrap_err(), RecordError::Unreadable(expected.into()));
        }
    }
}
