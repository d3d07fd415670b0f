//! Starting, reading and steering tasks.

use axum::http::Method;
use baton_bot_core::delegation::{Callback, Commission};
use baton_bot_core::ids::{AdapterId, PlaceId, TaskId, UserId};
use baton_bot_core::programs::{Ask, NewTask};
use baton_bot_core::review::Decision;
use baton_bot_core::tasks::{Caller, TaskAction, TaskFilter, TaskRecord};
use baton_bot_runtime::door::promptly;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::call::{Call, PATIENCE};
use crate::operation::{Operation, Outcome};
use crate::problem::Problem;
use crate::views::{State, Task, chat_of};

const PAGE: usize = 100;
const MAX_URL_BYTES: usize = 2_000;

/// Start a task in the background. Its card and its result appear in the chat, and it goes on after you have gone.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Delegate {
    /// What to do. The agent knows nothing else of your work.
    #[schemars(length(min = 1))]
    pub goal: String,
    /// Such as `slack:C0123`. The default is the token's first.
    pub chat: Option<String>,
    /// What it needs to know.
    pub context: Option<String>,
    /// One of the config's routes.
    pub route: Option<String>,
    /// A shell command that must pass before it is done.
    pub check: Option<String>,
    /// A JSON Schema that its result must match.
    pub output_schema: Option<Map<String, Value>>,
    /// An address that gets the task when it ends, signed as Standard Webhooks says.
    pub callback: Option<String>,
}

impl Operation for Delegate {
    const NAME: &'static str = "delegate";
    const METHOD: Method = Method::POST;
    const PATH: &'static str = "/v1/tasks";

    type Output = Task;

    async fn run(self, call: &Call) -> Result<Outcome<Task>, Problem> {
        let Delegate { goal, chat, context, route, check, output_schema, callback } = self;
        let place = call.place(chat.as_deref())?;
        call.check_text("goal", &goal)?;
        let context = context.filter(|context| !context.trim().is_empty());
        context.iter().try_for_each(|context| call.check_text("context", context))?;
        let callback = callback.map(|url| read_callback(call, &url)).transpose()?;
        let schema = output_schema.filter(|schema| !schema.is_empty()).map(Value::Object);
        if let Some(schema) = &schema
            && let Some(fault) = call.door().fault_of_schema(schema).await
        {
            return Err(Problem::invalid("output_schema", fault));
        }
        let commission = Commission { callback, ..Commission::default() };
        let context = context.unwrap_or_default();
        start(call, &place, NewTask { commission, goal, context, route, check, schema, ..NewTask::default() }).await
    }
}

fn read_callback(call: &Call, address: &str) -> Result<Callback, Problem> {
    let url = url::Url::parse(address).ok().filter(|_| address.len() <= MAX_URL_BYTES);
    match url.filter(|url| call.setup.guard.admits(url)) {
        Some(url) => Ok(Callback { url: url.into(), token: call.grant.name.clone() }),
        None => {
            Err(Problem::invalid("callback", "It must be a public http or https address, or in `web.allow_hosts`."))
        }
    }
}

pub(super) async fn start(call: &Call, place: &PlaceId, mut task: NewTask) -> Result<Outcome<Task>, Problem> {
    let request = call.request_id()?;
    let id = Call::task_id(&request, place);
    // A task outlasts the receipt for it.
    if call.key.is_some()
        && let Some(found) = call.door().task(&id).await?
    {
        call.check_repeat(found.1.fingerprint.as_deref().unwrap_or_default())?;
        return Ok(Outcome::done(call.show(&call.visible(Some(found))?)));
    }
    let owner = call.grant.user.to_string();
    let goal = call.setup.redactor.text(&task.goal).into_owned();
    let stored =
        Task { id: id.to_string(), goal, chat: chat_of(place), requester: owner.clone(), owner, ..Task::default() };
    task.commission = Commission { id: id.clone(), fingerprint: call.fingerprint.clone(), ..task.commission };
    if call.ask(&request, place, Ask::Start(task)).await?
        && let Ok(Some(found)) = call.door().task_once(&id, PATIENCE, |_| true).await
    {
        return Ok(Outcome::done(call.show(&found)));
    }
    Ok(Outcome { value: stored, is_done: false })
}

/// Read a task, with its result once it has ended.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetTask {
    pub id: String,
    /// Seconds to wait for it to end. It is then given as it is.
    #[schemars(range(max = 600))]
    pub wait: Option<u32>,
}

impl Operation for GetTask {
    const NAME: &'static str = "get_task";
    const METHOD: Method = Method::GET;
    const PATH: &'static str = "/v1/tasks/{id}";

    type Output = Task;

    async fn run(self, call: &Call) -> Result<Outcome<Task>, Problem> {
        let id = TaskId::new(self.id);
        let mut found = call.visible(call.door().task(&id).await?)?;
        if let Some(seconds) = self.wait.filter(|seconds| *seconds > 0) {
            let (patience, _permit) = call.begin_wait(seconds)?;
            let ended = call.door().ended_task(&id, patience).await?;
            found = call.renewed().await?.visible(ended)?;
        }
        Ok(Outcome::done(call.show(&found)))
    }
}

/// List the tasks of the token's chats, latest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListTasks {
    pub state: Option<State>,
    /// Such as `slack:C0123`.
    pub chat: Option<String>,
    /// Such as `slack:U0123`.
    pub owner: Option<String>,
    /// The `next` of the last page.
    pub after: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct TaskList {
    pub tasks: Vec<Task>,
    /// Null on the last page. A page before that may be short.
    pub next: Option<String>,
}

