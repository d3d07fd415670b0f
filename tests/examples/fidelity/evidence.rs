//! A message is found where one of its own sentences is: one that no other message has.

use std::collections::{BTreeMap, BTreeSet};

/// Shorter sentences could turn up by chance.
const MIN_SENTENCE_BYTES: usize = 20;

/// The sentences that identify each message.
pub struct Evidence(Vec<BTreeSet<String>>);

pub fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn sentences(message: &str) -> BTreeSet<String> {
    let lines = [". ", "? ", "! ", ": "].iter().fold(message.to_owned(), |text, end| text.replace(end, "\n"));
    lines.lines().map(|line| words(line).join(" ")).filter(|line| line.len() >= MIN_SENTENCE_BYTES).collect()
}

impl Evidence {
    pub fn of(messages: &[String]) -> Self {
        let mut all = Vec::from_iter(messages.iter().map(|message| sentences(message)));
        let mut holders = BTreeMap::<String, usize>::new();
        all.iter().flatten().for_each(|sentence| *holders.entry(sentence.clone()).or_default() += 1);
        all.iter_mut().for_each(|own| own.retain(|sentence| holders[sentence] == 1));
        Evidence(all)
    }

    /// Gives the share of these messages that a text holds. `None` if none of them can be identified.
    pub fn measure(&self, positions: &[usize]) -> Option<impl Fn(&str) -> f64> {
        let wanted = BTreeSet::from_iter(positions.iter().map(|at| &self.0[*at]).filter(|own| !own.is_empty()));
        (!wanted.is_empty()).then_some(move |text: &str| {
            let text = words(text).join(" ");
            let found = wanted.iter().filter(|own| own.iter().any(|sentence| text.contains(sentence)));
            found.count() as f64 / wanted.len() as f64
        })
    }
}
