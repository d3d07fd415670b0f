//! A brief that is sent to another profile starts a child, which restates the job and then does it.

use super::takeover::FILES_STAY;
use crate::base::ids::RouteName;
use crate::base::text;
use crate::state::place::Place;
use crate::state::session::events::SessionEvent;
use crate::state::session::{Session, Waiting, Wakes};
use crate::step::actor::Step;
use crate::turn::reply::StepOutcome;
use crate::types::brief::Brief;
use crate::types::handoff::Sending;
use crate::types::person::Requester;
use crate::types::post::{Kind, Post};
use crate::types::reply_to::ReplyTo;
use crate::types::settings::GatewayMode;
use crate::types::task::{SpawnRequest, Task};

const RESTATE: &str = "Restate the task in a few lines, and say what you will do next.";

impl Step<'_, Place> {
    pub(crate) fn send_brief(&mut self, sending: Sending) {
        let Sending { sender, agent, backend, brief, people, asker, receipt, is_elsewhere, .. } = sending;
        let asker = asker.unwrap_or_else(|| ReplyTo::Person(self.here.clone()));
        let thread =
            people.first().map(|who| who.place.clone()).filter(|at| *at != self.here && at.channel() == self.here);
        let profile = text::inline(agent.profile.as_str(), 60);
        let task = Task {
            goal: brief.purpose.clone(),
            context: if is_elsewhere { FILES_STAY.trim().into() } else { String::new() },
            orders: Vec::from_iter(brief.intent.orders_in_force(&self.cx.space.orders).into_iter().map(|it| it.text)),
            route: RouteName::new(agent.profile.as_str()),
            agent,
            brief: Some(brief),
            ..Task::default()
        };
        let number = self.roster.last_number + 1;
        let spawn = SpawnRequest {
            parent: sender,
            tasks: vec![task],
            people,
            asker: asker.clone(),
            mode: GatewayMode::Post,
            backend,
            thread,
            replaces: None,
        };
        self.start_batch(spawn);
        if self.roster.last_number == number && matches!(asker, ReplyTo::Person(_)) {
            let how = format!("Reply to it to steer it. `/handoff back {number}` returns what it has learned so far.");
            self.answer(&asker, Ok(format!("📨 Sent a brief to {profile} as child {number}, {receipt} {how}")));
        }
    }
}

impl Step<'_, Session> {
    pub(crate) fn present(&mut self, brief: &Brief) -> String {
        self.trace(brief.provenance.clone());
        format!("[HANDOFF]\n{}\n{RESTATE}", self.frame("the brief that this session starts from", &brief.text))
    }

    pub(crate) fn start_from_brief(&mut self, brief: &Brief, people: Vec<Requester>) {
        let text = self.present(brief);
        self.queue(Waiting { text, people, wakes: Wakes::Yes, ..Waiting::default() });
    }

    pub(crate) fn owes_restatement(&self) -> bool {
        self.child.is_some() && self.side.as_ref().is_some_and(|side| side.unanswered.is_some())
    }

    /// Its first words are for the person to check, and are not yet its result.
    pub(crate) fn take_restatement(&mut self, said: Option<String>, outcome: StepOutcome) -> StepOutcome {
        said.into_iter().for_each(|text| self.say(Post::new(Kind::Notice, text)));
        if !matches!(outcome, StepOutcome::Answered(_)) {
            return outcome;
        }
        self.emit(SessionEvent::Noted("[Now do it. Your final message must hold the whole result.]".into()));
        StepOutcome::Retrying
    }
}
