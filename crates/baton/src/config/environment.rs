//! The process's variables, over those of a `.env` file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::source::{ConfigError, read_env};

/// A `.env` is never loaded into the process, so that no command that Baton starts inherits it.
#[derive(Clone, Default, PartialEq)]
pub struct Environment(BTreeMap<String, String>);

impl FromIterator<(String, String)> for Environment {
    fn from_iter<Pairs: IntoIterator<Item = (String, String)>>(pairs: Pairs) -> Self {
        Environment(pairs.into_iter().collect())
    }
}

impl Environment {
    pub fn of_process() -> Self {
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())).collect()
    }

    pub fn of_file(path: &Path) -> Result<Self, ConfigError> {
        Environment::default().with_file(path, &read_env(path)?.unwrap_or_default())
    }

    /// Adds the `text` of the file at `path`.
    pub(super) fn with_file(mut self, path: &Path, text: &str) -> Result<Self, ConfigError> {
        let text = text.lines().map(with_quotes).collect::<String>();
        let mut from_file = BTreeMap::new();
        for pair in dotenvy::from_read_iter(text.as_bytes()) {
            let (name, value) = pair.map_err(|error| {
                let at = if let dotenvy::Error::LineParse(line, _) = &error { text.find(line.trim()) } else { None };
                let cause = "expected NAME=value, with every quote closed";
                ConfigError::at(path, &text, [(at.unwrap_or_default(), cause.to_owned())])
            })?;
            from_file.insert(name, value);
        }
        from_file.retain(|name, _| self.get(name).is_none());
        self.0.append(&mut from_file);
        Ok(self)
    }

    /// For a flag that overrules a variable.
    pub fn set(&mut self, name: &str, value: String) {
        self.0.insert(name.to_owned(), value);
    }

    /// A blank variable counts as not set.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|name| self.get(name).is_some())
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.get("HOME").or(self.get("USERPROFILE")).map(PathBuf::from)
    }

    pub fn config_folder(&self) -> Option<PathBuf> {
        self.own_folder("XDG_CONFIG_HOME", ".config")
    }

    pub fn data_folder(&self) -> Option<PathBuf> {
        self.own_folder("XDG_DATA_HOME", ".local/share")
    }

    fn own_folder(&self, variable: &str, under_home: &str) -> Option<PathBuf> {
        Some(self.get(variable).map(PathBuf::from).or_else(|| Some(self.home()?.join(under_home)))?.join("baton"))
    }

    /// Fills in `${NAME}` and `${NAME:-default}`. `$${` is a plain `${`.
    pub fn expand(&self, mut text: &str) -> Result<String, String> {
        let mut filled = String::new();
        while let Some((before, after)) = text.split_once("${") {
            filled.push_str(before);
            if before.ends_with('$') {
                filled.push('{');
                text = after;
                continue;
            }
            let (inside, rest) =
                after.split_once('}').ok_or("has a `${` that is never closed. Write `$${` for a plain one")?;
            let (name, default) =
                inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
            let Some(value) = self.get(name.trim()).or(default) else {
                // People put the token itself between the braces.
                let is_variable = name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
                let name = if is_variable { name } else { "a variable" };
                return Err(format!(
                    "reads {name}, which is not set. Export it, or put it in a .env file beside the config"
                ));
            };
            filled.push_str(value);
            text = rest;
        }
        Ok(filled + text)
    }
}

/// Python and Docker take `NAME=Ana's chat` as it stands, and the parser here only within quotes.
fn with_quotes(line: &str) -> String {
    let (name, value) = line.split_once('=').unwrap_or_default();
    let value = value.split(" #").next().unwrap_or_default().trim();
    if name.trim_start().starts_with('#') || value.starts_with(['"', '\'']) || !value.contains([' ', '\'']) {
        return format!("{line}\n");
    }
    format!("{name}=\"{}\"\n", value.replace('\\', "\\\\").replace('"', "\\\""))
}
