//! `/approve` and `/deny`. They stand here because a yes goes on in whichever feature asked for it.

use crate::base::ids::TaskId;
use crate::base::scanner::Scanner;
use crate::features::delegation::agents_command::TaskName;
use crate::state::place::Place;
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::approval::{Choice, Matter};
use crate::types::task_request::TaskAction;
use crate::types::transcript::CallId;

const WHICH: (&str, &str) = ("N", "that one, when several wait. A task's id works from any chat");

pub(crate) enum Decide<const APPROVE: bool> {
    /// A request of this place.
    Here(Option<u32>, Choice),
    ForTask(TaskId, TaskAction),
}

impl<const APPROVE: bool> Command for Decide<APPROVE> {
    const NAME: &'static str = if APPROVE { "approve" } else { "deny" };
    const SUMMARY: &'static str = if APPROVE { "Allow a waiting request" } else { "Refuse a waiting request" };
    const FORMS: &'static [(&'static str, &'static str)] =
        if APPROVE { &[WHICH, ("[N] task", "this request, and the rest of that task's")] } else { &[WHICH] };

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        let task = words.take(TaskName::as_id);
        let number = if task.is_none() { words.number().ok() } else { None };
        let choice = match APPROVE {
            true if words.keyword("task") => Choice::ApproveTask,
            true => Choice::Approve,
            false => Choice::Deny,
        };
        let Some(task) = task else { return Ok(Decide::Here(number, choice)) };
        let call = words.option(&["call"]).map(|(_, call)| call.parse().map(CallId));
        let call = call.transpose().map_err(|_| "A call has a number.")?;
        Ok(Decide::ForTask(task, TaskAction::Decide { choice, call }))
    }

    fn run(self, place: &mut Step<'_, Place>, Invocation { by, .. }: Invocation) -> Result<Response, String> {
        let (request, choice) = match self {
            Decide::Here(number, choice) => (place.waiting_request(number)?, choice),
            Decide::ForTask(id, action) => return place.act_on_name(TaskName::Id(id), action, by),
        };
        if request.offer().is_some() {
            return if APPROVE { place.accept_offer(&request, &by) } else { place.decline_offer(&request, &by) };
        }
        place.decide(&request, choice, &by)?;
        match request.matter {
            _ if !APPROVE => {}
            Matter::Call { .. } | Matter::Offer { .. } => {}
            Matter::ForgetSession(session) => place.forget_session(session, request.owner.place),
            Matter::ForgetSpace => place.forget_space(request.owner.place),
            Matter::MoveHere(ticket) => place.call_over(ticket, request.owner),
        }
        Ok(Response::Deferred)
    }
}
