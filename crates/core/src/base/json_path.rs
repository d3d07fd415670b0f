//! Finds the field that a position in JSON text lies in.

use std::fmt;

#[derive(Default)]
pub(super) struct JsonPath<'a> {
    levels: Vec<Level<'a>>,
    /// The most levels that were open at once on the way.
    pub deepest: usize,
}

enum Level<'a> {
    Item(usize),
    /// `None` until the colon after its name.
    Field(Option<&'a str>),
}

impl<'a> JsonPath<'a> {
    pub fn at_end_of(json: &'a str) -> Self {
        let mut path = JsonPath::default();
        let mut last_string = "";
        let mut bytes = json.bytes().enumerate();
        while let Some((at, byte)) = bytes.next() {
            match (byte, path.levels.last_mut()) {
                (b'"', _) => last_string = &json[at + 1..end_of_string(&mut bytes).unwrap_or(json.len())],
                (b'[', _) => path.levels.push(Level::Item(0)),
                (b'{', _) => path.levels.push(Level::Field(None)),
                (b']' | b'}', _) => drop(path.levels.pop()),
                (b':', Some(Level::Field(name))) => *name = Some(last_string),
                (b',', Some(Level::Field(name))) => *name = None,
                (b',', Some(Level::Item(index))) => *index += 1,
                _ => {}
            }
            path.deepest = path.deepest.max(path.levels.len());
        }
        path
    }
}

fn end_of_string(bytes: &mut impl Iterator<Item = (usize, u8)>) -> Option<usize> {
    loop {
        match bytes.next()? {
            (at, b'"') => return Some(at),
            (_, b'\\') => bytes.next()?,
            other => other,
        };
    }
}

/// A map's keys come as fields do, and may be people's words. So only what is spelt like a field is shown.
impl fmt::Display for JsonPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_field = |name: &str| name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        let names = self.levels.iter().filter_map(|level| match level {
            Level::Item(index) => Some(format!("[{index}]")),
            Level::Field(name) => name.map(|name| if is_field(name) { name } else { "?" }.into()),
        });
        f.write_str(&Vec::from_iter(names).join("."))
    }
}
