//! The store as one process sees it: late, away, or silent about what it has done.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::effect::Effect;
use baton_bot_core::ids::{ActorId, AdapterId, RecordKey};
use baton_bot_core::job::Job;
use baton_bot_core::ports::records::{Listing, Record, Row};
use baton_bot_core::ports::store::{
    Claim, Claimed, Commit, CommitId, Committed, DedupKey, Due, FencingToken, History, PendingInput, Renewed, Store,
    StoreError, Sweep,
};
use baton_bot_core::record;

use super::Sabotage;
use super::process::Process;
use super::promises::erasure;
use super::world::{Erasure, prolong, tags};
use crate::stage::LEASE;

const ODDS: u64 = 800;
/// For the calls that an idle process makes all the time.
const IDLE_ODDS: u64 = 5_000;

pub struct FaultyStore {
    pub process: Arc<Process>,
    pub inner: Arc<dyn Store>,
}

impl FaultyStore {
    async fn call<T>(
        &self,
        what: &str,
        odds: u64,
        call: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, StoreError> {
        let process = &self.process;
        let world = &process.world;
        let attempt = async {
            process.delay().await;
            if world.strikes(odds * 6) {
                world.fault("store", "store outage".into());
                prolong(&mut world.facts().store_away_until, world.span(500..15_000));
            }
            if !process.reaches_store() {
                return Err(StoreError::Unavailable("it is away".into()));
            }
            let answer = call.await;
            if world.strikes(odds / 5) {
                world.fault(&process.name, format!("lost reply to {what}"));
                return Err(StoreError::Unavailable("the line dropped".into()));
            }
            answer
        };
        process.call(what, odds, attempt).await
    }

    /// What kind of input it is, and its guard against repeats, which sabotage makes useless.
    fn inspect(&self, dedup_key: &DedupKey, input: &str) -> (&'static str, DedupKey) {
        let world = &self.process.world;
        world.require_no_secret(input, "an inbox");
        let (what, guard) = match dedup_key {
            DedupKey::Key(_) => ("event", Sabotage::EventDeduplication),
            DedupKey::Sequence { .. } => ("letter", Sabotage::LetterDeduplication),
        };
        (what, if world.sabotage == Some(guard) { DedupKey::Key(world.tag("key")) } else { dedup_key.clone() })
    }

    /// The same for inputs, with the kind of the first.
    fn inspect_all(&self, inputs: &[PendingInput]) -> (Option<&'static str>, Vec<PendingInput>) {
        let inspect = |PendingInput { dedup_key, input }: &PendingInput| {
            let (what, dedup_key) = self.inspect(dedup_key, input);
            (what, PendingInput { dedup_key, input: input.clone() })
        };
        let (kinds, inputs): (Vec<_>, Vec<_>) = inputs.iter().map(inspect).unzip();
        (kinds.first().copied(), inputs)
    }

    async fn commit_and_record(&self, commit: &Commit<'_>) -> Result<Committed, StoreError> {
        let world = &self.process.world;
        let wake_at = commit.wake_at.filter(|_| world.sabotage != Some(Sabotage::Timers));
        let erase = commit.erase && world.sabotage != Some(Sabotage::Erasure);
        let snapshot = commit.snapshot.filter(|_| world.sabotage != Some(Sabotage::Erasure));
        let mut committed = self.inner.commit(&Commit { wake_at, erase, snapshot, ..*commit }).await?;
        if let Some(guess) = commit.guess {
            if committed == Committed::Fenced {
                world.fault(format_args!("{} over {}", self.process.name, commit.actor), "wrong guess".into());
                return Ok(committed);
            }
            world.facts().holders.insert(commit.actor.clone(), guess.replica.clone());
        }
        if committed == Committed::Fenced && world.sabotage == Some(Sabotage::Fencing) {
            let replica = &world.facts().holders[commit.actor].clone();
            let queues = std::slice::from_ref(commit.queue);
            let claim = Claim::new(commit.actor, replica, commit.token, LEASE, queues);
            self.inner.claim(&claim).await?;
            committed = self.inner.commit(commit).await?;
        }
        if committed == Committed::Fenced {
            world.fault(format_args!("{} over {}", self.process.name, commit.actor), "fenced".into());
        } else if world.facts().commits.insert(commit.id.0) {
            self.follow_erasure(commit);
            self.record(commit);
            // A crash may follow any commit.
            if commit.actor.is_child() && !commit.events.is_empty() && world.sabotage.is_none() {
                let is_recorded = crate::snapshots::is_recorded(&world.stage.store, commit.actor).await;
                world.require(is_recorded, || format!("a commit parts {} from its record", commit.actor));
            }
            if commit.effects.iter().any(|(_, effect)| effect.contains("🗑 Erased.")) {
                self.erasure_is_confirmed().await;
            }
        }
        Ok(committed)
    }

    fn record(&self, commit: &Commit<'_>) {
        let world = &self.process.world;
        for record in commit.events.iter().chain(commit.effects.iter().map(|(_, effect)| effect)) {
            world.require_no_secret(record, "the store");
            world.stir();
        }
        let mut facts = world.facts();
        for event in commit.events {
            facts.events.push((commit.actor.clone(), event.clone()));
            facts.committed_replies.extend(tags("out", event).map(str::to_owned));
        }
        let began_in = commit.actor.session().filter(|session| session.is_child()).map(|child| child.birthplace());
        facts.channels_with_children.extend(began_in.filter(|place| place.thread.is_some()).map(|at| at.channel()));
    }

    fn follow_erasure(&self, commit: &Commit<'_>) {
        let mut facts = self.process.world.facts();
        let position = facts.events.len();
        if commit.erase {
            facts.erased_at.insert(commit.actor.clone(), position);
        }
        for (_, effect) in commit.effects.iter().filter(|(_, effect)| effect.contains("confirm_in")) {
            if let Ok(Effect::Chore(Job::Erase { reach, confirm_in: Some(_), .. })) = record::decode(effect) {
                facts.erasure = Some(Erasure { reach, position, confirmed_after: None });
            }
        }
    }

    async fn erasure_is_confirmed(&self) {
        let world = &self.process.world;
        let said = world.facts().said;
        world.facts().erasure.iter_mut().for_each(|erasure| erasure.confirmed_after = Some(said));
        world.fault("a person", "confirmed erasure".into());
        erasure::leaves_no_words(world, "when it is said to be erased").await;
    }
}

#[async_trait]
impl Store for FaultyStore {
    async fn append(&self, to: &ActorId, dedup_key: &DedupKey, input: &str) -> Result<bool, StoreError> {
        let (what, dedup_key) = self.inspect(dedup_key, input);
        self.call(what, ODDS, self.inner.append(to, &dedup_key, input)).await
    }

