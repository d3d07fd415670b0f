//! Has every actor that `/forget` reaches erase itself, waits until they have, and removes their files from this disk.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::actor::Actor;
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{ActorId, EffectId, SessionId, SpaceId};
use baton_bot_core::job::Reach;
use baton_bot_core::place::{self, Place};
use baton_bot_core::ports::store::{CommitId, History};
use baton_bot_core::session::{self, Session};
use baton_bot_core::space::{self, Space};
use baton_bot_core::time::Time;

use super::handles::{Jobs, error_text};
use crate::effects::leftovers::{self, FOR_GOOD};
use crate::store::loading::{LoadError, Loaded};

/// How long actors get to erase themselves, while the store answers, before the person is told that some have not.
const PATIENCE: Duration = Duration::from_secs(60);
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const LATE: &str = "a chat or session is in quarantine, or its platform is not running. It is erased when it next runs";

struct Erasure<'a> {
    jobs: &'a Jobs,
    /// Makes its envelopes harmless to repeat.
    key: String,
    waited: Duration,
    /// Some actor has not erased itself in time.
    is_late: bool,
}

pub async fn erase(jobs: &Jobs, id: EffectId, reach: Reach, at: Time) -> Result<(), String> {
    let mut erasure = Erasure { jobs, key: format!("erase {}", id.0), waited: Duration::ZERO, is_late: false };
    let chats = match &reach {
        Reach::Session(session) => [session.clone()].into(),
        Reach::Space(space) => erasure.empty_places(space, at).await.map_err(error_text)?,
    };
    let sessions = erasure.erase_families(chats).await.map_err(error_text)?;
    let disk = jobs.services.current().workspaces.clone();
    let erased = Vec::from_iter(sessions.into_iter().map(|session| (session, FOR_GOOD)));
    leftovers::remove(&*disk, &jobs.logs, &erased).await.map_err(error_text)?;
    if let Reach::Space(space) = &reach {
        let erased_at = erasure.empty_space(space, at).await.map_err(error_text)?;
        disk.erase_home(space).await.map_err(error_text)?;
        // This disk has now done its part, whatever is written from here on.
        disk.erase_home_until(space, erased_at).await.map_err(error_text)?;
    }
    if erasure.is_late { Err(LATE.into()) } else { Ok(()) }
}

impl Erasure<'_> {
    /// Returns the chats' sessions that lived in them.
    async fn empty_places(&mut self, space: &SpaceId, at: Time) -> Result<BTreeSet<SessionId>, LoadError> {
        let reach = Reach::Space(space.clone());
        let access = self.jobs.views.access().await?;
        // Sessions first, so that each one's place is listed too.
        let mut natives = reach.natives(&self.list("session/").await?, &access);
        let places = self.list("place/").await?;
        let places = Vec::from_iter(places.iter().filter_map(ActorId::place).filter(|at| reach.holds(at, &access)));
        for place in &places {
            self.send(Envelope::Place(place.clone(), place::Input::EraseUntil(at))).await?;
        }
        let mut chats = BTreeSet::new();
        for id in &places {
            if let Some(place) = self.wait_for(&id.actor(), |place: &Place| place.has_forgotten_all_before(at)).await? {
                chats.extend(place.forgotten().iter().cloned());
                natives.retain(|session| !place.accounts_for(session));
            }
        }
        // Those that their places no longer list.
        for session in Vec::from_iter(natives.into_iter().filter(|session| !chats.contains(session))) {
            let (_, state) = self.read::<Session>(&session.actor(), None).await?;
            if state.and_then(|state| state.space(&access)).is_none_or(|lives_in| lives_in == *space) {
                chats.insert(session);
            }
        }
        Ok(chats)
    }

    /// Once a chat's session is erased its places open no more children, so the last listing has them all.
    async fn erase_families(&mut self, chats: BTreeSet<SessionId>) -> Result<BTreeSet<SessionId>, LoadError> {
        self.erase_sessions(&chats).await?;
        let families = BTreeSet::from_iter(chats.iter().map(SessionId::family));
        let all = self.list("session/").await?;
        let children = all.iter().filter_map(ActorId::session).filter(SessionId::is_child);
        let children = children.filter(|child| families.contains(child.family())).collect();
        self.erase_sessions(&children).await?;
        Ok(&chats | &children)
    }

    async fn erase_sessions(&mut self, sessions: &BTreeSet<SessionId>) -> Result<(), LoadError> {
        for session in sessions {
            self.send(Envelope::Session(session.clone(), session::Input::Erase)).await?;
        }
        for session in sessions {
            self.wait_for(&session.actor(), Session::is_erased).await?;
        }
        Ok(())
    }

    /// Returns the time that the space has noted for it.
    async fn empty_space(&mut self, id: &SpaceId, at: Time) -> Result<Time, LoadError> {
        self.send(Envelope::Space(id.clone(), space::Input::EraseUntil(at))).await?;
        let space = self.wait_for(&id.actor(), |space: &Space| space.forgotten() >= Some(at)).await?;
        Ok(space.and_then(|space| space.forgotten()).unwrap_or(at))
    }

    async fn send(&self, envelope: Envelope) -> Result<(), LoadError> {
        Ok(self.jobs.mail.deliver_once(&envelope, self.key.clone()).await?)
    }

    async fn list(&self, prefix: &str) -> Result<Vec<ActorId>, LoadError> {
        let store = &self.jobs.store;
        Ok(store.retry(|| store.actors(prefix)).await?)
    }

    /// `None` if patience runs out first.
    async fn wait_for<A: Actor>(&mut self, id: &ActorId, is_done: impl Fn(&A) -> bool) -> Result<Option<A>, LoadError> {
        let mut known = None;
        let mut pause = FIRST_PAUSE;
        loop {
            let (last_commit, state) = self.read(id, known).await?;
            if let Some(state) = state.filter(&is_done) {
                return Ok(Some(state));
            }
            if self.waited >= PATIENCE {
                self.is_late = true;
                return Ok(None);
            }
            known = last_commit;
            tokio::time::sleep(pause).await;
            self.waited += pause;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// Gives no state that is known already, or cannot be read.
    async fn read<A: Actor>(
        &self,
        id: &ActorId,
        known: Option<CommitId>,
    ) -> Result<(Option<CommitId>, Option<A>), LoadError> {
        let store = &self.jobs.store;
        let history = store.retry(|| store.read(id, known)).await?;
        let History::Changed { last_commit, .. } = history else { return Ok((known, None)) };
        match Loaded::<A>::from(&**store, id, history, None).await {
            Ok(loaded) => Ok((last_commit, Some(Arc::unwrap_or_clone(loaded.state)))),
            Err(LoadError::Record(_)) => Ok((last_commit, None)),
            Err(error) => Err(error),
        }
    }
}
