//! The JSON Schema of a tool's arguments.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// Held as text, since every request measures and carries it, and none changes it.
#[derive(Debug, Clone, Serialize)]
pub struct Schema(Arc<RawValue>);

impl Schema {
    /// Makes a plain object of it. MCP allows more, but one such tool would get every request refused.
    pub fn new(given: &Value) -> Self {
        let mut schema = given.as_object().cloned().unwrap_or_default();
        let mut properties = given["properties"].as_object().cloned().unwrap_or_default();
        let branches = COMBINATORS.iter().filter_map(|keyword| given[keyword].as_array()).flatten();
        for (name, property) in branches.filter_map(|branch| branch["properties"].as_object()).flatten() {
            let known = properties.entry(name).or_insert_with(|| property.clone());
            if known != property && given["properties"][name].is_null() {
                *known = serde_json::json!({"anyOf": [known.take(), property]});
            }
        }
        schema.retain(|keyword, _| !COMBINATORS.iter().chain(&["enum", "not"]).any(|refused| refused == keyword));
        schema.extend([("type".into(), "object".into()), ("properties".into(), properties.into())]);
        Schema(to_raw_value(&schema).unwrap_or_default().into())
    }

    pub fn json(&self) -> &str {
        self.0.get()
    }
}

/// No arguments.
impl Default for Schema {
    fn default() -> Self {
        Schema::new(&Value::Null)
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}
