//! Searches journals for what no longer fits in a window.
//!
//! The unit is a sentence. Better matches come first; among equals, one of each kind of sentence before any repeat of
//! it, so that a chatty log cannot bury the one line that matters; then what people wrote; then the latest.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::base::text;
use crate::state::session::events::SessionEvent;
use crate::types::transcript::CallId;

const MAX_HITS: usize = 20;
const MAX_TERMS: usize = 12;
const MORE: &str = "\n[More matched. Add words to narrow it.]";
const MAX_SENTENCE_BYTES: usize = 400;
/// The most that is shown on each side of a sentence, when there is room.
const MAX_MARGIN_BYTES: usize = 300;

/// Is fed journals from the oldest event to the latest, and keeps only the best sentences.
pub struct Search {
    phrase: String,
    terms: Vec<String>,
    /// Best first.
    hits: Vec<Hit>,
    seen: u64,
    /// How many sentences matched at all.
    matches: usize,
    /// Earlier searches would only find themselves.
    searches: BTreeSet<CallId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    User,
    Assistant,
    Tool,
}

struct Hit {
    score: usize,
    /// A later sentence differs from it in its numbers at most.
    repeated: bool,
    source: Source,
    position: u64,
    shape: String,
    before: String,
    sentence: String,
    after: String,
}

impl Search {
    pub fn new(query: &str) -> Self {
        let phrase = query.trim().to_lowercase();
        let words = phrase.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        let terms = words.filter(|word| !word.is_empty()).take(MAX_TERMS).map(str::to_owned).collect();
        Search { phrase, terms, hits: Vec::new(), seen: 0, matches: 0, searches: BTreeSet::new() }
    }

    pub fn feed(&mut self, event: &SessionEvent) {
        match event {
            SessionEvent::Opened(_) => self.searches.clear(),
            SessionEvent::Queued(waiting) => self.consider(Source::User, &waiting.text),
            SessionEvent::Prefaced { text, .. } | SessionEvent::Gathered { text, .. } => {
                self.consider(Source::User, text)
            }
            SessionEvent::Replied { message, .. } => {
                self.consider(Source::Assistant, &message.text);
                for call in &message.calls {
                    match call.name.as_str() {
                        "recall" => drop(self.searches.insert(call.id)),
                        _ => self.consider(Source::Assistant, &call.summary()),
                    }
                }
            }
            SessionEvent::CallEnded { result, .. } if !self.searches.remove(&result.call) => {
                self.consider(Source::Tool, &result.text)
            }
            _ => {}
        }
    }

    fn consider(&mut self, source: Source, text: &str) {
        let mut end = 0;
        for sentence in sentences(text) {
            let start = end;
            end += sentence.len();
            let folded = sentence.to_lowercase();
            let score = self.score(&folded);
            self.matches += usize::from(score > 0);
            if score == 0 || self.hits.get(MAX_HITS - 1).is_some_and(|worst| worst.score > score) {
                continue;
            }
            let shape: String = folded.chars().filter(|c| c.is_alphabetic()).collect();
            self.hits.retain(|old| old.sentence.trim() != sentence.trim());
            self.hits.iter_mut().for_each(|old| old.repeated |= old.shape == shape);
            let before = text[text.ceil_char_boundary(start.saturating_sub(MAX_MARGIN_BYTES))..start].to_owned();
            let after = text[end..text.floor_char_boundary(end + MAX_MARGIN_BYTES)].to_owned();
            self.seen += 1;
            self.hits.push(Hit {
                score,
                repeated: false,
                source,
                position: self.seen,
                shape,
                before,
                sentence: sentence.into(),
                after,
            });
            self.hits.sort_by_key(|hit| (Reverse(hit.score), hit.repeated, hit.source, Reverse(hit.position)));
            self.hits.truncate(MAX_HITS);
        }
    }

    /// Longer terms are rarer, so they count for more, and whole words count for more than parts of words.
    fn score(&self, sentence: &str) -> usize {
        let is_edge = |c: Option<char>| !c.is_some_and(char::is_alphanumeric);
        let weigh = |term: &String| {
            let stands_alone = |at: usize| {
                is_edge(sentence[..at].chars().next_back()) && is_edge(sentence[at + term.len()..].chars().next())
            };
            sentence
                .match_indices(term)
                .map(|(at, _)| term.len() * (1 + usize::from(stands_alone(at))))
                .max()
                .unwrap_or(0)
        };
        self.terms.iter().chain([&self.phrase]).map(weigh).sum()
    }

    /// As many hits as `room` bytes hold. What is left over shows the text around the best of them.
    pub fn finish(mut self, room: usize) -> String {
        let mut left = room.saturating_sub(MORE.len());
        let found = self.hits.len();
        self.hits.retain(|hit| left.checked_sub(hit.sentence.len() + 20).map(|rest| left = rest).is_some());
        let is_cut = self.hits.len() < found;
        let shown = self.hits.iter().map(|hit| {
            let margin = left / 4;
            let before = &hit.before[hit.before.ceil_char_boundary(hit.before.len().saturating_sub(margin))..];
            let after = &hit.after[..hit.after.floor_char_boundary(margin)];
            left -= before.len() + after.len();
            let source = format!("{:?}", hit.source).to_lowercase();
            format!("[{source}] {}", text::line(&format!("{before}{}{after}", hit.sentence), usize::MAX))
        });
        let shown = shown.collect::<Vec<_>>().join("\n");
        if shown.is_empty() {
            "Nothing in the journal matches. Try other words.".into()
        } else if self.matches > MAX_HITS || is_cut {
            shown + MORE
        } else {
            shown
        }
    }
}

/// All of `text`, cut after each line, each sentence, and each overlong run of words.
fn sentences(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = &text[..text.floor_char_boundary(MAX_SENTENCE_BYTES)];
        let ends = ["\n", ". ", "? ", "! "].iter().filter_map(|end| Some(most.find(end)? + end.len())).min();
        let between_words = most.rfind(' ').filter(|_| most.len() < text.len()).map(|space| space + 1);
        let (sentence, rest) = text.split_at(ends.or(between_words).unwrap_or(most.len()));
        text = rest;
        (!sentence.is_empty()).then_some(sentence)
    })
}
