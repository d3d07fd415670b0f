//! The OpenAPI description, made from the table of operations. `docs/openapi.json` is a copy.

use axum::http::Method;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::call::{KEY_HEADER, MAX_KEY_BYTES};
use crate::operation::{OPERATIONS, Spec};
use crate::problem::{MEDIA_TYPE, Problem};
use crate::views::Task;

pub fn document() -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut types = settings.with(|settings| settings.definitions_path = "/components/schemas".into()).into_generator();
    let mut paths = json!({});
    for spec in &OPERATIONS {
        paths[spec.path][spec.method.as_str().to_lowercase()] = operation(spec, &mut types);
    }
    let ended = json!({
        "type": "object",
        "required": ["type", "timestamp", "data"],
        "properties": {"type": {"const": "task.ended"}, "timestamp": {"type": "string"}, "data": types.subschema_for::<Task>()},
    });
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {"title": "Baton", "version": "1"},
        "security": [{"token": []}],
        "paths": paths,
        "webhooks": {"task.ended": {"post": {
            "description": "Sent to a task's `callback`, signed as Standard Webhooks says.",
            "requestBody": {"content": {"application/json": {"schema": ended}}},
            "responses": {"2XX": {"description": "Taken. Any other answer is retried."}},
        }}},
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": types.take_definitions(true),
        },
    });
    document.sort_all_objects();
    document
}

fn operation(spec: &Spec, types: &mut SchemaGenerator) -> Value {
    let (description, mut input) = spec.describe();
    let mut fields = input.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    let mut required = input.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    required.retain(|name| name != "id");
    let in_path =
        |_| json!({"name": "id", "in": "path", "required": true, "schema": {"type": "string", "minLength": 1}});
    let mut parameters = Vec::from_iter(fields.remove("id").map(in_path));

    let output = json!({"application/json": {"schema": (spec.output)(types)}});
    let problem = json!({MEDIA_TYPE: {"schema": types.subschema_for::<Problem>()}});
    let mut operation = json!({
        "operationId": spec.name,
        "description": description,
        "responses": {
            "200": {"description": "Done.", "content": output},
            "4XX": {"description": "Refused. Nothing was done.", "content": problem},
            "503": {"description": "The store is away. The request is stored whole, or not at all.", "content": problem},
        },
    });
    if spec.method == Method::GET {
        parameters.extend(fields.into_iter().map(|(name, schema)| {
            json!({"required": required.contains(&json!(name)), "name": name, "in": "query", "schema": without_null(schema)})
        }));
    } else {
        parameters.push(json!({
            "name": KEY_HEADER,
            "in": "header",
            "description": "A repeat with the same key does nothing again.",
            "schema": {"type": "string", "minLength": 1, "maxLength": MAX_KEY_BYTES},
        }));
        let needs_body = !required.is_empty();
        input.extend(Map::from_iter([("properties".into(), fields.into()), ("required".into(), required.into())]));
        operation["requestBody"] = json!({"required": needs_body, "content": {"application/json": {"schema": input}}});
        operation["responses"]["202"] = json!({"description": "Stored, and not yet carried out.", "content": output});
    }
    parameters.sort_by_key(|parameter| parameter["name"].to_string());
    operation["parameters"] = parameters.into();
    operation
}

/// A query leaves out what it does not have.
fn without_null(mut schema: Value) -> Value {
    for key in ["type", "enum"] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.retain(|choice| !choice.is_null() && choice != "null");
        }
    }
    schema
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_committed_description_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/openapi.json");
        let generated = format!("{:#}\n", super::document());
        if std::env::var_os("UPDATE_EXPECT").is_some() {
            std::fs::write(path, &generated).unwrap();
        }
        let advice = "docs/openapi.json is out of date. Run: UPDATE_EXPECT=1 cargo test --workspace --lib";
        assert!(std::fs::read_to_string(path).unwrap() == generated, "{advice}");
    }
}
