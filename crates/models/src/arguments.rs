//! Open-weight models often put a list, an object or a number between quotes.

use baton_bot_core::schema::Schema;
use serde_json::{Map, Value};

/// The arguments with those quotes taken off, where the tool's schema takes no string. `None`: there are none.
pub fn unquoted(arguments: &str, schema: &Schema) -> Option<String> {
    let mut given: Map<String, Value> = serde_json::from_str(arguments).ok()?;
    let mut parsed_schema = None;
    let mut changed = false;
    for (name, value) in &mut given {
        let Some(inner) = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok()) else { continue };
        let schema: &Value =
            parsed_schema.get_or_insert_with(|| serde_json::from_str(schema.json()).unwrap_or_default());
        let takes = |kind| takes(&schema["properties"][name], kind);
        let fits = match &inner {
            Value::Array(_) => takes("array"),
            Value::Object(_) => takes("object"),
            Value::Number(_) => takes("integer") || takes("number"),
            Value::Bool(_) => takes("boolean"),
            Value::String(_) | Value::Null => false,
        };
        if fits && !takes("string") {
            *value = inner;
            changed = true;
        }
    }
    changed.then(|| Value::Object(given).to_string())
}

fn takes(property: &Value, kind: &str) -> bool {
    let listed = |key: &str| property[key].as_array().into_iter().flatten();
    property["type"] == kind
        || listed("type").any(|listed| listed == kind)
        || listed("anyOf").chain(listed("oneOf")).any(|branch| takes(branch, kind))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn quotes_come_off_only_where_a_string_cannot_be_meant() {
        let schema = Schema::new(&json!({"properties": {
            "list": {"anyOf": [{"type": "array"}, {"type": "null"}]}, "n": {"type": "integer"},
            "text": {"type": "string"}, "either": {"type": ["array", "string"]},
        }}));
        let mended = unquoted(r#"{"list": "[{\"a\": 1}]", "n": "7", "text": "[1]"}"#, &schema);
        assert_eq!(mended.as_deref(), Some(r#"{"list":[{"a":1}],"n":7,"text":"[1]"}"#));
        assert_eq!(unquoted(r#"{"list": "[1", "n": "[]", "either": "[]", "other": "[]"}"#, &schema), None);
    }
}
