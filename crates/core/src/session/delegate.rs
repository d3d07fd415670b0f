//! A session as a parent: it words the tasks, and takes in the results. Its place keeps the roster.

use serde::Deserialize;
use serde_json::Value;

use super::Event;
use super::briefing::Destination;
use super::calls::{Begun, arguments};
use super::inputs::Report;
use super::output_schema::read_schema;
use super::state::{CallState, Session, Waiting, Wakes};
use super::turn::SILENCE;
use crate::actor::Step;
use crate::command::AgentsAction;
use crate::delegation::{Number, Task};
use crate::effect::ReplyTo;
use crate::place::{SessionUpdate, SpawnRequest};
use crate::ports::adapter::Quote;
use crate::rights::{AccessLevel, Requester};
use crate::settings::{GatewayMode, Settings};
use crate::text;
use crate::transcript::{CallId, Message, ToolCall};

/// As a task's `context`, it stands for a brief of this session.
pub(super) const BRIEF: &str = "brief";
const RECENT_MESSAGES: usize = 6;

#[derive(Deserialize)]
struct Arguments {
    #[serde(flatten)]
    single: TaskArguments,
    tasks: Option<Vec<TaskArguments>>,
    action: Option<String>,
    id: Option<Value>,
    message: Option<String>,
}

#[derive(Default, Deserialize)]
struct TaskArguments {
    goal: Option<String>,
    context: Option<String>,
    route: Option<String>,
    output_schema: Option<Value>,
    after: Option<Vec<usize>>,
}

impl Session {
    /// A child always waits, since it may end only after its own children.
    pub(super) fn waits_for_children(&self, settings: &Settings) -> bool {
        self.child.is_some() || settings.delegation.gateway_mode == GatewayMode::Wait
    }
}

