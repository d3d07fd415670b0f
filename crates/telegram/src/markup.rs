//! Telegram's HTML.

use baton_bot_render::{Block, Dialect, Kind, Message, Span, utf16_len};

/// Of 4,096, which leaves room for a mention and a repeat mark.
const MOST_UNITS: usize = 3900;
const MOST_MARKUP_BYTES: usize = 30_000;
/// Telegram ignores entities past 100, and text that was meant as code could then ping.
const MOST_ENTITIES: usize = 95;
/// Has no width, and keeps Telegram from finding a mention, command or link.
const WORD_JOINER: char = '\u{2060}';

pub struct Html;

impl Dialect for Html {
    fn markup(&self, blocks: &[Block]) -> String {
        Block::join(blocks, |block| {
            let inline = || block.spans.iter().map(span).collect::<String>();
            match &block.kind {
                Kind::Text => inline(),
                Kind::Quote => format!("<blockquote>{}</blockquote>", inline()),
                Kind::Code { language } if language.is_empty() => format!("<pre>{}</pre>", escape(&block.text())),
                Kind::Code { language } => {
                    format!("<pre><code class=\"language-{language}\">{}</code></pre>", escape(&block.text()))
                }
            }
        })
    }

    fn disarm(&self, plain: String) -> String {
        disarm(&plain)
    }

    fn fits(&self, message: &Message) -> bool {
        utf16_len(&message.plain) <= MOST_UNITS
            && message.markup.len() <= MOST_MARKUP_BYTES
            && message.markup.matches("</").count() <= MOST_ENTITIES
    }
}

fn span(span: &Span) -> String {
    let style = &span.style;
    let mut html = escape(&if style.code && style.link.is_none() { span.text.clone() } else { disarm(&span.text) });
    if let Some(address) = &style.link {
        html = format!("<a href=\"{}\">{html}</a>", escape(address));
    } else if style.code {
        // Code can neither hold another style nor be held by one.
        return format!("<code>{html}</code>");
    }
    for (_, tag) in [(style.bold, "b"), (style.italic, "i"), (style.struck, "s")].iter().filter(|(on, _)| *on) {
        html = format!("<{tag}>{html}</{tag}>");
    }
    html
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Breaks up `@name`, `/command` and `tg://`. The text may go on in another style, so its ends count as the worst case.
pub fn disarm(text: &str) -> String {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        safe.push(c);
        let before = &text[..at];
        let after = &text[at + c.len_utf8()..];
        let starts_name = || !before.ends_with(in_name) && after.chars().next().is_none_or(in_name);
        let in_path = || before.ends_with('/') || after.trim_start_matches(in_name).starts_with('/');
        let ends_scheme = || {
            let scheme = before[before.floor_char_boundary(at.saturating_sub(2))..].to_ascii_lowercase();
            "tg".ends_with(&scheme) && after.chars().next().is_none_or(|next| next == '/')
        };
        if c == '@' && starts_name() || c == '/' && starts_name() && !in_path() || c == ':' && ends_scheme() {
            safe.push(WORD_JOINER);
        }
    }
    safe
}
