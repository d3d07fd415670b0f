//! What a child knows of its change, its check and its review.

use serde::{Deserialize, Serialize};

use crate::base::ids::Commit;
use crate::types::change::Change;
use crate::types::check::CheckRun;
use crate::types::person::Requester;
use crate::types::review::{Fate, Review};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Work {
    /// That of the tasks that it comes after.
    pub builds_on: Vec<Commit>,
    /// It has made a call that is not read-only.
    pub has_acted: bool,
    /// As its latest result showed it.
    pub change: Option<Change>,
    /// The checks that a person was last asked to allow, with whether they did.
    pub asked: Option<(Vec<String>, bool)>,
    /// The latest runs since it was started or reopened.
    pub checks: Vec<CheckRun>,
    /// How often they have failed since then.
    pub failures: u32,
    /// Who has accepted or discarded its change, while that is being done.
    pub settling: Option<Requester>,
    /// The latest, which may be of an earlier round's commit.
    reviewed: Option<Review>,
    pub pull_request: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum WorkEvent {
    BuildsOn(Vec<Commit>),
    Asked(Vec<String>),
    Approved,
    Checked(Vec<CheckRun>),
    Committed(Change),
    Settling(Option<Requester>),
    Reviewed(Review),
}

impl Work {
    pub(super) fn is_empty(&self) -> bool {
        *self == Work::default()
    }

    pub fn is_approved(&self, command: &String) -> bool {
        matches!(&self.asked, Some((commands, true)) if commands.contains(command))
    }

    /// Those that ran on exactly this change, or on work that has none.
    pub fn checks_of(&self, change: Option<&Change>) -> Vec<CheckRun> {
        let is_current = |run: &&CheckRun| change.is_none_or(|change| run.commit.as_ref() == Some(&change.commit));
        self.checks.iter().filter(is_current).cloned().collect()
    }

    /// Of its change as it stands.
    pub fn review(&self) -> Option<&Review> {
        self.reviewed.as_ref().filter(|review| self.change.as_ref().is_some_and(|it| it.commit == review.commit))
    }

    pub fn awaits_review(&self) -> bool {
        self.change.is_some() && self.review().is_none()
    }

    pub(super) fn begin_round(&mut self) {
        self.checks.clear();
        self.failures = 0;
    }

    pub(super) fn note(&mut self, event: WorkEvent) {
        match event {
            WorkEvent::BuildsOn(commits) => {
                self.builds_on.retain(|known| !commits.contains(known));
                self.builds_on.extend(commits);
            }
            WorkEvent::Asked(commands) => self.asked = Some((commands, false)),
            WorkEvent::Approved => self.asked.iter_mut().for_each(|(_, is_approved)| *is_approved = true),
            WorkEvent::Checked(runs) => {
                self.failures += u32::from(!runs.iter().all(CheckRun::has_passed));
                self.checks = runs;
            }
            WorkEvent::Committed(change) => self.change = Some(change),
            WorkEvent::Settling(by) => self.settling = by,
            WorkEvent::Reviewed(review) => {
                if let Fate::PullRequest { url } = &review.fate {
                    self.pull_request = Some(url.clone());
                }
                self.reviewed = Some(review);
            }
        }
    }
}
