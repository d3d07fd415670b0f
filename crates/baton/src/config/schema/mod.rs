//! Describes the config to editors, from the keys that reading it declares.

#[cfg(test)]
mod manual;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value, json};

use super::kinds::Shape;
use super::reader::{ANY_NAME, Reader, join};
use super::table::Declaration;
use super::{Config, Source};

/// A JSON Schema. It leaves keys and names that depend on each other to `baton config check`.
pub fn json() -> String {
    let mut schema = schema(&Shape::Table, "", &declarations());
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "baton.toml".into();
    format!("{schema:#}\n")
}

/// Every key, found by reading an empty config.
fn declarations() -> Vec<Declaration> {
    let source = Source::default();
    let mut reader = Reader::new(&source);
    reader.describing = true;
    Config::from_root(&reader.root(&toml_edit::Table::new()), &source);
    reader.declarations.take()
}

/// Any value may be written as a string, which may read a variable.
fn schema(shape: &Shape, path: &str, keys: &[Declaration]) -> Value {
    match shape {
        Shape::Text => json!({"type": "string"}),
        Shape::Word => json!({"type": ["string", "number", "boolean"]}),
        Shape::Number { least, most: None } => json!({"type": ["number", "string"], "minimum": least}),
        Shape::Number { least, most } => json!({"type": ["number", "string"], "minimum": least, "maximum": most}),
        Shape::Flag => json!({"type": ["boolean", "string"]}),
        Shape::Choice(choices) => json!({"anyOf": [{"enum": choices}, {"type": "string", "pattern": r"\$\{"}]}),
        Shape::OrUnlimited(limit) => schema(limit, path, keys),
        Shape::List(item) => {
            let item = schema(item, path, keys);
            json!({"anyOf": [{"type": "array", "items": item}, item]})
        }
        Shape::Json => json!({"type": "object"}),
        Shape::Named(entry) => {
            json!({"type": "object", "additionalProperties": schema(entry, &join(path, ANY_NAME), keys)})
        }
        Shape::Table => {
            let properties = Map::from_iter(keys.iter().filter(|key| key.table == path).map(|key| property(key, keys)));
            json!({"type": "object", "properties": properties, "additionalProperties": false})
        }
    }
}

fn property(key: &Declaration, keys: &[Declaration]) -> (String, Value) {
    let mut schema = schema(&key.shape, &join(&key.table, key.name), keys);
    let default = if key.default.is_empty() { String::new() } else { format!(" [default: {}]", key.default) };
    schema["description"] = format!("{}{default}", description(key)).into();
    (key.name.to_owned(), schema)
}

/// What the key means, and what it takes.
fn description(key: &Declaration) -> String {
    let required = if key.required { ". Required" } else { "" };
    format!("{}{}{required}", key.meaning, range(&key.shape))
}

fn range(shape: &Shape) -> String {
    match shape {
        Shape::Number { least, most: Some(most) } => format!(". From {least} to {most}"),
        Shape::Number { least: least @ 2.., most: None } => format!(". At least {least}"),
        Shape::Choice(choices) => format!(". Choices: `{}`", choices.join("`, `")),
        Shape::OrUnlimited(limit) => format!("{}. May be `unlimited`", range(limit)),
        Shape::List(item) => range(item),
        _ => String::new(),
    }
}
