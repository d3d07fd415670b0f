//! Declares keys. A key is declared where it is read, once:
//!
//! ```text
//! turn_steps: table.key("turn_steps", at_least(1), "model requests in one turn").or(usual.turn_steps),
//! ```
//!
//! Its reading, its errors, its entry in the JSON Schema and its row in the manual all follow from that. Declare a key
//! whatever other keys say: an undeclared key is refused as unknown.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use super::kinds::{self, Kind, Shape};
use super::reader::Field;
use super::suggest::suggestion;

/// What editors and the manual are told of a key.
pub struct Declaration {
    /// The path of its table.
    pub table: String,
    #[cfg_attr(not(test), allow(dead_code, reason = "only the manual has headings"))]
    pub heading: Option<&'static str>,
    pub name: &'static str,
    pub shape: Shape,
    pub meaning: &'static str,
    /// In Markdown. Empty where there is none.
    pub default: String,
    pub required: bool,
}

/// A table of declared keys.
pub struct Table<'a> {
    known: Rc<KnownKeys<'a>>,
    heading: Option<&'static str>,
}

/// Dropping it reports every key that nobody declared.
struct KnownKeys<'a> {
    field: Field<'a>,
    names: RefCell<Vec<&'static str>>,
}

impl<'a> Table<'a> {
    pub fn new(field: Field<'a>) -> Self {
        Table { known: Rc::new(KnownKeys { field, names: RefCell::default() }), heading: None }
    }

    pub fn key<T>(&self, name: &'static str, kind: Kind<T>, meaning: &'static str) -> Key<'a, T> {
        self.known.names.borrow_mut().push(name);
        let mut declarations = self.reader.declarations.borrow_mut();
        let index = declarations.len();
        declarations.push(Declaration {
            table: self.path().to_owned(),
            heading: self.heading,
            name,
            shape: kind.shape.clone(),
            meaning,
            default: String::new(),
            required: false,
        });
        Key { field: self.child(name), kind, index }
    }

    /// Declares a table within this table.
    pub fn table(&self, name: &'static str, meaning: &'static str) -> Table<'a> {
        self.key(name, kinds::table(), meaning).to_table()
    }

    /// The same table, for keys that the manual lists under another heading than the table's path.
    pub fn under(&self, heading: &'static str) -> Table<'a> {
        Table { known: self.known.clone(), heading: Some(heading) }
    }
}

impl<'a> Deref for Table<'a> {
    type Target = Field<'a>;

    fn deref(&self) -> &Field<'a> {
        &self.known.field
    }
}

impl Drop for KnownKeys<'_> {
    fn drop(&mut self) {
        let names = self.names.borrow();
        for key in self.field.written_keys().filter(|key| !names.contains(key)) {
            self.field.child(key).problem(format!("is not a setting. {}", suggestion(key, names.iter())));
        }
    }
}

/// A declared key, which the file may or may not have.
pub struct Key<'a, T> {
    field: Field<'a>,
    kind: Kind<T>,
    /// Of its [`Declaration`].
    index: usize,
}

impl<T> Key<'_, T> {
    /// `None`: the key is absent, or its value is wrong and has been reported.
    pub fn get(&self) -> Option<T> {
        self.kind.read(&self.field)
    }

    pub fn or(&self, default: T) -> T {
        self.reader.declarations.borrow_mut()[self.index].default = self.kind.show(&default);
        self.get().unwrap_or(default)
    }

    pub fn or_empty(&self) -> T
    where
        T: Default,
    {
        self.get().unwrap_or_default()
    }

    /// Describes a default that depends on other keys or on the machine.
    pub fn default_is(self, description: impl Into<String>) -> Self {
        self.reader.declarations.borrow_mut()[self.index].default = description.into();
        self
    }

    pub fn required(self) -> Self {
        self.reader.declarations.borrow_mut()[self.index].required = true;
        self.report_if_missing();
        self
    }

    /// Reads a key that other keys have made necessary.
    pub fn needed(&self) -> Option<T> {
        self.report_if_missing();
        self.get()
    }
}

impl<'a, T> Deref for Key<'a, T> {
    type Target = Field<'a>;

    fn deref(&self) -> &Field<'a> {
        &self.field
    }
}
