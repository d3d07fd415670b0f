//! A child waits for an event or a time. Meanwhile it is only stored state: its space wakes it, or its timer does.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use crate::base::ids::SessionId;
use crate::base::time::Time;
use crate::state::occurrences::OccurrencesChange;
use crate::state::session::events::SessionEvent;
use crate::state::session::tracking::TaskChange;
use crate::state::session::{CallState, Session};
use crate::state::space::{Space, SpaceEvent};
use crate::step::actor::{Context, Step};
use crate::turn::tool::{Begun, Tool, ToolUse};
use crate::types::inputs::session::SessionInput;
use crate::types::inputs::space::SpaceInput;
use crate::types::occurrence::{LONGEST_WAIT, Occurrence, Waiter};
use crate::types::provenance::Provenance;
use crate::types::tool::ToolSpec;
use crate::types::transcript::CallId;

pub(crate) struct WaitTool;

#[derive(Deserialize)]
struct Arguments {
    event: Option<String>,
    seconds: Option<f64>,
}

impl Tool for WaitTool {
    fn spec(&self) -> ToolSpec {
        let description = "Sleep, at no cost, until a named event comes or the seconds pass.";
        ToolSpec::new("wait", description, json!({"event": {"type": "string"}, "seconds": {"type": "integer"}}), &[])
    }

    fn is_offered(&self, session: &Session, cx: &Context<'_>) -> bool {
        session.child.is_some() && !cx.is_one_shot(&session.home)
    }

    fn begin(&self, session: &mut Step<'_, Session>, tool_use: &ToolUse<'_>) -> Begun {
        let Arguments { event, seconds } = tool_use.call.arguments()?;
        let event = event.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        event.as_deref().map(Occurrence::check_name).transpose()?;
        // Some models fill in every argument, with 0 for one that they do not mean.
        let span = match seconds.filter(|seconds| *seconds != 0.0).map(Duration::try_from_secs_f64) {
            None if event.is_some() => LONGEST_WAIT,
            None => return Err("Give `event`, `seconds`, or both.".into()),
            Some(Ok(span)) if span <= LONGEST_WAIT => span,
            Some(_) => return Err(format!("`seconds` is from 1 to {}, which is 30 days.", LONGEST_WAIT.as_secs())),
        };
        if session.has_unread_steer() {
            return Ok(tool_use.ended(BROKEN_OFF.into()));
        }
        Ok(CallState::Waiting { event, until: session.cx.now + span })
    }
}

const BROKEN_OFF: &str = "The wait was broken off: see the next message. Wait again if you still need to.";

impl Session {
    /// The call that waits, its event and its end.
    fn open_wait(&self) -> Option<(CallId, Option<String>, Time)> {
        self.calls().iter().find_map(|call| match &call.state {
            CallState::Waiting { event, until } => Some((call.call.id, event.clone(), *until)),
            _ => None,
        })
    }

    pub(crate) fn wait_deadline(&self) -> Option<Time> {
        self.open_wait().map(|(_, _, until)| until)
    }
}

impl Step<'_, Session> {
    pub(super) fn break_off_wait(&mut self) {
        if let Some((call, ..)) = self.open_wait() {
            self.end_call(call, Ok(BROKEN_OFF.into()));
        }
    }

    pub(crate) fn expire_wait(&mut self) {
        if let Some((call, event, _)) = self.open_wait().filter(|(_, _, until)| *until <= self.cx.now) {
            let missing = event.map(|name| format!(", and no event {name} came")).unwrap_or_default();
            let now = self.cx.now.stamp(&self.cx.settings.time_zone);
            self.end_call(call, Ok(format!("The time is up{missing}. It is now {now}.")));
        }
    }

    pub(crate) fn woken(&mut self, call: CallId, number: u64, event: Occurrence) {
        let Occurrence { name, data, at, .. } = event;
        if self.open_wait().is_some_and(|(waiting, ..)| waiting == call) {
            self.trace(Provenance::of_stranger(&data));
            let came = format!("The event {name} came at {}.", at.stamp(&self.cx.settings.time_zone));
            let text = if data.is_empty() { came } else { format!("{came}\n{}", self.frame("its data", &data)) };
            self.emit(SessionEvent::Task(TaskChange::Heard(self.space.clone(), name, number)));
            self.end_call(call, Ok(text));
        }
    }

    /// Keeps its space told of what it waits for, however a wait ends and wherever the child moves.
    pub(crate) fn follow_wait(&mut self) {
        let Some(tracking) = self.tracking() else { return };
        let awaited = self.open_wait().and_then(|(call, event, _)| Some((call, event?)));
        let wanted = awaited.as_ref().map(|(call, _)| (self.space.clone(), *call));
        if wanted == tracking.listening {
            return;
        }
        let waiter = awaited.map(|(call, name)| {
            let heard = tracking.heard.iter().find(|(space, heard, _)| *space == self.space && *heard == name);
            let after = heard.map_or(0, |(_, _, number)| *number);
            Waiter { session: self.id().clone(), call, name, since: tracking.started, after, group: self.group }
        });
        if let Some((space, _)) = tracking.listening.clone() {
            self.tell_space(&space, SpaceInput::StopWaiting(self.id().clone()));
        }
        if let Some(waiter) = waiter {
            self.tell_space(&self.space.clone(), SpaceInput::Await(waiter));
        }
        self.emit(SessionEvent::Task(TaskChange::Listening(wanted)));
    }
}

impl Step<'_, Space> {
    pub(crate) fn raise(&mut self, event: Occurrence) {
        let number = self.occurrences.last_number + 1;
        let woken = self.occurrences.waiters.iter().filter(|waiter| waiter.wants(number, &event));
        for Waiter { session, call, .. } in Vec::from_iter(woken.cloned()) {
            self.tell_session(&session, SessionInput::Woken { call, number, event: event.clone() });
        }
        self.emit(SpaceEvent::Occurrences(OccurrencesChange::Raised(event)));
    }

    pub(crate) fn add_waiter(&mut self, waiter: Waiter) {
        match self.occurrences.kept.iter().find(|(number, event)| waiter.wants(*number, event)).cloned() {
            Some((number, event)) => {
                self.tell_session(&waiter.session, SessionInput::Woken { call: waiter.call, number, event })
            }
            None => self.emit(SpaceEvent::Occurrences(OccurrencesChange::Awaited(waiter))),
        }
    }

    pub(crate) fn remove_waiter(&mut self, session: SessionId) {
        if self.occurrences.waiters.iter().any(|waiter| waiter.session == session) {
            self.emit(SpaceEvent::Occurrences(OccurrencesChange::Left(session)));
        }
    }
}
