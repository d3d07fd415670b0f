//! The kernel says only "Permission denied". This names the setting that would open what a command was denied.

use std::path::{Path, PathBuf};

use super::Jail;

const DENIED: [&str; 4] = ["permission denied", "eacces", "permissionerror", "permissiondenied"];
const NETWORK: [&str; 6] = ["socket", "connect", "listen", "bind", "/dev/tcp/", "dial "];
const NO_NAMES: [&str; 5] = ["resolve host", "name resolution", "eai_again", "no such host", "lookup address"];
const TOO_LARGE: [&str; 2] = ["file size limit exceeded", "file too large"];
const TERMINAL: [&str; 3] = ["openpty", "/dev/ptmx", "pseudo"];
const NAMED_PATHS: usize = 3;

impl Jail {
    /// For the output of a command that failed.
    pub fn explain(&self, output: &str) -> Option<String> {
        let lower = output.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        let mut advice = Vec::new();
        let (temporary, closed): (Vec<_>, Vec<_>) =
            self.closed_paths(output).into_iter().partition(|path| path.parent() == Some(Path::new("/tmp")));
        if !temporary.is_empty() {
            advice.push("/tmp is closed, so use $TMPDIR".into());
        }
        if !closed.is_empty() {
            let paths = Vec::from_iter(closed.iter().map(|path| path.to_string_lossy())).join(", ");
            advice.push(format!("`readable` opens a folder to read and run, and `writable` to change: {paths}"));
        }
        let lacks_socket = says(&DENIED) && says(&NETWORK);
        if !self.network && (lacks_socket || says(&NO_NAMES)) {
            advice.push("`network = true` opens the network, and loopback".into());
        }
        if !self.allowance.unix_sockets && lacks_socket && (self.network || says(&["unix", ".sock'", ".sock:"])) {
            advice.push("`unix_sockets = true` opens every Unix socket".into());
        }
        if says(&TERMINAL) && !self.allowance.opens_terminals() {
            advice.push("`terminals = true` opens pseudo-terminals, those in which people type too".into());
        }
        if says(&TOO_LARGE) {
            advice.push(format!("`max_file_mb` holds a file to {} MB", self.allowance.file_mb));
        }
        let advice = advice.join("; ");
        (!advice.is_empty()).then(|| format!("[The sandbox may be the cause. In the profile's config, {advice}]"))
    }

    /// The first few that a denial names, or the line before it where it is an indented cause.
    fn closed_paths(&self, output: &str) -> Vec<PathBuf> {
        let lines = Vec::from_iter(output.lines().filter(|line| line.contains('/') || is_denial(line)));
        let denials = (0..lines.len()).filter(|at| is_denial(lines[*at]));
        let is_bare_cause = |line: &str| line.starts_with(' ') && !line.contains('/');
        let naming = denials.map(|at| lines[if is_bare_cause(lines[at]) { at.saturating_sub(1) } else { at }]);
        let last_path = |line: &'_ str| {
            let mut words = line.split(|c: char| c.is_whitespace() || "'\"`‘’:,()[]".contains(c));
            words.rfind(|word| word.starts_with('/') && word.len() < 300).map(PathBuf::from)
        };
        // No setting opens Baton's own files.
        let is_closed = |path: &PathBuf| {
            !self.writable.iter().chain(&self.hidden).any(|folder| path.starts_with(folder))
                && !path.starts_with("/dev")
                && !path.starts_with("/proc")
        };
        let mut closed = Vec::from_iter(naming.filter_map(last_path).filter(is_closed).take(NAMED_PATHS));
        closed.dedup();
        closed
    }
}

fn is_denial(line: &str) -> bool {
    let line = line.to_lowercase();
    DENIED.iter().any(|words| line.contains(words))
}

#[test]
fn the_advice_fits_what_real_programs_print() {
    let jail = Jail {
        readable: Vec::new(),
        writable: vec!["/work".into()],
        hidden: vec!["/data".into()],
        network: false,
        blocked_ports: Vec::new(),
        allowance: Default::default(),
    };
    for (output, ending) in [
        ("shell: line 5: /home/a/.pyenv/shims/python3: Permission denied", "to change: /home/a/.pyenv/shims/python3]"),
        (
            "error: failed to open `/srv/cargo/lock`\n\nCaused by:\n  Permission denied (os error 13)",
            ": /srv/cargo/lock]",
        ),
        (
            "  File \"/usr/lib/socket.py\", line 2\nPermissionError: [Errno 13]",
            "config, `network = true` opens the network, and loopback]",
        ),
        ("mktemp: failed to create file via template ‘/tmp/tmp.XX’: Permission denied", "use $TMPDIR]"),
    ] {
        assert!(jail.explain(output).unwrap().ends_with(ending), "{:?}", jail.explain(output));
    }
    assert_eq!(jail.explain("cat: /work/a: Permission denied\ncat: /data/baton.db: Permission denied"), None);
}
