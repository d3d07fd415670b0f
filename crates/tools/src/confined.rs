//! Runs work whose cost outside input decides. It gets a process of its own, so it can be limited and stopped.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use baton_bot_core::encoding::text_of;
use baton_bot_core::job::SchemaCheck;
use baton_bot_core::record;
use rustix::process::Resource;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::Semaphore;

use crate::process::{lower, own_program};
use crate::web::html;
use crate::{documents, picture};

/// Followed by the [`Work`] as JSON. Its input is stdin, its result stdout, and its refusal stderr.
pub const FLAG: &str = "--internal-job";
const MEMORY_BYTES: u64 = 1 << 30;
const AT_ONCE: usize = 4;
/// How much longer than its processor time a job may take on a busy machine.
const SLOWDOWN: u32 = 10;
const REFUSED: i32 = 65;
const PANICKED: i32 = 101;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Work {
    CheckSchemas,
    ShrinkPicture,
    ReadDocument,
    ReadHtml,
}

impl Work {
    fn processor_time(self) -> Duration {
        Duration::from_secs(match self {
            Work::CheckSchemas => 3,
            Work::ShrinkPicture | Work::ReadDocument => 30,
            Work::ReadHtml => 10,
        })
    }

    fn run(self, input: &[u8]) -> Result<Vec<u8>, String> {
        match self {
            Work::CheckSchemas => {
                let check = record::decode::<SchemaCheck>(&text_of(input));
                check.map_err(|error| error.to_string())?.run().map(|()| Vec::new())
            }
            Work::ShrinkPicture => picture::shrink(input).map(Option::unwrap_or_default),
            Work::ReadDocument => documents::convert(input).map(String::into_bytes).map_err(|error| error.to_string()),
            Work::ReadHtml => html::convert(&text_of(input)).map(String::into_bytes),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    /// The work's own word on its input.
    #[error("{0}")]
    Refused(String),
    #[error("it takes more than {} s of processor time or {} GB of memory", .0.as_secs(), MEMORY_BYTES >> 30)]
    OverLimit(Duration),
    #[error("its reader could not make sense of it")]
    Panicked,
    #[error("its job could not be run: {0}")]
    NotRun(#[from] io::Error),
}

pub struct Confined {
    launcher: Option<PathBuf>,
    turns: Semaphore,
}

impl Confined {
    pub fn new(launcher: Option<PathBuf>) -> Self {
        Confined { launcher, turns: Semaphore::new(AT_ONCE) }
    }

    /// Dropping the future kills the job.
    pub async fn run(&self, work: Work, input: &[u8]) -> Result<Vec<u8>, JobError> {
        let _turn = self.turns.acquire().await;
        let mut job = Command::new(self.launcher.clone().map_or_else(own_program, Ok)?)
            .args([FLAG, &serde_json::to_string(&work).map_err(io::Error::from)?])
            .env_clear()
            // The PDF reader would start a thread for each core, and their heaps count against the limit.
            .env("RAYON_NUM_THREADS", "1")
            // Ctrl+C in Baton's terminal must not pass for the job's own end.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let stdin = job.stdin.take();
        let finished = async {
            if let Some(mut stdin) = stdin {
                // If it has died, its status says so.
                drop(stdin.write_all(input).await);
            }
            job.wait_with_output().await
        };
        let limit = work.processor_time();
        let output =
            tokio::time::timeout(limit * SLOWDOWN, finished).await.map_err(|_| JobError::OverLimit(limit))??;
        match output.status.code() {
            Some(0) => Ok(output.stdout),
            Some(REFUSED) => Err(JobError::Refused(text_of(&output.stderr))),
            Some(PANICKED) => Err(JobError::Panicked),
            Some(code) => Err(io::Error::other(format!("it failed with status {code}")).into()),
            None => Err(JobError::OverLimit(limit)),
        }
    }
}

/// The job's own `main`. Returns its exit code.
pub fn main(work: &str) -> io::Result<i32> {
    let work: Work = serde_json::from_str(work)?;
    lower(Resource::Core, 0)?;
    lower(Resource::Cpu, work.processor_time().as_secs())?;
    // macOS refuses this limit.
    if cfg!(target_os = "linux") {
        lower(Resource::As, MEMORY_BYTES)?;
    }
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    match work.run(&input) {
        Ok(result) => io::stdout().write_all(&result).and_then(|()| io::stdout().flush()).map(|()| 0),
        Err(refusal) => io::stderr().write_all(refusal.as_bytes()).map(|()| REFUSED),
    }
}
