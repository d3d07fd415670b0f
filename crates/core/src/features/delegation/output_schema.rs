//! `output_schema`. The validator is built without resolvers, so a `$ref` that a model wrote reaches no URL or file.

use serde_json::Value;

use crate::base::text;
use crate::state::session::Session;

const MAX_SCHEMA_BYTES: usize = 16_000;

/// Some models write the schema as a string.
pub(crate) fn read_schema(given: Value) -> Result<Value, String> {
    let schema = match given {
        Value::String(json) => {
            serde_json::from_str(&json).map_err(|error| format!("`output_schema` is not JSON: {error}"))?
        }
        schema => schema,
    };
    if schema.to_string().len() > MAX_SCHEMA_BYTES {
        return Err(format!("`output_schema` is over the limit of {MAX_SCHEMA_BYTES} bytes."));
    }
    jsonschema::validator_for(&schema)
        .map_err(|error| format!("`output_schema` is not a usable JSON Schema: {error}"))?;
    Ok(schema)
}

impl Session {
    pub(crate) fn check_schema(&self, answer: &str) -> Result<(), String> {
        let Some(schema) = self.child.as_ref().and_then(|child| child.assignment.task.schema.as_ref()) else {
            return Ok(());
        };
        let fenced = answer.split_once("```").and_then(|(_, rest)| rest.rsplit_once("```"));
        let fenced = fenced.map(|(code, _)| code.strip_prefix("json").unwrap_or(code));
        let value: Value = serde_json::from_str(answer)
            .or_else(|error| fenced.map_or(Err(error), serde_json::from_str))
            .map_err(|error| format!("it is not JSON ({error})."))?;
        let validator = jsonschema::validator_for(schema).map_err(|error| error.to_string())?;
        let problems = validator.iter_errors(&value).take(5).map(|error| format!("{} {error}", error.instance_path()));
        match problems.collect::<Vec<_>>().join("; ") {
            none if none.is_empty() => Ok(()),
            problems => Err(format!("it does not match the schema ({}).", text::line(&problems, 600))),
        }
    }
}
