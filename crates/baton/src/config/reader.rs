//! Walks the TOML, noting each problem with its position.
//!
//! No problem quotes a value, since any value may be a secret in the wrong place.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use baton_bot_core::secrets;
use secrecy::SecretString;
use toml_edit::{Item, TableLike, Value};

use super::environment::Environment;
use super::source::Source;
use super::table::{Declaration, Table};

/// Stands for the writer's own names while the config is described.
pub const ANY_NAME: &str = "NAME";

pub struct Reader<'a> {
    pub environment: &'a Environment,
    /// What relative paths start from.
    folder: PathBuf,
    /// Enters every table, even an absent one, so that every key gets declared.
    pub describing: bool,
    pub declarations: RefCell<Vec<Declaration>>,
    /// Each with its offset in the file.
    pub problems: RefCell<Vec<(usize, String)>>,
    pub warnings: RefCell<BTreeSet<(usize, String)>>,
    pub secrets: RefCell<Vec<String>>,
    /// The names of the secrets that are too ordinary to mask.
    pub weak_secrets: RefCell<BTreeSet<String>>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source) -> Self {
        Reader {
            environment: &source.environment,
            folder: source.folder(),
            describing: false,
            declarations: RefCell::default(),
            problems: RefCell::default(),
            warnings: RefCell::default(),
            secrets: RefCell::default(),
            weak_secrets: RefCell::default(),
        }
    }

    pub fn root(&'a self, table: &'a dyn TableLike) -> Table<'a> {
        Table::new(Field { reader: self, path: String::new(), at: 0, value: None, table: Some(table), present: true })
    }

    pub fn keep_secret(&self, name: &str, secret: &str) -> SecretString {
        if !secret.is_empty() && secrets::is_weak(secret) {
            self.weak_secrets.borrow_mut().insert(name.to_owned());
        }
        self.secrets.borrow_mut().push(secret.to_owned());
        secret.into()
    }
}

/// A place in the file, which may be absent. A getter gives `None` for that, and for a wrong value, which it reports.
#[derive(Clone)]
pub struct Field<'a> {
    pub reader: &'a Reader<'a>,
    path: String,
    at: usize,
    value: Option<&'a Value>,
    table: Option<&'a dyn TableLike>,
    present: bool,
}

