//! `delegate_task`: a model starts children, or manages those that it started.

use serde::Deserialize;
use serde_json::{Value, json};

use super::batch::{PER_SESSION, no_room};
use super::parent::TaskArguments;
use crate::base::ids::{EffectId, RouteName};
use crate::base::text;
use crate::state::session::events::SessionEvent;
use crate::state::session::{CallState, Session};
use crate::step::actor::{Context, Step};
use crate::turn::tool::{Begun, Tool, ToolUse};
use crate::types::inputs::place::SessionUpdate;
use crate::types::job::{Job, SchemaCheck, Verdict};
use crate::types::provenance::Provenance;
use crate::types::reply_to::ReplyTo;
use crate::types::schema::Schema;
use crate::types::settings::GatewayMode;
use crate::types::task::{AgentsAction, Task};
use crate::types::tool::ToolSpec;
use crate::types::transcript::CallId;

const DESCRIPTION: &str = "A child knows NOTHING of this conversation, so never say just \"fix the error\": give paths, \
error texts, constraints and what done means in `context`, or set it to \"brief\" to pass a summary of this session. \
`after`: positions in `tasks`, from 1, whose results a task needs. `action` with `id` and `message` manages \
children; `team` lists the whole team's tasks.";

pub(crate) struct DelegateTool;

#[derive(Deserialize)]
struct Arguments {
    #[serde(flatten)]
    single: TaskArguments,
    tasks: Option<Vec<TaskArguments>>,
    action: Option<String>,
    id: Option<Value>,
    message: Option<String>,
}

impl Tool for DelegateTool {
    fn spec(&self) -> ToolSpec {
        ToolSpec::new("delegate_task", DESCRIPTION, properties(&[]), &[])
    }

    fn is_offered(&self, session: &Session, cx: &Context<'_>) -> bool {
        let delegation = &cx.settings.delegation;
        session.child.is_none() || (delegation.orchestrator_enabled && session.depth() < delegation.max_spawn_depth)
    }

    fn tailor(&self, mut spec: ToolSpec, session: &Session, cx: &Context<'_>) -> ToolSpec {
        let results = if session.gateway_mode(cx.settings) == GatewayMode::Wait {
            "The call returns their results."
        } else {
            "They run in the background and their results are posted to the chat: do not wait or poll."
        };
        let mut description =
            ["Start child agents: one by `goal`, or several by `tasks`.", results, &spec.description].join(" ");
        let routes = session.backend.routes(cx.settings);
        if !routes.is_empty() {
            description.push_str(" Routes:");
            description.extend(routes.iter().map(|(name, about)| format!("\n- {name}: {about}")));
            let names = Vec::from_iter(routes.iter().map(|(name, _)| *name));
            spec.parameters = Schema::new(&json!({"type": "object", "properties": properties(&names)}));
        }
        ToolSpec { description: description.into(), ..spec }
    }

    fn is_concurrent(&self) -> bool {
        true
    }

    fn begin(&self, session: &mut Step<'_, Session>, tool_use: &ToolUse<'_>) -> Begun {
        let given: Arguments = tool_use.call.arguments()?;
        if let Some(action) = given.action.as_ref().filter(|_| !given.has_work()) {
            if action == "team" {
                return if session.child.is_none() {
                    Ok(session.list_team())
                } else {
                    Err("A child sees only its own children.".into())
                };
            }
            let action = management(action, given.id, given.message, &session.provenance)?;
            let people = session.people().to_vec();
            session.update_home(SessionUpdate::Agents { action, people, asker: tool_use.asker(session) });
            return Ok(CallState::Pending(String::new()));
        }
        let tasks = session.tasks(given)?;
        let schemas: Vec<_> = tasks.iter().filter_map(|task| task.schema.clone()).collect();
        Ok(if schemas.is_empty() {
            session.start_tasks(tasks, tool_use.call.id)
        } else {
            CallState::Running(session.effect(Job::CheckSchemas(SchemaCheck { schemas, answer: None })))
        })
    }
}

impl Arguments {
    fn has_work(&self) -> bool {
        self.tasks.as_ref().is_some_and(|tasks| !tasks.is_empty())
            || self.single.goal.as_ref().is_some_and(|goal| !goal.is_empty())
    }
}

