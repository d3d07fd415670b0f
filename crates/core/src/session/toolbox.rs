//! Which tools a model is offered, and how the core's own are described to it. Every word here is paid for each step.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use super::state::Session;
use crate::actor::Context;
use crate::ids::RouteName;
use crate::ports::tools::ToolSpec;
use crate::rights::AccessLevel;
use crate::schema::Schema;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Builtin {
    Delegate,
    Handoff,
    Recall,
    Notebook,
    Schedule,
    SendFile,
    AskPerson,
}

const BUILTINS: [(Builtin, &str); 7] = [
    (Builtin::Delegate, "delegate_task"),
    (Builtin::Handoff, "handoff"),
    (Builtin::Recall, "recall"),
    (Builtin::Notebook, "notebook"),
    (Builtin::Schedule, "schedule"),
    (Builtin::SendFile, "send_file"),
    (Builtin::AskPerson, "ask_person"),
];

static USUAL_SPECS: LazyLock<[(Builtin, ToolSpec); 7]> =
    LazyLock::new(|| BUILTINS.map(|(builtin, name)| (builtin, builtin.spec(name))));

pub(super) const NOTEBOOK_ACTIONS: [&str; 7] = ["show", "card", "remember", "remember_warm", "log", "remove", "order"];

#[derive(Deserialize)]
pub(super) struct NotebookArguments {
    pub action: String,
    #[serde(default)]
    pub text: String,
    pub number: Option<u32>,
    pub state: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct ScheduleArguments {
    pub when: Option<String>,
    pub goal: Option<String>,
    pub remove: Option<u32>,
}

impl Builtin {
    pub(super) fn named(name: &str) -> Option<Builtin> {
        BUILTINS.iter().find(|(_, known)| *known == name).map(|(builtin, _)| *builtin)
    }

    fn spec(self, name: &str) -> ToolSpec {
        let string = || json!({"type": "string"});
        let (description, properties, required): (&str, _, &[&str]) = match self {
            Builtin::Delegate => (
                "A child knows NOTHING of this conversation, so never say just \"fix the error\": give paths, error texts, \
                 constraints and what done means in `context`, or set it to \"brief\" to pass a summary of this session. \
                 `after`: positions in `tasks`, from 1, whose results a task needs. `action` with `id` and `message` \
                 manages running children.",
                delegation_properties(&[]),
                &[],
            ),
            Builtin::Handoff => (
                "Hand this conversation on, only when the person asks. `name`: a model, personality or profile takes over. \
                 `purpose` alone: write a brief to a file (`output`). With `target`: send it to a fresh session of that profile.",
                json!({"name": string(), "purpose": string(), "target": string(), "output": string()}),
                &[],
            ),
            Builtin::Recall => (
                "Search all of this conversation by keywords, including what is no longer in your context.",
                json!({"query": string()}),
                &["query"],
            ),
            Builtin::Notebook => (
                "Notes that outlive this session. card: add a task card, or change card `number`. remember: a fact for every \
                 new session. order: record a person's standing order, quoted word for word; `number` is one that it replaces.",
                json!({
                    "action": {"type": "string", "enum": NOTEBOOK_ACTIONS}, "text": string(), "number": {"type": "integer"},
                    "state": {"type": "string", "enum": ["planned", "in_progress", "done", "blocked"]},
                }),
                &["action"],
            ),
            Builtin::Schedule => (
                "Delegate `goal` later. `when`: `in 2h`, `at 09:00`, `at 2027-01-31 09:00`, `every 1d` or `cron \"0 9 * * MON\"`. \
                 No arguments lists schedules.",
                json!({"when": string(), "goal": string(), "remove": {"type": "integer"}}),
                &[],
            ),
            Builtin::SendFile => ("Send a workspace file to the chat.", json!({"path": string()}), &["path"]),
            Builtin::AskPerson => (
                "Ask the person for a fact that you cannot find, and wait.",
                json!({"question": string()}),
                &["question"],
            ),
        };
        ToolSpec {
            name: name.into(),
            description: description.into(),
            parameters: Schema::new(&json!({"type": "object", "properties": properties, "required": required})),
            read_only: self == Builtin::Recall,
            ..ToolSpec::default()
        }
    }
}

impl Session {
    /// In a fixed order, so that the prompt's prefix stays the same.
    pub(super) fn offered_tools(&self, cx: &Context<'_>) -> Vec<ToolSpec> {
        let trusted = cx.least_access_level(self.people()) == AccessLevel::Trusted;
        let own = cx.settings.profiles.get(&self.agent.profile).map_or(&[][..], |profile| &profile.tools);
        let has_files = own.iter().any(|tool| tool.name == "read_file");
        let delegation = &cx.settings.delegation;
        let may_nest = delegation.orchestrator_enabled && self.depth() < delegation.max_spawn_depth;
        let (is_chat, attended) = (self.child.is_none(), !cx.is_one_shot(&self.home));
        let available = |builtin: Builtin| match builtin {
            Builtin::Delegate => is_chat || may_nest,
            Builtin::Handoff | Builtin::Notebook => is_chat,
            Builtin::Recall => true,
            Builtin::Schedule => is_chat && attended,
            Builtin::SendFile => has_files,
            Builtin::AskPerson => !is_chat && attended,
        };
        let builtins = USUAL_SPECS.iter().filter(|(builtin, _)| available(*builtin)).map(|(builtin, spec)| {
            if *builtin == Builtin::Delegate { self.tailor_delegation(spec.clone(), cx) } else { spec.clone() }
        });
        let allowed = own.iter().filter(|tool| trusted || !tool.trusted_only).cloned();
        builtins.chain(allowed).filter(|tool| tool.read_only || self.trial().is_none()).collect()
    }

    fn tailor_delegation(&self, mut spec: ToolSpec, cx: &Context<'_>) -> ToolSpec {
        let results = if self.waits_for_children(cx.settings) {
            "The call returns their results."
        } else {
            "They run in the background and their results are posted to the chat: do not wait or poll."
        };
        let mut description =
            ["Start child agents: one by `goal`, or several by `tasks`.", results, &spec.description].join(" ");
        let routes = self.backend.routes(cx.settings);
        if !routes.is_empty() {
            description.push_str(" Routes:");
            description.extend(routes.iter().map(|(name, about)| format!("\n- {name}: {about}")));
            let names = Vec::from_iter(routes.iter().map(|(name, _)| *name));
            spec.parameters = Schema::new(&json!({"type": "object", "properties": delegation_properties(&names)}));
        }
        ToolSpec { description: description.into(), ..spec }
    }
}

fn delegation_properties(routes: &[&RouteName]) -> Value {
    let string = json!({"type": "string"});
    let output_schema = json!({"type": "object", "description": "JSON Schema"});
    let mut task = json!({"goal": string, "context": string, "output_schema": output_schema});
    if !routes.is_empty() {
        task["route"] = json!({"type": "string", "enum": routes});
    }
    let mut properties = task.clone();
    task["after"] = json!({"type": "array", "items": {"type": "integer"}});
    properties["tasks"] =
        json!({"type": "array", "items": {"type": "object", "properties": task, "required": ["goal"]}});
    properties["action"] = json!({"type": "string", "enum": ["list", "steer", "stop"]});
    (properties["id"], properties["message"]) = (string.clone(), string);
    properties
}