impl<'a> Field<'a> {
    pub fn child(&self, key: &str) -> Field<'a> {
        let (name, item) = self.table.and_then(|table| table.get_key_value(key)).unzip();
        // So long a key is probably a token.
        let key = if key.len() > 32 { "…" } else { key };
        Field {
            reader: self.reader,
            path: join(&self.path, key),
            at: name.and_then(|name| name.span()).map_or(self.at, |span| span.start),
            value: item.and_then(Item::as_value),
            table: item.and_then(Item::as_table_like),
            present: item.is_some(),
        }
    }

    /// As in `limits.turn_steps`.
    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn is_present(&self) -> bool {
        self.present
    }

    pub fn toml(&self) -> Option<&'a Value> {
        self.value
    }

    pub fn is_table(&self) -> bool {
        self.table.is_some()
    }

    pub fn problem(&self, cause: impl Display) {
        self.reader.problems.borrow_mut().push((self.at, format!("`{}` {cause}", self.path)));
    }

    pub fn warn(&self, cause: impl Display) {
        self.reader.warnings.borrow_mut().insert((self.at, format!("`{}` {cause}", self.path)));
    }

    /// Warns of a value that begins with `$NAME`, as a shell would have it. A real key may too, so only a likely name counts.
    pub fn warn_of_bare_variable(&self) {
        let written = self.value.and_then(Value::as_str).unwrap_or_default().trim().trim_start_matches("Bearer ");
        let name = written.strip_prefix('$').and_then(|rest| rest.split('/').next()).unwrap_or_default();
        let is_plain = name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
        let is_likely = name.contains('_') || secrets::names_a_secret(name) || written.contains('/');
        if self.reader.environment.get(name).is_some() || (!name.is_empty() && is_plain && is_likely) {
            self.warn(format!("is taken as it stands. To read the variable {name}, write `${{{name}}}`"));
        }
    }

    pub fn keep_secret(&self, secret: &str) -> SecretString {
        self.reader.keep_secret(&self.path, secret)
    }

    pub fn report_if_missing(&self) {
        if !self.present {
            self.problem("is missing");
        }
    }

    /// Passes `found` on, and says what was expected if this is present and gave nothing.
    pub fn expect<T>(&self, found: Option<T>, expected: impl Display) -> Option<T> {
        if self.present && found.is_none() {
            self.problem(format!("must be {expected}"));
        }
        found
    }

    /// An absent table reads as an empty one.
    pub fn to_table(&self) -> Table<'a> {
        self.expect_table();
        Table::new(self.clone())
    }

    /// For a table that may be left out although it has required keys.
    pub fn to_optional_table(&self) -> Option<Table<'a>> {
        (self.present || self.reader.describing).then(|| self.to_table())
    }

    fn expect_table(&self) {
        self.expect(self.table, format_args!("a table, as in [{}]", self.path));
    }

    pub fn written_keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.table.into_iter().flat_map(|table| table.iter()).map(|(key, _)| key)
    }

    /// A table whose keys are the writer's own.
    pub fn entries(&self) -> Vec<(&'a str, Field<'a>)> {
        self.expect_table();
        let example = self.reader.describing.then_some(ANY_NAME);
        self.written_keys().chain(example).map(|key| (key, self.child(key))).collect()
    }

    /// Entries whose keys people will type in commands.
    pub fn named(&self) -> Vec<(&'a str, Field<'a>)> {
        let entries = self.entries();
        for (_, field) in entries.iter().filter(|(name, _)| !is_name(name)) {
            field.problem("needs a name of letters, digits, `-`, `_` and `.` only");
        }
        entries
    }

    /// A single value stands for a list of one.
    pub fn list(&self) -> Vec<Field<'a>> {
        let Some(values) = self.value.and_then(Value::as_array) else {
            return Vec::from_iter(self.present.then(|| self.clone()));
        };
        let item = |value: &'a Value| Field {
            at: value.span().map_or(self.at, |span| span.start),
            value: Some(value),
            table: value.as_inline_table().map(|table| table as &dyn TableLike),
            ..self.clone()
        };
        values.iter().map(item).collect()
    }

    /// A string with its `${NAME}`s filled in, or a number or boolean as it would be written.
    pub fn any_text(&self) -> Option<String> {
        match self.value {
            Some(Value::String(text)) => {
                self.reader.environment.expand(text.value()).map_err(|cause| self.problem(cause)).ok()
            }
            Some(Value::Integer(number)) => Some(number.value().to_string()),
            Some(Value::Float(number)) => Some(number.value().to_string()),
            Some(Value::Boolean(flag)) => Some(flag.value().to_string()),
            _ => self.expect(None, "a single value"),
        }
    }

    /// A string whose `${NAME}`s are left as they are.
    pub fn verbatim(&self) -> Option<String> {
        let text = self.value.and_then(Value::as_str).map(str::trim).filter(|text| !text.is_empty());
        self.expect(text.map(str::to_owned), "one command, in quotes")
    }

    /// Trimmed, and never empty.
    pub fn text(&self) -> Option<String> {
        let text = self.any_text()?;
        self.expect(Some(text.trim().to_owned()).filter(|text| !text.is_empty()), "filled in")
    }

    pub fn file_path(&self) -> Option<PathBuf> {
        let text = self.text()?;
        self.warn_of_bare_variable();
        let Ok(under_home) = Path::new(&text).strip_prefix("~") else { return Some(self.reader.folder.join(text)) };
        self.expect(
            self.reader.environment.home().map(|home| home.join(under_home)),
            "written without `~`, as HOME is not set",
        )
    }
}

/// The path of `key` in the table at `table`.
pub fn join(table: &str, key: &str) -> String {
    if table.is_empty() { key.to_owned() } else { format!("{table}.{key}") }
}

pub fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}
