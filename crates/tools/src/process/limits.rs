//! Holds a command to its allowance. The kernel's own limits count each process apart, or all of one user's together, so
//! the launcher watches what is below it.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{fs, io};

use rustix::process::{Pid, Resource, Rlimit, getpid, getrlimit, setrlimit};

use crate::Allowance;

const LOOK_EVERY: Duration = Duration::from_millis(250);

impl Allowance {
    /// For this process and all that it starts.
    pub(super) fn limit_files(&self) -> io::Result<()> {
        lower(Resource::Fsize, self.file_mb.saturating_mul(1_000_000))
    }

    /// Waits until the processes below this one use too much, and says of what.
    pub(super) async fn exceeded(&self) -> String {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let below = descendants();
            if below.len() > self.processes {
                return format!("it ran more than {} processes (`max_processes`)", self.processes);
            }
            if below.into_iter().filter_map(own_memory_kb).sum::<u64>() / 1000 > self.memory_mb {
                return format!("it used more than {} MB of memory (`max_memory_mb`)", self.memory_mb);
            }
        }
    }
}

pub fn lower(resource: Resource, limit: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).maximum.map_or(limit, |maximum| maximum.min(limit)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}

/// Parents come before their children.
pub(super) fn descendants() -> Vec<Pid> {
    let with_parent = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        Some((pid, String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?))
    };
    let mut children = BTreeMap::<i32, Vec<Pid>>::new();
    for (pid, parent) in fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent) {
        children.entry(parent).or_default().push(pid);
    }
    let mut found = vec![getpid()];
    let mut next = 0;
    while let Some(parent) = found.get(next) {
        found.extend(children.remove(&parent.as_raw_nonzero().get()).unwrap_or_default());
        next += 1;
    }
    found.split_off(1)
}

/// Without the files that it has mapped, which the kernel can drop.
fn own_memory_kb(pid: Pid) -> Option<u64> {
    let status = fs::read(format!("/proc/{}/status", pid.as_raw_nonzero())).ok()?;
    let status = String::from_utf8_lossy(&status);
    let own = status.lines().filter_map(|line| line.strip_prefix("RssAnon:").or(line.strip_prefix("RssShmem:")));
    own.map(|amount| amount.split_whitespace().next()?.parse::<u64>().ok()).sum()
}
