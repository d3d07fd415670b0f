//! Slack's rich text, as a JSON array of its elements. Unlike `mrkdwn` it takes text as it is, so a `*` in a sentence
//! stays one and nothing in it can ping.

use baton_bot_render::{Block, Dialect, Kind, Message, Span};
use slack_morphism::SlackRelaxedUrl;
use slack_morphism::blocks::{
    SlackRichTextElement, SlackRichTextInlineElement, SlackRichTextLink, SlackRichTextPreformatted, SlackRichTextQuote,
    SlackRichTextSection, SlackRichTextStyle, SlackRichTextText,
};

/// Of the 4,000 that an edit's plain text may have, which leaves room for a mention and a repeat mark.
const MOST_PLAIN_BYTES: usize = 3900;
/// Slack states no limit for blocks, but is reported to refuse them from about 13,000 characters.
const MOST_MARKUP_BYTES: usize = 12_000;

pub struct RichText;

impl Dialect for RichText {
    fn markup(&self, blocks: &[Block]) -> String {
        // Slack starts each element on a new line, so a run of paragraphs is one element.
        let runs = blocks.chunk_by(|a, b| a.kind == b.kind && !matches!(a.kind, Kind::Code { .. }));
        serde_json::to_string(&Vec::from_iter(runs.map(element))).unwrap_or_default()
    }

    fn disarm(&self, plain: String) -> String {
        escape(&plain)
    }

    fn fits(&self, message: &Message) -> bool {
        message.plain.len() <= MOST_PLAIN_BYTES && message.markup.len() <= MOST_MARKUP_BYTES
    }
}

fn element(run: &[Block]) -> SlackRichTextElement {
    let mut spans: Vec<Span> = Vec::new();
    for (index, block) in run.iter().enumerate() {
        let gap = (index > 0).then(|| Span { text: block.gap().into(), ..Span::default() });
        for span in gap.iter().chain(&block.spans) {
            match spans.last_mut().filter(|last| last.style == span.style) {
                Some(last) => last.text += &span.text,
                None => spans.push(span.clone()),
            }
        }
    }
    let pieces = spans.into_iter().map(piece).collect();
    match run[0].kind {
        Kind::Text => SlackRichTextSection::new(pieces).into(),
        Kind::Quote => SlackRichTextQuote::new(pieces).into(),
        Kind::Code { .. } => SlackRichTextPreformatted::new(pieces).into(),
    }
}

fn piece(Span { text, style }: Span) -> SlackRichTextInlineElement {
    let look = SlackRichTextStyle::new()
        .opt_bold(style.bold.then_some(true))
        .opt_italic(style.italic.then_some(true))
        .opt_strike(style.struck.then_some(true))
        .opt_code(style.code.then_some(true));
    let look = Some(look).filter(|look| *look != SlackRichTextStyle::new());
    match style.link {
        Some(url) => SlackRichTextLink::new(SlackRelaxedUrl(url.to_string())).with_text(text).opt_style(look).into(),
        None => SlackRichTextText::new(text).opt_style(look).into(),
    }
}

/// This also disarms `<!channel>` and `<@U…>`.
pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}
