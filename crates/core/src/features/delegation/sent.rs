//! A brief that is sent to another profile starts a child like any other.

use crate::base::ids::RouteName;
use crate::base::text;
use crate::features::handoff::takeover::FILES_STAY;
use crate::state::place::Place;
use crate::step::actor::Step;
use crate::types::handoff::Sending;
use crate::types::reply_to::ReplyTo;
use crate::types::settings::GatewayMode;
use crate::types::task::{SpawnRequest, Task};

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