impl Step<'_, Session> {
    fn tasks(&self, Arguments { single, tasks, .. }: Arguments) -> Result<Vec<Task>, String> {
        let most = self.cx.settings.delegation.max_concurrent_children;
        let given = match tasks.filter(|tasks| !tasks.is_empty()) {
            // The place would refuse them too, but only after each had its own copy of the context.
            Some(tasks) if tasks.len() > most => {
                return Err(no_room(most, PER_SESSION, self.running.len(), tasks.len()));
            }
            // What stands beside the list applies to every task that does not say otherwise.
            Some(tasks) => tasks.into_iter().map(|task| task.with_defaults(&single)).collect(),
            None => vec![single],
        };
        let tasks = given.into_iter().map(|task| self.task(task, self.backend)).collect::<Result<Vec<_>, _>>()?;
        check_order(&tasks).map(|()| tasks)
    }

    fn start_tasks(&mut self, tasks: Vec<Task>, call: CallId) -> CallState {
        let asker = ReplyTo::Call(self.id().clone(), call);
        self.spawn(self.spawn_request(tasks, self.people().to_vec(), asker, self.gateway_mode(self.cx.settings)));
        CallState::Pending(String::new())
    }

    pub(crate) fn schemas_checked(&mut self, effect: EffectId, verdict: Verdict) {
        let Some(call) = self.call_running(effect) else { return };
        let tasks = match verdict {
            Verdict::Valid => call.arguments().and_then(|given| self.tasks(given)),
            Verdict::Invalid(why) | Verdict::Unchecked(why) => {
                Err(format!("`output_schema` is not a usable JSON Schema: {why}"))
            }
        };
        match tasks {
            Ok(tasks) => {
                let state = self.start_tasks(tasks, call.id);
                self.emit(SessionEvent::CallChanged { call: call.id, state });
            }
            Err(why) => self.end_call(call.id, Err(why)),
        }
    }
}

fn properties(routes: &[&RouteName]) -> Value {
    let string = json!({"type": "string"});
    let output_schema = json!({"type": "object", "description": "JSON Schema"});
    let mut task = json!({"goal": string, "context": string, "output_schema": output_schema});
    task["check"] = json!({"type": "string", "description": "shell command that must pass"});
    if !routes.is_empty() {
        task["route"] = json!({"type": "string", "enum": routes});
    }
    let mut properties = task.clone();
    task["after"] = json!({"type": "array", "items": {"type": "integer"}});
    properties["tasks"] =
        json!({"type": "array", "items": {"type": "object", "properties": task, "required": ["goal"]}});
    properties["action"] = json!({"type": "string", "enum": ["list", "steer", "stop", "diff", "team"]});
    properties["id"] = string.clone();
    properties["message"] = string;
    properties
}

impl TaskArguments {
    fn with_defaults(self, shared: &TaskArguments) -> Self {
        TaskArguments {
            context: self.context.or_else(|| shared.context.clone()),
            route: self.route.or_else(|| shared.route.clone()),
            check: self.check.or_else(|| shared.check.clone()),
            output_schema: self.output_schema.or_else(|| shared.output_schema.clone()),
            ..self
        }
    }
}

fn management(
    action: &str,
    id: Option<Value>,
    message: Option<String>,
    writer: &Provenance,
) -> Result<AgentsAction, String> {
    let number = || match id {
        Some(Value::String(id)) => id.parse(),
        Some(id) => id.to_string().parse(),
        None => Err(format!("`{action}` needs `id`, a child's number. The action `list` shows them.")),
    };
    match action {
        "list" => Ok(AgentsAction::List),
        "stop" => Ok(AgentsAction::Stop(Some(number()?))),
        "diff" => Ok(AgentsAction::Diff(number()?)),
        "steer" => {
            let text = message.filter(|text| !text.trim().is_empty()).ok_or("`steer` needs `message`.")?;
            Ok(AgentsAction::Steer {
                number: number()?,
                provenance: writer.of_writing(&text),
                text,
                reopen: false,
                material: Default::default(),
            })
        }
        _ => Err(text::unknown("action", action, ["list", "steer", "stop", "diff", "team"])),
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
