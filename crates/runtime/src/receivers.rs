//! Runs each adapter's receiving side, on one replica at a time where its platform asks for that.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::access::Access;
use baton_bot_core::ids::{ActorId, AdapterId, PlaceId, UserId};
use baton_bot_core::ports::adapter::{Adapter, Incoming, Intake, Person, Rejected};
use baton_bot_core::ports::store::{Claim, Claimed, Commit, DedupKey, FencingToken, PendingInput, StoreError};
use baton_bot_core::rights::{AccessLevel, Requester};
use baton_bot_core::{command, place, record};
use tokio::time::Instant;

use crate::leases::Lease;
use crate::shared::Shared;

pub(crate) async fn receive(shared: Arc<Shared>, adapter: Arc<dyn Adapter>) -> Option<(AdapterId, Rejected)> {
    let intake = Arc::new(Door { shared: shared.clone(), adapter: adapter.id().clone() });
    let receiving = async {
        if adapter.capabilities().single_receiver {
            return receive_under_lease(&shared, &*adapter, intake.clone()).await;
        }
        intake.set_connected(false);
        shared.stopping.run_until_cancelled(adapter.receive(intake.clone())).await.unwrap_or(Ok(()))
    };
    let rejected = shared.ended.run_until_cancelled(receiving).await?.err()?;
    intake.set_connected(false);
    tracing::error!("{}: {}", adapter.id(), shared.services().redactor.text(&rejected.to_string()));
    Some((adapter.id().clone(), rejected))
}

async fn receive_under_lease(shared: &Shared, adapter: &dyn Adapter, intake: Arc<Door>) -> Result<(), Rejected> {
    let (id, lane) = (ActorId::receiver(adapter.id()), adapter.id().queue_name());
    let Some(lease) = shared.leases.enter(&id) else { return Ok(()) };
    let ended = loop {
        // A replica that stands by is as ready as it can be.
        shared.counters.set_connected(adapter.id(), true);
        let Some(token) = shared.stopping.run_until_cancelled(wait_for_lease(shared, &id, &lease)).await else {
            break Ok(());
        };
        intake.set_connected(false);
        let ended = tokio::select! {
            biased;
            () = lease.lost() => None,
            () = shared.stopping.cancelled() => Some(Ok(())),
            ended = adapter.receive(intake.clone()) => Some(ended),
        };
        lease.end();
        if let Some(ended) = ended {
            drop(shared.store.commit(&Commit::releasing(&id, token, shared.token(), &lane)).await);
            break ended;
        }
        tracing::warn!("another replica has taken over receiving for {}", adapter.id());
    };
    shared.leases.leave(&id);
    ended
}

async fn wait_for_lease(shared: &Shared, id: &ActorId, lease: &Lease) -> FencingToken {
    loop {
        let (token, until) = (shared.token(), Instant::now() + shared.lease);
        let claim = Claim::new(id, &shared.replica, token, shared.lease, &shared.lanes);
        if let Ok(Claimed::Held(_)) = shared.store.claim(&claim).await {
            lease.begin(token, until);
            return token;
        }
        tokio::time::sleep((shared.lease / 10).min(Duration::from_secs(1))).await;
    }
}

/// Where one adapter's events come in.
struct Door {
    shared: Arc<Shared>,
    adapter: AdapterId,
}

impl Door {
    /// By the access list as we last read it.
    fn knows(&self, who: &Requester) -> bool {
        let access = self.shared.last_access();
        let (services, space) = (self.shared.services(), Default::default());
        let cx = self.shared.context(&services, &access, &space);
        cx.access_level(who) != AccessLevel::Stranger
    }
}

#[async_trait]
impl Intake for Door {
    async fn accept(&self, event: Incoming) -> Result<(), StoreError> {
        let shared = &self.shared;
        if !self.knows(&Requester::of(&event)) {
            // They may have been paired a moment ago, from another process.
            shared.views.take::<Access>(&ActorId::access());
        }
        if !event.group {
            shared.pacing.note_direct(&event.place);
        }
        shared.counters.events.add();
        let (to, once) = (event.place.actor(), DedupKey::Key(event.key.clone()));
        tracing::debug!(%to, key = event.key, "event");
        let input = record::encode(&place::Input::Incoming(shared.services().redactor.all(event)));
        shared.deliver(&to, &[PendingInput { once, input }]).await
    }

    async fn bookmarks(&self) -> Result<BTreeMap<String, String>, StoreError> {
        self.shared.store.bookmarks(&self.adapter).await
    }

    async fn set_bookmark(&self, key: &str, value: Option<&str>) -> Result<(), StoreError> {
        self.shared.store.set_bookmark(&self.adapter, key, value).await
    }

    fn complete(&self, place: &PlaceId, user: &UserId, command: &str, typed: &str) -> Vec<String> {
        let who = Requester { person: Person { id: user.clone(), ..Person::default() }, place: place.clone() };
        if self.knows(&who) { command::complete(command, typed, &self.shared.services().settings) } else { Vec::new() }
    }

    fn set_connected(&self, connected: bool) {
        self.shared.counters.set_connected(&self.adapter, connected);
    }
}
