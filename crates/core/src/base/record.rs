//! How inputs, events, effects and snapshots are written to a store: `FORMAT:JSON`.
//!
//! A release may add fields with defaults. A new variant or a changed meaning raises [`FORMAT`]. Migrations leave
//! records as they were written, so the types read those of every earlier format too.

use std::collections::BTreeMap;
use std::io::Write;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use serde_path_to_error::Segment;

/// The one number for all that is stored: records, keys, tables and exports.
pub const FORMAT: u32 = 2;
/// Most records fit, and so are written without growing.
const USUAL_BYTES: usize = 512;
/// Free-form JSON may be as deep as serde_json parses, 128 levels, and our types wrap it in fewer than this many more.
const MAX_WRAPPING: usize = 32;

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
    // The second way is slower, but reads deep records too and finds the field that is wrong.
    serde_json::from_str(json).or_else(|_| {
        serde_path_to_error::deserialize(parse_deep(json, MAX_WRAPPING)?).map_err(|error| unreadable(&error))
    })
}

/// Takes outer levels off until what is left is within serde_json's limit.
fn parse_deep(json: &str, levels: usize) -> Result<Value, RecordError> {
    let error = match serde_json::from_str(json) {
        Ok(value) => return Ok(value),
        Err(error) => error,
    };
    let levels = levels.checked_sub(1).ok_or_else(|| RecordError::Unreadable("it is nested too deep".into()))?;
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
        items.into_iter().map(|item| parse_deep(item.get(), levels)).collect()
    } else if let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json) {
        fields.into_iter().map(|(name, field)| Ok((name, parse_deep(field.get(), levels)?))).collect()
    } else {
        Err(not_json(&error))
    }
}

fn unreadable(error: &serde_path_to_error::Error<serde_json::Error>) -> RecordError {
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