impl Step<'_, Session> {
    pub(super) fn delegate_call(&mut self, call: &ToolCall) -> Begun {
        let Arguments { single, tasks, action, id, message } = arguments(call)?;
        let (asker, people) = (ReplyTo::Call(self.id().clone(), call.id), self.people().to_vec());
        let listed = tasks.filter(|tasks| !tasks.is_empty());
        let has_work = listed.is_some() || single.goal.as_ref().is_some_and(|goal| !goal.is_empty());
        if let Some(action) = action.filter(|_| !has_work) {
            self.note(SessionUpdate::Agents { action: management(&action, id, message)?, people, asker });
            return Ok(CallState::Pending(String::new()));
        }
        let given = match listed {
            // What stands beside the list applies to every task that does not say otherwise.
            Some(tasks) => tasks.into_iter().map(|task| task.with_defaults(&single)).collect(),
            None => vec![single],
        };
        let tasks = given.into_iter().map(|task| self.task(task, &people)).collect::<Result<Vec<_>, _>>()?;
        check_order(&tasks)?;
        let settings = self.cx.settings;
        let mode = if self.waits_for_children(settings) { GatewayMode::Wait } else { settings.delegation.gateway_mode };
        let commission = self.commission(tasks, people, asker.clone(), mode);
        if let Some(task) = commission.tasks.iter().find(|task| task.context == BRIEF) {
            self.begin_briefing(
                text::line(&task.goal, 200),
                Destination::Children(commission.clone()),
                Vec::new(),
                Some(asker),
            );
        } else {
            self.note(SessionUpdate::Delegate(commission));
        }
        Ok(CallState::Pending(String::new()))
    }

    pub(super) fn commission(
        &self,
        tasks: Vec<Task>,
        people: Vec<Requester>,
        asker: ReplyTo,
        mode: GatewayMode,
    ) -> SpawnRequest {
        let place = if let ReplyTo::Person(place) = &asker { place } else { self.venue() };
        let thread = (*place != self.home && place.channel() == self.home).then(|| place.clone());
        SpawnRequest { parent: self.id().clone(), tasks, people, asker, mode, backend: self.backend, thread }
    }

    fn task(&self, given: TaskArguments, people: &[Requester]) -> Result<Task, String> {
        let goal = given.goal.filter(|goal| !goal.trim().is_empty());
        let goal = goal.ok_or("Give a `goal`, or `tasks` that each have one, or an `action`.")?;
        let (route, agent) = self.backend.resolve(given.route.as_deref(), &self.agent, self.cx.settings)?;
        if agent.is_outside(self.cx.settings) && self.cx.least_access_level(people) < AccessLevel::Trusted {
            return Err(format!("The route `{route}` is for trusted people only."));
        }
        let schema = given.output_schema.filter(|schema| !schema.is_null() && *schema != serde_json::json!({}));
        Ok(Task {
            goal,
            context: given.context.unwrap_or_default(),
            orders: self.orders_to_pass_on(),
            route,
            agent,
            schema: schema.map(read_schema).transpose()?,
            after: given.after.unwrap_or_default().into_iter().map(|position| position.wrapping_sub(1)).collect(),
        })
    }

    fn orders_to_pass_on(&self) -> Vec<String> {
        match &self.child {
            Some(child) => child.assignment.task.orders.clone(),
            None => self.orders(&self.cx).into_iter().map(|order| order.text).collect(),
        }
    }

    pub(super) fn delegate_for(&mut self, by: Requester, goal: String, route: Option<String>, context: String) {
        let (asker, people) = (ReplyTo::Person(by.place.clone()), vec![by]);
        let given = TaskArguments { goal: Some(goal), context: Some(context), route, ..TaskArguments::default() };
        match self.task(given, &people) {
            Ok(task) => {
                self.note(SessionUpdate::Delegate(self.commission(vec![task], people, asker, GatewayMode::Post)))
            }
            Err(why) => self.answer(&asker, Err(why)),
        }
    }

    /// What `/delegate` tells a child of the chat.
    pub(super) fn chat_context(&mut self, quote: Option<Quote>, with_recent_turns: bool) -> String {
        let spoken = self.context.iter().filter(|message| with_recent_turns && !matches!(message, Message::Tool(_)));
        let unread = self.waiting.iter().filter(|_| with_recent_turns).map(|waiting| Message::user(&waiting.text));
        let mut recent: Vec<_> =
            spoken.cloned().chain(unread).rev().take(RECENT_MESSAGES).map(|m| m.summary(1_500)).collect();
        recent.reverse();
        let turns = (!recent.is_empty()).then(|| self.frame("the last turns of the chat", &recent.join("\n")));
        let quoted = quote.map(|quote| self.frame("the message that the goal refers to", &quote.text));
        turns.into_iter().chain(quoted).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn children_started(&mut self, children: Vec<(Number, String)>, answers: Option<CallId>) {
        let listed: String = children.iter().map(|(number, goal)| format!("\n{number}: {goal}")).collect();
        self.emit(Event::ChildrenStarted(children));
        if let Some(call) = answers {
            self.answered(
                call,
                Ok(format!("Started in the background. Each result will be posted to the chat.{listed}")),
            );
        }
    }

    pub(super) fn take_report(&mut self, report: Report) {
        let Report { number, headline, text, owed } = report;
        let framed = self.frame(&headline, &text);
        if let Some(number) = number {
            self.emit(Event::ChildEnded { number, headline });
        }
        if let Some((call, place, post)) = owed {
            if let Some(CallState::Pending(so_far)) = self.state_of(call) {
                let state = CallState::Pending(format!("{so_far}{framed}\n"));
                self.emit(Event::CallChanged { call, state });
                return self.emit(Event::Owed(place, post));
            }
            self.post(&place, post);
        }
        self.queue(Waiting { text: framed, ..Waiting::default() });
    }

    pub(super) fn batch_ended(&mut self, call: Option<CallId>, wake: Option<Vec<Requester>>) {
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

impl TaskArguments {
    fn with_defaults(self, shared: &TaskArguments) -> Self {
        TaskArguments {
            context: self.context.or_else(|| shared.context.clone()),
            route: self.route.or_else(|| shared.route.clone()),
            output_schema: self.output_schema.or_else(|| shared.output_schema.clone()),
            ..self
        }
    }
}

fn management(action: &str, id: Option<Value>, message: Option<String>) -> Result<AgentsAction, String> {
    let number = || match id {
        Some(Value::String(id)) => id.parse(),
        Some(id) => id.to_string().parse(),
        None => Err(format!("`{action}` needs `id`.")),
    };
    match action {
        "list" => Ok(AgentsAction::List),
        "stop" => Ok(AgentsAction::Stop(Some(number()?))),
        "steer" => {
            let text = message.filter(|text| !text.trim().is_empty()).ok_or("`steer` needs `message`.")?;
            Ok(AgentsAction::Steer { number: number()?, text, reopen: false })
        }
        _ => Err(text::unknown("action", action, ["list", "steer", "stop"])),
    }
}

fn check_order(tasks: &[Task]) -> Result<(), String> {
    if tasks.iter().flat_map(|task| &task.after).any(|position| *position >= tasks.len()) {
        return Err(format!("`after` takes positions in `tasks`, from 1 to {}. Nothing was started.", tasks.len()));
    }
    let mut can_start = vec![false; tasks.len()];
    while let Some(next) =
        (0..tasks.len()).find(|at| !can_start[*at] && tasks[*at].after.iter().all(|first| can_start[*first]))
    {
        can_start[next] = true;
    }
    match can_start.iter().position(|can| !can) {
        Some(stuck) => {
            Err(format!("`after` forms a cycle, so task {} could never start. Nothing was started.", stuck + 1))
        }
        None => Ok(()),
    }
}
