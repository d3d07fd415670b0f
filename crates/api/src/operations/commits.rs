//! The commits that travel with a session or a task. Only a trusted person sends or takes any.

use axum::http::Method;
use base64::prelude::{BASE64_STANDARD, Engine};
use baton_bot_core::ids::{Commit, PlaceId, TaskId};
use baton_bot_core::ports::workspaces::{DiskError, Workspace};
use baton_bot_core::rights::AccessLevel;
use baton_bot_core::session::Session;
use baton_bot_core::tasks::TaskRecord;
use baton_bot_runtime::door::promptly;
use baton_bot_runtime::inspect;
use baton_bot_tools::Toolbox;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::Call;
use crate::operation::{Operation, Outcome};
use crate::problem::Problem;

/// Over HTTP, in either direction.
pub const MAX_PACK_BYTES: usize = 6_000_000;
const MAX_COMMITS: usize = 5_000;

/// A commit, with what its receiver lacks of it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Code {
    pub commit: String,
    /// Commits that both sides have.
    pub known: Vec<String>,
    /// A thin git pack, in base64.
    pub pack: String,
}

impl Code {
    pub fn new(commit: &Commit, known: Vec<String>, pack: &[u8]) -> Code {
        Code { commit: commit.to_string(), known, pack: BASE64_STANDARD.encode(pack) }
    }

    /// `None` unless `commit` is a hash and `pack` is base64.
    pub fn decode(&self) -> Option<(Commit, Vec<u8>)> {
        Some((read_commit(&self.commit)?, BASE64_STANDARD.decode(&self.pack).ok()?))
    }
}

fn read_commit(hash: &str) -> Option<Commit> {
    ([40, 64].contains(&hash.len()) && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| Commit::new(hash))
}

fn read_commits(field: &str, hashes: &[String]) -> Result<Vec<Commit>, Problem> {
    let commits = hashes.iter().map(|hash| read_commit(hash)).collect::<Option<Vec<_>>>();
    let wrong = || Problem::invalid(field, format!("Give at most {MAX_COMMITS} commits, each by its whole hash."));
    commits.filter(|commits| commits.len() <= MAX_COMMITS).ok_or_else(wrong)
}

fn refusal(error: DiskError) -> Problem {
    Problem::conflict(error.to_string())
}

/// The workspaces that one request may reach.
pub(super) struct Repositories {
    pub toolbox: Toolbox,
    workspaces: Vec<Workspace>,
    max_pack_bytes: usize,
}

impl Repositories {
    fn new(call: &Call, workspaces: Vec<Workspace>) -> Result<Self, Problem> {
        let toolbox = Toolbox::new(call.setup.tools.clone()).map_err(Problem::internal)?;
        let max_pack_bytes = if call.is_local() { usize::MAX } else { MAX_PACK_BYTES };
        Ok(Repositories { toolbox, workspaces, max_pack_bytes })
    }

    pub fn of_chat(call: &Call, place: &PlaceId) -> Result<Self, Problem> {
        let open = is_trusted(call, place).then(|| call.judge(|cx| cx.workspaces_open_to(&call.requester(place))));
        Repositories::new(call, open.unwrap_or_default())
    }

    /// It has none unless the task has a worktree.
    pub async fn of_task(call: &Call, task: &TaskRecord) -> Result<Self, Problem> {
        let workspace = session_of(call, task).await?.workspace();
        let mut found = Repositories::new(call, Vec::new())?;
        if workspace.worktree.is_some() && found.toolbox.head(&workspace).await.is_some() {
            if !is_trusted(call, &task.place) {
                return Err(Problem::forbidden("Only a trusted person can take or send a repository's commits."));
            }
            found.workspaces.push(workspace);
        }
        Ok(found)
    }

    pub fn is_empty(&self) -> bool {
        self.workspaces.is_empty()
    }

