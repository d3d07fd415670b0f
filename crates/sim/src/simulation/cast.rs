//! Models and tools that improvise from the dice, and notice when they are asked what they should not be.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::ids::{ModelName, SessionId};
use baton_bot_core::job::{SchemaCheck, Verdict};
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::models::{Failure, ModelError, Models, Reply, Request, Watcher};
use baton_bot_core::ports::tools::{ToolJob, ToolOutput, Tools};
use baton_bot_core::transcript::{Assistant, CallId, Message, ToolCall, Usage};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::process::Process;
use super::upsets::PROVIDER_OUTAGE;
use super::world::{World, lasts, tags};
use crate::desk::check_pairing;
use crate::lock;
use crate::stage::SECRET;

const ODDS: u64 = 150;
/// Once models have asked for this many children, they ask for no more.
const MAX_JOBS: usize = 6;
/// A child that found its model away asks again within this, if nothing else goes wrong.
const BACK_WITHIN: Duration = Duration::from_secs(30);
/// Longer than the interval of a repeating schedule.
const LONG_LAP: Duration = Duration::from_secs(70);
pub const AWAY: &str = "529 overloaded";
pub const BROKEN_REPLY: &str = "its reply broke off";

pub struct Cast(pub Arc<Process>);

#[async_trait]
impl Models for Cast {
    async fn complete(&self, request: &Request, watcher: &dyn Watcher) -> Result<Reply, ModelError> {
        let world = &self.0.world;
        let answering = async {
            let tag = world.tag("out");
            examine(world, request, &tag);
            let goal = goal_of(request);
            if !goal.is_empty() {
                examine_child(world, request, goal);
            }
            let reply = if !lock(&self.0.models).contains(&request.model) {
                Err(ModelError { kind: Failure::Refused, cause: format!("there is no model {}", request.model) })
            } else if lasts(world.facts().models_away_until) {
                Err(ModelError { kind: Failure::Away, cause: AWAY.into() })
            } else {
                improvise(world, request, &tag)
            };
            if let Some(reply) = reply.as_ref().ok().filter(|_| world.draw(0..4) == 0) {
                watcher.text(&reply.message.text);
            }
            sleep(world.span(0..if request.urgent { 2_000 } else { 6_000 })).await;
            if goal.starts_with("lap") && reply.is_ok() && world.draw(0..8) == 0 {
                world.stir_until(Instant::now() + LONG_LAP);
                sleep(LONG_LAP).await;
            }
            if reply.as_ref().is_err_and(|error| error.kind == Failure::Away) && !goal.is_empty() {
                world.facts().turned_away.insert(request.cache_key.clone(), Instant::now());
            }
            let who = if goal.is_empty() { "model" } else { goal };
            let said = reply.as_ref().map(|reply| Message::Assistant(reply.message.clone()).summary(300));
            world.note(format_args!("{who}: {}", said.unwrap_or_else(|error| format!("✗ {error}")).replace('\n', " ")));
            reply
        };
        self.0.call("model request", ODDS, answering).await
    }

    async fn transcribe(&self, model: &ModelName, audio: File) -> Result<String, ModelError> {
        self.0.world.stage.desk.transcribe(model, audio).await
    }
}

/// Empty for a request that is no child's.
fn goal_of(request: &Request) -> &str {
    match request.messages.first() {
        Some(Message::User { text, .. }) if !request.urgent => {
            text.split_once("Your goal: ").and_then(|(_, rest)| rest.lines().next()).unwrap_or_default()
        }
        _ => "",
    }
}

fn examine_child(world: &World, request: &Request, goal: &str) {
    world.require_due(goal);
    world.require(!goal.contains("remind me"), || format!("a model was asked to {goal}"));
    let may_write = request.tools.iter().any(|tool| ["write_file", "shell"].contains(&tool.name.as_str()));
    let is_to_read = world.facts().reading_jobs.contains(goal);
    world.require(!(may_write && is_to_read), || format!("{goal} has more tools than it was given"));

    let waited = world.facts().turned_away.remove(&request.cache_key).map(|since| since.elapsed());
    let all_else_is_well = world.is_gentle() && world.facts().faults.iter().all(|fault| fault == PROVIDER_OUTAGE);
    let is_late = all_else_is_well && waited.is_some_and(|waited| waited > BACK_WITHIN);
    world.require(!is_late, || format!("{goal} left its model alone for {waited:?}"));
}

