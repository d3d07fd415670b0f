//! A journal as people read it: all that was said and done, whole and in order.

use serde::Serialize;

use crate::base::ids::BriefId;
use crate::base::text;
use crate::base::time::Time;
use crate::features::seeing::heading::split_heading;
use crate::state::session::Waiting;
use crate::state::session::events::SessionEvent;
use crate::state::session::relay::RelayEvent;
use crate::state::session::tracking::TaskChange;
use crate::state::session::work::WorkEvent;
use crate::types::check::CheckRun;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Entry {
    pub kind: EntryKind,
    /// Who spoke, or what happened. One line of plain text.
    pub title: String,
    pub text: String,
    /// Only some events note their time.
    pub at: Option<Time>,
    pub brief: Option<BriefId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    /// A person's message, goal or steer.
    Said,
    /// A model's words, in Markdown.
    Reply,
    /// A tool's call or result, or whatever else a model was given to read.
    Detail,
    Failure,
    /// Such as a new owner, another agent or a check.
    Milestone,
}

impl Entry {
    fn new(kind: EntryKind, title: impl AsRef<str>, text: impl Into<String>) -> Self {
        Entry { kind, title: text::line(title.as_ref(), 300), text: text.into(), at: None, brief: None }
    }

    fn milestone(title: impl AsRef<str>) -> Self {
        Entry::new(EntryKind::Milestone, title, "")
    }

    fn at(self, at: Time) -> Self {
        Entry { at: Some(at).filter(|at| *at != Time::default()), ..self }
    }
}

pub fn entries(event: SessionEvent) -> Vec<Entry> {
    let entry = match event {
        SessionEvent::Queued(waiting) => return of_message(&waiting),
        SessionEvent::Prefaced { text, .. } if !text.is_empty() => {
            Entry::new(EntryKind::Detail, "The talk that led up to it", text)
        }
        SessionEvent::Replied { message, .. } => {
            let said = (!message.text.is_empty()).then(|| Entry::new(EntryKind::Reply, "Baton", message.text));
            let calls = message.calls.into_iter();
            let calls = calls.map(|call| Entry::new(EntryKind::Detail, format!("→ {}", call.name), call.arguments));
            return said.into_iter().chain(calls).collect();
        }
        SessionEvent::CallEnded { result, .. } if result.failed => Entry::new(EntryKind::Failure, "✗", result.text),
        SessionEvent::CallEnded { result, .. } => Entry::new(EntryKind::Detail, "←", result.text),
        SessionEvent::Shrunk { .. } => Entry::milestone("From here the model has a summary in place of older messages"),
        SessionEvent::Briefed(brief) => {
            Entry { brief: Some(brief.id), ..Entry::milestone(format!("Wrote a brief: {}", brief.purpose)) }
        }
        SessionEvent::Rehomed(to) => Entry::milestone(format!("Moved to a chat on {}", to.home.adapter.platform())),
        SessionEvent::ModelSet(model) => Entry::milestone(format!("Changed to the model {model}")),
        SessionEvent::FellBack(model) => Entry::milestone(format!("Fell back to the model {model}")),
        SessionEvent::Relay(RelayEvent::Passed { to, .. }) => {
            Entry::milestone(format!("Relayed to the profile {}", to.profile))
        }
        SessionEvent::Returned => Entry::milestone("Returned to its own model"),
        SessionEvent::TakenOver { by, at, .. } => {
            Entry::milestone(format!("Taken over by the profile {}", by.profile)).at(at)
        }
        SessionEvent::TakeoverUndone | SessionEvent::HandedBack => Entry::milestone("Handed back to the agent before"),
        SessionEvent::Taken { by, at } => Entry::milestone(format!("{} became its owner", by.person.name)).at(at),
        SessionEvent::ChildrenStarted(children) => {
            return children
                .iter()
                .map(|(number, goal)| Entry::milestone(format!("Started task {number}: {goal}")))
                .collect();
        }
        SessionEvent::Task(TaskChange::Concluded(conclusion)) => {
            let title = format!("Ended: {}", conclusion.ending.word());
            Entry::new(EntryKind::Milestone, title, conclusion.notes.join("\n")).at(conclusion.at)
        }
        SessionEvent::Task(TaskChange::Offered(Some(offer))) => {
            let to = offer.to.as_ref().map_or("the admins", |person| &person.name);
            Entry::new(EntryKind::Milestone, format!("Offered to {to}"), offer.note)
        }
        SessionEvent::Task(TaskChange::Allowed(by)) => {
            Entry::milestone(format!("{} allowed the rest of its requests", by.name))
        }
        SessionEvent::Work(WorkEvent::Checked(runs)) => {
            let entry = |run: CheckRun| Entry::new(EntryKind::Milestone, run.summary(), run.output);
            return runs.into_iter().map(entry).collect();
        }
        SessionEvent::Work(WorkEvent::Committed(change)) => {
            Entry::milestone(format!("Committed {} to {}: {}", change.commit.short(), change.branch, change.stat))
        }
        SessionEvent::Work(WorkEvent::Reviewed(review)) => {
            Entry::milestone(format!("Reviewed by {}, and {}", review.by, review.fate.words()))
        }
        _ => return Vec::new(),
    };
    vec![entry]
}

fn of_message(waiting: &Waiting) -> Vec<Entry> {
    let entry = |(what, part): (Option<&str>, &str)| {
        if let Some(what) = what {
            return Some(Entry::new(EntryKind::Detail, what, part));
        }
        let (name, words) = split_heading(part).unzip();
        let words = words.unwrap_or(part).trim();
        match &waiting.typed {
            // What stands around a person's words is for the model.
            Some(typed) if !typed.text.is_empty() && words.contains(&typed.text) => {
                Some(Entry::new(EntryKind::Said, &typed.author.name, &*typed.text))
            }
            _ if words.is_empty() => None,
            typed => Some(match typed.as_ref().map(|typed| &*typed.author.name).or(name) {
                Some(name) => Entry::new(EntryKind::Said, name, words),
                None => Entry::new(EntryKind::Detail, "Told", words),
            }),
        }
    };
    text::frames(&waiting.text).filter_map(entry).map(|entry| entry.at(waiting.at)).collect()
}
