//! Offers each profile its tools, and routes a call to the one that it names.

use std::io;
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use baton_bot_core::change::Origin;
use baton_bot_core::ids::{ProfileName, SessionId, SpaceId};
use baton_bot_core::job::{SchemaCheck, Verdict};
use baton_bot_core::ports::repositories::Repositories;
use baton_bot_core::ports::tools::{ToolJob, ToolOutput, ToolSpec, Tools};
use baton_bot_core::ports::workspaces::{DiskError, Workspace, Workspaces};
use baton_bot_core::record;
use baton_bot_core::settings::{CommandTerms, Skill};
use baton_bot_core::spending::Spent;
use tokio::sync::Mutex;

use crate::confined::{Confined, JobError, Work};
use crate::documents::Documents;
use crate::git::Git;
use crate::layout::Layout;
use crate::mcp::Servers;
use crate::process::{bridge, installed_program};
use crate::shell::Shells;
use crate::tool::{Call, Tool};
use crate::web::{Web, WebSearch};
use crate::worktree::{self, linked};
use crate::{Failure, Group, Options, OptionsError, Process, ProfileOptions, Program, catalog, outputs, skills};

/// Implements `Tools`, `Workspaces` and `Repositories`.
pub struct Toolbox {
    pub(crate) layout: Layout,
    pub(crate) shells: Shells,
    pub(crate) web: Web,
    mcp: Servers,
    pub(crate) saving: Mutex<()>,
    /// Nothing may come between looking at a file and replacing it.
    pub(crate) writing: Mutex<()>,
    pub(crate) confined: Confined,
    pub(crate) documents: Documents,
    /// A repeated call must not meet a worktree that is half made or half removed.
    pub(crate) branching: Mutex<()>,
}

/// What a profile's models are told of.
#[derive(Debug, Default)]
pub struct Offer {
    pub tools: Vec<ToolSpec>,
    pub skills: Vec<Skill>,
    /// For the operator: what is missing or unprotected, and why.
    pub warnings: Vec<String>,
    /// How many MCP servers did not start. A later offer tries them again.
    pub missing_servers: usize,
}

impl Toolbox {
    /// Starts nothing and writes nothing.
    pub fn new(options: Options) -> Result<Self, OptionsError> {
        let layout = Layout::new(options)?;
        Ok(Toolbox {
            web: Web::new(&layout.options.web),
            mcp: Servers::new(&layout.options),
            confined: Confined::new(layout.options.launcher.clone()),
            layout,
            shells: Shells::default(),
            documents: Documents::default(),
            saving: Mutex::default(),
            writing: Mutex::default(),
            branching: Mutex::default(),
        })
    }

    /// Reads the profile's skills, and starts its MCP servers to ask for their tools.
    pub async fn offer(&self, name: &ProfileName) -> Offer {
        let mut offer = Offer::default();
        let Ok(profile) = self.layout.profile(name) else { return offer };
        let sandbox = self.layout.profile_jail(profile).check();
        let asks = profile.approval.asks(sandbox.is_ok());
        offer.tools.extend(catalog::offered(profile, &self.layout.options.web).map(|tool| (tool.spec)(asks)));
        if let Some(cause) = sandbox.err().filter(|_| profile.groups.contains(&Group::Shell)) {
            offer
                .warnings
                .push(format!("the shell has no sandbox, so a command can reach all that Baton can: {cause}"));
        }
        skills::offer(&profile.skills, &mut offer).await;
        self.mcp.offer(name, &mut offer).await;
        offer
    }

    pub fn command_terms(&self, name: &ProfileName) -> CommandTerms {
        let Ok(profile) = self.layout.profile(name) else { return CommandTerms::default() };
        let are_sandboxed = self.layout.profile_jail(profile).check().is_ok();
        CommandTerms {
            are_sandboxed,
            need_approval: profile.approval.asks(are_sandboxed),
            are_unattended: !profile.approval.asks(false),
        }
    }

