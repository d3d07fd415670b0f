//! A chat's session words the task that a program asks for, as it does a person's.

use super::check::read_check;
use super::output_schema::read_schema;
use crate::base::ids::{ProfileName, RouteName};
use crate::base::text;
use crate::state::session::{Session, Waiting};
use crate::step::actor::Step;
use crate::types::agent::Agent;
use crate::types::inputs::place::SessionUpdate;
use crate::types::material::Material;
use crate::types::person::Requester;
use crate::types::program::{NewTask, Refusal};
use crate::types::provenance::Provenance;
use crate::types::reply_to::{ReplyTo, ReturnAddress};
use crate::types::settings::GatewayMode;
use crate::types::task::{SpawnRequest, Task};

impl Step<'_, Session> {
    pub(crate) fn take_commission(&mut self, asked: NewTask, by: Requester, address: ReturnAddress) {
        match self.commissioned_task(asked, &by) {
            Ok(task) => {
                self.list_as_parent(&by);
                let spawn = self.spawn_request(vec![task], vec![by], ReplyTo::Program(address), GatewayMode::Post);
                self.update_home(SessionUpdate::Delegate(SpawnRequest { thread: None, ..spawn }));
            }
            Err(refusal) => self.answer_program(&address, Err(refusal)),
        }
    }

    fn commissioned_task(&self, asked: NewTask, by: &Requester) -> Result<Task, Refusal> {
        let NewTask { commission, goal, context, route, check, schema, payload, brief } = asked;
        let provenance = Provenance::of_person(&format!("{goal}\n{context}"));
        let mut task = Task {
            commission: Some(commission),
            check: read_check(check).map_err(Refusal::of("check"))?,
            schema: schema.map(read_schema).transpose().map_err(Refusal::of("output_schema"))?,
            material: Material { place: by.place.clone(), shared: Vec::from_iter(payload), ..Material::default() },
            provenance,
            ..self.plain_task(goal, route, context).map_err(Refusal::of("route"))?
        };
        if let Some((brief, target)) = brief {
            let settings = self.cx.settings;
            let unknown = || Refusal::of("target")(text::unknown("profile", &target, settings.profiles.keys()));
            task.agent =
                Agent::of(&ProfileName::new(&target), settings).ok_or_else(unknown)?.after(&self.agent, settings);
            task.route = RouteName::new(target);
            task.brief = Some(brief);
        }
        if task.check.is_some() {
            self.cx.may_give_check(&task.agent, std::slice::from_ref(by)).map_err(Refusal::of("check"))?;
        }
        Ok(task)
    }

    /// As a child. It starts no turn: a person sends the change back.
    pub(crate) fn take_feedback(&mut self, feedback: &str) {
        if self.waiting.len() < self.cx.settings.limits.queued_messages {
            self.trace(Provenance::of_stranger(feedback));
            let text = self.frame("feedback on your pull request", feedback);
            self.queue(Waiting { text, ..Waiting::default() });
        }
    }
}
