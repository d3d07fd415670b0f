//! Starting other programs: with a clean environment, and under a launcher that outlives none of them.

pub mod bridge;
mod denials;
mod launcher;
mod limits;
#[cfg(target_os = "linux")]
pub mod sandbox;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use baton_bot_core::secrets::names_a_secret;
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

pub use self::launcher::{become_launcher_if_asked, installed_program, own_program};
pub use self::limits::lower;
use crate::{Allowance, Secret};

/// All that a program inherits of Baton's environment.
const INHERITED: [&str; 6] = ["PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ"];

#[derive(Debug, Clone, Default)]
pub struct Program {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, Secret>,
}

/// What a confined program may reach besides the system's own folders.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Jail {
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Left out of the folders that it may read.
    pub hidden: Vec<PathBuf>,
    pub network: bool,
    pub blocked_ports: Vec<u16>,
    pub allowance: Allowance,
}

#[cfg(not(target_os = "linux"))]
impl Jail {
    pub fn check(&self) -> Result<(), String> {
        Err("the sandbox needs Linux".into())
    }

    fn enter(&self) -> io::Result<()> {
        self.check().map_err(io::Error::other)
    }
}

/// A running program. Dropping it kills the program and all that it started, and so does Baton's death.
pub struct Process {
    launcher: Child,
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
}

impl Program {
    /// Blanks the values of those of its variables whose names suggest a key, should the program repeat them.
    pub fn redact(&self, text: String) -> String {
        let keys = self.env.iter().filter(|(name, _)| names_a_secret(name));
        keys.fold(text, |text, (_, value)| value.redact(text))
    }

    pub(crate) fn start(&self, launcher: Option<&Path>, folder: &Path, jail: Option<&Jail>) -> io::Result<Process> {
        let mut launcher = Command::new(launcher.map_or_else(own_program, |path| Ok(path.to_owned()))?)
            .args([launcher::FLAG, &std::process::id().to_string(), &serde_json::to_string(&jail)?, &self.command])
            .args(&self.args)
            .env_clear()
            .envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
            .envs(self.env.iter().map(|(name, value)| (name, &value.0)))
            .current_dir(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        Ok(Process {
            stdin: launcher.stdin.take(),
            stdout: launcher.stdout.take(),
            stderr: launcher.stderr.take(),
            launcher,
        })
    }
}

impl Process {
    /// Closes its input, and returns its exit code as a shell would give it.
    pub async fn wait(&mut self) -> i32 {
        self.stdin = None;
        self.launcher.wait().await.map_or(1, launcher::exit_code)
    }

    /// Reads its error stream to the end, so that it never blocks on it, and returns the last line or so.
    pub fn last_words(&mut self) -> impl Future<Output = String> + use<> {
        let stderr = self.stderr.take();
        async move {
            let mut tail = Vec::new();
            let keep = |bytes: &[u8]| {
                tail.extend(bytes);
                tail.drain(..tail.len().saturating_sub(500));
            };
            crate::outputs::drain(stderr, keep).await;
            String::from_utf8_lossy(&tail).trim().to_owned()
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It has no id once it has been waited for, so the signal cannot reach another process.
        if let Some(pid) = self.launcher.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process(pid, Signal::TERM);
        }
    }
}
