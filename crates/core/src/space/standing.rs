//! The standing `HANDOFF.md` of a space. It is made from the store, and merged line by line with what people changed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Event, Space};
use crate::actor::{Context, Step};
use crate::delegation::Agent;
use crate::effect::ReplyTo;
use crate::ids::{EffectId, digest};
use crate::job::Job;
use crate::{secrets, text};

const TITLE: &str = "# Standing handoff";
const SECTIONS: [&str; 8] = [
    "Who you are",
    "Who you're helping",
    "Active projects",
    "Agent roster",
    "Key credentials & tools",
    "Behavioral rules",
    "How to keep this file current",
    "Last updated",
];
/// The most cards, and the most memories, that are listed.
const MAX_LISTED: usize = 20;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct File {
    /// Digests of the lines that we made last time. Any other line in the file is a person's.
    made: BTreeSet<String>,
    stale: bool,
    reading: Option<EffectId>,
    /// With the lines that it will have made.
    writing: Option<(EffectId, BTreeSet<String>)>,
    askers: Vec<ReplyTo>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Wanted(Option<ReplyTo>),
    Reading(EffectId),
    Writing(EffectId, BTreeSet<String>),
    Finished { written: bool },
}

impl File {
    pub(super) fn apply(&mut self, change: Change) {
        match change {
            Change::Wanted(asker) => {
                self.stale = true;
                self.askers.extend(asker);
            }
            Change::Reading(effect) => (self.stale, self.reading) = (false, Some(effect)),
            Change::Writing(effect, made) => (self.reading, self.writing) = (None, Some((effect, made))),
            Change::Finished { written } => {
                if let Some((_, made)) = self.writing.take().filter(|_| written) {
                    self.made = made;
                }
                self.reading = None;
                self.askers.clear();
            }
        }
    }

    pub(super) fn needs_reading(&self) -> bool {
        self.stale && self.reading.is_none() && self.writing.is_none()
    }
}

impl Step<'_, Space> {
    pub(super) fn rewrite_file(&mut self, asker: Option<ReplyTo>) {
        self.emit(Event::File(Change::Wanted(asker)));
    }

    pub(super) fn file_chore_done(&mut self, effect: EffectId, result: Result<String, String>) {
        let was_reading = self.file.reading == Some(effect);
        match result {
            Ok(on_disk) if was_reading => {
                let lines = self.fresh_lines(&self.cx);
                let made = lines.iter().flatten().map(|line| fingerprint(line)).collect();
                let text = self.file.merge(&lines, &on_disk);
                let effect = self.effect(Job::WriteStanding { space: self.id.space().unwrap_or_default(), text });
                self.emit(Event::File(Change::Writing(effect, made)));
            }
            _ if was_reading || self.file.writing.as_ref().is_some_and(|(writing, _)| *writing == effect) => {
                let answer = result.map(|_| self.confirmation());
                let answer = answer
                    .map_err(|why| format!("The standing `HANDOFF.md` was not written: {}", text::inline(&why, 200)));
                for asker in self.file.askers.clone() {
                    self.answer(&asker, answer.clone());
                }
                self.emit(Event::File(Change::Finished { written: answer.is_ok() }));
            }
            _ => {}
        }
    }
}

impl Space {
    /// The file as it would be written now, for a session to read. `None` while there is nothing to tell.
    pub(crate) fn standing_text(&self, cx: &Context<'_>, on_disk: &str) -> Option<String> {
        let notes = self.notebook.open_cards().len() + self.notebook.hot_memories().len();
        let told = self.orders.len() + self.latest.goals.len() + self.words.len() + notes;
        (told > 0 || !on_disk.is_empty()).then(|| self.file.merge(&self.fresh_lines(cx), on_disk))
    }

    fn confirmation(&self) -> String {
        format!(
            "Updated the standing `HANDOFF.md`, which every new session here reads: {}, {}, {} and {}.",
            text::count(self.orders.len(), "order", "orders"),
            text::count(self.words.len(), "recent message", "recent messages"),
            text::count(self.notebook.open_cards().len(), "open card", "open cards"),
            text::count(self.notebook.hot_memories().len(), "memory", "memories"),
        )
    }

