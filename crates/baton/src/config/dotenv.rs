//! Reads a `.env` as python-dotenv does. Rust's parsers expand a bare `$name`, which silently changes a password.
//!
//! One thing differs: between double quotes `\$` is a plain `$`, as `baton init` writes it.

/// One assignment, or a line that is none.
pub struct Line {
    /// From 1.
    pub number: usize,
    pub binding: Option<(String, Vec<Piece>)>,
}

pub enum Piece {
    /// It may hold `${NAME}`.
    Text(String),
    Dollar,
}

pub fn parse(text: &str) -> Vec<Line> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut lines = Vec::new();
    let mut rest = text.as_str();
    let mut number = 1;
    while !rest.is_empty() {
        let before = rest;
        rest = skip_blanks(rest);
        if !rest.is_empty() && !rest.starts_with(['#', '\n']) {
            lines.push(Line { number, binding: binding(&mut rest) });
        }
        rest = rest.split_once('\n').map_or("", |(_, next)| next);
        number += before[..before.len() - rest.len()].matches('\n').count();
    }
    lines
}

/// Fills in `${NAME}` and `${NAME:-default}`.
pub fn resolve<'a>(pieces: &[Piece], lookup: impl Fn(&str) -> Option<&'a str>) -> String {
    let mut value = String::new();
    for piece in pieces {
        let Piece::Text(text) = piece else {
            value.push('$');
            continue;
        };
        let mut rest = text.as_str();
        while let Some((before, (inside, after))) =
            rest.split_once("${").and_then(|(before, after)| Some((before, after.split_once('}')?)))
        {
            let (name, default) = inside.split_once(":-").unwrap_or((inside, ""));
            let whole = &rest[before.len()..rest.len() - after.len()];
            value.extend([before, if name.contains(':') { whole } else { lookup(name).unwrap_or(default) }]);
            rest = after;
        }
        value.push_str(rest);
    }
    value
}

fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() && c != '\n')
}

/// Leaves `rest` on the last line that it read.
fn binding(rest: &mut &str) -> Option<(String, Vec<Piece>)> {
    if let Some(after) = rest.strip_prefix("export").filter(|after| after.starts_with([' ', '\t'])) {
        *rest = skip_blanks(after);
    }
    let end = rest.find(|c: char| c == '=' || c == '#' || c.is_whitespace()).unwrap_or(rest.len());
    let name = Some(rest[..end].trim_matches('\'').to_owned()).filter(|name| !name.is_empty())?;
    *rest = skip_blanks(&rest[end..]);
    let value = match rest.strip_prefix('=') {
        Some(after) if skip_blanks(after).starts_with(['"', '\'']) => {
            let (value, after) = quoted(skip_blanks(after))?;
            *rest = skip_blanks(after);
            value
        }
        Some(after) => return Some((name, vec![Piece::Text(unquoted(after).to_owned())])),
        None => Vec::new(),
    };
    (rest.is_empty() || rest.starts_with(['#', '\n'])).then_some((name, value))
}

/// A `#` begins a comment only after white space.
fn unquoted(text: &str) -> &str {
    let line = text.lines().next().unwrap_or_default();
    let comment = line.match_indices('#').map(|(at, _)| at).find(|at| line[..*at].ends_with(char::is_whitespace));
    line[..comment.unwrap_or(line.len())].trim()
}

/// The value, and what follows its closing quote.
fn quoted(text: &str) -> Option<(Vec<Piece>, &str)> {
    let mut chars = text.chars();
    let quote = chars.next()?;
    let mut pieces = Vec::new();
    let mut piece = String::new();
    loop {
        match chars.next()? {
            '\\' => match (quote, chars.next()?) {
                ('"', '$') => pieces.extend([Piece::Text(std::mem::take(&mut piece)), Piece::Dollar]),
                (_, plain @ ('\\' | '\'')) | ('"', plain @ '"') => piece.push(plain),
                ('"', letter) if let Some(at) = "abfnrtv".find(letter) => piece += &"\x07\x08\x0c\n\r\t\x0b"[at..=at],
                (_, other) => piece.extend(['\\', other]),
            },
            end if end == quote => break,
            other => piece.push(other),
        }
    }
    pieces.push(Piece::Text(piece));
    Some((pieces, chars.as_str()))
}

#[cfg(test)]
mod tests {
    use crate::config::Environment;

    fn read(text: &str) -> Environment {
        Environment::from_iter([("OUTER".into(), "o".into())]).with_file(".env".as_ref(), text)
    }

    #[test]
    fn values_are_those_that_python_gives() {
        for (line, value) in [
            ("A=pa$sw0rd-12345", "pa$sw0rd-12345"),
            (r#"A={"a":"b"}"#, r#"{"a":"b"}"#),
            (r"A=C:\Users\me", r"C:\Users\me"),
            (r#"A="C:\Users\me $OUTER""#, r"C:\Users\me $OUTER"),
            ("export A = Ana's chat # hers", "Ana's chat"),
            ("A=#1#2", "#1#2"),
            ("A=\"one\r\nB=two\\n\\\"\" # x", "one\nB=two\n\""),
            (r"A='it\'s \n'", r"it's \n"),
            ("OUTER=loses\nB=b\nA=${OUTER}${B}${NONE}${NONE:-d}${x:y}${", "obd${x:y}${"),
            ("A=1\nA=2", "2"),
        ] {
            let read = read(&format!("# before\n\n{line}\nZ=z"));
            assert_eq!((read.get("A"), read.get("Z"), read.warnings()), (Some(value), Some("z"), &[][..]), "{line}");
        }
    }

    #[test]
    fn what_init_writes_is_read_back() {
        assert_eq!(read(r#"A="\${OUTER}\\\$\"""#).get("A"), Some(r#"${OUTER}\$""#));
    }

    #[test]
    fn a_bad_line_is_named_by_its_number_and_spoils_no_other() {
        let read = read("A='1\n1'\nsome secret words\nB=\"never closed\nC=3");
        assert_eq!([read.get("A"), read.get("B"), read.get("C")], [Some("1\n1"), None, Some("3")]);
        assert_eq!(Vec::from_iter(read.warnings().iter().map(|warning| &warning[..7])), [".env:3:", ".env:4:"]);
    }
}
