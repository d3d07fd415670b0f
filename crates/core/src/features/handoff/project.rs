//! What the standing file keeps of a session's brief.

use super::brief::prose::own_words;
use crate::base::text;
use crate::state::session::Session;
use crate::types::handoff::Project;

const PART_CHARS: usize = 600;

impl Session {
    /// `None` until a model has written a brief, or a file has been changed.
    pub(super) fn project(&self) -> Option<Project> {
        let sources = self.sources();
        let one_line = |prose: &String| {
            let prose = own_words(prose, &sources, usize::from(u16::MAX));
            let items = prose.lines().map(|line| line.trim_start_matches(['-', '*', ' ']));
            text::line(&Vec::from_iter(items).join(" "), PART_CHARS)
        };
        let [goal, status, worked, failed, next] = self.prose.each_ref().map(one_line);
        let files = Vec::from_iter(self.deeds.changed.iter().rev().cloned()).join(", ");
        if [&goal, &status, &next, &files].iter().all(|part| part.is_empty()) {
            return None;
        }
        let title = if goal.is_empty() { format!("Session {}", self.id().short()) } else { text::line(&goal, 160) };
        Some(Project { title, status, worked, failed, files: text::line(&files, PART_CHARS), next })
    }
}
