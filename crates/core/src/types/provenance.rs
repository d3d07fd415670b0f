//! Where a model's knowledge came from, which decides whether an address that it writes can be a leak.
//!
//! A page or a stranger can talk a model into anything, and an address can carry a file's text. So a model that has
//! seen both fetches unasked only the addresses that it was given.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::ids::digest;
use crate::types::tool::ToolSpec;

/// Older ones are forgotten, and then need approval too.
const MAX_ADDRESSES: usize = 1_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Provenance {
    pub(crate) files: bool,
    /// A page, or the words of someone who may not be let in.
    pub(crate) strangers: bool,
    /// Digests of the addresses that people and pages gave, latest last.
    addresses: Vec<String>,
}

impl Provenance {
    pub(crate) fn of_file() -> Self {
        Provenance { files: true, ..Provenance::default() }
    }

    /// Of what another session wrote or was shown, which may be anything.
    pub(crate) fn unknown() -> Self {
        Provenance { files: true, strangers: true, addresses: Vec::new() }
    }

    pub(crate) fn of_person(text: &str) -> Self {
        Provenance { addresses: addresses_in(text).collect(), ..Provenance::default() }
    }

    pub(crate) fn of_stranger(text: &str) -> Self {
        Provenance { strangers: true, ..Provenance::of_person(text) }
    }

    /// A file gives no address, and nor does an echo: the model may have written either.
    pub(crate) fn of_result(tool: &ToolSpec, arguments: &str, result: &str) -> Self {
        let mut source = if tool.shows_pages { Provenance::of_stranger(result) } else { Provenance::default() };
        if tool.shows_pages {
            let echoed: BTreeSet<_> = addresses_in(&arguments.replace("\\/", "/")).collect();
            source.addresses.retain(|address| !echoed.contains(address));
        }
        Provenance { files: tool.shows_files, ..source }
    }

    /// Of text that this model wrote for another.
    pub(crate) fn of_writing(&self, text: &str) -> Self {
        let addresses = addresses_in(text).filter(|address| self.allows_digest(address)).collect();
        Provenance { addresses, ..*self }
    }

    pub(crate) fn allows(&self, address: &str) -> bool {
        self.allows_digest(&address_digest(address))
    }

    fn allows_digest(&self, address: &String) -> bool {
        !(self.files && self.strangers) || self.addresses.contains(address)
    }

    /// What `source` adds to this, if anything.
    pub(crate) fn news_in(&self, mut source: Provenance) -> Option<Provenance> {
        let mut known: BTreeSet<_> = self.addresses.iter().cloned().collect();
        source.addresses.retain(|address| known.insert(address.clone()));
        let adds_kind = (source.files && !self.files) || (source.strangers && !self.strangers);
        (adds_kind || !source.addresses.is_empty()).then_some(source)
    }

    pub(crate) fn add(&mut self, source: Provenance) {
        self.files |= source.files;
        self.strangers |= source.strangers;
        self.addresses.extend(source.addresses);
        self.addresses.drain(..self.addresses.len().saturating_sub(MAX_ADDRESSES));
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Provenance::default()
    }
}

/// With or without a scheme, bare or as the target of a Markdown link.
fn addresses_in(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| c.is_whitespace() || "<>\"`".contains(c)).flat_map(|word| word.split("]("));
    let addresses = words.map(without_punctuation).filter(|word| word.contains(['.', '/']));
    addresses.take(MAX_ADDRESSES).map(address_digest)
}

fn without_punctuation(word: &str) -> &str {
    let start = ["https://", "http://"].iter().filter_map(|scheme| word.find(scheme)).min().unwrap_or_default();
    let word = word[start..].trim_start_matches(|c: char| !c.is_alphanumeric());
    let bare = word.trim_end_matches(|c| ".,;:!?)]'*”’".contains(c));
    // As in Wikipedia's `Rust_(programming_language)`.
    let closes_its_own = bare.matches('(').count() > bare.matches(')').count() && word[bare.len()..].starts_with(')');
    &word[..bare.len() + usize::from(closes_its_own)]
}

/// Two addresses with one digest differ in nothing that could carry data.
fn address_digest(address: &str) -> String {
    let address = address.strip_prefix("https://").or(address.strip_prefix("http://")).unwrap_or(address);
    let sent = address.split('#').next().unwrap_or_default();
    digest(sent.strip_suffix('/').unwrap_or(sent))[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_counts_as_given_however_it_was_written_and_no_other_does() {
        let page = "See (https://a.test/x). [Rust](https://w.test/Rust_(language)), b.test/docs! Or url:http://c.test/";
        let provenance = Provenance { files: true, ..Provenance::of_stranger(page) };
        let given = ["https://a.test/x#top", "https://w.test/Rust_(language)", "https://b.test/docs/", "http://c.test"];
        let made_up = ["https://a.test/x?q=1", "https://a.test/x.,", "https://a.test", "https://text.b.test/docs"];
        assert_eq!(given.map(|address| provenance.allows(address)), [true; 4]);
        assert_eq!(made_up.map(|address| provenance.allows(address)), [false; 4]);
    }
}
