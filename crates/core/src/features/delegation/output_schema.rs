//! `output_schema`. A small schema can take any time to build or to apply, so no step does either.
//!
//! The validator is built without resolvers, so a `$ref` that a model wrote reaches no URL or file.

use serde_json::Value;

use crate::base::text;
use crate::types::job::SchemaCheck;

const MAX_SCHEMA_BYTES: usize = 16_000;
const MAX_SCHEMA_DEPTH: usize = 64;
const SHOWN_PROBLEMS: usize = 5;

/// Some models write the schema as a string.
pub(crate) fn read_schema(given: Value) -> Result<Value, String> {
    let schema = match given {
        Value::String(json) => {
            serde_json::from_str(&json).map_err(|error| format!("`output_schema` is not JSON: {error}"))?
        }
        schema => schema,
    };
    if schema.to_string().len() > MAX_SCHEMA_BYTES || depth(&schema) > MAX_SCHEMA_DEPTH {
        return Err(format!(
            "`output_schema` is over the limit of {MAX_SCHEMA_BYTES} bytes or {MAX_SCHEMA_DEPTH} levels."
        ));
    }
    Ok(schema)
}

fn depth(value: &Value) -> usize {
    let items = value.as_array().into_iter().flatten();
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    items.chain(fields).map(|inner| 1 + depth(inner)).max().unwrap_or(0)
}

impl SchemaCheck {
    /// Its time and memory have no bound: see [`crate::ports::tools::Tools::check_schemas`].
    pub fn run(&self) -> Result<(), String> {
        let answer = self.answer.as_deref().map(read_answer).transpose()?;
        for schema in &self.schemas {
            let validator = jsonschema::validator_for(schema).map_err(|error| text::line(&error.to_string(), 600))?;
            let errors = answer.iter().flat_map(|answer| validator.iter_errors(answer)).take(SHOWN_PROBLEMS);
            let problems: Vec<_> = errors.map(|error| format!("{} {error}", error.instance_path())).collect();
            if !problems.is_empty() {
                return Err(format!("it does not match the schema ({}).", text::line(&problems.join("; "), 600)));
            }
        }
        Ok(())
    }
}

fn read_answer(answer: &str) -> Result<Value, String> {
    let fenced = answer.split_once("```").and_then(|(_, rest)| rest.rsplit_once("```"));
    let fenced = fenced.map(|(code, _)| code.strip_prefix("json").unwrap_or(code));
    serde_json::from_str(answer)
        .or_else(|error| fenced.map_or(Err(error), serde_json::from_str))
        .map_err(|error| format!("it is not JSON ({error})."))
}
