//! What a child keeps for its task's record, beside its assignment.

use serde::{Deserialize, Serialize};

use crate::base::ids::{EffectId, SpaceId};
use crate::base::time::Time;
use crate::state::session::Session;
use crate::types::laptop::Hold;
use crate::types::person::{Person, Requester};
use crate::types::task_record::{Conclusion, Offer, Wait};
use crate::types::transcript::CallId;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Tracking {
    pub started: Time,
    pub conclusion: Option<Conclusion>,
    /// Each with when the next took over.
    pub earlier_owners: Vec<(Requester, Time)>,
    pub offer: Option<Offer>,
    /// Its latest request for an approval, until that is answered.
    pub asked: Option<Wait>,
    /// What its place knows it to wait for.
    pub told: Option<Wait>,
    /// Who has allowed the rest of its requests.
    pub allowed_by: Option<Person>,
    /// Since when its owner has been shut out.
    pub ownerless: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold: Option<Hold>,
    /// The space that knows this call to wait for an event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listening: Option<(SpaceId, CallId)>,
    /// The number of the last event of each name that it has heard in that space.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub heard: Vec<(SpaceId, String, u64)>,
    /// Its result has yet to reach its callback.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calling: Option<Calling>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Calling {
    Due { at: Time, failures: usize },
    UnderWay { effect: EffectId, failures: usize },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum TaskChange {
    /// It begins to wait or to run, perhaps not for the first time.
    Began(Time),
    Concluded(Conclusion),
    Asked(Option<Wait>),
    Told(Option<Wait>),
    Allowed(Person),
    Offered(Option<Offer>),
    Ownerless(Option<Time>),
    Listening(Option<(SpaceId, CallId)>),
    Heard(SpaceId, String, u64),
    Calling(Option<Calling>),
    Held(Option<Hold>),
}

impl Tracking {
    pub(super) fn apply(&mut self, change: TaskChange) {
        match change {
            TaskChange::Began(at) => {
                self.started = at;
                self.conclusion = None;
                self.calling = None;
                self.hold = None;
            }
            TaskChange::Concluded(conclusion) => {
                self.conclusion = Some(conclusion);
                self.allowed_by = None;
                self.ownerless = None;
                self.asked = None;
            }
            TaskChange::Listening(listening) => self.listening = listening,
            TaskChange::Heard(space, name, number) => {
                self.heard.retain(|(_, old, _)| *old != name);
                self.heard.push((space, name, number));
            }
            TaskChange::Calling(calling) => self.calling = calling,
            TaskChange::Allowed(by) => self.allowed_by = Some(by),
            TaskChange::Offered(offer) => self.offer = offer,
            TaskChange::Ownerless(since) => self.ownerless = since,
            TaskChange::Held(hold) => self.hold = hold,
            TaskChange::Asked(approval) => self.asked = approval,
            TaskChange::Told(wait) => self.told = wait,
        }
    }
}

impl Session {
    pub(crate) fn tracking(&self) -> Option<&Tracking> {
        self.child.as_ref().map(|child| &child.tracking)
    }

    /// A child's work has this person's rights.
    pub(crate) fn owner(&self) -> Option<&Requester> {
        self.child.as_ref()?.assignment.people.first()
    }

    pub(crate) fn is_ownerless(&self) -> bool {
        self.tracking().is_some_and(|tracking| tracking.ownerless.is_some())
    }

    /// Whoever else has steered it still bounds its rights.
    pub(super) fn taken(&mut self, by: &Requester, at: Time) {
        let Some(old) = self.owner().cloned() else { return };
        let Some(child) = &mut self.child else { return };
        let in_turn = self.turn.iter_mut().flat_map(|turn| &mut turn.people);
        let waiting = self.waiting.iter_mut().flat_map(|waiting| &mut waiting.people);
        child.assignment.people.iter_mut().chain(in_turn).chain(waiting).for_each(|who| who.give_way(old.user(), by));
        child.tracking.earlier_owners.push((old, at));
        child.tracking.allowed_by = None;
    }
}
