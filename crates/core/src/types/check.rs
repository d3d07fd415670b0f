//! The command that decides whether a child is done.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::ids::{Commit, ProfileName};
use crate::base::{text, time};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Check {
    pub command: String,
    /// Whose sandbox and variables it has.
    pub profile: ProfileName,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CheckedWork {
    pub checks: Vec<Check>,
    /// For the commit that they run on.
    pub message: String,
    /// They also run on a worktree that holds no change.
    pub even_unchanged: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CheckRun {
    pub command: String,
    /// `None`: it ran out of time.
    pub exit_code: Option<i32>,
    pub took: Duration,
    /// `None`: it ran in the workspace itself.
    pub commit: Option<Commit>,
    /// The end of what it printed, if it failed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl CheckRun {
    pub fn has_passed(&self) -> bool {
        self.exit_code == Some(0)
    }

    pub fn verdict(&self) -> &'static str {
        if self.has_passed() { "passed" } else { "failed" }
    }

    /// `Check passed: cargo test · exit 0 · 41 s · commit 1a2b3c4d`.
    pub fn summary(&self) -> String {
        let status = self.exit_code.map_or("out of time".into(), |code| format!("exit {code}"));
        let subject = self.commit.as_ref().map_or("in the workspace".into(), |at| format!("commit {}", at.short()));
        let command = text::line(&self.command, 300);
        format!("Check {}: {command} · {status} · {} · {subject}", self.verdict(), time::spoken(self.took))
    }

    /// As much of its output as people are shown, in Markdown.
    pub(crate) fn shown_output(&self) -> Option<String> {
        Some(text::end(&self.output, 600)).filter(|end| !end.is_empty()).map(text::block)
    }
}
