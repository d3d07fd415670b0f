//! The escapes and `<…>` sequences in the text that Slack sends.

use crate::markup::unescape;

enum Piece<'a> {
    Text(&'a str),
    /// `<@U1>`, `<#C1|dev>`, `<!here>` or `<https://a.example|label>`.
    Sequence {
        target: &'a str,
        label: &'a str,
    },
}

fn pieces(text: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut parts = text.split('<');
    let first = parts.next().map(Piece::Text);
    first.into_iter().chain(parts.flat_map(|part| {
        let sequence = part.split_once('>').and_then(|(sequence, rest)| {
            let (target, label) = sequence.split_once('|').unwrap_or((sequence, ""));
            let is_address = target.contains(':') && !target.contains(' ');
            (is_address || target.starts_with(['@', '#', '!'])).then_some((target, label, rest))
        });
        match sequence {
            Some((target, label, rest)) => [Piece::Sequence { target, label }, Piece::Text(rest)],
            // Apps do not always escape.
            None => [Piece::Text("<"), Piece::Text(part)],
        }
    }))
}

/// The people and channels that it gives no name for, as `@U1` and `#C1`.
pub fn unnamed(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter_map(|piece| match piece {
        Piece::Sequence { target, label: "" } if target.starts_with(['@', '#']) => Some(target),
        _ => None,
    })
}

/// The id of each person whom it mentions, with any label.
pub fn people(text: &str) -> Vec<(String, String)> {
    let person = |piece| match piece {
        Piece::Sequence { target, label } => Some((target.strip_prefix('@')?.to_owned(), unescape(label))),
        Piece::Text(_) => None,
    };
    pieces(text).filter_map(person).collect()
}

pub fn mentions(text: &str, user: &str) -> bool {
    pieces(text).any(|piece| matches!(piece, Piece::Sequence { target, .. } if target.strip_prefix('@') == Some(user)))
}

/// Of a person, or of a group of them.
pub fn begins_with_a_mention(text: &str) -> bool {
    ["<@", "<!subteam^"].iter().any(|start| text.trim_start().starts_with(start))
}

/// As people see it, with each link's address and without any mention of the user `hidden`.
pub fn plain(text: &str, hidden: Option<&str>, name: impl Fn(&str) -> Option<String>) -> String {
    let shown = pieces(text).map(|piece| {
        let (target, label) = match piece {
            Piece::Text(text) => return unescape(text),
            Piece::Sequence { target, label } => (unescape(target), unescape(label)),
        };
        match (target.split_at_checked(1), &*label) {
            (Some(("@", user)), _) if hidden == Some(user) => String::new(),
            (Some((sigil @ ("@" | "#"), id)), "") => format!("{sigil}{}", name(&target).as_deref().unwrap_or(id)),
            (Some((sigil @ ("@" | "#"), _)), _) => format!("{sigil}{label}"),
            (Some(("!", group)), "") => format!("@{group}"),
            (_, "") => target,
            _ if target.starts_with('!') || is_its_own_address(&label, &target) => label,
            _ => format!("{label} ({target})"),
        }
    });
    shown.collect::<String>().trim().to_owned()
}

/// Slack links what looks like an address by itself, as in `<http://notes.md|notes.md>`.
fn is_its_own_address(label: &str, address: &str) -> bool {
    matches!(address.strip_suffix(label), Some("" | "http://" | "https://" | "mailto:" | "tel:"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_keeps_its_address_unless_its_label_is_that() {
        for (sent, read) in [
            ("<https://tracker.example/browse/OPS-12|OPS-12>", "OPS-12 (https://tracker.example/browse/OPS-12)"),
            ("<http://notes.md|notes.md> <mailto:a@b.example|a@b.example>", "notes.md a@b.example"),
            ("<https://a.example?a=1&amp;b>", "https://a.example?a=1&b"),
            ("<!date^1700000000^{date}|14 Nov> <!subteam^S1|@ops>", "14 Nov @ops"),
            ("Vec<String> if a < b: c > d", "Vec<String> if a < b: c > d"),
        ] {
            assert_eq!(plain(sent, None, |_| None), read);
        }
    }
}
