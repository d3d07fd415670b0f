//! Small jobs that Baton does for itself, on disk, in the store or on a platform. Each bears being repeated.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::ids::{BriefId, Commit, MessageId, ModelName, PlaceId, SessionId, SpaceId, TaskId};
use crate::base::time::Time;
use crate::types::board::{Board, BoardRequest};
use crate::types::brief::Brief;
use crate::types::change::{Change, Committed, Origin, Start};
use crate::types::check::{CheckRun, CheckedWork};
use crate::types::handoff::{Binding, Resumption, SessionSearch};
use crate::types::incoming::{Attachment, History, Span};
use crate::types::inputs::place::ThreadPurpose;
use crate::types::intent::{Order, OrderChange, UserMessage};
use crate::types::material::Files;
use crate::types::model::{ModelError, ModelReply};
use crate::types::person::Requester;
use crate::types::reply_to::ReplyTo;
use crate::types::review::{Landing, Obstacle, Settled};
use crate::types::search::{Found, Reader, Search};
use crate::types::task::Callback;
use crate::types::task_record::{TaskDetail, TaskRecord};
use crate::types::task_request::TaskAction;
use crate::types::transcript::CallId;
use crate::types::transcript::Image;
use crate::types::workspace::{GitFacts, OwnFile, Workspace};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Job {
    /// Opens the worktree, if one is named, and reads what a session starts with. Gives [`JobResult::Prepared`].
    Prepare {
        workspace: Workspace,
        read_home: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        origin: Option<Origin>,
    },
    /// Fetches what came with a message. Gives [`JobResult::Gathered`].
    Gather {
        workspace: Workspace,
        #[serde(flatten)]
        files: Files,
    },
    /// Gives [`JobResult::ChatRead`].
    ReadChat { place: PlaceId, span: Span },
    /// Kills the session's processes and commits its worktree. Gives [`JobResult::Closed`].
    CloseWorktree {
        session: SessionId,
        workspace: Workspace,
        #[serde(default = "plain_message")]
        message: String,
    },
    /// Kills the session's background commands, and checks its work. Gives [`JobResult::Checked`].
    Check { session: SessionId, workspace: Workspace, work: CheckedWork },
    /// Gives [`JobResult::Diff`].
    Diff { workspace: Workspace, change: Change, asker: ReplyTo },
    /// Gives [`JobResult::Settled`].
    Accept { workspace: Workspace, change: Change, landing: Landing },
    /// Removes the worktree, and its branch if that is still at `commit`. Gives [`JobResult::Settled`].
    Discard { workspace: Workspace, commit: Option<Commit> },
    /// Copies a session's files to the same workspace of another space. Gives [`JobResult::Carried`].
    Carry { session: SessionId, from: Workspace, to: SpaceId, files: Vec<OwnFile> },
    /// Gives [`JobResult::Git`].
    LookAtGit { workspace: Workspace },
    /// Gives [`JobResult::Recalled`].
    Recall(Search),
    /// Gives [`JobResult::Picked`].
    PickOrders(OrderPicking),
    /// Checks that a file can be sent. Gives [`JobResult::FileChecked`].
    CheckFile { workspace: Workspace, path: String },
    /// Writes a brief, over no file but one whose digest is in `ours`. Gives [`JobResult::BriefWritten`].
    WriteBrief { workspace: Workspace, path: String, text: String, ours: Vec<String> },
    /// Gives [`JobResult::Brief`].
    FindBrief { source: BriefSource, errand: Resumption },
    /// Reads a session that its place no longer lists. Gives [`JobResult::Session`].
    FindSession { session: SessionId, by: Requester },
    /// Reads which sessions these places have. Gives [`JobResult::Sessions`].
    ListSessions { places: Vec<PlaceId>, search: SessionSearch },
    /// Reads a task's record, if this person may see it. Gives [`JobResult::Task`].
    FindTask { id: TaskId, action: TaskAction, by: Requester },
    /// Gives [`JobResult::Board`].
    ReadBoard(BoardRequest),
    /// Sends a program its task's result. Gives [`JobResult::CalledBack`].
    CallBack { callback: Callback, task: TaskRecord, detail: TaskDetail },
    /// Gives [`JobResult::SchemasChecked`].
    CheckSchemas(SchemaCheck),
    /// Gives [`JobResult::Thread`].
    OpenThread { chat: PlaceId, under: Option<MessageId>, title: String, errand: ThreadPurpose },
    /// Reads a space's standing `HANDOFF.md`. Gives [`JobResult::StandingRead`].
    ReadStanding { space: SpaceId },
    /// Writes it, and an `AGENTS.md` that points to it. Gives [`JobResult::StandingWritten`].
    WriteStanding { space: SpaceId, text: String },
    /// Has every actor in reach erase itself, and removes their files. Gives [`JobResult::Erased`].
    Erase {
        reach: Reach,
        #[serde(default)]
        at: Time,
        confirm_in: Option<PlaceId>,
    },
}