    /// One list of lines for each of [`SECTIONS`].
    fn fresh_lines(&self, cx: &Context<'_>) -> [Vec<String>; 8] {
        let settings = cx.settings;
        let latest = (!self.latest.agent.is_empty()).then(|| format!("The last agent here was {}.", self.latest.agent));
        let you =
            ["An assistant run by Baton, who can delegate work and hand it off.".to_owned()].into_iter().chain(latest);
        let authors =
            self.orders.iter().map(|order| &order.author).chain(self.words.iter().map(|(_, words)| &words.author));
        let people: BTreeSet<_> = authors.map(|author| author.name.clone()).collect();
        let memories =
            self.notebook.hot_memories().into_iter().take(MAX_LISTED).map(|memory| format!("Memory {memory}"));
        let goals = self.latest.goals.iter().map(|goal| format!("Goal ({}): “{}”", goal.state.word(), goal.text));
        let cards = self.notebook.open_cards().into_iter().take(MAX_LISTED).map(|card| format!("Card {card}"));
        let roster = settings.profiles.iter().map(|(name, profile)| format!("Profile {name}. {}", profile.description));
        let tools =
            settings.profiles.get(&Agent::initial(settings).profile).into_iter().flat_map(|profile| &profile.tools);
        let tools = format!("Tools: {}.", text::choices(tools.map(|tool| &tool.name)));
        let keys = "Keys for models and platforms live in Baton's config and environment, never here.";
        let orders = self.orders.iter().map(|order| format!("{} ordered: “{}”", order.author.name, order.text));
        let words = self.words.iter().map(|(_, words)| format!("{} wrote lately: “{}”", words.author.name, words.text));
        let upkeep =
            "Baton rewrites this on a model switch, a finished card and `/handoff update`. Your own edits stay.";
        let sections: [Vec<String>; 8] = [
            you.collect(),
            people.into_iter().chain(memories).collect(),
            goals.chain(cards).collect(),
            roster.collect(),
            vec![tools, keys.into()],
            orders.chain(words).collect(),
            vec![upkeep.into()],
            vec![cx.now.stamp(&settings.time_zone)],
        ];
        sections
            .map(|lines| lines.iter().map(|line| format!("- {}", text::line(&secrets::scrub(line), 4000))).collect())
    }
}

impl File {
    /// Our lines, less those that a person took out of the file, and after them those that a person put in.
    fn merge(&self, fresh: &[Vec<String>; 8], on_disk: &str) -> String {
        let present: BTreeSet<_> = on_disk.lines().map(fingerprint).collect();
        let ours: BTreeSet<_> = fresh.iter().flatten().map(|line| fingerprint(line)).collect();
        let mut theirs: [Vec<&str>; 8] = Default::default();
        let mut section = 0;
        for line in on_disk.trim_start_matches('\u{feff}').lines().map(str::trim_end) {
            let heading = line.strip_prefix("## ").and_then(|title| SECTIONS.iter().position(|known| *known == title));
            let print = fingerprint(line);
            match heading {
                Some(index) => section = index,
                None if line.is_empty() || line == TITLE || self.made.contains(&print) || ours.contains(&print) => {}
                None => theirs[section].push(line),
            }
        }
        let struck_out = |line: &str| {
            let print = fingerprint(line);
            !on_disk.is_empty() && self.made.contains(&print) && !present.contains(&print)
        };
        let sections = SECTIONS.iter().zip(fresh).zip(theirs).map(|((title, fresh), theirs)| {
            let lines: Vec<_> =
                fresh.iter().map(String::as_str).filter(|line| !struck_out(line)).chain(theirs).collect();
            format!("\n## {title}\n\n{}\n", lines.join("\n"))
        });
        format!("{TITLE}\n{}", sections.collect::<String>())
    }
}

fn fingerprint(line: &str) -> String {
    digest(line.trim_end())[..16].to_owned()
}