    async fn claim(&self, claim: &Claim<'_>) -> Result<Claimed, StoreError> {
        let (carried, inputs) = self.inspect_all(claim.inputs);
        let claiming = async {
            let claimed = self.inner.claim(&Claim { inputs: &inputs, ..*claim }).await?;
            if claimed != Claimed::Refused {
                self.process.world.facts().holders.insert(claim.actor.clone(), claim.replica.clone());
            }
            if let Claimed::Held(held) = &claimed
                && matches!(&held.history, History::Changed { snapshot: Some(_), events, .. } if !events.is_empty())
            {
                self.process.world.facts().restored_from_snapshots.insert(claim.actor.kind().into());
            }
            Ok(claimed)
        };
        match carried {
            Some(what) => self.call(what, ODDS, claiming).await,
            None => self.call("claim", if claim.actor.is_receiver() { IDLE_ODDS } else { ODDS * 3 }, claiming).await,
        }
    }

    async fn commit(&self, commit: &Commit<'_>) -> Result<Committed, StoreError> {
        let commit = Commit { inputs: &self.inspect_all(commit.inputs).1, ..*commit };
        let what = if commit.guess.is_some() { "guess".into() } else { format!("{} commit", commit.actor.kind()) };
        self.call(&what, ODDS, self.commit_and_record(&commit)).await
    }

    async fn renew(&self, leases: &[(ActorId, FencingToken)], length: Duration) -> Result<Vec<Renewed>, StoreError> {
        self.call("renewal", ODDS, self.inner.renew(leases, length)).await
    }

    async fn due(&self, sweep: &Sweep<'_>) -> Result<Due, StoreError> {
        self.call("sweep", IDLE_ODDS, self.inner.due(sweep)).await
    }

    /// News is only a hint, so much of it is lost.
    async fn notified(&self) -> Option<ActorId> {
        loop {
            let news = self.inner.notified().await;
            if self.process.reaches_store() && !self.process.world.strikes(10) {
                return news;
            }
        }
    }

    async fn read(&self, actor: &ActorId, known: Option<CommitId>) -> Result<History, StoreError> {
        self.call("read", IDLE_ODDS, self.inner.read(actor, known)).await
    }

    async fn journal(&self, actor: &ActorId, from: u64, limit: usize) -> Result<Vec<String>, StoreError> {
        self.call("read", ODDS, self.inner.journal(actor, from, limit)).await
    }

    async fn records(&self, listing: &Listing) -> Result<Vec<Row>, StoreError> {
        self.call("read", ODDS, self.inner.records(listing)).await
    }

    async fn record(&self, key: &RecordKey) -> Result<Option<Record>, StoreError> {
        self.call("read", ODDS, self.inner.record(key)).await
    }

    async fn indexes(&self, actors: &[ActorId]) -> Result<Vec<Vec<u8>>, StoreError> {
        self.call("read", ODDS, self.inner.indexes(actors)).await
    }

    async fn reindex(&self, actor: &ActorId, last_commit: Option<CommitId>, index: &[u8]) -> Result<bool, StoreError> {
        self.call("reindex", ODDS, self.inner.reindex(actor, last_commit, index)).await
    }

    async fn bookmarks(&self, adapter: &AdapterId) -> Result<BTreeMap<String, String>, StoreError> {
        self.call("read", ODDS, self.inner.bookmarks(adapter)).await
    }

    async fn set_bookmark(&self, adapter: &AdapterId, key: &str, value: Option<&str>) -> Result<(), StoreError> {
        self.call("bookmark", ODDS, self.inner.set_bookmark(adapter, key, value)).await
    }

    async fn actors(&self, prefix: &str) -> Result<Vec<ActorId>, StoreError> {
        self.call("read", ODDS, self.inner.actors(prefix)).await
    }
}
