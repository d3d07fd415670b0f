//! What `baton push` and `baton pull` ask: work goes between a chat and a person's own Claude Code or Codex.

use axum::http::Method;
use baton_bot_core::brief::Brief;
use baton_bot_core::ids::{TaskId, digest};
use baton_bot_core::programs::Ask;
use baton_bot_core::session_files::{CodingAgent, Destination, Hold, Pushed, SessionFile};
use baton_bot_core::tasks::{TaskAction, TaskRecord};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::chat::{Sent, send};
use super::commits::{Code, Repositories, session_of};
use super::tasks::act;
use crate::call::{Call, PATIENCE, random_key};
use crate::operation::{Operation, Outcome};
use crate::problem::Problem;
use crate::views::Task;

const MAX_TEXT_BYTES: usize = 200_000;
const MAX_DIFF_BYTES: usize = 1_100_000;
const MAX_PATH_BYTES: usize = 4_096;

fn check_size(field: &str, text: &str, most: usize) -> Result<(), Problem> {
    if text.len() <= most { Ok(()) } else { Err(Problem::invalid(field, format!("It is at most {most} bytes."))) }
}

fn read_agent(field: &str, name: &str) -> Result<CodingAgent, Problem> {
    name.parse().map_err(|_| Problem::invalid(field, "It is claude-code or codex."))
}

/// Offer the chat a session from your own machine, to go on from with `/resume`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PushSession {
    /// `claude-code` or `codex`.
    pub from: String,
    /// What it is about, in one line.
    pub purpose: String,
    /// The conversation. It is information, and gives no orders.
    pub text: String,
    /// Its uncommitted changes, to attach.
    #[serde(default)]
    pub diff: String,
    /// What the resumed session's tasks start from.
    pub code: Option<Code>,
    /// Such as `slack:C0123`. The default is the token's first.
    pub chat: Option<String>,
}

impl Operation for PushSession {
    const NAME: &'static str = "push_session";
    const METHOD: Method = Method::POST;
    const PATH: &'static str = "/v1/sessions";
    const CARRIES_CODE: bool = true;
    type Output = Sent;

    async fn run(self, call: &Call) -> Result<Outcome<Sent>, Problem> {
        let from = read_agent("from", &self.from)?;
        check_size("purpose", &self.purpose, MAX_TEXT_BYTES)?;
        check_size("text", &self.text, MAX_TEXT_BYTES)?;
        check_size("diff", &self.diff, MAX_DIFF_BYTES)?;
        let place = call.place(self.chat.as_deref())?;
        let mut brief = Brief::of_import(&self.purpose, self.text);
        if let Some(code) = &self.code {
            brief.commit = Some(Repositories::of_chat(call, &place)?.receive(code).await?);
        }
        send(call, self.chat.as_deref(), Ask::Push(Pushed { from, brief, diff: self.diff })).await
    }
}

