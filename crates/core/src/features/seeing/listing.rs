//! Earlier messages as a model reads them.

use super::heading::{minute, plain_name, zone_name};
use crate::base::ids::PlaceId;
use crate::base::text;
use crate::state::session::Session;
use crate::state::session::events::SessionEvent;
use crate::state::session::seen::NamedFile;
use crate::step::actor::{Context, Step};
use crate::step::rights::AccessLevel;
use crate::types::incoming::{History, Quote};
use crate::types::person::{Person, Requester};
use crate::types::provenance::Provenance;
use crate::types::settings::Voices;

/// For a message's time, author and link, and for each of its files.
const LABEL_BYTES: usize = 100;
const MAX_FILES: usize = 10;
/// How the frame around them begins.
pub(crate) const LISTING: &str = "earlier messages in this";

/// The messages that are to be shown, and what is missing from them.
pub(super) struct Listing {
    pub place: PlaceId,
    /// Oldest first.
    pub messages: Vec<Quote>,
    left_out: usize,
    goes_on: bool,
    /// By people whom `context` does not bring.
    withheld: usize,
}

impl Context<'_> {
    /// Whether the chat's `context` brings this author's words.
    pub(super) fn brings(&self, place: &PlaceId, message: &Quote) -> bool {
        let is_let_in = |id| {
            let person = Person { id, ..Person::default() };
            let author = Requester { person, place: place.clone(), ..Requester::default() };
            self.access_level(&author) != AccessLevel::Stranger
        };
        match self.chat_options(place).context {
            Voices::All => true,
            Voices::Allowed => message.ours || message.author_id.clone().is_some_and(is_let_in),
            Voices::None => false,
        }
    }
}

impl Listing {
    pub fn new(cx: &Context<'_>, place: &PlaceId, history: History) -> Self {
        let History { mut messages, left_out, goes_on } = history;
        let all = messages.len();
        messages.retain(|message| cx.brings(place, message));
        Listing { place: place.clone(), withheld: all - messages.len(), messages, left_out, goes_on }
    }

    /// The message that the thread hangs under.
    pub fn is_root(&self, message: &Quote) -> bool {
        self.place.thread.as_ref().is_some_and(|thread| thread.as_str() == message.id.as_str())
    }

    /// Keeps a thread's root, and then the newest messages that fit. None takes more than half the room.
    pub fn fit(&mut self, most: usize, mut room: usize) {
        let longest = room / 2;
        let mut has_room = |message: &mut Quote| {
            message.text = text::clip(&message.text, longest).into();
            let bytes = message.text.len() + LABEL_BYTES * (1 + message.attachments.len().min(MAX_FILES));
            room.checked_sub(bytes).map(|left| room = left).is_some()
        };
        let roots = usize::from(self.messages.first().is_some_and(|first| self.is_root(first)));
        let (root, replies) = self.messages.split_at_mut(roots);
        for root in root {
            has_room(root);
        }
        let kept = replies.iter_mut().rev().take(most - roots).map_while(|reply| has_room(reply).then_some(())).count();
        let lost = replies.len() - kept;
        self.messages.drain(roots..roots + lost);
        self.left_out += lost;
    }

    /// `12 older messages`, if some are missing for lack of room.
    pub fn gap(&self) -> Option<String> {
        match (self.left_out, self.goes_on) {
            (0, false) => None,
            (0, true) => Some("older messages".into()),
            (count, false) => Some(text::count(count, "older message", "older messages")),
            (count, true) => Some(format!("{count} or more older messages")),
        }
    }

    pub fn oldest_reply(&self) -> Option<&Quote> {
        self.messages.iter().find(|message| !self.is_root(message))
    }
}

impl Step<'_, Session> {
    /// The listing in a frame, with a number for each file, and then what is missing and how to get it.
    pub(super) fn show_listing(&mut self, listing: &Listing, reader: &Requester) -> String {
        let zone = self.cx.zone_of(reader);
        let mut named = Vec::new();
        let mut lines = Vec::new();
        for message in &listing.messages {
            let time = message.written.map(|at| format!(", {}", minute(at, &zone))).unwrap_or_default();
            let author = if message.ours { "you".into() } else { plain_name(&message.author) };
            // Indented, no line of a message can pass for another message.
            let mut line = format!("[{author}{time}] {}", message.text.replace('\n', "\n  "));
            for attachment in message.attachments.iter().take(MAX_FILES).cloned() {
                let number = self.seen.last_file() + 1 + named.len() as u32;
                line += &format!(" [file {number}: {}]", plain_name(&attachment.name));
                named.push(NamedFile { number, place: listing.place.clone(), attachment });
            }
            if let more @ 1.. = message.attachments.len().saturating_sub(MAX_FILES) {
                line += &format!(" [and {more} more files]");
            }
            lines.push(line);
        }
        let mut parts = Vec::new();
        if !lines.is_empty() {
            let lines = lines.join("\n");
            self.trace(Provenance::of_stranger(&lines));
            let kind = if listing.place.thread.is_some() { "thread" } else { "channel" };
            parts.push(self.frame(&format!("{LISTING} {kind}, times in {}", zone_name(&zone)), &lines));
        }
        if !named.is_empty() {
            self.emit(SessionEvent::FilesNamed(named));
            parts.push("[read_chat opens a file by its number.]".into());
        }
        if let Some(gap) = listing.gap() {
            let oldest = listing.oldest_reply().and_then(|oldest| oldest.written);
            let before = oldest.map(|at| format!(" with before=\"{}\"", at.in_zone(&zone).strftime("%FT%T%.f")));
            parts.push(format!("[Left out: {gap}. read_chat{} reads further back.]", before.unwrap_or_default()));
        }
        if listing.withheld > 0 {
            let withheld = text::count(listing.withheld, "message", "messages");
            parts.push(format!("[Left out: {withheld} by apps, or by people who are not let in.]"));
        }
        parts.join("\n")
    }
}
