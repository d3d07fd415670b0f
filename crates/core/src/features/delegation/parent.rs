//! A session as a parent: it words the tasks, and takes in the results. Its place keeps the roster.

use serde::Deserialize;
use serde_json::Value;

use super::check::read_check;
use super::output_schema::read_schema;
use crate::base::text;
use crate::features::handoff::delivery::BRIEF;
use crate::state::session::briefing::Destination;
use crate::state::session::events::SessionEvent;
use crate::state::session::work::WorkEvent;
use crate::state::session::{CallState, Session, Waiting, Wakes};
use crate::step::actor::Step;
use crate::turn::reply::SILENCE;
use crate::types::inputs::place::SessionUpdate;
use crate::types::material::Material;
use crate::types::person::Requester;
use crate::types::reply_to::ReplyTo;
use crate::types::settings::{Backend, GatewayMode, Settings};
use crate::types::task::{Number, Report, SpawnRequest, Task};
use crate::types::transcript::CallId;

const MAX_MEMORY_BYTES: usize = 8_000;

#[derive(Default, Deserialize)]
pub(super) struct TaskArguments {
    pub goal: Option<String>,
    pub context: Option<String>,
    pub route: Option<String>,
    pub check: Option<String>,
    pub output_schema: Option<Value>,
    pub after: Option<Vec<usize>>,
}

impl Session {
    /// A child always waits, since it may end only after its own children.
    pub(super) fn gateway_mode(&self, settings: &Settings) -> GatewayMode {
        if self.child.is_some() { GatewayMode::Wait } else { settings.delegation.gateway_mode }
    }
}

impl Step<'_, Session> {
    pub(super) fn task(&self, given: TaskArguments, backend: Backend) -> Result<Task, String> {
        let goal = given.goal.filter(|goal| !goal.trim().is_empty());
        let goal = goal.ok_or("Give a `goal`, or `tasks` that each have one, or an `action`.")?;
        let (route, agent) = backend.resolve(given.route.as_deref(), &self.agent, self.cx.settings)?;
        let context = given.context.unwrap_or_default();
        let schema = given.output_schema.filter(|schema| !schema.is_null() && *schema != serde_json::json!({}));
        Ok(Task {
            provenance: self.provenance.of_writing(&format!("{goal}\n{context}")),
            goal,
            context,
            orders: self.orders_to_pass_on(),
            memories: self.memories_to_pass_on(),
            material: Material::default(),
            brief: None,
            route,
            agent,
            schedule: None,
            commission: None,
            builds_on: None,
            check: read_check(given.check)?,
            parents_worktree: Some(self.workspace()).filter(|workspace| workspace.worktree.is_some()),
            card: None,
            schema: schema.map(read_schema).transpose()?,
            after: given.after.unwrap_or_default().into_iter().map(|position| position.wrapping_sub(1)).collect(),
        })
    }

    fn orders_to_pass_on(&self) -> Vec<String> {
        match &self.child {
            Some(child) => child.assignment.task.orders.clone(),
            None => self.orders(self.cx.space).into_iter().map(|order| order.text).collect(),
        }
    }

    fn memories_to_pass_on(&self) -> Vec<String> {
        let others = |count| format!("{count} more are in the notebook.");
        text::fitting(self.cx.space.notebook.hot_memories(), MAX_MEMORY_BYTES, str::len, others)
    }

    pub(super) fn spawn_request(
        &self,
        tasks: Vec<Task>,
        people: Vec<Requester>,
        asker: ReplyTo,
        mode: GatewayMode,
    ) -> SpawnRequest {
        let place = if let ReplyTo::Person(place) = &asker { place } else { self.venue() };
        let thread = (*place != self.home && place.channel() == self.home).then(|| place.clone());
        SpawnRequest {
            parent: self.id().clone(),
            tasks: tasks
                .into_iter()
                .map(|task| Task { builds_on: task.builds_on.or(self.pushed_commit.clone()), ..task })
                .collect(),
            people,
            asker,
            mode,
            backend: self.backend,
            thread,
            replaces: None,
        }
    }

    /// Has the place start the batch, after writing a brief if a task asks for one.
    pub(super) fn spawn(&mut self, spawn: SpawnRequest) {
        match spawn.tasks.iter().find(|task| task.context == BRIEF) {
            Some(task) => {
                let purpose = text::line(&task.goal, 200);
                let asker = spawn.asker.clone();
                self.begin_briefing(purpose, Destination::Children(spawn), Vec::new(), Some(asker));
            }
            None => self.update_home(SessionUpdate::Delegate(spawn)),
        }
    }

    pub(crate) fn children_started(&mut self, children: Vec<(Number, String)>, answers: Option<CallId>) {
        let listed: String = children.iter().map(|(number, goal)| format!("\n{number}: {goal}")).collect();
        self.emit(SessionEvent::ChildrenStarted(children));
        if let Some(call) = answers {
            self.answered(
                call,
                Ok(format!("Started in the background. Each result will be posted to the chat.{listed}")),
            );
        }
    }

    pub(crate) fn take_report(&mut self, report: Report) {
        let Report { number, headline, text, gist, commits, owed, provenance } = report;
        self.trace(provenance);
        let framed = self.frame(&headline, &text);
        if let Some(number) = number {
            self.emit(SessionEvent::ChildEnded { number, headline: headline + &gist });
        } else if !commits.is_empty() {
            self.note_work(WorkEvent::BuildsOn(commits));
        }
        if let Some((call, place, post)) = owed {
            if let Some(CallState::Pending(so_far)) = self.state_of(call) {
                let state = CallState::Pending(format!("{so_far}{framed}\n"));
                self.emit(SessionEvent::CallChanged { call, state });
                return self.emit(SessionEvent::Owed(place, post));
            }
            self.post(&place, post);
        }
        if !text.is_empty() {
            self.queue(Waiting { text: framed, ..Waiting::default() });
        }
    }

    pub(crate) fn batch_ended(&mut self, call: Option<CallId>, wake: Option<Vec<Requester>>) {
        if let Some(call) = call
            && let Some(CallState::Pending(reports)) = self.state_of(call)
        {
            self.end_call(call, Ok(reports.clone()));
        }
        if let Some(people) = wake.filter(|_| !self.shelved) {
            let text = format!(
                "[That batch has ended, and the person has already seen each result. Add only what is new, such as a conclusion \
                 or the next step. With nothing to add, answer {SILENCE}.]"
            );
            self.queue(Waiting { text, people, wakes: Wakes::Quietly, ..Waiting::default() });
        }
    }
}
