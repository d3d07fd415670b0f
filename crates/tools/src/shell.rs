//! Each session's shell. Every command is a new process; a scratch folder carries the directory from one to the next.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::SessionId;
use baton_bot_core::ports::tools::{ToolJob, ToolOutput};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;

use crate::layout::{self, Layout};
use crate::outputs::{Capture, drain};
use crate::tool::{Call, Tool, arguments};
use crate::{Failure, Group, Process, ProfileOptions, Program, Secret, WebOptions, off_thread};

const LONGEST: Duration = Duration::from_secs(3600);
const JOBS_PER_SESSION: usize = 8;
/// With no home of its own, git would know no name to commit under.
pub const GIT_IDENTITY: [(&str, &str); 3] =
    [("GIT_AUTHOR_NAME", "Baton"), ("GIT_COMMITTER_NAME", "Baton"), ("EMAIL", "baton@localhost")];

/// Runs `$1` where the last command left off, if that is in this workspace. Only the confined shell reads that note.
const WRAPPER: &str = r#"exec 2>&1 </dev/null
baton_last=$(cat "$TMPDIR/.directory" 2>/dev/null)
case $baton_last in "$PWD"/*) cd "$baton_last" 2>/dev/null ;; esac
[ "$2" = background ] || trap 'pwd >"$TMPDIR/.directory"' EXIT
eval "set --; $1""#;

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
    jobs: BTreeMap<u64, Job>,
    last_job: u64,
}

/// Dropping it kills the command.
struct Job {
    program: Program,
    progress: Arc<Mutex<Progress>>,
    task: JoinHandle<()>,
    /// Closed when the command ends.
    ended: Arc<Semaphore>,
}

#[derive(Default)]
struct Progress {
    output: Capture,
    exit_code: Option<i32>,
}

impl Shells {
    async fn run(&self, layout: &Layout, job: &ToolJob, call: RunCommand) -> Result<ToolOutput, Failure> {
        let profile = layout.profile(&job.workspace.profile)?;
        let root = layout.ready(&job.workspace).await?;
        let scratch = layout.home(&job.workspace.space)?.join("shells").join(layout::file_name(job.session.short())?);
        self.0.lock().entry(job.session.clone()).or_default().scratch.clone_from(&scratch);
        let made = scratch.clone();
        off_thread(move || layout::make(&made)).await?;

        let background = call.background == Some(true);
        let mut program = program(call.command, background, &scratch);
        program.env.extend(profile.env.clone());
        let mut jail = layout.jail(&job.workspace)?;
        jail.writable.push(scratch);
        let start = || {
            let process =
                program.start(layout.options.launcher.as_deref(), &root, jail.check().is_ok().then_some(&jail));
            process
                .map(|process| Job::watch(process, program.clone()))
                .map_err(|error| Failure(format!("the shell could not be started: {error}")))
        };
        if background {
            return self.keep(&job.session, start);
        }
        let patience = call.timeout_seconds.filter(|seconds| *seconds > 0).map(Duration::from_secs);
        let patience = patience.map_or(profile.timeout, |asked| asked.min(LONGEST));
        let mut running = start()?;
        let _ = tokio::time::timeout(patience, &mut running.task).await;
        let (output, ended) =
            running.report(&format!("Killed after {} s. Raise timeout_seconds, or set background", patience.as_secs()));
        Ok(ToolOutput { failed: output.failed || !ended, ..output })
    }

    fn keep(&self, session: &SessionId, start: impl FnOnce() -> Result<Job, Failure>) -> Result<ToolOutput, Failure> {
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
        let (output, ended) =
            jobs.get(&call.job).ok_or_else(unknown)?.report(if stop { "Stopped" } else { "Still running" });
        if ended || stop {
            jobs.remove(&call.job);
        }
        Ok(output)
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

fn program(command: String, background: bool, scratch: &Path) -> Program {
    let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
    let mode = if background { "background" } else { "foreground" };
    let scratch = &*scratch.to_string_lossy();
    let env = [("HOME", scratch), ("TMPDIR", scratch), ("TERM", "dumb")];
    Program {
        command: shell.into(),
        args: vec!["-c".into(), WRAPPER.into(), "shell".into(), command, mode.into()],
        env: env.into_iter().chain(GIT_IDENTITY).map(|(name, value)| (name.into(), Secret(value.into()))).collect(),
    }
}

impl Job {
    fn watch(mut process: Process, program: Program) -> Job {
        let progress = Arc::<Mutex<Progress>>::default();
        let shared = progress.clone();
        let ended = Arc::new(Semaphore::new(0));
        let announcer = ended.clone();
        let task = tokio::spawn(async move {
            let add = |bytes: &[u8]| shared.lock().output.add(bytes);
            let stdout = process.stdout.take();
            let stderr = process.stderr.take();
            let ((), (), exit_code) = tokio::join!(drain(stdout, add), drain(stderr, add), process.wait());
            shared.lock().exit_code = Some(exit_code);
            announcer.close();
        });
        Job { program, progress, task, ended }
    }

    /// The output since the last report, and whether the command has ended.
    fn report(&self, if_running: &str) -> (ToolOutput, bool) {
        let mut progress = self.progress.lock();
        let text = self.program.redact(std::mem::take(&mut progress.output).into_text());
        let state = progress.exit_code.map_or(if_running.to_owned(), |code| format!("Exit code {code}"));
        let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        let failed = progress.exit_code.is_some_and(|code| code != 0);
        (ToolOutput { text: format!("{text}{gap}[{state}]"), failed, image: None }, progress.exit_code.is_some())
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.task.abort();
    }
}
