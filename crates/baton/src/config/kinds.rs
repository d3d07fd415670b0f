//! The types that a key can have. Each says how a value is read, what editors are told, and how a default is shown.

use std::fmt::Display;
use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::rc::Rc;
use std::str::FromStr;
use std::time::Duration;

use secrecy::SecretString;
use url::Url;

use super::reader::Field;
use super::suggest::suggestion;

const UNLIMITED: &str = "unlimited";

/// What a value looks like in the file.
#[derive(Clone)]
pub enum Shape {
    Text,
    /// Text, or a number or flag that stands for text.
    Word,
    Number {
        least: u64,
        most: Option<u64>,
    },
    Flag,
    Choice(Vec<&'static str>),
    OrUnlimited(Box<Shape>),
    List(Box<Shape>),
    /// A table whose keys are the writer's own.
    Named(Box<Shape>),
    /// A table of declared keys.
    Table,
    /// A table of anything.
    Json,
}

type Read<T> = Box<dyn Fn(&Field) -> Option<T>>;

pub struct Kind<T> {
    pub shape: Shape,
    read: Read<T>,
    show: Rc<dyn Fn(&T) -> String>,
}

impl<T> Kind<T> {
    /// `read` is called only for a value that is present. It reports whatever makes it give `None`.
    pub fn new(shape: Shape, read: impl Fn(&Field) -> Option<T> + 'static) -> Self {
        Kind { shape, read: Box::new(read), show: Rc::new(|_| String::new()) }
    }

    /// How the manual writes a default.
    pub fn shown(self, show: impl Fn(&T) -> String + 'static) -> Self {
        Kind { show: Rc::new(show), ..self }
    }

    pub fn read(&self, field: &Field) -> Option<T> {
        if field.is_present() { (self.read)(field) } else { None }
    }

    pub fn show(&self, value: &T) -> String {
        (self.show)(value)
    }
}

pub fn code(value: impl Display) -> String {
    format!("`{value}`")
}

/// A whole number, with commas between its thousands.
pub fn grouped(number: impl Display) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len().saturating_sub(2)).rev().step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// Trimmed, and never empty.
pub fn text() -> Kind<String> {
    Kind::new(Shape::Text, |field| field.text()).shown(|text| code(text))
}

/// Like [`text`], for what people may write as a number.
pub fn word() -> Kind<String> {
    Kind { shape: Shape::Word, ..text() }
}

/// Just as it was written, even if empty.
pub fn any_text() -> Kind<String> {
    Kind::new(Shape::Word, |field| field.any_text())
}

/// A token or key, without the `Bot ` or `Bearer ` that was copied along with it.
pub fn secret() -> Kind<SecretString> {
    Kind::new(Shape::Text, |field| {
        let text = field.text()?;
        field.warn_of_bare_variable();
        let bare = ["Bot ", "Bearer "].iter().find_map(|scheme| text.strip_prefix(scheme)).unwrap_or(&text).trim();
        let bare = Some(bare).filter(|bare| bare.chars().all(|c| c.is_ascii_graphic()));
        let bare = field.expect(bare, "one word, with no space or unusual character in it")?;
        Some(field.keep_secret(bare))
    })
}

pub fn flag() -> Kind<bool> {
    Kind::new(Shape::Flag, |field| field.expect(field.text()?.to_lowercase().parse().ok(), "true or false"))
        .shown(|flag| code(flag))
}

pub fn at_least<T: TryFrom<u64> + Display>(least: u64) -> Kind<T> {
    whole_number(least, None, format!("a whole number, {least} or more"))
}

pub fn within<T: TryFrom<u64> + Display>(range: RangeInclusive<u64>) -> Kind<T> {
    let (least, most) = range.into_inner();
    whole_number(least, Some(most), format!("a whole number from {least} to {most}"))
}

fn whole_number<T: TryFrom<u64> + Display>(least: u64, most: Option<u64>, expected: String) -> Kind<T> {
    let range = least..=most.unwrap_or(u64::MAX);
    let read = move |field: &Field| {
        let number = u64::from_str(&field.text()?).ok().filter(|number| range.contains(number));
        field.expect(number.and_then(|number| T::try_from(number).ok()), &expected)
    };
    Kind::new(Shape::Number { least, most }, read).shown(|number| grouped(number))
}

/// A number that may have a fraction.
pub fn amount() -> Kind<f64> {
    let read = |field: &Field| {
        let number = field.text()?.parse().ok().filter(|number| (0.0..=1e9).contains(number));
        field.expect(number, "a number from 0 to a billion")
    };
    Kind::new(Shape::Number { least: 0, most: None }, read).shown(f64::to_string)
}