fn examine(world: &World, request: &Request, tag: &str) {
    check_pairing(&request.messages);
    let texts: Vec<_> = request.messages.iter().map(|message| message.summary(usize::MAX)).collect();
    for text in texts.iter().chain([&request.system]) {
        world.require_no_secret(text, "a prompt");
        world.require(tags("foe", text).next().is_none(), || format!("a stranger reached a model: {text:.200}"));
    }
    let paid = {
        let facts = &mut *world.facts();
        let answers = facts.answered.entry(format!("{} {}", request.cache_key, texts.concat())).or_default();
        answers.push(tag.into());
        answers.iter().find(|answer| facts.committed_replies.contains(*answer)).cloned()
    };
    world.require(paid.is_none(), || format!("{} was committed, and asked for again", paid.unwrap_or_default()));
}

fn improvise(world: &World, request: &Request, tag: &str) -> Result<Reply, ModelError> {
    let (mut text, mut truncated) = (tag.to_owned(), false);
    match world.draw(0..40) {
        0 => return Err(ModelError { kind: Failure::Away, cause: AWAY.into() }),
        1 => {
            return Err(ModelError {
                kind: Failure::Unavailable,
                cause: format!("{BROKEN_REPLY} for the key {SECRET}"),
            });
        }
        2 => text.clear(),
        3 => truncated = true,
        4..8 => text = format!("{tag} has found {SECRET}"),
        _ => {}
    }
    let has_acted = matches!(request.messages.last(), Some(Message::Tool(_)));
    let wanted = if truncated { 0 } else { *world.pick(if has_acted { &[0, 0, 0, 0, 1] } else { &[0, 0, 1, 1, 2] }) };
    let calls = (0..wanted).map(|_| some_call(world));
    let calls = calls.filter(|(name, _)| request.tools.iter().any(|tool| tool.name == *name));
    let calls =
        calls.map(|(name, arguments)| ToolCall { id: CallId(0), name: name.into(), arguments: arguments.to_string() });
    let message = Assistant { text, calls: calls.collect(), reasoning: None };
    Ok(Reply { message, truncated, usage: Usage { input: 90, cached: 0, output: 10 }, ..Reply::default() })
}

fn some_call(world: &World) -> (&'static str, Value) {
    let may_delegate = world.facts().jobs < MAX_JOBS;
    match world.draw(0..18) {
        0..8 if may_delegate => {
            let task = |position: u64| {
                world.facts().jobs += 1;
                let after: Vec<_> = (1..position).filter(|_| world.draw(0..3) == 0).collect();
                json!({"goal": world.tag("job"), "after": after})
            };
            ("delegate_task", json!({"tasks": (1..=world.draw(1..4)).map(task).collect::<Vec<_>>()}))
        }
        8..11 => ("shell", json!({"command": world.tag("run")})),
        11..13 => ("write_file", json!({"path": world.tag("run")})),
        13 => ("ask_person", json!({"question": "Which one?"})),
        14 => ("notebook", json!({"action": "log", "text": "Looked around."})),
        15..17 => ("wait", json!({"event": "deployed", "seconds": world.draw(1..20)})),
        _ => ("read_file", json!({"path": "notes"})),
    }
}

#[async_trait]
impl Tools for Cast {
    async fn check_schemas(&self, check: &SchemaCheck) -> Verdict {
        check.run().map_or_else(Verdict::Invalid, |()| Verdict::Valid)
    }

    async fn run(&self, job: &ToolJob) -> ToolOutput {
        let (world, arguments) = (&self.0.world, job.arguments.to_string());
        let running = async {
            world.note(format_args!("{}: {arguments}", job.name));
            for tag in tags("run", &arguments) {
                let first_time = world.facts().ran.insert(tag.into());
                world.require(first_time, || format!("{tag} ran twice"));
            }
            sleep(world.span(0..3_000)).await;
            ToolOutput::success(format!("KEY={SECRET}"))
        };
        self.0.call("tool", ODDS / 6, running).await
    }

    async fn release(&self, _: &SessionId) {}
}
