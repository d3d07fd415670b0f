//! What the Telegram, Discord and Slack adapters share: connections, retries, taking events in order, and
//! gathering a message's words. The dashboard uses their HTTP server too.
//!
//! Internal to Baton: this crate has no stable API.

mod budget;
mod cache;
mod edits;
pub mod feed;
pub mod http;
pub mod retry;
pub mod server;
pub mod socket;
pub mod tls;
pub mod words;

use baton_bot_core::ports::adapter::{Finding, Part, Rejected, SendError, Span};
use baton_bot_core::time::Time;
use baton_bot_render::Dialect;
pub use budget::{Allowance, Budget};
pub use cache::Cache;
pub use edits::Edits;

/// A place's posts go out in order, so an attempt that is in doubt lies behind fewer messages of ours than this: the
/// rest of its post, and a draft.
pub const MOST_SINCE_DOUBT: usize = 10;

/// At most the first `most` parts.
pub fn render(markdown: &str, dialect: &dyn Dialect, most: usize) -> Vec<Part> {
    let messages = baton_bot_render::render(markdown, dialect).take(most);
    messages.map(|message| Part { markup: message.markup, plain: message.plain }).collect()
}

/// The first `most` UTF-16 units of `text`, which is within that limit however a platform counts characters.
pub fn clip(text: &str, most: usize) -> &str {
    let mut units = 0;
    let mut beyond = text.char_indices().skip_while(|(_, c)| {
        units += c.len_utf16();
        units <= most
    });
    &text[..beyond.next().map_or(text.len(), |(at, _)| at)]
}

/// A thread's name: one line of at most `most` characters, and never empty.
pub fn thread_name(title: &str, most: usize) -> String {
    let line = title.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.is_empty() { "Baton".to_owned() } else { clip(&line, most).to_owned() }
}

pub fn is_within(span: &Span, written: Time) -> bool {
    span.after.is_none_or(|after| after < written) && span.before.is_none_or(|before| written < before)
}

pub fn rejected(problem: impl Into<String>, fix: impl Into<String>) -> Rejected {
    Rejected { problem: problem.into(), fix: fix.into() }
}

/// The finding for a check that got no useful answer.
pub fn unreachable(platform: &str, error: &SendError) -> Finding {
    Finding::Failure(rejected(
        format!("{platform} could not be asked: {error}"),
        "Check the network and `api_url`. To trust a private certificate authority, set SSL_CERT_FILE.",
    ))
}
