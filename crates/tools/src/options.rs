//! What the operator chooses.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::ProfileName;
use baton_bot_core::ports::models::WebSearcher;
use baton_bot_core::secrets;
use serde::{Deserialize, Serialize};

use crate::Program;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub data_dir: PathBuf,
    pub profiles: BTreeMap<ProfileName, ProfileOptions>,
    pub web: WebOptions,
    /// Files and folders that no tool may read, besides `data_dir`: the config, and wherever keys are kept.
    pub hidden: Vec<PathBuf>,
    /// TCP ports that a shell with a network may not connect to, on any host: those of Redis.
    pub blocked_ports: Vec<u16>,
    /// A program that calls [`crate::become_launcher_if_asked`]. `None` is this one.
    pub launcher: Option<PathBuf>,
}

#[derive(Debug, Clone)]
pub struct ProfileOptions {
    /// `None` gives each space its own.
    pub workspace: Option<PathBuf>,
    pub groups: BTreeSet<Group>,
    /// An outside agent works in its workspace.
    pub has_agent: bool,
    pub approval: Approval,
    /// Whether the shell may use the network.
    pub network: bool,
    /// What the shell may read and run besides the system's folders, such as a toolchain.
    pub readable: Vec<PathBuf>,
    /// What the shell may change besides its workspace, such as a package cache.
    pub writable: Vec<PathBuf>,
    /// Added to the shell's clean environment.
    pub env: BTreeMap<String, Secret>,
    /// Each is a skill, or a folder of skills.
    pub skills: Vec<PathBuf>,
    pub mcp: BTreeMap<String, McpServer>,
    /// Searches in place of [`WebOptions::search`].
    pub searcher: Option<Arc<dyn WebSearcher>>,
    /// For one MCP call, and for a shell command that names none.
    pub timeout: Duration,
    pub check_timeout: Duration,
    pub allowance: Allowance,
    /// Where its pull requests go.
    pub forge: Option<Forge>,
}

/// What a command may use in the sandbox, besides folders and the network.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Allowance {
    /// Of all its processes together.
    pub memory_mb: u64,
    pub processes: usize,
    pub file_mb: u64,
    /// `None`: while Baton's user has no other terminal.
    pub terminals: Option<bool>,
    /// Also those of the machine's services.
    pub unix_sockets: bool,
}

impl Allowance {
    /// The sandbox can only open all pseudo-terminals or none, and a command must not read what a person types.
    pub(crate) fn opens_terminals(&self) -> bool {
        self.terminals.unwrap_or_else(|| !has_readable_terminal(Path::new("/dev/pts")))
    }
}

pub(crate) fn has_readable_terminal(folder: &Path) -> bool {
    let mut terminals = folder.read_dir().into_iter().flatten().flatten().filter(|entry| entry.file_name() != "ptmx");
    terminals.any(|terminal| rustix::fs::access(terminal.path(), rustix::fs::Access::READ_OK).is_ok())
}

impl Default for Allowance {
    fn default() -> Self {
        Allowance { memory_mb: 16_000, processes: 2_000, file_mb: 8_000, terminals: None, unix_sockets: false }
    }
}

#[derive(Debug, Clone)]
pub struct Forge {
    pub kind: ForgeKind,
    /// `OWNER/NAME`.
    pub repository: String,
    pub token: Secret,
    /// Neither address ends in a slash.
    pub url: String,
    /// `None`: where that kind has it.
    pub api_url: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ForgeKind {
    GitHub,
    Gitea,
}

impl ProfileOptions {
    pub(crate) fn runs_programs(&self) -> bool {
        self.has_agent || self.groups.contains(&Group::Shell)
    }
}

impl Default for ProfileOptions {
    fn default() -> Self {
        ProfileOptions {
            workspace: None,
            groups: [Group::Files, Group::Web].into(),
            has_agent: false,
            approval: Approval::Ask,
            network: false,
            readable: Vec::new(),
            writable: Vec::new(),
            env: BTreeMap::new(),
            skills: Vec::new(),
            mcp: BTreeMap::new(),
            searcher: None,
            timeout: Duration::from_secs(120),
            check_timeout: Duration::from_secs(900),
            allowance: Allowance::default(),
            forge: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Files,
    Shell,
    Web,
}

/// When a person is asked before a shell command runs, or an MCP tool that is not read-only.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    #[default]
    Ask,
    /// Only where the sandbox cannot be enforced.
    Sandboxed,
    Never,
}

impl Approval {
    pub(crate) fn asks(self, sandboxed: bool) -> bool {
        match self {
            Approval::Ask => true,
            Approval::Sandboxed => !sandboxed,
            Approval::Never => false,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct WebOptions {
    pub search: Option<Search>,
    /// Names or addresses, as they stand in a URL, that may be fetched although they are not public.
    pub allow_hosts: Vec<String>,
}

/// `url` is the engine's scheme, host and any leading path; `None` is the public service.
#[derive(Debug, Clone)]
pub enum Search {
    Searxng { url: String },
    Brave { api_key: Secret, url: Option<String> },
    Tavily { api_key: Secret, url: Option<String> },
}

#[derive(Debug, Clone)]
pub struct McpServer {
    pub transport: McpTransport,
    /// Run without approval although they are not read-only. By the server's own names.
    pub allow_tools: BTreeSet<String>,
}

#[derive(Debug, Clone)]
pub enum McpTransport {
    Stdio { program: Program, folder: Option<PathBuf> },
    Http { url: Secret, headers: BTreeMap<String, Secret>, oauth: OAuthClient },
}

/// Who Baton is to a server's OAuth. With no `id`, it registers itself.
#[derive(Debug, Clone, Default)]
pub struct OAuthClient {
    pub id: Option<String>,
    pub secret: Option<Secret>,
    pub scopes: Vec<String>,
}

/// Text that stays out of logs.
#[derive(Clone)]
pub struct Secret(pub String);

impl Secret {
    /// Masks it in `text`. Of `Bearer KEY`, the key is enough.
    pub(crate) fn redact(&self, text: String) -> String {
        let key = self.0.strip_prefix("Bearer ").unwrap_or(&self.0);
        if !secrets::is_weak(key) && text.contains(key) { text.replace(key, secrets::MASK) } else { text }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("…")
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum OptionsError {
    #[error("profile {profile} would let tools reach {hidden}: move that out of {folder}")]
    Exposed { profile: ProfileName, folder: PathBuf, hidden: PathBuf },
    #[error("this is not JSON: see line {line}, column {column}")]
    McpJson { line: usize, column: usize },
}
