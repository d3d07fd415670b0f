//! The one mechanism: state that changes only by events, and steps that only describe what should happen.

use std::ops::Deref;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::base::ids::symbols;
use crate::base::ids::{ActorId, EffectId, Queue, RecordKey, SpaceId};
use crate::base::record::{RecordError, decode};
use crate::base::time::Time;
use crate::ports::records::{Record, RecordChange};
use crate::ports::store::Snapshot;
use crate::state::access::Access;
use crate::state::space::Space;
use crate::types::effect::{Effect, Hint, Reply};
use crate::types::settings::Settings;

pub use crate::state::State;

/// Something with an inbox and a journal. None of these functions reads a clock, draws a number or does I/O.
pub trait Actor: State {
    type Input: Serialize + DeserializeOwned + Send;

    fn receive(step: &mut Step<'_, Self>, input: Self::Input);

    /// Takes the outcome of an effect that was not cancelled.
    fn reply(step: &mut Step<'_, Self>, effect: EffectId, reply: Reply);

    /// Runs before each commit, after all inputs and replies: starts whatever is now ready or due.
    fn advance(_step: &mut Step<'_, Self>) {}

    /// When `advance` will next have something to do by itself.
    fn wake_at(&self, _now: Time, _settings: &Settings) -> Option<Time> {
        None
    }

    fn queue_name(&self) -> Queue {
        Queue::any()
    }

    /// The space that its steps need to see.
    fn space(&self, _access: &Access) -> Option<SpaceId> {
        None
    }
}

/// Rebuilds an actor from a snapshot and the events after it.
pub fn fold<A: State>(id: &ActorId, snapshot: Option<&Snapshot>, events: &[String]) -> Result<A, RecordError> {
    let mut state = snapshot.map_or_else(|| Ok(A::new(id)), |snapshot| decode(&snapshot.state))?;
    for event in events {
        state.apply(&decode(event)?);
    }
    Ok(state)
}

/// All that a step may know beyond its own state. `access` and `space` are at most a second old.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub now: Time,
    pub settings: &'a Settings,
    pub access: &'a Access,
    pub space: &'a Space,
    /// How many children, of all chats, this process is driving.
    pub children_here: usize,
}

/// What one or more steps decided, to be committed all at once or not at all.
pub struct Decisions<A: State> {
    pub events: Vec<A::Event>,
    pub effects: Vec<(EffectId, Effect)>,
    pub cancelled: Vec<EffectId>,
    pub hints: Vec<Hint>,
    pub records: Vec<RecordChange>,
    /// The journal so far is dropped, and `events` start a new one.
    pub erase: bool,
    pub last_effect: EffectId,
    seed: [u8; 32],
}

impl<A: State> Decisions<A> {
    /// `seed` must be unguessable, since codes are drawn from it.
    pub fn new(last_effect: EffectId, seed: [u8; 32]) -> Self {
        Decisions {
            events: Vec::new(),
            effects: Vec::new(),
            cancelled: Vec::new(),
            hints: Vec::new(),
            records: Vec::new(),
            erase: false,
            last_effect,
            seed,
        }
    }
}

/// A step in progress. It reads as the actor's state, which [`Step::emit`] alone can change.
pub struct Step<'a, A: State> {
    pub cx: Context<'a>,
    pub id: &'a ActorId,
    state: &'a mut A,
    decided: &'a mut Decisions<A>,
}

impl<'a, A: State> Step<'a, A> {
    pub fn new(id: &'a ActorId, state: &'a mut A, cx: Context<'a>, decided: &'a mut Decisions<A>) -> Self {
        Step { cx, id, state, decided }
    }

    pub(crate) fn emit(&mut self, event: A::Event) {
        self.state.apply(&event);
        self.decided.events.push(event);
    }

    pub(crate) fn effect(&mut self, effect: impl Into<Effect>) -> EffectId {
        // Following the clock keeps ids rising even when a fail-over loses the latest commits.
        let id = EffectId((self.decided.last_effect.0 + 1).max(self.cx.now.0));
        self.decided.last_effect = id;
        self.decided.effects.push((id, effect.into()));
        id
    }

    pub(crate) fn cancel(&mut self, effect: EffectId) {
        self.decided.effects.retain(|(id, _)| *id != effect);
        self.decided.cancelled.push(effect);
    }

    pub(crate) fn hint(&mut self, hint: Hint) {
        self.decided.hints.push(hint);
    }

    pub(crate) fn put_record(&mut self, record: Record) {
        self.decided.records.push(RecordChange::Put(record));
    }

    pub(crate) fn delete_record(&mut self, key: RecordKey) {
        self.decided.records.push(RecordChange::Delete(key));
    }

    /// The events of this commit so far.
    pub(crate) fn emitted(&self) -> &[A::Event] {
        &self.decided.events
    }

    pub(crate) fn has_erased(&self) -> bool {
        self.decided.erase
    }

    /// Forgets everything but its records. Effects that are under way go on.
    pub(crate) fn erase(&mut self) {
        *self.state = A::new(self.id);
        self.decided.events.clear();
        self.decided.erase = true;
    }

    /// Up to 32 unguessable characters of five bits each, none of which looks like another.
    pub(crate) fn random(&mut self, length: usize) -> String {
        let derive = |label: u8| Sha256::new().chain_update(self.decided.seed).chain_update([label]).finalize();
        let drawn = derive(0);
        self.decided.seed = derive(1).into();
        symbols(&drawn, length)
    }
}

impl<A: State> Deref for Step<'_, A> {
    type Target = A;

    fn deref(&self) -> &A {
        self.state
    }
}
