//! The keys of a model that add to its requests.

use baton_bot_core::secrets::names_a_secret;
use baton_bot_models::Tuning;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value};

use super::kinds::{Kind, Shape, amount, text};
use super::reader::Field;
use super::table::Table;
use super::tools::variables;

/// Fields of a request that Baton has to write itself.
const OWN_FIELDS: [&str; 5] = ["contents", "input", "messages", "stream", "tools"];

pub fn read(table: &Table) -> Tuning {
    let usual = "the provider's";
    Tuning {
        reasoning_effort: table
            .key("reasoning_effort", text(), "in the provider's own word, such as `low` or `high`")
            .default_is(usual)
            .get(),
        temperature: table.key("temperature", amount(), "how freely it chooses its words").default_is(usual).get(),
        headers: table.key("headers", headers(), "sent with every request").or_empty(),
        extra_body: table.key("extra_body", extra_body(), "merged into the JSON of every request").or_empty(),
    }
}

fn headers() -> Kind<HeaderMap> {
    Kind::new(variables().shape, |field| {
        let mut headers = HeaderMap::new();
        for (name, value) in variables().read(field)? {
            let header = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value.0.trim()).ok());
            let (name, mut value) = field.child(&name).expect(header, "a header, on one line")?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Some(headers)
    })
}

fn extra_body() -> Kind<Map<String, Value>> {
    Kind::new(Shape::Json, |field| {
        for name in field.written_keys().filter(|name| OWN_FIELDS.contains(name)) {
            field.child(name).problem("is written by Baton");
        }
        field.expect(field.is_table().then(|| object(field)), "a table")
    })
}

fn object(field: &Field) -> Map<String, Value> {
    field.written_keys().map(|name| (name.to_owned(), json(name, &field.child(name)))).collect()
}

fn json(name: &str, field: &Field) -> Value {
    match field.toml() {
        _ if field.is_table() => object(field).into(),
        Some(toml_edit::Value::Array(_)) => field.list().iter().map(|item| json(name, item)).collect(),
        Some(toml_edit::Value::Integer(number)) => (*number.value()).into(),
        Some(toml_edit::Value::Float(number)) => (*number.value()).into(),
        Some(toml_edit::Value::Boolean(flag)) => (*flag.value()).into(),
        _ => {
            let text = field.any_text().unwrap_or_default();
            if names_a_secret(name) {
                field.keep_secret(&text);
            }
            text.into()
        }
    }
}
