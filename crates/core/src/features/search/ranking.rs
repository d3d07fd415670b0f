//! Finds the best passages in some indexes: BM25, where a word also counts in the passages next to it.
//!
//! An answer seldom repeats the words of its question. `docs/handoff.md` has the figures that these weights give.

use std::collections::HashSet;
use std::ops::Range;

use super::index::{Entry, entries};
use super::terms::{Term, author_terms, terms};
use crate::base::time::Time;
use crate::types::search::{Reader, Search, Source};

const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;
const NEIGHBOUR_WEIGHT: f32 = 0.7;
const PEOPLES_WEIGHT: f32 = 1.25;
/// A hit that nobody asked for must be so good that at most about this many passages would be as good by chance.
const BY_CHANCE: f32 = 10.0;
/// Of a longer query, the rarest count.
const MAX_TERMS: usize = u64::BITS as usize;
const MAX_QUERY_BYTES: usize = 4_000;
const MAX_CANDIDATES: usize = 80;
const AROUND: usize = 10;

/// The index of a session or of a notebook.
pub struct Indexed {
    pub bytes: Vec<u8>,
    pub kinship: Kinship,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kinship {
    Asker,
    /// The asker was handed its work.
    Ancestor,
    Other,
}

pub struct Candidate {
    /// Which of the indexes has it.
    pub index: usize,
    pub number: usize,
    /// Of its event in the journal.
    pub position: u64,
    /// Which of that event's passages it is.
    pub part: usize,
    pub at: Time,
    /// The position of the latest message from a person, at or before it.
    pub asked_at: Option<u64>,
    pub score: f32,
}

/// The entries of one index, each with the query's terms that it holds as bits.
struct Scanned<'a> {
    entries: Vec<Entry<'a>>,
    matches: Vec<u64>,
}

struct Weights {
    /// For each bit of a match.
    rarity: Vec<f32>,
    usual_length: f32,
    passages: f32,
}

/// Best first.
pub fn rank(search: &Search, indexes: &[Indexed]) -> Vec<Candidate> {
    let mut scanned = Vec::from_iter(indexes.iter().map(|indexed| Scanned::new(search, indexed)));
    let mut scored = match search.reader {
        Reader::Around { number, .. } => around(&scanned, number),
        _ => best(search, &mut scanned, indexes),
    };
    let entry = |(index, number, _): &(usize, usize, f32)| scanned[*index].entries[*number];
    scored.retain(|found| is_shown(search, entry(found), indexes[found.0].kinship));
    scored.sort_unstable_by(|a, b| b.2.total_cmp(&a.2).then_with(|| (entry(b).at(), b.1).cmp(&(entry(a).at(), a.1))));
    // Each thread of a channel was shown the same talk.
    let mut seen = HashSet::new();
    let distinct = scored.iter().filter(|found| seen.insert(entry(found).terms));
    let candidate = |&(index, number, score): &(usize, usize, f32)| {
        let entries = &scanned[index].entries;
        let asked = entries[..=number].iter().rfind(|entry| entry.source() == Some(Source::Person));
        let entry = entries[number];
        let asked_at = asked.map(Entry::position);
        Candidate { index, number, position: entry.position(), part: entry.part(), at: entry.at(), asked_at, score }
    };
    distinct.take(MAX_CANDIDATES).map(candidate).collect()
}

fn is_shown(search: &Search, entry: Entry<'_>, kinship: Kinship) -> bool {
    let sees_tools = kinship != Kinship::Other && search.reader != Reader::Brief;
    entry.source().is_some_and(|source| source != Source::Tool || sees_tools)
}

