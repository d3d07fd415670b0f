//! Discord's Markdown. Pings are stopped by `allowed_mentions` on each message, not here.

use baton_bot_render::{Block, Dialect, Kind, Message, Span, utf16_len};

/// Of 2,000, which leaves room for a mention and a repeat mark.
const MOST_UNITS: usize = 1940;
/// Keeps apart marks that would otherwise be read as one. Nothing can be escaped in code.
const GAP: &str = "\u{200b}";

pub struct Markdown;

impl Dialect for Markdown {
    fn markup(&self, blocks: &[Block]) -> String {
        Block::join(blocks, |block| match &block.kind {
            Kind::Text => inline(&block.spans),
            Kind::Quote => format!("> {}", inline(&block.spans).replace('\n', "\n> ")),
            Kind::Code { language } => format!("```{language}\n{}\n```", part_backticks(&block.text(), 2)),
        })
    }

    fn fits(&self, message: &Message) -> bool {
        utf16_len(&message.markup).max(utf16_len(&message.plain)) <= MOST_UNITS
    }
}

fn inline(spans: &[Span]) -> String {
    let mut markup = String::new();
    for span in spans {
        // Marks must touch the words that they style.
        let words = span.text.trim();
        let (before, after) = span.text.split_once(words).filter(|_| !words.is_empty()).unwrap_or((&span.text, ""));
        markup += before;
        if !words.is_empty() {
            let styled = styled(span, words);
            if markup.ends_with(['*', '~', '`']) && styled.starts_with(['*', '~', '`']) {
                markup += GAP;
            }
            markup += &(styled + after);
        }
    }
    markup
}

fn styled(span: &Span, words: &str) -> String {
    let style = &span.style;
    let mut markup = match words.contains('`') {
        _ if !style.code => escape(words),
        true => format!("`` {} ``", part_backticks(words, 1)),
        false => format!("`{words}`"),
    };
    // Angle brackets keep previews away. Discord does not mask a link whose label looks like another address.
    match &style.link {
        Some(address) if span.is_address() => markup = format!("<{address}>"),
        Some(address) if words.contains("://") || words.contains(['\n', '[', ']']) => {
            markup += &format!(" (<{address}>)")
        }
        Some(address) => markup = format!("[{markup}](<{address}>)"),
        None => {}
    }
    for (_, mark) in [(style.italic, "*"), (style.bold, "**"), (style.struck, "~~")].iter().filter(|(on, _)| *on) {
        markup = format!("{mark}{markup}{mark}");
    }
    markup
}

/// Leaves no more than `most` backticks in a row.
fn part_backticks(code: &str, most: usize) -> String {
    let mut parted = String::with_capacity(code.len());
    let mut run = 0;
    for c in code.chars() {
        run = if c == '`' { run + 1 } else { 0 };
        if run > most {
            parted += GAP;
            run = 1;
        }
        parted.push(c);
    }
    parted
}

pub fn escape(text: &str) -> String {
    let in_word = |c: char| c.is_ascii_alphanumeric();
    let mut escaped = String::with_capacity(text.len());
    let mut starts_line = true;
    for (at, c) in text.char_indices() {
        let before = &text[..at];
        let after = &text[at + c.len_utf8()..];
        let is_mark = match c {
            '\\' | '*' | '~' | '`' | '|' | '<' | '[' => true,
            '_' => !(before.ends_with(in_word) && after.starts_with(in_word)),
            '#' | '>' | '-' => starts_line,
            _ => false,
        };
        if is_mark {
            escaped.push('\\');
        }
        escaped.push(c);
        starts_line = c == '\n' || starts_line && c.is_whitespace();
    }
    escaped
}
