//! The session files of Claude Code and Codex. Their formats are not ours, so whatever is unknown is skipped.

mod reading;
#[cfg(test)]
mod tests;
mod writing;

pub use self::reading::{Conversation, MAX_SESSION_BYTES, SessionReader};
pub use self::writing::{Destination, SessionFile, project_folder};
pub use crate::types::laptop::{CodingAgent, Hold, Pushed};

/// It begins the last message of a pulled session, and the task's id and the ticket follow.
const PULL_MARK: &str = "[Pulled from Baton:";
