//! Sandboxes, skills, MCP servers and outside agents. Each is set up alone, so that a warning can only be about it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use baton_bot_acp::AgentOptions;
use baton_bot_core::ids::{ProfileName, SpaceId};
use baton_bot_core::ports::adapter::Finding;
use baton_bot_core::ports::workspaces::{Workspace, Workspaces};
use baton_bot_core::text;
use baton_bot_tools::{Group, McpServer, McpTransport, Offer, Options, ProfileOptions, Program, Toolbox};
use futures::future::join_all;

use super::{Section, advice};
use crate::config::{Config, Environment};
use crate::identity;

pub const WORKTREES: &str = "Set `worktree_isolation = true` under [delegation]. Each child then works on a branch of its \
                             own, which you review and merge from the chat.";

pub fn is_repository(profile: &ProfileOptions) -> bool {
    profile.workspace.as_ref().is_some_and(|folder| folder.join(".git").exists())
}

pub async fn tools(config: &Config, environment: &Environment) -> Vec<Section> {
    let mut sections = Vec::new();
    for (name, profile) in &config.tools.profiles {
        let mut findings = match config.agents.get(name) {
            Some(agent) => vec![outside_agent(name, agent, config, environment).await],
            None => sandbox(profile, config).await.into_iter().chain(skills(profile, config).await).collect(),
        };
        if config.settings.delegation.worktree_isolation {
            findings.push(isolation(name, config).await);
        } else if is_repository(profile) {
            let problem = "Its workspace is a git repository, and children change it directly";
            findings.push(Finding::Warning(advice(problem, WORKTREES)));
        }
        sections.extend((!findings.is_empty()).then(|| Section { title: format!("profile {name}"), findings }));
    }
    let servers: BTreeMap<_, _> = config.tools.profiles.values().flat_map(|profile| &profile.mcp).collect();
    sections.extend(join_all(servers.into_iter().map(|(name, server)| mcp_server(name, server, config))).await);
    sections
}

fn no_tools() -> ProfileOptions {
    ProfileOptions { groups: BTreeSet::new(), ..ProfileOptions::default() }
}

async fn offer(profile: ProfileOptions, config: &Config) -> Offer {
    match Toolbox::new(Options { profiles: [(ProfileName::initial(), profile)].into(), ..config.tools.clone() }) {
        Ok(toolbox) => toolbox.offer(&ProfileName::initial()).await,
        Err(error) => Offer { warnings: vec![error.to_string()], ..Offer::default() },
    }
}

async fn sandbox(profile: &ProfileOptions, config: &Config) -> Option<Finding> {
    profile.groups.get(&Group::Shell)?;
    let shell = ProfileOptions { mcp: BTreeMap::new(), skills: Vec::new(), ..profile.clone() };
    let fix = "Meet the needs under \"Shell\" in docs/tools.md, or keep `approval = \"ask\"`.";
    Some(match offer(shell, config).await.warnings.pop() {
        Some(warning) => Finding::Warning(advice(warning, fix)),
        None => Finding::Fine("The shell runs in a sandbox".into()),
    })
}

async fn isolation(profile: &ProfileName, config: &Config) -> Finding {
    let tried = async { anyhow::Ok(Toolbox::new(config.tools.clone())?.try_isolation(profile).await?) };
    let fix = "Meet the needs under \"Git\" in docs/tools.md, or turn `worktree_isolation` off.";
    match tried.await {
        Ok(()) if config.tools.profiles[profile].workspace.is_some() => Finding::Fine("Children get worktrees".into()),
        Ok(()) => Finding::Fine("Children get worktrees in a space whose folder is a repository".into()),
        Err(error) => Finding::Failure(advice(format!("No child can start, for lack of a worktree: {error}"), fix)),
    }
}

async fn skills(profile: &ProfileOptions, config: &Config) -> Vec<Finding> {
    let Offer { skills, warnings, .. } =
        offer(ProfileOptions { skills: profile.skills.clone(), ..no_tools() }, config).await;
    let found = (!skills.is_empty()).then(|| Finding::Fine(text::count(skills.len(), "skill", "skills")));
    let fix = "A skill is a folder with a SKILL.md. Mend it, or take it out of `skills`.";
    found.into_iter().chain(warnings.iter().map(|warning| Finding::Warning(advice(warning, fix)))).collect()
}

async fn mcp_server(name: &str, server: &McpServer, config: &Config) -> Section {
    let Offer { tools, mut warnings, .. } =
        offer(ProfileOptions { mcp: [(name.to_owned(), server.clone())].into(), ..no_tools() }, config).await;
    let count = tools.iter().filter(|tool| tool.name.starts_with("mcp_")).count();
    let fix = match server.transport {
        McpTransport::Stdio { .. } => "Check its `command`, `args` and `env` by running it yourself.",
        McpTransport::Http { .. } => "Check its `url` and `headers`, and that it is running.",
    };
    let finding = match warnings.pop() {
        None => Finding::Fine(format!("It offers {}", text::count(count, "tool", "tools"))),
        Some(warning) if count > 0 => {
            Finding::Warning(advice(warning, "Check `allow_tools`, and which tools the server is set to offer."))
        }
        Some(warning) => Finding::Failure(advice(warning, fix)),
    };
    Section::of(format!("mcp {name}"), finding)
}

async fn outside_agent(
    profile: &ProfileName,
    agent: &AgentOptions,
    config: &Config,
    environment: &Environment,
) -> Finding {
    let Program { command, env, .. } = &agent.program;
    let folders = env.get("PATH").map(|path| path.0.as_str()).or(environment.get("PATH")).unwrap_or_default();
    if !is_installed(command, folders) {
        return Finding::Failure(advice(
            format!("{command} is not installed"),
            "Install it, or give its path in `command`.",
        ));
    }
    let started = async {
        let toolbox = Arc::new(Toolbox::new(config.tools.clone())?);
        let space = SpaceId::new(format!("doctor-{:x}", identity::random()?));
        let workspace = Workspace { space: space.clone(), profile: profile.clone(), ..Workspace::default() };
        let started = baton_bot_acp::try_start(toolbox.clone(), agent, workspace).await;
        toolbox.erase_home(&space).await?;
        started.map_err(anyhow::Error::msg)
    };
    match started.await {
        Ok(()) => Finding::Fine(format!("{command} is installed, starts and opens a session")),
        Err(why) => {
            Finding::Failure(advice(why.to_string(), "Check its `command`, `env` and `mode` by running it yourself."))
        }
    }
}

pub fn is_installed(command: &str, folders: &str) -> bool {
    Path::new(command).is_file() || std::env::split_paths(folders).any(|folder| folder.join(command).is_file())
}
