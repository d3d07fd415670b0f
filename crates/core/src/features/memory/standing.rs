//! The standing `HANDOFF.md` of a space. It is made from the store, and merged line by line with what people changed.

use std::collections::BTreeSet;

use crate::base::ids::digest;
use crate::base::{secrets, text};
use crate::state::session::Session;
use crate::state::space::{Space, SpaceEvent};
use crate::state::standing::{StandingChange, StandingFile};
use crate::step::actor::{Context, Step};
use crate::types::agent::Agent;
use crate::types::handoff::{Latest, Project};
use crate::types::inputs::space::SpaceInput;
use crate::types::job::{Job, STANDING_FILE};
use crate::types::reply_to::ReplyTo;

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

/// How much of people's own words the standing file takes.
const STANDING_ROOM: usize = 4_000;
const EMPTY: &str = "- Nothing yet.";

impl Step<'_, Session> {
    /// People's unsifted words outlive the session only when someone asks for that, so `asker` brings them along.
    pub(crate) fn update_standing_file(&mut self, asker: Option<ReplyTo>, project: Option<Project>) {
        let mut words = self.intent.unsifted(STANDING_ROOM, str::len);
        words.retain(|words| words.authority);
        let session = self.id().clone();
        let agent = self.agent.describe(self.cx.settings);
        let goals = self.intent.goals.clone();
        let latest = Latest { session, agent, goals, words: asker.is_some().then_some(words), project };
        self.tell_space(&self.space.clone(), SpaceInput::Update { latest, asker });
    }
}

impl Step<'_, Space> {
    pub(crate) fn rewrite_file(&mut self, asker: Option<ReplyTo>) {
        self.emit(SpaceEvent::File(StandingChange::Wanted(asker)));
    }

    pub(crate) fn read_stale_file(&mut self) {
        if self.file.needs_reading() {
            let effect = self.effect(Job::ReadStanding { space: self.id.space().unwrap_or_default() });
            self.emit(SpaceEvent::File(StandingChange::Reading(effect)));
        }
    }

    pub(crate) fn file_read(&mut self, on_disk: Result<String, String>) {
        let on_disk = match on_disk {
            Ok(text) => text,
            Err(why) => return self.file_written(Err(why)),
        };
        let lines = self.fresh_lines(&self.cx, usize::MAX);
        let made = lines.iter().flatten().map(|line| fingerprint(line)).collect();
        let text = self.file.merge(&lines, &on_disk);
        let effect = self.effect(Job::WriteStanding { space: self.id.space().unwrap_or_default(), text });
        self.emit(SpaceEvent::File(StandingChange::Writing(effect, made)));
    }

    pub(crate) fn file_written(&mut self, written: Result<(), String>) {
        let answer = match written {
            Ok(()) => Ok(self.confirmation()),
            Err(why) => Err(format!("The standing `HANDOFF.md` was not written: {}", text::inline(&why, 200))),
        };
        for asker in self.file.askers.clone() {
            self.answer(&asker, answer.clone());
        }
        self.emit(SpaceEvent::File(StandingChange::Finished { written: answer.is_ok() }));
    }
}

impl Space {
    /// The file as it would be written now, for a session to read. `None` while there is nothing to tell.
    pub(crate) fn standing_text(&self, cx: &Context<'_>, on_disk: &str, room: usize) -> Option<String> {
        let notes = self.notebook.open_cards().len() + self.notebook.hot_memories().len();
        let told = self.orders.len() + self.projects.len() + self.latest.goals.len() + self.words.len() + notes;
        (told > 0 || !on_disk.is_empty()).then(|| self.file.merge(&self.fresh_lines(cx, room / 4), on_disk))
    }

    fn confirmation(&self) -> String {
        format!(
            "Updated the standing `HANDOFF.md`, which every new session here reads: {}, {}, {}, {} and {}.",
            text::count(self.projects.len(), "project", "projects"),
            text::count(self.orders.len(), "order", "orders"),
            text::count(self.words.len(), "recent message", "recent messages"),
            text::count(self.notebook.open_cards().len(), "open card", "open cards"),
            text::count(self.notebook.hot_memories().len(), "memory", "memories"),
        )
    }

    /// One list of lines for each of [`SECTIONS`]. Memories and cards may each take `room` bytes.
    fn fresh_lines(&self, cx: &Context<'_>, room: usize) -> [Vec<String>; 8] {
        let settings = cx.settings;
        let latest = (!self.latest.agent.is_empty()).then(|| format!("The last agent here was {}.", self.latest.agent));
        let you =
            ["An assistant run by Baton, who can delegate work and hand it off.".to_owned()].into_iter().chain(latest);
        let authors =
            self.orders.iter().map(|order| &order.author).chain(self.words.iter().map(|(_, words)| &words.author));
        let people: BTreeSet<_> = authors.map(|author| author.name.clone()).collect();
        let memories = latest_notes("Memory", self.notebook.hot_memories(), room);
        let goals = self.latest.goals.iter().map(|goal| format!("Goal ({}): “{}”", goal.state.word(), goal.text));
        let cards = latest_notes("Card", self.notebook.open_cards(), room);
        let projects = self.projects.iter().flat_map(|(_, project)| project.lines());
        let roster = settings.profiles.iter().map(|(name, profile)| {
            let agent = if profile.outside { "an outside agent".into() } else { format!("on {}", profile.model) };
            format!("Profile {name}, {agent}. {}", profile.description)
        });
        let summary = self.projects.first().map(|(_, latest)| format!(". {} {}", latest.title, latest.status));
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
            projects.chain(goals).chain(cards).collect(),
            roster.collect(),
            vec![tools, keys.into()],
            orders.chain(words).collect(),
            vec![upkeep.into()],
            vec![cx.now.stamp(&settings.time_zone) + &text::line(&summary.unwrap_or_default(), 160)],
        ];
        sections
            .map(|lines| lines.iter().map(|line| format!("- {}", text::line(&secrets::scrub(line), 4000))).collect())
    }
}

impl Project {
    fn lines(&self) -> impl Iterator<Item = String> {
        let parts = [
            ("Status and decisions", &self.status),
            ("What worked", &self.worked),
            ("What did not", &self.failed),
            ("Key files", &self.files),
            ("Next steps", &self.next),
        ];
        let parts = parts.into_iter().filter(|(_, part)| !part.is_empty());
        [format!("**{}**", self.title)].into_iter().chain(parts.map(|(label, part)| format!("{label}: {part}")))
    }
}

fn latest_notes(label: &str, notes: Vec<String>, room: usize) -> Vec<String> {
    let labelled = notes.iter().map(|note| format!("{label} {note}")).collect();
    text::fitting(labelled, room, str::len, |older| format!("… and {older} older, which the notebook shows."))
}

impl StandingFile {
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
                None if ["", TITLE, EMPTY].contains(&line) || self.made.contains(&print) || ours.contains(&print) => {}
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
            format!("\n## {title}\n\n{}\n", if lines.is_empty() { EMPTY.into() } else { lines.join("\n") })
        });
        format!("{TITLE}\n{}", sections.collect::<String>())
    }
}

/// A home's `AGENTS.md` with a line that leads other agents to the standing file. `None` if it has one.
pub fn with_pointer(conventions: &str) -> Option<String> {
    let pointer = "Read `HANDOFF.md` in this folder first: it says who you are helping, and with what.";
    (!conventions.contains(STANDING_FILE)).then(|| format!("{conventions}\n{pointer}\n").trim_start().to_owned())
}

fn fingerprint(line: &str) -> String {
    digest(line.trim_end())[..16].to_owned()
}
