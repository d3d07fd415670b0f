//! How children are shown: results, the live card, the roster and the manifest.

use std::time::Duration;

use crate::base::ids::{BatchId, MessageId};
use crate::base::text;
use crate::base::time::{self, Time};
use crate::state::place::{Place, PlaceEvent};
use crate::step::actor::Step;
use crate::types::check::CheckRun;
use crate::types::effect::Hint;
use crate::types::inputs::place::PlaceInput;
use crate::types::post::{Button, Checklist, ChecklistItem, ItemState, Kind, Post};
use crate::types::reply_to::ReplyTo;
use crate::types::review::review_choices;
use crate::types::roster::{Batch, Child, ChildState, RosterChange};
use crate::types::task::{Ending, Outcome, Report};
use crate::types::task_record::Wait;

/// So many fit the shortest message that a platform allows.
const CARD_LINES: usize = 12;
const LISTED_FINISHED: usize = 10;

impl Child {
    pub fn state_word(&self) -> &'static str {
        match self.state {
            ChildState::Waiting(_) if self.is_queued() => "queued",
            ChildState::Waiting(_) => "waiting",
            ChildState::Running if self.waits_for().is_some() => "waiting",
            ChildState::Running => "running",
            ChildState::Ended { ending, .. } => ending.word(),
        }
    }

    pub fn elapsed(&self, now: Time) -> Duration {
        if let ChildState::Ended { at, .. } = self.state { at.since(self.since) } else { now.since(self.since) }
    }

    fn icon(&self) -> &'static str {
        match self.state {
            ChildState::Waiting(_) => "🕓",
            ChildState::Running if self.waits_for().is_some() => "⏸",
            ChildState::Running => "⏳",
            ChildState::Ended { ending, .. } => ending.icon(),
        }
    }

    fn waits_for(&self) -> Option<Wait> {
        match self.state {
            ChildState::Waiting(_) if self.is_queued() => Some(Wait::Room),
            ChildState::Waiting(_) => Some(Wait::Task),
            ChildState::Running => self.waits.clone().or(self.paused.then_some(Wait::Model)),
            ChildState::Ended { .. } => self.waits.clone(),
        }
    }

    /// `running · 41 s · reading main.rs`, as plain text.
    fn standing(&self, now: Time, extra: Option<String>) -> String {
        let state = match self.waits_for() {
            Some(wait) if self.is_unfinished() => format!("{} for {}", self.state_word(), wait.describe()),
            Some(wait) => format!("{}, waiting for {}", self.state_word(), wait.words()),
            None => self.state_word().to_owned(),
        };
        // The call that waits says no more than its wait does.
        let is_idle = self.paused || matches!(self.waits, Some(Wait::Answer { .. } | Wait::Event { .. }));
        let activity = (!self.activity.is_empty() && !is_idle).then(|| text::line(&self.activity, 45));
        let parts = [state, time::spoken(self.elapsed(now))].into_iter().chain(extra).chain(activity);
        parts.collect::<Vec<_>>().join(" · ")
    }

    fn item(&self, now: Time) -> ChecklistItem {
        let state = match self.state {
            ChildState::Running if self.waits_for().is_none() => ItemState::Running,
            ChildState::Running | ChildState::Waiting(_) => ItemState::Waiting,
            ChildState::Ended { ending: Ending::Done, .. } => ItemState::Done,
            ChildState::Ended { .. } => ItemState::Failed,
        };
        let title = format!("{} {}", self.number, text::line(&self.goal, 70));
        ChecklistItem { title, detail: self.standing(now, None), state }
    }

    pub(super) fn listed(&self, now: Time) -> String {
        let indent = "  ".repeat(self.number.depth().saturating_sub(1));
        let route = text::inline(self.route.as_str(), 40);
        let standing = text::inline(&self.standing(now, Some(self.spent.summary())), usize::MAX);
        format!(
            "{indent}- {} **{}** {}\n{indent}  {route} · {standing}\n",
            self.icon(),
            self.number,
            text::inline(&self.goal, 70)
        )
    }
}

/// The message that a child ends in. Our own words come first, where the child's cannot hide them.
pub(crate) fn result(child: &Child, outcome: &Outcome, from_before: bool, now: Time) -> Post {
    let route = match &outcome.fell_back_to {
        Some(model) => format!("{}, fell back to {model}", child.route),
        None => child.route.to_string(),
    };
    let mut header = vec![
        format!("{} **{}**", outcome.ending.icon(), child.number),
        text::inline(&child.goal, 70),
        text::inline(&route, 120),
        time::spoken(child.elapsed(now)),
    ];
    header.extend((outcome.ending != Ending::Done).then(|| outcome.ending.word().to_owned()));
    header.extend(from_before.then(|| "from before `/new`".to_owned()));
    let notes = [&outcome.why].into_iter().chain(&outcome.remarks).filter(|note| !note.is_empty());
    let notes: String = notes.map(|note| format!("\n{}", text::inline(note, 800))).collect();
    let kind = if outcome.ending == Ending::Done { Kind::Answer } else { Kind::Failure };
    let output: String =
        outcome.checks.iter().filter_map(CheckRun::shown_output).map(|end| format!("\n{end}")).collect();
    let text = format!("{}{notes}{output}\n\n{}", header.join(" · "), outcome.text);
    let choices = outcome.change.iter().flat_map(|change| review_choices(&child.session, &change.commit));
    Post { author: Some(child.session.clone()), ..Post::new(kind, text.trim_end()) }.with_choices(choices)
}

