//! How far the rewriting of a space's standing `HANDOFF.md` has come.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::ids::EffectId;
use crate::types::reply_to::ReplyTo;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct StandingFile {
    /// Digests of the lines that we made last time. Any other line in the file is a person's.
    pub(crate) made: BTreeSet<String>,
    stale: bool,
    pub(crate) reading: Option<EffectId>,
    /// With the lines that it will have made.
    writing: Option<(EffectId, BTreeSet<String>)>,
    pub(crate) askers: Vec<ReplyTo>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum StandingChange {
    Wanted(Option<ReplyTo>),
    Reading(EffectId),
    Writing(EffectId, BTreeSet<String>),
    Finished { written: bool },
}

impl StandingFile {
    pub(crate) fn apply(&mut self, change: StandingChange) {
        match change {
            StandingChange::Wanted(asker) => {
                self.stale = true;
                self.askers.extend(asker);
            }
            StandingChange::Reading(effect) => {
                self.stale = false;
                self.reading = Some(effect);
            }
            StandingChange::Writing(effect, made) => {
                self.reading = None;
                self.writing = Some((effect, made));
            }
            StandingChange::Finished { written } => {
                if let Some((_, made)) = self.writing.take().filter(|_| written) {
                    self.made = made;
                }
                self.reading = None;
                self.askers.clear();
            }
        }
    }

    pub(crate) fn is_writing(&self, effect: EffectId) -> bool {
        self.writing.as_ref().is_some_and(|(writing, _)| *writing == effect)
    }

    /// Those under way.
    pub(crate) fn effects(&self) -> impl Iterator<Item = EffectId> {
        self.reading.into_iter().chain(self.writing.iter().map(|(effect, _)| *effect))
    }

    pub(crate) fn is_settled(&self) -> bool {
        !self.stale && self.effects().next().is_none()
    }

    pub(crate) fn needs_reading(&self) -> bool {
        self.stale && self.effects().next().is_none()
    }
}
