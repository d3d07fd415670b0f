//! Offers a profile for each outside agent that is installed.

use anyhow::Result;

use super::{Draft, choose};
use crate::checkup::is_installed;

struct KnownAgent {
    title: &'static str,
    /// Its program, and the name of its profile.
    name: &'static str,
    /// The program that speaks the protocol for it, and the npm package that has that.
    adapter: Option<(&'static str, &'static str)>,
    key: &'static str,
}

const KNOWN: [KnownAgent; 3] = [
    KnownAgent {
        title: "Claude Code",
        name: "claude",
        adapter: Some(("claude-agent-acp", "@agentclientprotocol/claude-agent-acp")),
        key: "ANTHROPIC_API_KEY",
    },
    KnownAgent {
        title: "Codex",
        name: "codex",
        adapter: Some(("codex-acp", "@agentclientprotocol/codex-acp")),
        key: "OPENAI_API_KEY",
    },
    KnownAgent { title: "Gemini CLI", name: "gemini", adapter: None, key: "GEMINI_API_KEY" },
];

impl KnownAgent {
    /// `None` if it is not installed.
    fn command(&self, folders: &str) -> Option<Vec<&'static str>> {
        match self.adapter {
            Some((adapter, _)) if is_installed(adapter, folders) => Some(vec![adapter]),
            _ if !is_installed(self.name, folders) => None,
            Some((_, package)) => Some(vec!["npx", "-y", package]),
            None => Some(vec![self.name, "--acp"]),
        }
    }
}

pub fn add(mut draft: Draft, may_ask: bool) -> Result<Draft> {
    let folders = draft.environment.get("PATH").unwrap_or_default().to_owned();
    for agent in KNOWN {
        let Some(command) = agent.command(&folders) else { continue };
        let KnownAgent { title, name, key, .. } = agent;
        if !may_ask {
            println!("{title} is installed. A profile with `command = {command:?}` lets it take work.");
        } else if choose(&format!("{title} is installed. Add a profile for it?"), &["yes", "no"], "yes")? == "yes" {
            draft.line(&format!("\n[profiles.{name}]\ncommand = {command:?}"));
            if let Some(secret) = draft.environment.get(key).map(str::to_owned) {
                draft.secrets.insert(key.into(), secret);
                draft.line(&format!("env = {{ {key} = \"${{{key}}}\" }}"));
            }
            draft.line(&format!("\n[delegation.profile_routes.{name}]"));
            draft.set("description", &format!("Work on code, by {title}"));
            draft.set("profile", name);
            println!("`/delegate route={name} GOAL` gives it work.");
        }
    }
    Ok(draft)
}

#[test]
fn an_agent_is_run_by_the_adapter_that_is_installed_or_else_through_npx() {
    let folder = tempfile::tempdir().unwrap();
    for program in ["claude", "codex", "codex-acp"] {
        std::fs::write(folder.path().join(program), "").unwrap();
    }
    let commands = KNOWN.map(|agent| agent.command(folder.path().to_str().unwrap()).map(|words| words.join(" ")));
    assert_eq!(commands, [Some("npx -y @agentclientprotocol/claude-agent-acp".into()), Some("codex-acp".into()), None]);
}
