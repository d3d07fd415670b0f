//! A process under measurement, read through Linux's `/proc`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};

pub struct Process(Child);

impl Process {
    pub fn start(command: &mut Command) -> Result<Process> {
        let mut child =
            command.env_clear().stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        // It logs at the usual level, as that has a cost. Only its failures are shown.
        let log = BufReader::new(child.stderr.take().context("no stderr")?).lines().map_while(Result::ok);
        let failures = log.filter(|line| !line.contains(" INFO ") && !line.contains(" WARN "));
        std::thread::spawn(|| failures.for_each(|line| eprintln!("{line}")));
        Ok(Process(child))
    }

    pub fn resident_bytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let kilobytes = status.split("VmRSS:").nth(1).and_then(|rest| rest.split_whitespace().next());
        Ok(kilobytes.context("no VmRSS")?.parse::<f64>()? * 1024.0)
    }

    /// Of the threads that are alive.
    pub fn processor_time(&self) -> Result<Duration> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0.id()))?.flatten();
        let statistics = threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
        Ok(Duration::from_nanos(statistics.filter_map(|line| line.split(' ').next()?.parse::<u64>().ok()).sum()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Not killed, so that a profiler that wraps it can write what it saw.
        if kill_process(Pid::from_child(&self.0), Signal::TERM).is_ok() {
            self.0.wait().ok();
        }
    }
}