/// The same for a model, which is shown routes and never models.
pub(crate) fn report(child: &Child, outcome: &Outcome) -> Report {
    let fallback = if outcome.fell_back_to.is_some() { " (on its fallback)" } else { "" };
    let goal = text::line(&child.goal, 80);
    let headline =
        format!("child {}, route {}{fallback}, {}: {goal}", child.number, child.route, outcome.ending.word());
    let notes = [&outcome.why].into_iter().chain(&outcome.remarks).cloned();
    let parts = notes.chain(outcome.checks.iter().filter_map(CheckRun::shown_output)).chain([outcome.text.clone()]);
    let text = Vec::from_iter(parts.filter(|part| !part.is_empty())).join("\n");
    let commits = outcome.commits.clone();
    Report { headline, text, gist: gist(outcome), commits, provenance: outcome.provenance.clone(), ..Report::default() }
}

/// The rest of a result's line in a brief.
fn gist(outcome: &Outcome) -> String {
    let branch = outcome.change.iter().map(|change| format!("branch {}", change.branch));
    let said = Some(text::line(&outcome.text, 100)).filter(|said| !said.is_empty());
    let check = outcome.checks.last().map(|run| format!("check {}", run.verdict()));
    branch.chain(check).chain(said).map(|part| format!(" · {part}")).collect()
}

impl Step<'_, Place> {
    pub(crate) fn list_agents(&self, asker: &ReplyTo) -> String {
        let now = self.cx.now;
        let visible: Vec<_> = self.roster.children.iter().filter(|child| self.concerns(asker, child)).collect();
        let settled = visible.iter().rev().filter(|child| child.number.depth() == 1 && !child.is_unfinished());
        let old: Vec<_> = settled.skip(LISTED_FINISHED).map(|child| &child.number).collect();
        let mut list: String =
            visible.iter().filter(|child| !old.contains(&&child.number.top())).map(|child| child.listed(now)).collect();
        let mut in_threads: Vec<_> = self.mirrored.iter().filter(|_| matches!(asker, ReplyTo::Person(_))).collect();
        let settled_before = in_threads.len().saturating_sub(LISTED_FINISHED);
        let mut position = 0..;
        in_threads.retain(|(_, child)| position.next() >= Some(settled_before) || child.is_unfinished());
        in_threads.sort_by_key(|(thread, child)| (thread, &child.number));
        for thread in in_threads.chunk_by(|a, b| a.0 == b.0) {
            list.push_str("\nIn a thread:\n");
            list.extend(thread.iter().map(|(_, child)| child.listed(now)));
        }
        if list.is_empty() {
            "No children here yet. Start one with `/delegate` and what it should do. `/agents mine` shows yours in other chats.".into()
        } else {
            list.trim().to_owned()
        }
    }

    pub(crate) fn card(&self, batch: &BatchId) -> Post {
        let members: Vec<_> = self.roster.children.iter().filter(|child| child.batch == *batch).collect();
        let mut shown: Vec<_> = members.iter().flat_map(|member| self.roster.tree(&member.number)).collect();
        let all = shown.len();
        let finished = shown.iter().filter(|child| !child.is_unfinished()).count();
        if all > CARD_LINES {
            shown.sort_by_key(|child| !child.is_unfinished());
            shown.truncate(CARD_LINES);
        }
        let line = |child: &&Child| {
            format!(
                "{} **{}** {} · {}",
                child.icon(),
                child.number,
                text::inline(&child.goal, 45),
                text::inline(&child.standing(self.cx.now, None), usize::MAX)
            )
        };
        let more = (all > shown.len()).then(|| format!("… and {} more, in `/agents`", all - shown.len()));
        let row = |child: &&Child| {
            let button = |verb: &str| Button {
                label: format!("{verb} {}", child.number),
                command: format!("agents {} {}", verb.to_lowercase(), child.number),
            };
            ["Steer", "Stop", "Log"].map(button).to_vec()
        };
        let buttons = members.iter().filter(|child| child.is_unfinished()).take(5).map(row).collect();
        let items = Vec::from_iter(shown.iter().map(|child| child.item(self.cx.now)));
        // A folded list shows only its title.
        let title = match items.as_slice() {
            [only] => format!("Child {} · {}", shown[0].number, only.detail),
            _ => format!("{finished} of {all} children finished"),
        };
        Post {
            buttons,
            checklist: (!items.is_empty()).then_some(Checklist { title, items }),
            ..Post::new(Kind::Card(batch.clone()), shown.iter().map(line).chain(more).collect::<Vec<_>>().join("\n"))
        }
    }

    pub(crate) fn refresh_card(&mut self, batch: &BatchId) {
        if let Some(Batch { card: Some(message), thread, .. }) = self.roster.batch(batch).cloned() {
            self.hint(Hint::Card {
                place: thread.unwrap_or_else(|| self.here.clone()),
                message,
                post: self.card(batch),
            });
        }
    }

    pub(crate) fn card_posted(&mut self, batch: BatchId, message: MessageId) {
        if self.roster.batch(&batch).is_some() {
            self.emit(PlaceEvent::Roster(RosterChange::CardPosted { batch: batch.clone(), message }));
            self.refresh_card(&batch);
        } else if self.here.thread.is_some() {
            self.tell_place(&self.here.channel(), PlaceInput::CardPosted { batch, message });
        }
    }

    pub(crate) fn write_manifest(&mut self, batch: &BatchId) {
        let children = self.roster.children.iter().filter(|child| child.batch == *batch).map(|child| {
            serde_json::json!({
                "id": child.session.short(), "number": child.number.to_string(), "goal": child.goal, "route": child.route,
                "state": child.state_word(), "started_at_ms": child.since, "log": format!("{}.log", child.session.short()),
            })
        });
        let manifest = serde_json::json!({"batch": batch, "place": self.here.to_string(), "children": children.collect::<Vec<_>>()});
        self.hint(Hint::Manifest { batch: batch.clone(), json: format!("{manifest:#}\n") });
    }
}
