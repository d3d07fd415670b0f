//! The rules of leases and due work, for the stores that run in this process. `redis/lua` holds their twin.

use std::time::Duration;

use baton_bot_core::ids::{ActorId, EffectId, Queue, ReplicaId};
use baton_bot_core::ports::store::{Claim, Commit, CommitId, Due, FencingToken, Guess, Hold, Sweep};
use baton_bot_core::time::Time;

use crate::ActorRecord;

/// Later times are stored as this one, which SQLite's integers and Lua's floats both hold exactly.
pub const END_OF_TIME: Time = Time(999_999_999_999_999);

/// What an actor stores besides its lists.
#[derive(Debug, Clone, Default)]
pub struct Head {
    pub queue: Queue,
    pub lease: Option<Lease>,
    pub last_commit: Option<CommitId>,
    pub wake_at: Option<Time>,
    pub last_input: u64,
    pub last_effect: EffectId,
}

#[derive(Debug, Clone)]
pub struct Lease {
    pub token: FencingToken,
    pub replica: ReplicaId,
    pub ends: Time,
}

impl Head {
    pub fn new(actor: &ActorId) -> Self {
        Head { queue: actor.first_queue(), ..Head::default() }
    }

    pub fn restored(record: &ActorRecord) -> Self {
        Head {
            queue: record.lane.clone(),
            lease: None,
            last_commit: record.stamp,
            wake_at: record.wake_at,
            last_input: record.last_mail,
            last_effect: record.last_effect,
        }
    }

    /// A record whose lists are still empty.
    pub fn record(&self, id: &ActorId) -> ActorRecord {
        ActorRecord {
            id: id.clone(),
            lane: self.queue.clone(),
            stamp: self.last_commit,
            wake_at: self.wake_at,
            last_mail: self.last_input,
            last_effect: self.last_effect,
            ..ActorRecord::default()
        }
    }

    pub fn is_last_commit(&self, commit: Option<CommitId>) -> bool {
        commit.is_some() && self.last_commit == commit
    }

    pub fn is_held_by(&self, token: FencingToken) -> bool {
        self.lease.as_ref().is_some_and(|lease| lease.token == token)
    }

    /// Takes the lease if the claim allows it.
    pub fn grant(&mut self, claim: &Claim<'_>, now: Time) -> bool {
        let taken = self.lease.as_ref().is_some_and(|lease| lease.ends > now && lease.replica != *claim.replica);
        let granted = !taken && claim.queues.contains(&self.queue);
        if granted {
            self.lease = Some(Lease { token: claim.token, replica: claim.replica.clone(), ends: now + claim.length });
        }
        granted
    }

    /// Whether a guess is right about the last commit and the lease.
    pub fn bears_out(&self, guess: &Guess, token: FencingToken, has_effects: bool) -> bool {
        self.is_last_commit(guess.last_commit) && (self.is_held_by(token) || (self.lease.is_none() && !has_effects))
    }

    pub fn extend(&mut self, ends: Time) {
        if let Some(lease) = &mut self.lease {
            lease.ends = ends;
        }
    }

    /// `has_input` is whether any input remains after the commit.
    pub fn apply(&mut self, commit: &Commit<'_>, has_input: bool, now: Time) {
        if let Some(guess) = commit.guess {
            self.lease = Some(Lease { token: commit.token, replica: guess.replica.clone(), ends: now });
        }
        self.last_commit = Some(commit.id);
        self.wake_at = commit.wake_at.map(|at| at.min(END_OF_TIME));
        self.queue.clone_from(commit.queue);
        self.last_effect = commit.effects.iter().map(|(id, _)| *id).fold(self.last_effect, EffectId::max);
        match commit.hold {
            Hold::Keep(length) => self.extend(now + length),
            Hold::ReleaseIfNoInput(length) if has_input => self.extend(now + length),
            Hold::ReleaseIfNoInput(_) | Hold::Release => self.lease = None,
        }
    }

    /// Whether other processes should hear of this commit. The usual one, which leaves nothing to do, is no news.
    pub fn is_news(&self, commit: &Commit<'_>, has_work: bool) -> bool {
        self.lease.is_none() && (has_work || commit.hold == Hold::Release)
    }

    /// When a sweep should find the actor. Counting work from `now` sends it to the back of the queue.
    pub fn due_at(&self, has_work: bool, now: Time) -> Option<Time> {
        let ready = if has_work { now } else { self.wake_at? };
        Some(self.lease.as_ref().map_or(ready, |lease| ready.max(lease.ends)))
    }
}

/// Answers a sweep from the actors that it found, oldest first, and how long others have to wait.
pub fn due(sweep: &Sweep<'_>, mut found: Vec<(Time, ActorId)>, waits: Vec<Duration>) -> Due {
    found.sort();
    found.truncate(sweep.limit);
    Due { actors: found.into_iter().map(|(_, actor)| actor).collect(), next: waits.into_iter().min() }
}

/// How far past now a sweep looks for its own replica's leases.
pub fn reach(sweep: &Sweep<'_>) -> Duration {
    sweep.reclaim.map_or(Duration::ZERO, |(_, within)| within)
}