    /// The workspaces that have any of these commits, and the commits that all of those have.
    async fn sharing(&self, commits: &[Commit]) -> (Vec<&Workspace>, Vec<Commit>) {
        let (mut same, mut shared) = (Vec::new(), commits.to_vec());
        for workspace in &self.workspaces {
            let known = self.toolbox.known_commits(workspace, &shared).await.unwrap_or_default();
            if !known.is_empty() {
                same.push(workspace);
                shared = known;
            }
        }
        let shared = if same.is_empty() { Vec::new() } else { shared };
        (same, shared)
    }

    pub async fn known(&self, commits: &[String]) -> Result<Vec<Commit>, Problem> {
        Ok(self.sharing(&read_commits("commits", commits)?).await.1)
    }

    /// Gives the commit to each workspace of its repository.
    pub async fn receive(&self, code: &Code) -> Result<Commit, Problem> {
        let malformed = || Problem::invalid("code", "Its `commit` is a whole hash, and its `pack` is base64.");
        let (commit, pack) = code.decode().ok_or_else(malformed)?;
        let (same, _) = self.sharing(&read_commits("code.known", &code.known)?).await;
        if same.is_empty() {
            return Err(Problem::invalid("code.known", "No workspace in reach has any of these commits."));
        }
        for workspace in same {
            self.toolbox.unpack(workspace, &commit, &pack).await.map_err(refusal)?;
        }
        Ok(commit)
    }

    /// The task's change while that is open, and else what its workspace has checked out.
    pub async fn work_of(&self, task: &TaskRecord, known: &[Commit]) -> Result<Option<Code>, Problem> {
        let Some(workspace) = self.workspaces.first() else { return Ok(None) };
        let open = task.change.as_ref().filter(|change| change.review.is_none() || change.pull_request.is_some());
        let head = self.toolbox.head(workspace).await;
        let Some(commit) = open.map(|change| change.commit.clone()).or(head) else { return Ok(None) };
        let pack = self.toolbox.pack(workspace, &commit, known, self.max_pack_bytes).await.map_err(refusal)?;
        let advice = format!(
            "Your clone lacks over {} MB of its commits. Run `git fetch` there, and pull again.",
            MAX_PACK_BYTES / 1_000_000
        );
        let known = known.iter().map(Commit::to_string).collect();
        Ok(Some(Code::new(&commit, known, &pack.ok_or_else(|| Problem::conflict(advice))?)))
    }
}

fn is_trusted(call: &Call, place: &PlaceId) -> bool {
    call.is_local() || call.judge(|cx| cx.access_level(&call.requester(place))) == AccessLevel::Trusted
}

pub(super) async fn session_of(call: &Call, task: &TaskRecord) -> Result<Session, Problem> {
    Ok(promptly(inspect::read(&*call.door().store, &task.session.actor())).await?)
}

/// Say which of these commits the bot has, so that a push sends only what it lacks. It changes nothing.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindCommits {
    pub commits: Vec<String>,
    /// Look in this task's workspace, and not in those that the chat can use.
    pub task: Option<String>,
    /// Such as `slack:C0123`. The default is the token's first.
    pub chat: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Known {
    /// Empty if no workspace in reach is the same repository.
    pub commits: Vec<String>,
}

impl Operation for FindCommits {
    const NAME: &'static str = "find_commits";
    const METHOD: Method = Method::POST;
    const PATH: &'static str = "/v1/commits/find";
    const CARRIES_CODE: bool = true;
    type Output = Known;

    async fn run(self, call: &Call) -> Result<Outcome<Known>, Problem> {
        let repositories = match self.task {
            Some(id) => {
                Repositories::of_task(call, &call.visible(call.door().task(&TaskId::new(id)).await?)?.0).await?
            }
            None => Repositories::of_chat(call, &call.place(self.chat.as_deref())?)?,
        };
        let known = repositories.known(&self.commits).await?;
        Ok(Outcome::done(Known { commits: known.iter().map(Commit::to_string).collect() }))
    }
}
