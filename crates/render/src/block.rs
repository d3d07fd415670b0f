//! Parsed text. It is flat, because chat apps nest almost nothing: a list item is a line that starts with its marker.

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Block {
    pub kind: Kind,
    /// A code block has one span, with no style.
    pub spans: Vec<Span>,
    /// No blank line stands between this block and the one before.
    pub tight: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Text,
    Quote,
    /// `language` is empty, or a short word that is safe in any markup.
    Code {
        language: String,
    },
}

/// Text in one style. It is never empty, and holds no control character but line feeds and tabs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Span {
    pub text: String,
    pub style: Style,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Style {
    pub bold: bool,
    pub italic: bool,
    pub struck: bool,
    pub code: bool,
    /// An `http` or `https` address, with no space, quotation mark, backtick or angle bracket.
    pub link: Option<String>,
}

impl Span {
    pub(crate) fn unstyled(text: impl Into<String>) -> Self {
        Span { text: text.into(), style: Style::default() }
    }

    /// Whether it is an address that shows itself.
    pub fn is_address(&self) -> bool {
        self.style.link.as_ref() == Some(&self.text)
    }
}

impl Block {
    /// Writes each block, with the line breaks that belong between them.
    pub fn join(blocks: &[Block], write: impl Fn(&Block) -> String) -> String {
        let mut text = String::new();
        for (index, block) in blocks.iter().enumerate() {
            if index > 0 {
                text += block.gap();
            }
            text += &write(block);
        }
        text
    }

    /// What separates it from the block before.
    pub fn gap(&self) -> &'static str {
        if self.tight { "\n" } else { "\n\n" }
    }

    /// Its characters alone.
    pub fn text(&self) -> String {
        self.spans.iter().map(|span| span.text.as_str()).collect()
    }

    /// As it reads with no markup: links spelled out, and quoted lines marked.
    pub fn plain(&self) -> String {
        let text = spell_out(&self.spans);
        if self.kind == Kind::Quote { format!("> {}", text.replace('\n', "\n> ")) } else { text }
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.spans.iter().all(|span| span.text.trim().is_empty())
    }
}

/// The part between two byte offsets in the spans' text.
pub(crate) fn slice(spans: &[Span], from: usize, to: usize) -> Vec<Span> {
    let mut part = Vec::new();
    let mut start = 0;
    for span in spans {
        if start >= to {
            break;
        }
        let within = |offset: usize| offset.saturating_sub(start).min(span.text.len());
        let text = &span.text[within(from)..within(to)];
        if !text.is_empty() {
            let mut style = span.style.clone();
            // As a link, a piece of an address would be spelled out, and so be longer than the whole.
            style.link.take_if(|_| text.len() < span.text.len() && span.is_address());
            part.push(Span { text: text.to_owned(), style });
        }
        start += span.text.len();
    }
    part
}

pub(crate) fn spell_out(spans: &[Span]) -> String {
    let mut text = String::new();
    for run in spans.chunk_by(|a, b| a.style.link == b.style.link) {
        let label: String = run.iter().map(|span| span.text.as_str()).collect();
        text += &label;
        if let Some(address) = run[0].style.link.as_ref().filter(|address| **address != label) {
            text += &format!(" ({address})");
        }
    }
    text
}
