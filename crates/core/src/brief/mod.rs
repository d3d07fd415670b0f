//! The document that a handoff carries.
//!
//! A model may add prose and pick quotes ([`draft`]), but [`compose`] makes a whole brief without one, from what
//! people typed ([`intent`]) and what tools did ([`Activity`]).

pub(crate) mod compose;
pub mod draft;
mod intent;
pub mod recall;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use intent::{Goal, GoalState, Intent, Order, OrderChange, UserMessage};
pub(crate) use intent::{MAX_ORDER_CHARS, MAX_ORDERS};

use crate::ids::{BriefId, SessionId};
use crate::text;
use crate::transcript::{ToolCall, ToolResult};

pub const SECTIONS: [&str; 5] = ["Goal", "Current Progress", "What Worked", "What Didn't Work", "Next Steps"];
/// The largest file that is taken for a brief.
pub const MAX_BRIEF_BYTES: u64 = 100_000;
const MAX_DEEDS: usize = 40;

/// A model's own words, for each of [`SECTIONS`].
pub type Prose = [String; 5];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Brief {
    pub id: BriefId,
    pub purpose: String,
    pub text: String,
    /// Lets the receiver's own briefs quote the same people. A brief from a file has none.
    pub intent: Intent,
    pub prose: Prose,
    /// The sessions that the receiver may search, latest first.
    pub lineage: Vec<SessionId>,
}

impl Brief {
    /// One that a file held. Whoever wrote it, it is material and gives no orders.
    pub fn imported(name: &str, text: String) -> Self {
        let title = text.lines().find_map(|line| line.trim_start_matches('\u{feff}').strip_prefix("# "));
        let purpose = title.map_or(name, |title| title.trim_start_matches("Handoff:"));
        let prose = draft::sections(&text).map(Option::unwrap_or_default);
        Brief { purpose: text::line(purpose, 200), prose, text, ..Brief::default() }
    }
}

/// What a session's tools have done, latest last. Paths and commands only, never contents.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Activity {
    pub changed: Vec<String>,
    pub read: Vec<String>,
    pub succeeded: Vec<String>,
    pub failed: Vec<String>,
    /// Children that have ended.
    pub reports: Vec<String>,
}

impl Activity {
    pub(crate) fn record(&mut self, call: &ToolCall, result: &ToolResult, read_only: bool) {
        let arguments: serde_json::Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        let argument = |name: &str| arguments[name].as_str().map(|value| text::line(value, 160));
        let (path, command) = (argument("path"), argument("command"));
        let called = |subject: &String| format!("{} {subject}", call.name);
        let Some(deed) =
            command.clone().or_else(|| path.as_ref().map(called)).or_else(|| argument("url").as_ref().map(called))
        else {
            return;
        };
        // A later run of the same thing supersedes the earlier one.
        self.failed.retain(|old| old.split(" → ").next() != Some(&deed));
        self.succeeded.retain(|old| *old != deed);
        match path {
            _ if result.failed => {
                let last_line = result.text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
                remember(&mut self.failed, format!("{deed} → {}", text::line(last_line, 160)));
            }
            Some(path) if command.is_none() => {
                remember(if read_only { &mut self.read } else { &mut self.changed }, path)
            }
            _ => remember(&mut self.succeeded, deed),
        }
    }

    pub(crate) fn reported(&mut self, headline: String) {
        remember(&mut self.reports, headline);
    }
}

fn remember(list: &mut Vec<String>, entry: String) {
    list.retain(|old| *old != entry);
    list.push(entry);
    list.drain(..list.len().saturating_sub(MAX_DEEDS));
}