pub fn seconds() -> Kind<Duration> {
    span(1)
}

pub fn minutes() -> Kind<Duration> {
    span(60)
}

pub fn days() -> Kind<Duration> {
    span(86_400)
}

fn span(unit_seconds: u32) -> Kind<Duration> {
    let read = move |field: &Field| {
        let span = Duration::from_secs_f64(amount().read(field)? * f64::from(unit_seconds));
        field.expect(Some(span).filter(|span| !span.is_zero()), "more than 0")
    };
    Kind::new(amount().shape, read).shown(move |span| grouped((*span / unit_seconds).as_secs()))
}

/// `"unlimited"` gives `None`.
pub fn or_unlimited<T: 'static>(limit: Kind<T>) -> Kind<Option<T>> {
    let shape = Shape::OrUnlimited(Box::new(limit.shape.clone()));
    let show = limit.show.clone();
    Kind::new(shape, move |field| if field.text()? == UNLIMITED { Some(None) } else { limit.read(field).map(Some) })
        .shown(move |limit| limit.as_ref().map_or(code(UNLIMITED), &*show))
}

/// One of a fixed set. `noun` is what an error calls it.
pub fn choice<T>(noun: &'static str, choices: impl IntoIterator<Item = (&'static str, T)>) -> Kind<T>
where
    T: Copy + PartialEq + 'static,
{
    let choices = Vec::from_iter(choices);
    let mut names = Vec::from_iter(choices.iter().map(|(name, _)| *name));
    names.sort_unstable();
    let readable = choices.clone();
    Kind::new(Shape::Choice(names), move |field| pick(field, noun, &readable))
        .shown(move |value| choices.iter().filter(|(_, choice)| choice == value).map(|(name, _)| code(name)).collect())
}

/// The name of something else in the config.
pub fn name_of<'n, T: Display + Clone + 'static>(
    noun: &'static str,
    names: impl IntoIterator<Item = &'n T>,
) -> Kind<T> {
    let choices = Vec::from_iter(names.into_iter().map(|name| (name.to_string(), name.clone())));
    Kind::new(Shape::Text, move |field| pick(field, noun, &choices))
}

fn pick<T: Clone>(field: &Field, noun: &str, choices: &[(impl AsRef<str>, T)]) -> Option<T> {
    let written = field.text()?;
    let found = choices.iter().find(|(name, _)| name.as_ref() == written);
    if found.is_none() {
        field.problem(format!("names no {noun}. {}", suggestion(&written, choices.iter().map(|(name, _)| name))));
    }
    found.map(|(_, value)| value.clone())
}

pub fn url() -> Kind<Url> {
    Kind::new(Shape::Text, |field| {
        let url = field.text()?.parse().ok().filter(|url: &Url| matches!(url.scheme(), "http" | "https"));
        let url = field.expect(url, "an address that starts with http:// or https://")?;
        url.password().map(|password| field.keep_secret(password));
        Some(url)
    })
}

/// Somewhere to listen. An error shows `example_port`.
pub fn address(example_port: u16) -> Kind<SocketAddr> {
    Kind::new(Shape::Text, move |field| {
        field.expect(field.text()?.parse().ok(), format!("an address and port, such as 127.0.0.1:{example_port}"))
    })
}

pub fn path() -> Kind<PathBuf> {
    Kind::new(Shape::Text, |field| field.file_path())
}

/// The path of a folder that should be there already.
pub fn folder() -> Kind<PathBuf> {
    Kind::new(Shape::Text, |field| {
        let path = field.file_path()?;
        if !path.is_dir() {
            field.warn(format!("is {}, and there is no such folder. Baton would make an empty one", path.display()));
        }
        Some(path)
    })
}

/// A single value stands for a list of one.
pub fn list<T: 'static>(item: Kind<T>) -> Kind<Vec<T>> {
    let shape = Shape::List(Box::new(item.shape.clone()));
    let show = item.show.clone();
    Kind::new(shape, move |field| Some(field.list().iter().filter_map(|field| item.read(field)).collect()))
        .shown(move |items: &Vec<T>| Vec::from_iter(items.iter().map(&*show)).join(", "))
}

/// A table of declared keys, to be opened with [`Field::to_table`].
pub fn table() -> Kind<()> {
    Kind::new(Shape::Table, |_| Some(()))
}

/// Such tables under names of the writer's own, to be listed with [`Field::named`] or [`Field::entries`].
pub fn tables() -> Kind<()> {
    Kind::new(Shape::Named(Box::new(Shape::Table)), |_| Some(()))
}
