//! The document that a handoff carries, and what it is made from besides people's words.

use serde::{Deserialize, Serialize};

use crate::base::ids::{BriefId, Commit, SessionId};
use crate::base::text;
use crate::base::time::Time;
use crate::types::intent::{Goal, Intent, OrderChange};
use crate::types::outside::{Deed, DeedKind};
use crate::types::provenance::Provenance;
use crate::types::transcript::{CallId, ToolCall, ToolResult};

pub const SECTIONS: [&str; 5] = ["Goal", "Current Progress", "What Worked", "What Didn't Work", "Next Steps"];
/// The purpose of a brief that stands for older turns in its own session.
pub(crate) const COMPACTION: &str = "continue this work in a fresh window";
/// The largest file that is taken for a brief.
pub const MAX_BRIEF_BYTES: u64 = 100_000;
const MAX_ENTRIES: usize = 40;
const FAILURE_BYTES: usize = 700;

/// A model's own words, for each of [`SECTIONS`].
pub type Prose = [String; 5];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Brief {
    pub id: BriefId,
    pub purpose: String,
    pub text: String,
    /// Lets the receiver's own briefs quote the same people. A brief from a file has none.
    pub intent: Intent,
    pub prose: Prose,
    /// The sessions that the receiver may search, latest first.
    pub lineage: Vec<SessionId>,
    #[serde(default, skip_serializing_if = "Provenance::is_empty")]
    pub provenance: Provenance,
    /// Work that was pushed with it. Tasks that follow from it start from this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<Commit>,
}

/// Where to find a brief. Its text is in its session's journal, and goes when that does.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct BriefEntry {
    pub id: BriefId,
    pub session: SessionId,
    pub purpose: String,
    pub from: String,
    pub to: String,
    pub at: Time,
    /// Tells a file that holds this brief from one that someone else wrote.
    pub digest: String,
}

/// What a model's draft adds to what is known.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Draft {
    pub prose: Prose,
    pub orders: OrderChange,
    pub goals: Vec<Goal>,
    /// Messages up to this number no longer need to be carried whole.
    pub sifted: u64,
}

/// What a session's tools have done, latest last. Paths, commands and the ends of failures, never a file's contents.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Activity {
    pub changed: Vec<String>,
    pub read: Vec<String>,
    pub succeeded: Vec<String>,
    pub failed: Vec<String>,
    /// Children that have ended.
    pub reports: Vec<String>,
    /// The latest command that failed and has not succeeded since, with the end of its output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_failure: Option<(String, String)>,
}

impl Activity {
    /// Returns the path of the file that the call has changed, if any.
    pub(crate) fn record(&mut self, call: &ToolCall, result: &ToolResult, read_only: bool) -> Option<String> {
        let arguments: serde_json::Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        let argument = |name: &str| arguments[name].as_str().map(|value| text::line(value, 160));
        let path = argument("path");
        let command = argument("command");
        let called = |subject: &String| format!("{} {subject}", call.name);
        let entry =
            command.clone().or_else(|| path.as_ref().map(called)).or_else(|| argument("url").as_ref().map(called))?;
        // A later run of the same thing supersedes the earlier one.
        self.failed.retain(|old| old.split(" → ").next() != Some(&entry));
        self.succeeded.retain(|old| *old != entry);
        self.last_failure.take_if(|(failed, _)| *failed == entry);
        if result.failed && command.is_some() {
            let output = result.text.trim_end();
            let end = &output[output.ceil_char_boundary(output.len().saturating_sub(FAILURE_BYTES))..];
            self.last_failure = Some((entry.clone(), end.into()));
        }
        let has_changed = !(result.failed || read_only || command.is_some());
        match path {
            _ if result.failed => {
                let last_line = result.text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
                remember(&mut self.failed, format!("{entry} → {}", text::line(last_line, 160)));
            }
            Some(path) if command.is_none() => {
                remember(if read_only { &mut self.read } else { &mut self.changed }, path)
            }
            _ => remember(&mut self.succeeded, entry),
        }
        arguments["path"].as_str().filter(|_| has_changed).map(str::to_owned)
    }

    pub(crate) fn record_deed(&mut self, Deed { kind, subject, failure }: Deed) {
        let (name, key) = match kind {
            DeedKind::Read => ("read", "path"),
            DeedKind::Edit => ("edit", "path"),
            DeedKind::Run => ("run", "command"),
        };
        let arguments = serde_json::json!({ key: subject }).to_string();
        let call = ToolCall { id: CallId(0), name: name.into(), arguments };
        let result =
            ToolResult { call: call.id, failed: failure.is_some(), text: failure.unwrap_or_default(), image: None };
        self.record(&call, &result, kind == DeedKind::Read);
    }

    /// Adds to the latest report that names this branch.
    pub(crate) fn reviewed(&mut self, branch: &str, fate: &str) {
        if let Some(report) = self.reports.iter_mut().rfind(|report| report.contains(branch)) {
            *report = report.replacen(branch, &format!("{branch}, {fate}"), 1);
        }
    }

    pub(crate) fn reported(&mut self, headline: String) {
        remember(&mut self.reports, headline);
    }
}

fn remember(list: &mut Vec<String>, entry: String) {
    list.retain(|old| *old != entry);
    list.push(entry);
    list.drain(..list.len().saturating_sub(MAX_ENTRIES));
}