fn plain_message() -> String {
    "Keep what the child left".into()
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum BriefSource {
    Kept { session: SessionId, id: BriefId },
    Attached(Attachment),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// A session and all its children.
    Session(SessionId),
    /// A chat and its threads, with all their sessions and the space's home.
    Space(SpaceId),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum JobResult {
    Prepared(Prepared),
    Gathered(Gathered),
    ChatRead(Result<History, String>),
    Closed(Result<Committed, String>),
    Checked(Result<Vec<CheckRun>, String>),
    Diff { patch: Result<String, String>, change: Change, asker: ReplyTo },
    Settled(Result<Settled, Obstacle>),
    Carried(Carried),
    Git(Option<GitFacts>),
    Recalled { found: Result<Found, String>, reader: Reader, request: Option<CallId> },
    Picked(Picked),
    FileChecked(Result<(), String>),
    BriefWritten(Result<(), String>),
    Brief { found: Result<Brief, String>, resumption: Resumption },
    Thread { opened: Option<PlaceId>, purpose: ThreadPurpose },
    Session { found: Result<Option<Binding>, String>, by: Requester },
    Sessions { found: Result<Vec<(PlaceId, Binding)>, String>, search: SessionSearch },
    Task { found: Result<(TaskRecord, TaskDetail), String>, action: TaskAction, by: Requester },
    Board { found: Result<Board, String>, request: BoardRequest },
    SchemasChecked { answer: Option<String>, verdict: Verdict },
    CalledBack(Result<(), String>),
    StandingRead(Result<String, String>),
    StandingWritten(Result<(), String>),
    Erased { result: Result<(), String>, confirm_in: Option<PlaceId> },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Prepared {
    /// Those of [`HOME_FILES`] that exist.
    pub home: BTreeMap<String, String>,
    /// The name and text of the first of [`CONVENTIONS_FILES`] that the workspace has.
    pub conventions: Option<(String, String)>,
    /// Why each file that exists could not be read.
    pub unread: Vec<String>,
    /// What is wrong with each file that was read, but is not valid text.
    pub garbled: Vec<String>,
    /// What its worktree holds.
    pub start: Option<Start>,
    /// Why the worktree that was asked for is not needed.
    pub no_worktree: Option<String>,
    /// Why the worktree that is needed could not be made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worktree_failure: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SchemaCheck {
    pub schemas: Vec<serde_json::Value>,
    /// What must match them. `None` asks only whether they are usable.
    pub answer: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Valid,
    Invalid(String),
    /// The check passed its limits, or could not be run.
    Unchecked(String),
}

/// A model is to pick the orders from the oldest of these messages.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct OrderPicking {
    pub model: ModelName,
    /// The session, and then those that it was handed from.
    pub sessions: Vec<SessionId>,
    /// The numbers of the last message that has been sifted, and of the last that has not.
    pub(crate) after: u64,
    pub(crate) until: u64,
    /// In bytes, for the messages.
    pub(crate) room: usize,
    pub(crate) orders: Vec<Order>,
    pub(crate) withdrawn: OrderChange,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Picked {
    pub picking: OrderPicking,
    pub words: Vec<UserMessage>,
    /// With the time that it took. `None`: there were no words to ask about.
    pub answer: Option<(Result<ModelReply, ModelError>, Duration)>,
}

pub const STANDING_FILE: &str = "HANDOFF.md";
pub const CONVENTIONS_FILE: &str = "AGENTS.md";
pub const CONVENTIONS_FILES: [&str; 2] = [CONVENTIONS_FILE, "CLAUDE.md"];
pub const HOME_FILES: &[&str] = &[STANDING_FILE, "SOUL.md", "USER.md", "MEMORY.md"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Gathered {
    pub attachments: Vec<Fetched>,
    pub pointed_at: Vec<Fetched>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Fetched {
    Document {
        path: String,
    },
    /// A document that is short enough to come with its message.
    Text {
        path: String,
        text: String,
    },
    /// It was saved, but gives no text or picture.
    Unreadable {
        path: String,
        why: String,
    },
    Image(Image),
    Speech {
        text: String,
    },
    Failed {
        name: String,
        why: String,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Carried {
    pub to: SpaceId,
    pub files: Vec<OwnFile>,
    /// Each of the others, with why.
    pub left: Vec<String>,
}

impl Fetched {
    pub(crate) fn path(&self) -> Option<&str> {
        match self {
            Fetched::Document { path } | Fetched::Text { path, .. } | Fetched::Unreadable { path, .. } => Some(path),
            Fetched::Image(image) => Some(&image.path),
            Fetched::Speech { .. } | Fetched::Failed { .. } => None,
        }
    }
}