    /// Makes one search as the profile would, and says what it cost. `None`: it has nothing to search with.
    pub async fn try_search(&self, profile: &ProfileOptions) -> Option<Result<Spent, String>> {
        WebSearch::is_offered(profile, &self.layout.options.web).then_some(())?;
        Some(self.web.search(profile, "Rust programming language").await.map(|found| found.cost).map_err(|why| why.0))
    }

    /// Starts a program that the operator trusts, in a workspace and with a clean environment. Also returns its folder.
    pub async fn start(&self, program: &Program, workspace: &Workspace) -> io::Result<(Process, PathBuf)> {
        self.migrate_worktree(workspace).await.map_err(io::Error::other)?;
        let root = self.layout.ready(workspace).await.map_err(io::Error::other)?;
        Ok((program.start(self.layout.options.launcher.as_deref(), &root, None)?, root))
    }

    /// A program, with its arguments, that joins its standard streams to this socket.
    pub fn bridge_to(&self, socket: &Path) -> io::Result<(PathBuf, Vec<String>)> {
        let program = self.layout.options.launcher.clone().map_or_else(installed_program, Ok)?;
        Ok((program, vec![bridge::FLAG.into(), socket.to_string_lossy().into()]))
    }

    /// The folder that a workspace's worktrees are made from.
    pub fn base_folder(&self, workspace: &Workspace) -> Result<PathBuf, DiskError> {
        self.layout.base(workspace)
    }

    /// Makes a worktree of the profile's workspace, and removes it. Of a profile with no `workspace` it tries only git.
    pub async fn try_isolation(&self, profile: &ProfileName) -> Result<(), DiskError> {
        let name = format!("doctor-{:x}", fastrand::u32(..));
        let workspace = Workspace {
            space: SpaceId::new(&name),
            profile: profile.clone(),
            worktree: Some(name),
            ..Workspace::default()
        };
        let tried = async {
            let base = Workspace { worktree: None, ..workspace.clone() };
            Git::in_folder(&self.layout, self.layout.ready(&base).await?, self.layout.jail(&base)?).await?;
            worktree::open(&self.layout, &workspace, &Origin::default()).await?;
            self.close_worktree(&workspace, "").await.map(drop)
        };
        let outcome = tried.await;
        outcome.and(self.erase_home(&workspace.space).await)
    }

    pub(crate) async fn migrate_worktree(&self, workspace: &Workspace) -> Result<(), DiskError> {
        if !linked::is_linked(&self.layout, workspace).await? {
            return Ok(());
        }
        let _turn = self.branching.lock().await;
        linked::migrate(&self.layout, workspace).await
    }

    async fn call(&self, job: &ToolJob, outputs: &Path) -> Result<ToolOutput, Failure> {
        self.migrate_worktree(&job.workspace).await?;
        let profile = self.layout.profile(&job.workspace.profile)?;
        let built_in = catalog::offered(profile, &self.layout.options.web).find(|tool| tool.name == job.name);
        match built_in {
            Some(tool) => (tool.run)(Call { toolbox: self, job, profile, outputs }).await,
            None => self.mcp.call(self, job).await,
        }
    }
}

#[async_trait]
impl Tools for Toolbox {
    async fn run(&self, job: &ToolJob) -> ToolOutput {
        let outputs = match self.layout.home(&job.workspace.space) {
            Ok(home) => home.join("outputs"),
            Err(error) => return ToolOutput::failure(error.to_string()),
        };
        let output = self.call(job, &outputs).await.unwrap_or_else(|failure| ToolOutput::failure(failure.0));
        ToolOutput { text: outputs::fit(output.text, outputs, &job.session).await, ..output }
    }

    async fn check_schemas(&self, check: &SchemaCheck) -> Verdict {
        match self.confined.run(Work::CheckSchemas, record::encode(check).as_bytes()).await {
            Ok(_) => Verdict::Valid,
            Err(JobError::Refused(why)) => Verdict::Invalid(why),
            Err(error) => Verdict::Unchecked(error.to_string()),
        }
    }

    async fn release(&self, session: &SessionId) {
        self.shells.close(|id, _| id == session).await;
    }
}
