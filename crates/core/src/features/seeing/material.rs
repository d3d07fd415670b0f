//! Fetches and words what comes with a message, a goal or a steer.

use super::heading::{minute, plain_name};
use crate::base::ids::EffectId;
use crate::base::text;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Session, Waiting};
use crate::step::actor::Step;
use crate::types::incoming::Quote;
use crate::types::job::{Fetched, Gathered, Job};
use crate::types::material::{Files, Material};
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::provenance::Provenance;
use crate::types::spending::Spent;
use crate::types::transcript::Image;
use crate::types::workspace::OwnFile;

/// Any one message of any platform fits.
pub(super) const MAX_QUOTE_BYTES: usize = 40_000;

impl Step<'_, Session> {
    /// A frame for each message that was pointed at.
    pub(crate) fn frame_messages(&mut self, material: &Material, reader: &Requester) -> Vec<String> {
        let quote = material.quote.iter().map(|quote| ("the message replied to", quote));
        let shared = material.shared.iter().map(|shared| ("a forwarded message", shared));
        quote.chain(shared).map(|(what, message)| self.frame_message(what, message, reader)).collect()
    }

    fn frame_message(&mut self, what: &str, message: &Quote, reader: &Requester) -> String {
        let author = if message.ours { "you".into() } else { plain_name(&message.author) };
        let details = [
            Some(what.to_owned()),
            (!author.is_empty()).then(|| format!("by {author}")),
            message.written.map(|at| minute(at, &self.cx.zone_of(reader))),
        ];
        let link = message.link.as_ref().map(|link| format!("\n({link})")).unwrap_or_default();
        self.trace(self.provenance_of(message));
        let words = format!("{}{link}", text::clip(&message.text, MAX_QUOTE_BYTES));
        self.frame(&Vec::from_iter(details.into_iter().flatten()).join(", "), &words)
    }

    pub(crate) fn provenance_of(&self, quote: &Quote) -> Provenance {
        if quote.ours { self.provenance.of_writing(&quote.text) } else { Provenance::of_stranger(&quote.text) }
    }

    /// The message is not read until the talk before it and its files have come.
    pub(crate) fn queue_with(&mut self, waiting: Waiting, material: Material) {
        let files = material.files();
        let waiting = match material.lookback {
            Some(lookback) => {
                Waiting { gathering: Some(self.look_back(&lookback)), looking: Some((lookback, files)), ..waiting }
            }
            None => Waiting { gathering: self.fetch(files), ..waiting },
        };
        self.queue(waiting);
    }

    pub(super) fn fetch(&mut self, files: Files) -> Option<EffectId> {
        (!files.is_empty()).then(|| self.effect(Job::Gather { workspace: self.workspace(), files }))
    }

    pub(super) fn add_files(&mut self, effect: EffectId, gathered: Gathered) {
        let Some(waiting) = self.waiting.iter().find(|waiting| waiting.gathering == Some(effect)).cloned() else {
            return;
        };
        for file in gathered.attachments.iter().chain(&gathered.pointed_at) {
            let refusal = match file {
                Fetched::Failed { name, why } => {
                    format!("I could not take {}: {}", text::inline(name, 80), text::inline(why, 200))
                }
                Fetched::Unreadable { why, .. } => text::inline(why, 300),
                _ => continue,
            };
            if let Some(sender) = waiting.people.last() {
                self.post(&sender.place, Post::failure(refusal));
            }
        }
        let (notes, images) = self.describe_files(gathered);
        self.emit(SessionEvent::Gathered { effect, text: format!("{}\n{notes}", waiting.text), images });
    }

    pub(super) fn describe_files(&mut self, gathered: Gathered) -> (String, Vec<Image>) {
        let paths = gathered.attachments.iter().chain(&gathered.pointed_at).filter_map(Fetched::path);
        let saved = Vec::from_iter(paths.map(|path| OwnFile { path: path.into(), versions: Vec::new() }));
        if !saved.is_empty() {
            self.emit(SessionEvent::Owns(saved));
        }
        let own = gathered.attachments.into_iter().map(|file| (file, true));
        let others = gathered.pointed_at.into_iter().map(|file| (file, false));
        let mut notes = Vec::new();
        let mut images = Vec::new();
        for (file, is_own) in own.chain(others) {
            let whose = if is_own { "Attached" } else { "An earlier message's" };
            notes.push(match file {
                Fetched::Document { path } => format!("[{whose} file, saved as {path}]"),
                Fetched::Text { path, text } => {
                    self.trace(Provenance::of_file());
                    format!("[{whose} file, saved as {path}]\n{}", self.frame("all of that file's text", &text))
                }
                Fetched::Unreadable { path, why } => {
                    format!("[{whose} file, saved as {path}]\n{}", self.frame("why it gives no text", &why))
                }
                Fetched::Speech { text } => {
                    self.charge(Spent { steps: 1, ..Spent::default() });
                    if is_own { format!("[Voice note] {text}") } else { self.frame("an earlier voice note", &text) }
                }
                Fetched::Image(image) => {
                    let note = format!("[{whose} image, saved as {}]", image.path);
                    images.push(image);
                    self.trace(Provenance::of_file());
                    note
                }
                Fetched::Failed { name, why } => format!("[{} could not be fetched: {why}]", text::line(&name, 200)),
            });
        }
        (notes.join("\n"), images)
    }
}
