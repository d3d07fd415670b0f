//! Lays a brief out within its room. Orders and goals always fit; everything else gives way to them.

use super::prose::{indented, own_words};
use crate::base::{secrets, text};
use crate::types::brief::{Activity, Prose, SECTIONS};
use crate::types::intent::{Intent, Order, UserMessage};
use crate::types::person::Person;
use crate::types::workspace::GitFacts;

/// In the units of [`cost`], which keeps a brief under 3,000 words.
pub const MAX_ROOM: usize = 16_000;
/// What headings and labels take.
const FRAME: usize = 900;
pub(crate) const RECALL_HINT: &str = "Anything older is in the journal: search it with `recall`.";

pub struct Facts<'a> {
    pub purpose: &'a str,
    /// `Generated`, `From`, `To` and the like.
    pub header: Vec<(&'static str, String)>,
    pub intent: &'a Intent,
    pub orders: &'a [Order],
    pub prose: &'a Prose,
    pub activity: &'a Activity,
    pub git: Option<&'a GitFacts>,
    /// Those that bear on the purpose, best first, each with its label.
    pub passages: &'a [(String, String)],
    pub running: Vec<String>,
    pub cards: Vec<String>,
    pub memories: Vec<String>,
    pub log: Vec<String>,
    pub checkpoints: Vec<String>,
    pub skills: Vec<String>,
    /// Files that the model has seen. Lines that it copied from them are left out.
    pub sources: Vec<&'a str>,
}

/// Bytes, or six for each word if that is more.
pub(super) fn cost(text: &str) -> usize {
    text.len().max(6 * text.split_whitespace().count())
}

pub fn compose(facts: &Facts<'_>, room: usize) -> String {
    let name = |person: &Person| text::line(&person.name, 40);
    let goals = facts.intent.goals.iter().map(|goal| format!("({}) “{}”", goal.state.word(), goal.text));
    let orders = facts.orders.iter().map(|order| format!("{}: “{}”", name(&order.author), order.text));
    let goals = list("Goals, word for word", goals, usize::MAX);
    let orders = list("Standing orders, word for word", orders, usize::MAX);

    let mut left = room.min(MAX_ROOM).saturating_sub(FRAME + cost(&goals) + cost(&orders));
    let prose = facts.prose.each_ref().map(|prose| own_words(prose, &facts.sources, left / 12));
    left = left.saturating_sub(prose.iter().map(|prose| cost(prose)).sum());
    let share = left / 16;
    let latest = |title, entries: &[String]| list(title, entries.iter().rev().cloned(), share);
    let given = |title, entries: &[String]| list(title, entries.iter().cloned(), share);
    let activity = facts.activity;
    let git = facts.git.map(|git| {
        let commits = git.commits.iter().map(|commit| format!("commit {commit}"));
        list("Git", [format!("branch {}", git.branch)].into_iter().chain(commits).chain(git.status.clone()), 2 * share)
    });
    let progress = [
        latest("Files changed", &activity.changed),
        latest("Files read", &activity.read),
        git.unwrap_or_default(),
        given("Children still running", &facts.running),
        latest("Children that have ended", &activity.reports),
        given("Memories", &facts.memories),
        given("Today's log", &facts.log),
        given("Checkpoints", &facts.checkpoints),
    ];
    let worked = [latest("Succeeded when last run", &activity.succeeded)];
    let output = activity.last_failure.as_ref().map(|(command, output)| {
        format!("The end of the output of `{}`:\n\n{}", text::line(command, 160), indented(output.lines()))
    });
    let output = output.filter(|output| cost(output) <= 4 * share).unwrap_or_default();
    let failed = [latest("Failed when last run", &activity.failed), output];
    let next = [given("Open cards", &facts.cards), given("Skills at hand", &facts.skills)];
    left = left.saturating_sub([&progress[..], &worked, &failed, &next].concat().iter().map(|part| cost(part)).sum());

    let quoted = |text: &str| text.lines().map(|line| format!("> {line}\n")).collect::<String>();
    let for_passages = if facts.passages.is_empty() { 0 } else { left / 4 };
    let words = facts.intent.unsifted(left - for_passages, |text| cost(&quoted(text)));
    let passages = passages(facts, &words, for_passages);
    let words: String = words.iter().map(|words| format!("\n{}:\n{}", words.label(), quoted(&words.text))).collect();
    let words =
        if words.is_empty() { words } else { format!("What people wrote, word for word; later words win:\n{words}") };

    let closing = [RECALL_HINT.to_owned()];
    let bodies = [
        vec![goals, orders, words],
        progress.into(),
        worked.into(),
        failed.into(),
        [&next[..], &[passages], &closing].concat(),
    ];
    let sections = SECTIONS.iter().zip(prose).zip(bodies).map(|((title, prose), parts)| {
        let parts: Vec<_> = [prose].into_iter().chain(parts).filter(|part| !part.is_empty()).collect();
        let body = parts.iter().map(|part| part.trim_end()).collect::<Vec<_>>().join("\n\n");
        format!("\n## {title}\n\n{}\n", if body.is_empty() { "Nothing recorded." } else { &body })
    });
    let header: String =
        facts.header.iter().map(|(label, value)| format!("- {label}: {}\n", text::line(value, 120))).collect();
    secrets::scrub(&format!(
        "# Handoff: {}\n\n{header}{}",
        text::line(facts.purpose, 200),
        sections.collect::<String>()
    ))
}

/// Those that the brief does not quote anyway.
fn passages(facts: &Facts<'_>, quoted: &[UserMessage], room: usize) -> String {
    let is_new = |(_, passage): &&(String, String)| !quoted.iter().any(|words| words.text.contains(passage));
    let own = facts.passages.iter().filter(is_new).map(|(who, text)| (who, own_words(text, &facts.sources, room / 2)));
    let lines = own.filter(|(_, text)| !text.is_empty()).map(|(who, text)| format!("{who}: {text}"));
    list("Earlier passages that bear on the purpose", lines, room)
}

/// A titled list of as many entries as `room` holds, or nothing.
fn list(title: &str, entries: impl Iterator<Item = String>, room: usize) -> String {
    let bullets = entries.map(|entry| format!("- {}\n", text::line(&entry, 400))).collect();
    let fitting = text::fitting(bullets, room, cost, |others| format!("- {others} more\n")).concat();
    if fitting.is_empty() { fitting } else { format!("{title}:\n{fitting}") }
}
