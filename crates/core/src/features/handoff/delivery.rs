//! Takes a finished brief to where it was meant for, and confirms that.

use crate::base::ids::EffectId;
use crate::base::text;
use crate::state::session::Session;
use crate::state::session::briefing::{Briefing, Destination, Stage};
use crate::state::session::events::SessionEvent;
use crate::step::actor::Step;
use crate::types::brief::Brief;
use crate::types::handoff::Sending;
use crate::types::inputs::place::SessionUpdate;
use crate::types::inputs::session::SessionInput;
use crate::types::job::{Job, STANDING_FILE};
use crate::types::person::Requester;
use crate::types::post::{Enclosure, Post};
use crate::types::reply_to::{Answer, ReplyTo};
use crate::types::task::Report;

/// As a task's `context`, it stands for a brief of this session.
pub(crate) const BRIEF: &str = "brief";

pub(super) const OTHER_WORKSPACE: &str = "It has a workspace of its own, so the files here stay behind.";

impl Step<'_, Session> {
    /// What a handoff draws on, in numbers.
    pub(super) fn drawn_on(&self) -> String {
        let counts = [
            (self.orders(self.cx.space).len(), "order", "orders"),
            (self.deeds.changed.len() + self.deeds.read.len(), "file", "files"),
            (self.deeds.failed.len(), "failure", "failures"),
            (self.running.len(), "running child", "running children"),
            (self.cx.space.notebook.open_cards().len(), "open card", "open cards"),
        ];
        let others = counts.into_iter().filter(|(number, ..)| *number > 0);
        let all = [(self.context.len() + self.waiting.len(), "message", "messages")].into_iter().chain(others);
        all.map(|(number, one, many)| text::count(number, one, many)).collect::<Vec<_>>().join(", ")
    }

    fn receipt(&self, briefing: &Briefing) -> String {
        format!(
            "for “{}”. It draws on {}. Its id is `{}`.",
            text::inline(&briefing.purpose, 200),
            self.drawn_on(),
            briefing.id
        )
    }

    pub(super) fn deliver(&mut self, briefing: Briefing, brief: Brief, room: usize) {
        let receipt = self.receipt(&briefing);
        match briefing.destination.clone() {
            Destination::Window => {
                let keep = self.tail_length(room);
                let note = "[Earlier turns no longer fit your window. This brief stands for them, and `recall` finds any detail.]";
                self.emit(SessionEvent::Shrunk { brief: format!("{note}\n\n{}", brief.text), keep });
            }
            Destination::File { .. } => self.save_brief(briefing, brief.text),
            Destination::Standing => self.update_standing_file(briefing.asker, self.project()),
            Destination::Agent(profile) => {
                let agent = self.agent_of(&profile, &briefing.people);
                let is_elsewhere = self.changes_workspace(&agent);
                let receipt = if is_elsewhere { format!("{receipt} {OTHER_WORKSPACE}") } else { receipt };
                let backend = self.backend;
                let sender = self.id().clone();
                let people = briefing.people;
                let asker = briefing.asker;
                self.update_home(SessionUpdate::Send(Sending {
                    sender,
                    agent,
                    backend,
                    group: self.group,
                    brief,
                    people,
                    asker,
                    receipt,
                    is_elsewhere,
                }));
            }
            Destination::Colleague(to) => {
                self.deliver_to_colleague(to, briefing.people.first().cloned().unwrap_or_default(), brief)
            }
            Destination::Sender => {
                let Some(sender) = self.side.as_ref().map(|side| side.sender.clone()) else { return };
                let headline = format!("what the session of profile {} learned", self.agent.profile);
                let text = brief.text.clone();
                let report = Report { headline, text, provenance: brief.provenance, ..Report::default() };
                self.tell_session(&sender, SessionInput::Report(report));
                self.confirm_with_brief(
                    &briefing,
                    Ok(format!("↩️ Handed back to the session that sent this one, {receipt}")),
                    brief.text,
                );
            }
            Destination::RunningChild(number) => {
                let text = format!("{}\n{}", briefing.purpose, self.frame("a brief of the chat", &brief.text));
                let (provenance, people) = (brief.provenance, briefing.people);
                let asker = briefing.asker.unwrap_or_else(|| ReplyTo::Person(self.home.clone()));
                self.update_home(SessionUpdate::BriefChild { number, text, provenance, people, asker });
            }
            Destination::Children(mut spawn) => {
                let context = self.frame("a brief of the session that started you", &brief.text);
                for task in spawn.tasks.iter_mut().filter(|task| task.context == BRIEF) {
                    task.context = context.clone();
                    task.provenance.add(brief.provenance.clone());
                }
                self.update_home(SessionUpdate::Delegate(spawn));
            }
        }
    }

    fn shares_workspace(&self) -> bool {
        self.agent.shared_folder(self.cx.settings).is_some()
    }

    fn save_brief(&mut self, briefing: Briefing, text: String) {
        let Destination::File { path, warning } = briefing.destination.clone() else { return };
        // With a warning it was meant for an agent, and nobody asked to have it where other chats can read it.
        if !warning.is_empty() && self.shares_workspace() {
            let answer = format!("{warning}📄 Here is the brief, {}", self.receipt(&briefing));
            return self.confirm_with_brief(&briefing, Ok(answer), text);
        }
        let ours = self.cx.space.briefs.iter().map(|entry| entry.digest.clone()).collect();
        let effect = self.effect(Job::WriteBrief { workspace: self.workspace(), path, text: text.clone(), ours });
        self.emit(SessionEvent::Briefing(Briefing { effect, stage: Stage::Saving { text }, ..briefing }));
    }

    pub(super) fn brief_saved(&mut self, briefing: Briefing, text: String, result: Result<(), String>) {
        self.emit(SessionEvent::BriefingEnded(briefing.id.clone()));
        let Destination::File { path, warning } = &briefing.destination else { return };
        let path = text::inline(path, 200);
        let receipt = self.receipt(&briefing);
        let readers = if self.shares_workspace() {
            " Everyone who can use that workspace, from any chat, can read it."
        } else {
            ""
        };
        let answer = match result {
            Ok(()) => Ok(format!("{warning}📄 Wrote {path} in the workspace, {receipt}{readers}")),
            Err(why) => Err(format!(
                "The brief is attached but was not saved: {}. Name another file with `output=`.",
                text::inline(&why, 300)
            )),
        };
        self.confirm_with_brief(&briefing, answer, text);
    }

    fn confirm_with_brief(&mut self, briefing: &Briefing, answer: Answer, text: String) {
        let path = if let Destination::File { path, .. } = &briefing.destination { path } else { STANDING_FILE };
        let name = path.rsplit(['/', '\\']).next().filter(|name| !name.is_empty()).unwrap_or(STANDING_FILE).to_owned();
        let post = Post {
            file: Some(Enclosure::Text { name, text }),
            ..answer.clone().map_or_else(Post::failure, Post::notice)
        };
        match &briefing.asker {
            Some(ReplyTo::Person(place)) => self.post(place, post),
            Some(ReplyTo::Program(address)) => self.post(&address.place, post),
            Some(ReplyTo::Call(_, call)) => {
                self.say(post);
                self.answered(*call, answer);
            }
            None => self.say(post),
        }
    }

    pub(crate) fn return_unanswered_brief(&mut self, why: String) {
        let Some((sender, brief)) = self.side.clone().and_then(|side| Some((side.sender, side.unanswered?))) else {
            return;
        };
        let by = self.people().first().cloned().unwrap_or_default();
        self.tell_session(&sender, SessionInput::Unanswered { brief, by, why });
    }

    pub(crate) fn send_went_unanswered(&mut self, brief: Brief, by: Requester, why: &str) {
        let destination = Destination::File { path: STANDING_FILE.into(), warning: format!("⚠️ {why}\n\n") };

        let briefing = Briefing {
            id: brief.id,
            purpose: brief.purpose,
            destination,
            people: vec![by],
            asker: None,
            passages: Vec::new(),
            effect: EffectId::default(),
            stage: Stage::Looking,
        };
        self.save_brief(briefing, brief.text);
    }
}
