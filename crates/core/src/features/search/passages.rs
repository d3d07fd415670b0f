//! What each event of a journal gives a search. An index points into this, so a change here needs a new index version.

use jiff::civil;
use jiff::tz::TimeZone;

use crate::base::text;
use crate::base::time::Time;
use crate::features::seeing::heading::{plain_name, split_heading};
use crate::features::seeing::listing::LISTING;
use crate::state::session::Waiting;
use crate::state::session::events::SessionEvent;
use crate::state::space::Space;
use crate::types::brief::COMPACTION;
use crate::types::search::{Passage, Source};

const MAX_PASSAGE_BYTES: usize = 600;
/// Of one text. Indexing runs on the thread that all chats share.
const MAX_TEXT_BYTES: usize = 200_000;
/// The frame around hits. They would only find themselves.
pub(super) const HITS: &str = "passages from earlier";

#[derive(Default)]
struct Passages(Vec<Passage>);

pub fn of_event(event: &SessionEvent) -> Vec<Passage> {
    let mut found = Passages::default();
    match event {
        SessionEvent::Queued(waiting) => found.add_message(waiting),
        SessionEvent::Prefaced { text, .. } => found.add_listings(text),
        SessionEvent::Gathered { text, .. } => found.add_files(text),
        SessionEvent::Replied { message, .. } => {
            found.add(Source::Reply, "Baton", None, &message.text);
            for call in message.calls.iter().filter(|call| call.name != "recall") {
                found.add(Source::Tool, &call.name, None, &call.arguments);
            }
        }
        SessionEvent::CallEnded { result, .. } => match text::frames(&result.text).next() {
            Some((Some(HITS), _)) => {}
            Some((Some(what), _)) if what.starts_with(LISTING) => found.add_listings(&result.text),
            _ => found.add(Source::Tool, "tool result", None, &result.text),
        },
        SessionEvent::Owed(_, post) => found.add(Source::Report, "a child's result", None, &post.text),
        SessionEvent::Briefed(brief) => {
            let purpose = if brief.purpose == COMPACTION { "" } else { &brief.purpose };
            let words = format!("{purpose}\n{}", brief.prose.join("\n"));
            found.add(Source::Report, &format!("brief {}", brief.id), None, &words);
        }
        _ => {}
    }
    found.0
}

/// The link of the message that an event holds.
pub fn link_of(event: &SessionEvent) -> Option<String> {
    if let SessionEvent::Queued(waiting) = event { waiting.link.clone() } else { None }
}

pub fn of_notebook(space: &Space) -> Vec<Passage> {
    let mut found = Passages::default();
    for line in space.notebook.lines(|_| true) {
        found.add(Source::Note, "note", None, &line);
    }
    for (at, line) in &space.notebook.log {
        found.add(Source::Note, "daily log", Some(*at), line);
    }
    found.0
}

impl Passages {
    fn add(&mut self, source: Source, who: &str, at: Option<Time>, text: &str) {
        let mut rest = text[..text.floor_char_boundary(MAX_TEXT_BYTES)].trim();
        while !rest.is_empty() {
            let (passage, after) = rest.split_at(end_of_passage(rest));
            self.0.push(Passage { source, who: text::line(who, 60), at, text: passage.trim().into() });
            rest = after.trim_start();
        }
    }

    fn add_message(&mut self, waiting: &Waiting) {
        // The last line of such a message is Baton's own note.
        let whole = waiting.text.rsplit_once('\n').filter(|_| waiting.unnamed).map_or(&*waiting.text, |(said, _)| said);
        let mut author = waiting.typed.as_ref().map(|typed| plain_name(&typed.author.name));
        for (what, mut words) in text::frames(whole) {
            if let Some(what) = what {
                self.add(Source::Report, what, None, words);
                continue;
            }
            let mut names = waiting.people.iter().map(|who| plain_name(&who.person.name));
            if let Some((speaker, after)) = split_heading(words)
                && let Some(name) = names.find(|name| speaker.starts_with(name.as_str()))
            {
                author = Some(name);
                words = after;
            }
            author.iter().for_each(|name| self.add(Source::Person, name, None, words));
        }
    }

    fn add_listings(&mut self, text: &str) {
        for (what, lines) in text::frames(text) {
            let Some((_, zone)) = what.and_then(|what| what.split_once("times in ")) else { continue };
            let zone = TimeZone::get(zone).unwrap_or(TimeZone::UTC);
            // A message's further lines are indented.
            for message in lines.trim_start_matches('[').split("\n[") {
                let Some((label, words)) = message.split_once(']') else { continue };
                let (author, at) = read_label(label, &zone).map_or((label, None), |(author, at)| (author, Some(at)));
                self.add(Source::Overheard, if author == "you" { "Baton" } else { author }, at, words);
            }
        }
    }

    /// The text is the whole message again, and then a note on each file.
    fn add_files(&mut self, text: &str) {
        const VOICE: &str = "[Voice note]";
        let notes = ["\n[Attached ", "\n[An earlier message's ", "\n[Voice note]"];
        let start = notes.iter().filter_map(|note| text.find(note)).min().unwrap_or(text.len());
        for (what, words) in text::frames(&text[start..]) {
            match (what, words.split_once(VOICE)) {
                (None, Some((_, speech))) => self.add(Source::Person, "voice note", None, speech),
                _ => self.add(Source::Tool, "attached file", None, words),
            }
        }
    }
}

/// `Ana, Mon 2027-01-04 09:00`.
fn read_label<'a>(label: &'a str, zone: &TimeZone) -> Option<(&'a str, Time)> {
    let (author, time) = label.rsplit_once(", ")?;
    let (_weekday, time) = time.split_once(' ')?;
    Some((author, zone.to_timestamp(time.parse::<civil::DateTime>().ok()?).ok()?.into()))
}

/// After a line or a sentence if one ends in the second half, and else after a word.
fn end_of_passage(text: &str) -> usize {
    if text.len() <= MAX_PASSAGE_BYTES {
        return text.len();
    }
    let most = &text[..text.floor_char_boundary(MAX_PASSAGE_BYTES * 3 / 4)];
    let after = |ends: &[&str]| {
        let last = ends.iter().filter_map(|end| Some(most.rfind(end)? + end.len())).max();
        last.filter(|end| *end > most.len() / 2)
    };
    after(&["\n", ". ", "? ", "! ", "。"]).or_else(|| after(&[" "])).unwrap_or(most.len())
}