impl Operation for ListTasks {
    const NAME: &'static str = "list_tasks";
    const METHOD: Method = Method::GET;
    const PATH: &'static str = "/v1/tasks";

    type Output = TaskList;

    async fn run(self, call: &Call) -> Result<Outcome<TaskList>, Problem> {
        let chats = match (&self.chat, &call.caller) {
            (None, Caller::Token { chats, .. }) => chats.clone(),
            (chat, _) => vec![call.access.origin(&call.place(chat.as_deref())?).space()],
        };
        let people = self.owner.as_deref().map(read_owner).transpose()?.map(|owner| vec![owner]);
        let filter =
            TaskFilter { chats: Some(chats), people, state: self.state.map(Into::into), ..TaskFilter::default() };
        let after =
            self.after.map(|after| after.parse().map_err(|why: String| Problem::invalid("after", why))).transpose()?;
        let page = promptly(call.reader().list(&filter, after, PAGE)).await?;
        let tasks = page.items.iter().map(|task| Task::of(task, None, call.now())).collect();
        Ok(Outcome::done(TaskList { tasks, next: page.next.map(|cursor| cursor.to_string()) }))
    }
}

fn read_owner(typed: &str) -> Result<UserId, Problem> {
    let wrong = || Problem::invalid("owner", "Give the platform and the id, such as slack:U0123.");
    let (realm, id) = typed.trim().split_once(':').ok_or_else(wrong)?;
    Ok(UserId { realm: AdapterId::new(realm), id: id.into() })
}

/// Add to a task's goal, answer its question, or end its wait.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SteerTask {
    pub id: String,
    #[schemars(length(min = 1))]
    pub text: String,
    /// A task that has ended goes on.
    #[serde(default)]
    pub reopen: bool,
}

impl Operation for SteerTask {
    const NAME: &'static str = "steer_task";
    const METHOD: Method = Method::POST;
    const PATH: &'static str = "/v1/tasks/{id}/steer";

    type Output = Task;

    async fn run(self, call: &Call) -> Result<Outcome<Task>, Problem> {
        call.check_text("text", &self.text)?;
        let has_landed = |before: &TaskRecord, now: &TaskRecord| before.ended.is_none() || now.ended != before.ended;
        act(call, self.id, TaskAction::steer(self.text, self.reopen), has_landed).await
    }
}

/// Stop a task, and all that it started.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StopTask {
    pub id: String,
}

impl Operation for StopTask {
    const NAME: &'static str = "stop_task";
    const METHOD: Method = Method::POST;
    const PATH: &'static str = "/v1/tasks/{id}/stop";

    type Output = Task;

    async fn run(self, call: &Call) -> Result<Outcome<Task>, Problem> {
        act(call, self.id, TaskAction::Stop, |_, now| now.ended.is_some()).await
    }
}

/// Merge a task's change, or open its pull request. `change.review` then says which. The chat is told of any obstacle.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AcceptTask {
    pub id: String,
    /// The start of the hash that was reviewed. A later commit is then refused.
    pub commit: Option<String>,
}

impl Operation for AcceptTask {
    const NAME: &'static str = "accept_task";
    const METHOD: Method = Method::POST;
    const PATH: &'static str = "/v1/tasks/{id}/accept";

    type Output = Task;

    async fn run(self, call: &Call) -> Result<Outcome<Task>, Problem> {
        let is_settled = |_: &TaskRecord, now: &TaskRecord| now.change.as_ref().is_some_and(|it| it.review.is_some());
        act(call, self.id, TaskAction::Review(Decision::Accept { commit: self.commit }), is_settled).await
    }
}

/// The task's session answers only its chat, so what the record can tell is refused here.
fn check_acceptable(task: &TaskRecord, shown: Option<&str>) -> Result<(), Problem> {
    let change = task.change.as_ref().filter(|_| task.ended.is_some());
    let change = change.ok_or_else(|| Problem::conflict("It has not ended with a change."))?;
    match &change.review {
        Some(review) => Err(Problem::conflict(format!("It was already {}.", review.fate.words()))),
        None if shown.is_some_and(|shown| !change.commit.as_str().starts_with(shown)) => {
            Err(Problem::conflict(format!("It has gone on to commit {}.", change.commit)).at("commit"))
        }
        None => Ok(()),
    }
}

/// `shows` is given the record from before, and says whether the latest shows the action's effect.
pub(super) async fn act(
    call: &Call,
    id: String,
    action: TaskAction,
    shows: fn(&TaskRecord, &TaskRecord) -> bool,
) -> Result<Outcome<Task>, Problem> {
    let id = TaskId::new(id);
    let found = call.visible(call.door().task(&id).await?)?;
    let before = &found.0;
    call.judge(|cx| cx.authorize(&call.caller, before, action.clone()))?;
    let request = call.request_id()?;
    if call.was_answered(&request).await? {
        return Ok(Outcome::done(call.show(&found)));
    }
    if let TaskAction::Review(Decision::Accept { commit }) = &action {
        check_acceptable(before, commit.as_deref())?;
    }
    if call.ask(&request, &before.place, Ask::Act { session: before.session.clone(), action }).await?
        && let Ok(Some(now)) = call.door().task_once(&id, PATIENCE, |now| shows(before, now)).await
    {
        return Ok(Outcome { is_done: shows(before, &now.0), value: call.show(&now) });
    }
    Ok(Outcome { value: call.show(&found), is_done: false })
}
