//! The process's variables, over those of a `.env` file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::dotenv::{self, Line};
use super::source::{ConfigError, read_env};

/// A `.env` is never loaded into the process, so that no command that Baton starts inherits it.
#[derive(Clone, Default, PartialEq)]
pub struct Environment {
    values: BTreeMap<String, String>,
    warnings: Vec<String>,
}

impl FromIterator<(String, String)> for Environment {
    fn from_iter<Pairs: IntoIterator<Item = (String, String)>>(pairs: Pairs) -> Self {
        Environment { values: pairs.into_iter().collect(), warnings: Vec::new() }
    }
}

impl Environment {
    pub fn of_process() -> Self {
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())).collect()
    }

    pub fn of_file(path: &Path) -> Result<Self, ConfigError> {
        Ok(Environment::default().with_file(path, &read_env(path)?.unwrap_or_default()))
    }

    /// Adds the `text` of the file at `path`.
    pub(super) fn with_file(mut self, path: &Path, text: &str) -> Self {
        let outer = self.clone();
        for Line { number, binding } in dotenv::parse(text) {
            match binding {
                Some((name, _)) if outer.get(&name).is_some() => {}
                Some((name, pieces)) => {
                    let value = dotenv::resolve(&pieces, |name| self.get(name));
                    self.set(&name, value);
                }
                None => self.warnings.push(format!(
                    "{}:{number}: skipped, as it is not NAME=value with every quote closed",
                    path.display()
                )),
            }
        }
        self
    }

    /// One for each line of the file that could not be read.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// For a flag that overrules a variable.
    pub fn set(&mut self, name: &str, value: String) {
        self.values.insert(name.to_owned(), value);
    }

    /// A blank variable counts as not set.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str).filter(|name| self.get(name).is_some())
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