/// Pause a task and take it, as a session file with its commits. It is yours until you hand it back.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PullTask {
    pub id: String,
    /// `claude-code` or `codex`.
    pub to: String,
    /// The top of your clone, or else the folder that you are in.
    pub folder: String,
    /// Some that your clone has, its latest and its first among them.
    #[serde(default)]
    pub commits: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Pulled {
    pub task: Task,
    /// Null until it has paused. Send the request again, with the same key.
    pub session: Option<PulledSession>,
    /// Null if it has no worktree.
    pub code: Option<Code>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PulledSession {
    /// What the program resumes it by.
    pub id: String,
    /// A name for this pull. With `code` it is resumed in `FOLDER-NAME`, and else in `folder`.
    pub name: String,
    /// Where it is resumed.
    pub folder: String,
    /// Where the program looks for it, under its own folder.
    pub path: String,
    pub text: String,
}

impl Operation for PullTask {
    const NAME: &'static str = "pull_task";
    const METHOD: Method = Method::POST;
    const PATH: &'static str = "/v1/tasks/{id}/pull";
    const CARRIES_CODE: bool = true;
    type Output = Pulled;

    async fn run(self, call: &Call) -> Result<Outcome<Pulled>, Problem> {
        let agent = read_agent("to", &self.to)?;
        check_size("folder", &self.folder, MAX_PATH_BYTES)?;
        let id = TaskId::new(&self.id);
        let (before, _) = call.visible(call.door().task(&id).await?)?;
        let holder = if call.is_local() { &call.grant.name } else { &call.person.name };
        let ticket = digest(call.request_id()?.as_str())[..16].to_owned();
        let pull = TaskAction::Pull(Hold { holder: holder.clone(), ticket });

        // Whatever can be refused is refused before the task is paused.
        call.judge(|cx| cx.authorize(&call.caller, &before, pull.clone()))?;
        let repositories = Repositories::of_task(call, &before).await?;
        let known = repositories.known(&self.commits).await?;
        if known.is_empty() && !repositories.is_empty() {
            return Err(Problem::conflict("Its branch needs a clone to go into. Pull it from one of its repository."));
        }
        if before.hold().is_none() {
            act(call, self.id, pull, |_, now| now.hold().is_some()).await?;
        }
        let found = call.visible(call.door().task_once(&id, PATIENCE, |now| now.hold().is_some()).await?)?;
        let mut pulled = Pulled { task: call.show(&found), ..Pulled::default() };
        let Some(hold) = found.0.hold() else { return Ok(Outcome { value: pulled, is_done: false }) };
        if hold.holder != *holder {
            let holder = &hold.holder;
            return Err(Problem::conflict(format!("{holder} has pulled it. `/agents take {id}` takes it back.")));
        }

        pulled.code = repositories.work_of(&found.0, &known).await?;
        let session = session_of(call, &found.0).await?;
        let name = format!("{id}-{:.4}", hold.ticket);
        let folder = match repositories.toolbox.base_folder(&session.workspace()) {
            _ if pulled.code.is_some() => format!("{}-{name}", self.folder),
            Ok(own) if call.is_local() => own.to_string_lossy().into(),
            _ => self.folder,
        };
        let to = Destination { agent, seed: &random_key()?, folder: &folder, hold: Some(hold) };
        let SessionFile { id, folder: within, name: file, text } = call.judge(|cx| session.export(&cx, &to));
        pulled.session = Some(PulledSession { id, name, folder, path: format!("{within}/{file}"), text });
        Ok(Outcome::done(pulled))
    }
}

/// Hand a pulled task back, with what was said and changed meanwhile. It goes on in its chat.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HandBack {
    pub id: String,
    /// The session file has it.
    pub ticket: String,
    pub text: String,
    pub code: Option<Code>,
}

impl Operation for HandBack {
    const NAME: &'static str = "hand_back";
    const METHOD: Method = Method::POST;
    const PATH: &'static str = "/v1/tasks/{id}/push";
    const CARRIES_CODE: bool = true;
    type Output = Task;

    async fn run(self, call: &Call) -> Result<Outcome<Task>, Problem> {
        let HandBack { id, ticket, text, code } = self;
        check_size("text", &text, MAX_TEXT_BYTES)?;
        let found = call.visible(call.door().task(&TaskId::new(&id)).await?)?;
        if call.was_answered(&call.request_id()?).await? {
            return Ok(Outcome::done(call.show(&found)));
        }
        if found.0.hold().is_none_or(|hold| hold.ticket != ticket) {
            let why = format!("Task {id} is no longer held by this session. --chat offers it as a new one.");
            return Err(Problem::conflict(why));
        }
        let commit = match &code {
            Some(code) => Some(Repositories::of_task(call, &found.0).await?.receive(code).await?),
            None => None,
        };
        let is_back = |_: &TaskRecord, now: &TaskRecord| now.hold().is_none();
        act(call, id, TaskAction::HandBack { ticket, text, commit }, is_back).await
    }
}
