//! Each session's shell. Every command is a new process; a scratch folder carries the directory from one to the next.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::SessionId;
use baton_bot_core::ports::tools::{ToolJob, ToolOutput};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::command::{Command, Running};
use crate::layout::{self, Layout};
use crate::tool::{Call, Tool, arguments};
use crate::{Failure, Group, ProfileOptions, WebOptions, off_thread};

const LONGEST: Duration = Duration::from_secs(3600);
const JOBS_PER_SESSION: usize = 8;

arguments! {
    pub struct RunCommand {
        command: String,
        timeout_seconds: Option<u64>,
        background: Option<bool>,
    }
}

impl Tool for RunCommand {
    const NAME: &str = "shell";
    const DESCRIPTION: &str = "Run a shell command in the workspace. The directory carries over; variables do not. \
                               What it starts ends with it, unless background is true.";
    const READ_ONLY: bool = false;
    const SHOWS_FILES: bool = true;
    const TRUSTED_ONLY: bool = true;
    const NEEDS_APPROVAL: bool = true;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Shell)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        call.toolbox.shells.run(&call.toolbox.layout, call.job, self).await
    }
}

arguments! {
    pub struct ShellJob {
        job: u64,
        stop: Option<bool>,
        wait_seconds: Option<u64>,
    }
}

impl Tool for ShellJob {
    const NAME: &str = "shell_job";
    const DESCRIPTION: &str = "Get a background job's new output, after waiting for its end, or stop it.";
    const READ_ONLY: bool = false;
    const SHOWS_FILES: bool = true;
    const TRUSTED_ONLY: bool = true;

    fn is_offered(profile: &ProfileOptions, _: &WebOptions) -> bool {
        profile.groups.contains(&Group::Shell)
    }

    async fn run(self, call: Call<'_>) -> Result<ToolOutput, Failure> {
        let shells = &call.toolbox.shells;
        let patience = Duration::from_secs(self.wait_seconds.unwrap_or(0)).min(LONGEST);
        if let Some(ended) = shells.end_of(&call.job.session, self.job).filter(|_| self.stop != Some(true)) {
            drop(tokio::time::timeout(patience, ended.acquire()).await);
        }
        shells.job(&call.job.session, self)
    }
}

#[derive(Default)]
pub struct Shells(Mutex<HashMap<SessionId, Shell>>);

#[derive(Default)]
struct Shell {
    scratch: PathBuf,
    jobs: BTreeMap<u64, Running>,
    last_job: u64,
}

impl Shells {
    async fn run(&self, layout: &Layout, job: &ToolJob, call: RunCommand) -> Result<ToolOutput, Failure> {
        let profile = layout.profile(&job.workspace.profile)?;
        let root = layout.ready(&job.workspace).await?;
        let scratch = layout.home(&job.workspace.space)?.join("shells").join(layout::file_name(job.session.short())?);
        self.0.lock().entry(job.session.clone()).or_default().scratch.clone_from(&scratch);
        let made = scratch.clone();
        off_thread(move || layout::make(&made)).await?;

        let command = Command { line: call.command, profile, root, scratch, jail: layout.jail(&job.workspace)? };
        if call.background == Some(true) {
            return self.keep(&job.session, || Ok(command.start_in_background(layout)?));
        }
        let patience = call.timeout_seconds.filter(|seconds| *seconds > 0).map(Duration::from_secs);
        let patience = patience.map_or(profile.timeout, |asked| asked.min(LONGEST));
        let (text, exit_code) = command.run(layout, patience).await?;
        let killed = format!("Killed after {} s. Raise timeout_seconds, or set background", patience.as_secs());
        Ok(ToolOutput { failed: exit_code != Some(0), ..output(&text, exit_code, &killed) })
    }

    fn keep(
        &self,
        session: &SessionId,
        start: impl FnOnce() -> Result<Running, Failure>,
    ) -> Result<ToolOutput, Failure> {
        let mut shells = self.0.lock();
        let shell = shells.get_mut(session).ok_or_else(|| Failure("the session has ended".into()))?;
        if shell.jobs.len() >= JOBS_PER_SESSION {
            return Err(Failure(format!(
                "too many background jobs: stop one of {:?} with shell_job",
                shell.jobs.keys()
            )));
        }
        shell.last_job += 1;
        shell.jobs.insert(shell.last_job, start()?);
        Ok(ToolOutput::success(format!("Started as job {}", shell.last_job)))
    }

    fn end_of(&self, session: &SessionId, job: u64) -> Option<Arc<Semaphore>> {
        Some(self.0.lock().get(session)?.jobs.get(&job)?.ended.clone())
    }

    fn job(&self, session: &SessionId, call: ShellJob) -> Result<ToolOutput, Failure> {
        let unknown = || {
            Failure(format!(
                "there is no job {}: it has ended, or Baton has restarted. Start one by calling shell with background",
                call.job
            ))
        };
        let mut shells = self.0.lock();
        let stop = call.stop == Some(true);
        let jobs = &mut shells.get_mut(session).ok_or_else(unknown)?.jobs;
        let (text, exit_code) = jobs.get(&call.job).ok_or_else(unknown)?.report();
        if exit_code.is_some() || stop {
            jobs.remove(&call.job);
        }
        Ok(output(&text, exit_code, if stop { "Stopped" } else { "Still running" }))
    }

    /// Ends the shells that `which` picks by session and scratch folder.
    pub async fn close(&self, which: impl Fn(&SessionId, &Path) -> bool) {
        let scratches: Vec<_> = self
            .0
            .lock()
            .extract_if(|session, shell| which(session, &shell.scratch))
            .map(|(_, shell)| shell.scratch)
            .collect();
        for scratch in scratches {
            if let Err(error) = layout::remove(scratch).await {
                tracing::warn!(%error, "a shell's scratch folder stays");
            }
        }
    }
}

fn output(text: &str, exit_code: Option<i32>, if_running: &str) -> ToolOutput {
    let state = exit_code.map_or(if_running.to_owned(), |code| format!("Exit code {code}"));
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    let failed = exit_code.is_some_and(|code| code != 0);
    ToolOutput { failed, ..ToolOutput::success(format!("{text}{gap}[{state}]")) }
}
