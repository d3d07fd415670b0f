//! A person has a task go on with another agent, or briefs one that is running.

use crate::state::place::Place;
use crate::state::session::Session;
use crate::state::session::events::SessionEvent;
use crate::state::session::relay::RelayEvent;
use crate::step::actor::Step;
use crate::step::sending::Response;
use crate::types::agent::Agent;
use crate::types::inputs::session::SessionInput;
use crate::types::material::Material;
use crate::types::person::Requester;
use crate::types::provenance::Provenance;
use crate::types::reply_to::ReplyTo;
use crate::types::roster::Child;
use crate::types::task::Number;
use crate::types::task_request::TaskAction;

pub(super) const GO_ON: &str = "Go on from where the work stands, and finish it.";

impl Step<'_, Place> {
    pub(super) fn continue_task(
        &mut self,
        child: &Child,
        route: Option<&str>,
        by: Requester,
    ) -> Result<Response, String> {
        let settings = self.cx.settings;
        let earlier = child.agent.clone().unwrap_or_else(|| Agent::initial(settings));
        let successor = route.map(|route| {
            let backend = settings.delegation.backend.offering(Some(route), settings);
            let base = if earlier.is_outside(settings) { Agent::initial(settings) } else { earlier.clone() };
            let (route, agent) = backend.resolve(Some(route), &base.after(&earlier, settings), settings)?;
            let agent = agent.succeeding(&earlier, settings)?;
            let people = [child.requester.clone(), by.clone()];
            self.cx.may_take_route(&route, &people).and(self.cx.may_use(&agent, &people)).map(|()| agent)
        });
        let successor = successor.transpose()?;
        self.reopen(child, GO_ON.into(), Material::default(), by, successor)
    }

    pub(crate) fn brief_child(
        &mut self,
        number: &Number,
        text: String,
        provenance: Provenance,
        people: Vec<Requester>,
        asker: &ReplyTo,
    ) {
        let child = self.roster.by_number(number).filter(|child| child.is_unfinished()).cloned();
        let child = child.ok_or_else(|| format!("No child {number} is running here. `/agents` lists them."));
        let answer = child.and_then(|child| {
            self.may_act_on(&child, &TaskAction::steer(String::new(), false), &people)?;
            let (material, place) = (Material::default(), self.here.clone());
            self.tell_session(
                &child.session,
                SessionInput::Steer { text, people, typed: false, material, place, provenance },
            );
            Ok(format!("📨 Child {number} gets the brief at its next step."))
        });
        self.answer(asker, answer);
    }
}

impl Step<'_, Session> {
    pub(crate) fn pass_by_hand(&mut self, successor: Agent, by: &Requester) {
        match successor.succeeding(&self.agent, self.cx.settings) {
            Ok(agent) => {
                self.introduce(&agent, &format!("{} asked for that", by.person.name));
                self.emit(SessionEvent::Relay(RelayEvent::Settled(agent)));
            }
            Err(why) => self.emit(SessionEvent::Remarked(format!("It kept its agent. {why}"))),
        }
    }
}
