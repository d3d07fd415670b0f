//! Where Claude Code and Codex keep their sessions.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use baton_bot_core::session_files::{CodingAgent, Conversation, MAX_SESSION_BYTES, SessionReader, project_folder};
use serde_json::Value;

use crate::config::Environment;

pub fn home_of(agent: CodingAgent) -> Result<PathBuf> {
    let (variable, usual) = match agent {
        CodingAgent::ClaudeCode => ("CLAUDE_CONFIG_DIR", ".claude"),
        CodingAgent::Codex => ("CODEX_HOME", ".codex"),
    };
    let environment = Environment::of_process();
    let named = environment.get(variable).map(PathBuf::from);
    named.or_else(|| Some(environment.home()?.join(usual))).with_context(|| format!("Set HOME or {variable}."))
}

pub fn newest(folder: &Path) -> Result<PathBuf> {
    let of_claude = files_in(&home_of(CodingAgent::ClaudeCode)?.join(project_folder(&folder.to_string_lossy())), 0);
    let of_codex = files_in(&home_of(CodingAgent::Codex)?.join("sessions"), 3);
    let all = of_claude
        .into_iter()
        .chain(of_codex.into_iter().filter(|path| codex_folder(path).is_some_and(|own| own == folder)));
    let newest = all.max_by_key(|path| path.metadata().and_then(|facts| facts.modified()).ok());
    newest.with_context(|| format!("Neither Claude Code nor Codex has a session of {}. Name a file.", folder.display()))
}

fn files_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let within = |path: PathBuf| match depth.checked_sub(1) {
        _ if path.extension().is_some_and(|extension| extension == "jsonl") => vec![path],
        Some(depth) => files_in(&path, depth),
        None => Vec::new(),
    };
    paths.flat_map(within).collect()
}

fn codex_folder(path: &Path) -> Option<PathBuf> {
    let first: Value = serde_json::from_str(&BufReader::new(File::open(path).ok()?).lines().next()?.ok()?).ok()?;
    first["payload"]["cwd"].as_str().map(PathBuf::from)
}

pub fn read(path: &Path) -> Result<Conversation> {
    let read = || {
        let file = File::open(path)?;
        let limit = MAX_SESSION_BYTES / 1_000_000;
        ensure!(file.metadata()?.len() <= MAX_SESSION_BYTES, "it is over the limit of {limit} MB");
        let mut reader = SessionReader::default();
        for line in BufReader::new(file.take(MAX_SESSION_BYTES)).split(b'\n') {
            reader.feed(&line?);
        }
        reader.finish().map_err(|why| anyhow!(why))
    };
    read().with_context(|| format!("{} cannot be pushed", path.display()))
}
