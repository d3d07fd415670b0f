//! Writes the records that a store of format 1 lacks, whether it was migrated or imported.

use std::collections::BTreeMap;
use std::time::Duration;

use baton_bot_core::actor::{Actor, State};
use baton_bot_core::delegation::Ending;
use baton_bot_core::ids::{ActorId, AdapterId, ReplicaId, SessionId, SpaceId};
use baton_bot_core::place::{self, ChildState, Place, RosterChange};
use baton_bot_core::ports::records::{Record, RecordChange};
use baton_bot_core::ports::store::{Claim, Claimed, Commit, Committed, Store};
use baton_bot_core::record;
use baton_bot_core::session::Session;
use baton_bot_core::settings::Settings;
use baton_bot_core::space::Space;
use baton_bot_core::spending::SpendingRecord;
use baton_bot_core::time::Time;
use futures::TryStreamExt;

use crate::inspect::read_all;
use crate::store::loading::{self, LoadError};
use crate::store::quarantine;
use crate::util::random::Random;

/// Under this name, which no adapter has, a bookmark says that nothing is left to do.
const OWNER: &str = "baton";
const DONE: &str = "records";
const LEASE: Duration = Duration::from_secs(10);

/// Runs before a process drives any actor. It can be repeated after a crash, and by two replicas at once.
pub struct Backfill<'a> {
    pub store: &'a dyn Store,
    pub replica: &'a ReplicaId,
    pub settings: &'a Settings,
    pub now: Time,
}

/// What only places knew in format 1.
#[derive(Default)]
struct Rosters {
    began: BTreeMap<SessionId, Time>,
    ended: BTreeMap<SessionId, (Ending, Time)>,
}

impl Backfill<'_> {
    pub async fn is_done(store: &dyn Store) -> Result<bool, LoadError> {
        Ok(store.bookmarks(&AdapterId::new(OWNER)).await?.contains_key(DONE))
    }

    pub async fn run(&self) -> Result<(), LoadError> {
        if Self::is_done(self.store).await? {
            return Ok(());
        }
        let mut rosters = Rosters::default();
        let mut groups = Vec::new();
        for (id, place) in read_all::<Place>(self.store, "place/").await? {
            groups.extend(place.is_group().then(|| place.here.space()));
            let mut events = loading::journal(self.store, &id);
            while let Some(event) = events.try_next().await? {
                record::decode(&event).into_iter().for_each(|event| rosters.learn(event));
            }
        }
        let in_quarantine = quarantine::actors(self.store, None).await?;
        let mut left = [self.store.actors("session/").await?, self.store.actors("space/").await?].concat();
        left.retain(|id| !in_quarantine.contains(id));
        // A replica that crashed during this may still hold one.
        for pause in [Duration::ZERO, LEASE + LEASE / 10] {
            if !left.is_empty() {
                tokio::time::sleep(pause).await;
            }
            for id in std::mem::take(&mut left) {
                if !self.record(&id, &rosters, &groups).await? {
                    left.push(id);
                }
            }
        }
        Ok(self.store.set_bookmark(&AdapterId::new(OWNER), DONE, Some("done")).await?)
    }

    /// Returns false if another replica holds the actor.
    async fn record(&self, id: &ActorId, rosters: &Rosters, groups: &[SpaceId]) -> Result<bool, LoadError> {
        match id.space() {
            None if id.is_child() => self.amend(id, |session: &mut Session| rosters.complete(session)).await,
            None => self.amend(id, |session: &mut Session| (Vec::new(), Vec::from_iter(session.listing(None)))).await,
            Some(name) => {
                let records = |space: &mut Space| {
                    let days = space.unrecorded_spending().into_iter();
                    let named =
                        days.map(|day| SpendingRecord { space: name.clone(), group: groups.contains(&name), ..day });
                    (Vec::new(), named.map(|day| day.to_record()).collect())
                };
                self.amend(id, records).await
            }
        }
    }

    /// Commits the events and records that `change` gives. An actor that is damaged is left alone.
    async fn amend<A: Actor>(
        &self,
        id: &ActorId,
        change: impl Fn(&mut A) -> (Vec<String>, Vec<Record>),
    ) -> Result<bool, LoadError> {
        let queue = match loading::read::<A>(self.store, id).await {
            Err(LoadError::Record(_)) => return Ok(true),
            state => state?.queue_name(),
        };
        let random = Random::new(None);
        let token = random.token();
        let claim = Claim::new(id, self.replica, token, LEASE, std::slice::from_ref(&queue));
        if self.store.claim(&claim).await? == Claimed::Refused {
            return Ok(false);
        }
        let mut state = loading::read::<A>(self.store, id).await?;
        let (events, records) = change(&mut state);
        let commit = Commit {
            events: &events,
            records: &Vec::from_iter(records.into_iter().map(RecordChange::Put)),
            wake_at: state.wake_at(self.now, self.settings),
            ..Commit::releasing(id, token, random.commit_id(), &queue)
        };
        Ok(self.store.commit(&commit).await? != Committed::Fenced)
    }
}

impl Rosters {
    fn learn(&mut self, event: place::Event) {
        let children = match event {
            place::Event::Kept(place) => place.roster.children,
            place::Event::Roster(RosterChange::Added { children, .. }) => children,
            place::Event::Roster(RosterChange::State { session, state, at }) => return self.note(session, &state, at),
            _ => return,
        };
        for child in children {
            self.note(child.session.clone(), &ChildState::Running, child.since);
            self.note(child.session, &child.state, child.since);
        }
    }

    /// A child that has moved is in two journals, so the latest time counts.
    fn note(&mut self, session: SessionId, state: &ChildState, at: Time) {
        if let ChildState::Ended { ending, at } = *state {
            if self.ended.get(&session).is_none_or(|(_, known)| *known <= at) {
                self.ended.insert(session, (ending, at));
            }
        } else {
            let began = self.began.entry(session).or_default();
            *began = at.max(*began);
        }
    }

    fn complete(&self, session: &mut Session) -> (Vec<String>, Vec<Record>) {
        let events =
            session.missing_events(self.began.get(session.id()).copied(), self.ended.get(session.id()).copied());
        events.iter().for_each(|event| session.apply(event));
        (events.iter().map(record::encode).collect(), session.whole_record().into_iter().collect())
    }
}
