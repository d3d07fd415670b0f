//! One shell command, in the sandbox where there is one.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use baton_bot_core::ports::workspaces::DiskError;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;

use crate::folder::failed;
use crate::git::directory;
use crate::layout::Layout;
use crate::outputs::{Capture, drain};
use crate::process::Jail;
use crate::{ProfileOptions, Program, Secret, ownership};

/// With no home of its own, git would know no name to commit under.
pub const GIT_IDENTITY: [(&str, &str); 3] =
    [("GIT_AUTHOR_NAME", "Baton"), ("GIT_COMMITTER_NAME", "Baton"), ("EMAIL", "baton@localhost")];

/// Runs `$1` where the last command left off, if that is in this workspace. Only the confined shell reads that note.
const WRAPPER: &str = r#"exec 2>&1 </dev/null
baton_last=$(cat "$TMPDIR/.directory" 2>/dev/null)
case $baton_last in "$PWD"/*) cd "$baton_last" 2>/dev/null ;; esac
[ "$2" = background ] || trap 'pwd >"$TMPDIR/.directory"' EXIT
eval "set --; $1""#;

pub struct Command<'a> {
    pub line: String,
    pub profile: &'a ProfileOptions,
    pub root: PathBuf,
    /// Its `HOME` and `TMPDIR`.
    pub scratch: PathBuf,
    pub jail: Jail,
}

/// Dropping it kills the command.
pub struct Running {
    program: Program,
    jail: Option<Jail>,
    progress: Arc<Mutex<Progress>>,
    task: JoinHandle<()>,
    /// Closed when the command ends.
    pub ended: Arc<Semaphore>,
}

#[derive(Default)]
struct Progress {
    output: Capture,
    exit_code: Option<i32>,
}

impl Command<'_> {
    /// Returns its output, and its exit code unless it was killed for taking too long.
    pub async fn run(self, layout: &Layout, patience: Duration) -> Result<(String, Option<i32>), DiskError> {
        let root = self.root.clone();
        let began = SystemTime::now();
        let mut running = self.start(layout, "foreground")?;
        let _ = tokio::time::timeout(patience, &mut running.task).await;
        for folder in directory::of_linked(&root).into_iter().chain([root]) {
            ownership::give_back_all(folder, Some(began)).await;
        }
        Ok(running.report())
    }

    pub fn start_in_background(self, layout: &Layout) -> Result<Running, DiskError> {
        self.start(layout, "background")
    }

    fn start(mut self, layout: &Layout, mode: &str) -> Result<Running, DiskError> {
        let program = self.program(mode);
        self.jail.writable.push(self.scratch);
        let jail = self.jail.check().is_ok().then_some(self.jail);
        let started = program.start(layout.options.launcher.as_deref(), &self.root, jail.as_ref());
        let mut process = started.map_err(failed("the shell"))?;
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
        Ok(Running { program, jail, progress, task, ended })
    }

    fn program(&self, mode: &str) -> Program {
        let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
        let scratch = &*self.scratch.to_string_lossy();
        let root = &*self.root.to_string_lossy();
        let own = [("HOME", scratch), ("TMPDIR", scratch), ("TERM", "dumb")];
        // Git refuses a repository that another user owns.
        let safe = [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "safe.directory"), ("GIT_CONFIG_VALUE_0", root)];
        let env = [own, safe, GIT_IDENTITY].concat().into_iter();
        Program {
            command: shell.into(),
            args: vec!["-c".into(), WRAPPER.into(), "shell".into(), self.line.clone(), mode.into()],
            env: env.map(|(name, value)| (name.into(), Secret(value.into()))).chain(self.profile.env.clone()).collect(),
        }
    }
}

impl Running {
    /// The output since the last report, and the exit code if the command has ended.
    pub fn report(&self) -> (String, Option<i32>) {
        let mut progress = self.progress.lock();
        let mut text = self.program.redact(std::mem::take(&mut progress.output).into_text());
        let jail = self.jail.as_ref().filter(|_| progress.exit_code.is_some_and(|code| code != 0));
        if let Some(advice) = jail.and_then(|jail| jail.explain(&text)) {
            text = format!("{}\n{advice}", text.trim_end());
        }
        (text, progress.exit_code)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.task.abort();
    }
}
