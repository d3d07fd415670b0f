use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use crate::config::{Config, Source};
use crate::manual::{assert_current, repository};

/// With every variable that it reads set, and every provider's key.
fn problems(text: &str) -> String {
    let read = text.split("${").skip(1).filter_map(|after| after.split(['}', ':']).next());
    let keys = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY"];
    let value = |name: &str| if name == "REDIS_URL" { "redis://db.test" } else { "12345678" };
    let variables = read.chain(keys).map(|name| (name, value(name))).chain([("HOME", "/home/ana")]);
    let environment = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let source = Source { path: Some("/etc/baton/baton.toml".into()), text: text.into(), environment, is_local: false };
    Config::read(&source).err().map(|error| error.to_string()).unwrap_or_default()
}

#[test]
fn no_key_is_declared_twice() {
    let mut seen = BTreeSet::new();
    for key in super::declarations() {
        assert!(seen.insert((key.table.clone(), key.name)), "{} in [{}]", key.name, key.table);
    }
}

#[test]
fn one_declaration_gives_the_error_the_range_and_the_default() {
    assert_eq!(
        problems("[delegation]\nmax_spawn_depth = 4"),
        "/etc/baton/baton.toml:2: `delegation.max_spawn_depth` must be a whole number from 1 to 3"
    );
    let schema: Value = serde_json::from_str(&super::json()).unwrap();
    let key = &schema["properties"]["delegation"]["properties"]["max_spawn_depth"];
    assert_eq!([&key["minimum"], &key["maximum"]], [1, 3]);
    assert_eq!(key["description"], "levels of children. From 1 to 3 [default: 1]");
}

#[test]
fn the_committed_schema_is_current() {
    assert_current("docs/config.schema.json", "", &super::json());
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match std::fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

fn to_json(item: &toml_edit::Item) -> Value {
    let value = match item.as_table_like() {
        Some(table) => return table.iter().map(|(key, item)| (key, to_json(item))).collect(),
        None => item.as_value().unwrap(),
    };
    match value {
        toml_edit::Value::Array(items) => items.iter().map(|item| to_json(&item.clone().into())).collect(),
        toml_edit::Value::String(text) => text.value().as_str().into(),
        toml_edit::Value::Boolean(flag) => (*flag.value()).into(),
        number => number.as_float().map_or(number.as_integer().into(), Value::from),
    }
}

#[test]
fn every_example_config_loads_and_fits_the_schema() {
    let schema = jsonschema::validator_for(&serde_json::from_str(&super::json()).unwrap()).unwrap();
    let fits = |text: &str| {
        let json = to_json(text.parse::<toml_edit::DocumentMut>().unwrap().as_item());
        schema.validate(&json).map_err(|error| error.to_string())
    };
    assert!(fits("[delegation]\nbackend = 'other'").is_err() && fits("[store]\nuri = ''").is_err());
    let pages = std::fs::read_dir(repository()).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|kind| kind == "md"));
    let mut examples = Vec::new();
    for path in pages.chain(["docs", "deploy"].into_iter().flat_map(|folder| files(repository().join(folder)))) {
        let text = || std::fs::read_to_string(&path).unwrap();
        let fenced = |after: &str| (path.clone(), after.split("```").next().unwrap().to_owned());
        match path.extension().and_then(|kind| kind.to_str()) {
            Some("toml") => examples.push((path.clone(), text())),
            Some("md") => examples.extend(text().split("```toml").skip(1).map(fenced)),
            _ => {}
        }
    }
    let wrong = examples.iter().map(|(path, text)| (path, problems(text), fits(text)));
    let wrong: Vec<_> = wrong.filter(|(_, problems, fits)| !problems.is_empty() || fits.is_err()).collect();
    assert!(wrong.is_empty() && !examples.is_empty(), "{wrong:#?}");
}