/// The nearest first.
fn around(scanned: &[Scanned<'_>], centre: usize) -> Vec<(usize, usize, f32)> {
    let end = scanned.first().map_or(0, |first| first.entries.len()).min(centre.saturating_add(AROUND + 1));
    (centre.saturating_sub(AROUND)..end).map(|number| (0, number, -(number.abs_diff(centre) as f32))).collect()
}

fn best(search: &Search, scanned: &mut [Scanned<'_>], indexes: &[Indexed]) -> Vec<(usize, usize, f32)> {
    let wanted = terms(&search.query[..search.query.floor_char_boundary(MAX_QUERY_BYTES)]);
    let weights = match_terms(&wanted, scanned);
    let filter = &search.filter;
    let author = filter.person.as_deref().map(author_terms).unwrap_or_default();
    let passes = |entry: &Entry<'_>| {
        author.iter().all(|term| entry.terms.contains(term))
            && filter.since.is_none_or(|since| since <= entry.at())
            && filter.before.is_none_or(|before| entry.at() < before)
    };
    let is_unasked = matches!(search.reader, Reader::Window | Reader::Brief);
    let least = if is_unasked { (weights.passages / BY_CHANCE).ln().max(0.0) } else { 0.0 };
    // With no words, a filter lists its latest passages.
    let lists_all = search.query.trim().is_empty() && *filter != Default::default();
    // A person wants the passages that hold their words, and can follow the link for the rest.
    let needs_own_match = matches!(search.reader, Reader::Person(_));
    let mut scored = Vec::new();
    for (index, one) in scanned.iter_mut().enumerate() {
        let question = one.question().filter(|_| indexes[index].kinship == Kinship::Asker && !is_unasked);
        question.into_iter().for_each(|number| one.matches[number] = 0);
        for (number, entry) in one.entries.iter().enumerate() {
            let score = if needs_own_match && one.matches[number] == 0 { 0.0 } else { one.score(number, &weights) };
            if (score > least || lists_all) && passes(entry) && Some(number) != question {
                let is_person = matches!(entry.source(), Some(Source::Person | Source::Overheard));
                scored.push((index, number, if is_person { score * PEOPLES_WEIGHT } else { score }));
            }
        }
    }
    scored
}

/// Sets the bits of each entry.
fn match_terms(wanted: &[Term], scanned: &mut [Scanned<'_>]) -> Weights {
    let all = || scanned.iter().flat_map(|one| &one.entries);
    let mut counts = vec![0_usize; wanted.len()];
    let lookup = Lookup::new(wanted);
    all().flat_map(|entry| entry.terms).filter_map(|term| lookup.find(term)).for_each(|nth| counts[nth] += 1);
    let passages = all().count().max(1) as f32;
    let usual_length = (all().map(|entry| entry.terms.len()).sum::<usize>() as f32 / passages).max(1.0);

    let mut rarest = Vec::from_iter(counts.into_iter().zip(wanted.iter().copied()).filter(|(count, _)| *count > 0));
    rarest.sort_unstable();
    let (counts, wanted): (Vec<_>, Vec<_>) = rarest.into_iter().take(MAX_TERMS).unzip();
    let lookup = Lookup::new(&wanted);
    for one in scanned {
        let bits = |entry: &Entry<'_>| {
            entry.terms.iter().filter_map(|term| lookup.find(term)).fold(0, |bits, nth| bits | 1_u64 << nth)
        };
        one.matches = one.entries.iter().map(bits).collect();
    }
    let rarity = |count: usize| ((passages - count as f32).max(0.0) + 0.5) / (count as f32 + 0.5);
    Weights { rarity: counts.into_iter().map(|count| rarity(count).ln_1p()).collect(), usual_length, passages }
}

/// A query's terms by their first byte, which spares nearly every other term a comparison.
struct Lookup(Vec<Vec<(Term, usize)>>);

impl Lookup {
    fn new(terms: &[Term]) -> Self {
        let mut table = vec![Vec::new(); 256];
        terms.iter().enumerate().for_each(|(nth, term)| table[usize::from(term[0])].push((*term, nth)));
        Lookup(table)
    }

    fn find(&self, term: &Term) -> Option<usize> {
        self.0[usize::from(term[0])].iter().find(|(known, _)| known == term).map(|(_, nth)| *nth)
    }
}

impl<'a> Scanned<'a> {
    fn new(search: &Search, indexed: &'a Indexed) -> Self {
        let mut entries = Vec::from_iter(entries(&indexed.bytes));
        if search.reader == Reader::Window && indexed.kinship == Kinship::Asker {
            entries.truncate(entries.iter().rposition(Entry::is_compaction).unwrap_or(0));
        }
        Scanned { entries, matches: Vec::new() }
    }

    /// The short message that the model is answering, which would be its search's best hit.
    fn question(&self) -> Option<usize> {
        let latest = self.entries.iter().rposition(|entry| entry.source() == Some(Source::Person))?;
        (self.entries[latest].part() == 0).then_some(latest)
    }

    /// The two passages before it and the one after. Notes have nothing to do with each other.
    fn neighbourhood(&self, number: usize) -> Range<usize> {
        match self.entries[number].source() {
            Some(Source::Note) => number..number + 1,
            _ => number.saturating_sub(2)..self.entries.len().min(number + 2),
        }
    }

    /// Each word counts where it counts most.
    fn score(&self, number: usize, weights: &Weights) -> f32 {
        let near = self.neighbourhood(number);
        let mut bits = self.matches[near.clone()].iter().fold(0, |bits, more| bits | more);
        let mut score = 0.0;
        while bits != 0 {
            let bit = bits.trailing_zeros();
            bits &= bits - 1;
            let weight = |other: usize| {
                let length = self.entries[other].terms.len() as f32 / weights.usual_length;
                let bm25 = (SATURATION + 1.0) / (1.0 + SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length));
                if other == number { bm25 } else { bm25 * NEIGHBOUR_WEIGHT }
            };
            let holders = near.clone().filter(|other| self.matches[*other] >> bit & 1 == 1);
            score += weights.rarity[bit as usize] * holders.map(weight).fold(0.0, f32::max);
        }
        score
    }
}
