//! One folder of Hermes's. Reading a setting takes it out, so what remains in the end was left out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use yaml_rust2::{Yaml, YamlLoader};

use crate::config::{ConfigError, Environment, read_text};

pub struct Home {
    pub folder: PathBuf,
    pub config: Value,
    /// Those of its `.env`.
    pub variables: Environment,
    /// Those that nothing has asked for yet.
    unused: BTreeSet<String>,
    /// Those that a setting names, and the `.env` lacks.
    pub missing: Vec<String>,
}

impl Home {
    pub fn read(config: &Path) -> Result<Home, ConfigError> {
        let variables = Environment::of_file(&config.with_file_name(".env"))?;
        Ok(Home {
            folder: config.with_file_name(""),
            config: read_yaml(config)?,
            unused: variables.names().map(str::to_owned).collect(),
            missing: Vec::new(),
            variables,
        })
    }

    pub fn variable(&mut self, name: &str) -> Option<String> {
        self.unused.remove(name);
        self.variables.get(name).map(str::to_owned)
    }

    pub fn needed(&mut self, name: &str) -> Option<String> {
        self.variable(name).or_else(|| {
            self.missing.push(name.to_owned());
            None
        })
    }

    /// Like [`take_text`], and follows `${NAME}` into the `.env`.
    pub fn expanded(&mut self, table: &mut Value, keys: &[&str]) -> Option<String> {
        self.expand(&take_text(table, keys)?)
    }

    pub fn expand(&mut self, text: &str) -> Option<String> {
        let text = text.replace("${env:", "${");
        for name in text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)) {
            self.needed(name);
        }
        self.variables.expand(&text).ok()
    }

    /// The names, never the values, of all that is still here.
    pub fn remains(&self) -> Vec<String> {
        let mut remains = Vec::new();
        for (key, value) in self.config.as_object().into_iter().flatten().filter(|(key, _)| !key.starts_with('_')) {
            let inner = value.as_object().into_iter().flatten().filter(|(_, value)| !is_blank(value));
            match Vec::from_iter(inner.map(|(key, _)| key.as_str())).join(", ") {
                _ if is_blank(value) => {}
                inner if inner.is_empty() => remains.push(key.clone()),
                inner => remains.push(format!("{key}: {inner}")),
            }
        }
        let unused = Vec::from_iter(self.unused.iter().map(String::as_str));
        remains.extend((!unused.is_empty()).then(|| format!(".env: {}", unused.join(", "))));
        let stored = ["sessions", "cron", "pairing", "plugins", "hooks"];
        remains.extend(stored.iter().filter(|name| self.folder.join(name).is_dir()).map(|name| format!("{name}/")));
        remains.extend_from_slice(self.variables.warnings());
        remains
    }
}

/// A file that is not there is empty.
pub fn read_yaml(path: &Path) -> Result<Value, ConfigError> {
    let text = if path.exists() { read_text(path)? } else { String::new() };
    let documents = YamlLoader::load_from_str(&text).map_err(|error| {
        // Only this of the parser's messages quotes the file, which may hold a key.
        let cause = if error.info().contains("duplicated key") { "a key appears twice" } else { error.info() };
        ConfigError::about(path, format!("not YAML, at line {}: {cause}", error.marker().line()))
    })?;
    match documents.into_iter().map(to_json).find(|document| !document.is_null()).unwrap_or(Map::new().into()) {
        Value::Object(table) => Ok(table.into()),
        _ => Err(ConfigError::about(path, "expected lines such as `model: …`")),
    }
}

/// Every scalar becomes text, as the config's reader takes numbers and flags that way too.
fn to_json(yaml: Yaml) -> Value {
    match yaml {
        Yaml::String(text) | Yaml::Real(text) => text.into(),
        Yaml::Integer(number) => number.to_string().into(),
        Yaml::Boolean(flag) => flag.to_string().into(),
        Yaml::Array(items) => items.into_iter().map(to_json).collect(),
        Yaml::Hash(pairs) => {
            let named = |(key, value)| Some((to_json(key).as_str()?.to_owned(), to_json(value)));
            let mut table: Value = pairs.into_iter().filter_map(named).collect::<Map<_, _>>().into();
            for (key, value) in items(take(&mut table, "<<")).into_iter().flat_map(entries) {
                if table.get(&key).is_none() {
                    table[key] = value;
                }
            }
            table
        }
        Yaml::Alias(_) | Yaml::Null | Yaml::BadValue => Value::Null,
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Object(table) => table.values().all(is_blank),
        Value::Array(items) => items.iter().all(is_blank),
        other => other.as_str().is_none_or(|text| text.trim().is_empty()),
    }
}

/// `path` is keys joined by dots.
pub fn take(table: &mut Value, path: &str) -> Value {
    path.split('.').try_fold(table, |table, key| table.get_mut(key)).map(Value::take).unwrap_or_default()
}

/// The first of these synonyms that holds text.
pub fn take_text(table: &mut Value, paths: &[&str]) -> Option<String> {
    let texts = paths.iter().filter_map(|path| {
        let slot = path.split('.').try_fold(&mut *table, |table, key| table.get_mut(key))?;
        let text = slot.as_str()?.trim().to_owned();
        slot.take();
        Some(text).filter(|text| !text.is_empty())
    });
    Vec::from_iter(texts).into_iter().next()
}

pub fn entries(table: Value) -> Map<String, Value> {
    if let Value::Object(table) = table { table } else { Map::new() }
}

/// A single value stands for a list of one.
pub fn items(list: Value) -> Vec<Value> {
    match list {
        Value::Array(items) => items,
        blank if is_blank(&blank) => Vec::new(),
        one => vec![one],
    }
}
