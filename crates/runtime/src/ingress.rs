//! Where platforms' events come in. One replica at a time receives for an adapter, where its platform asks for that.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::actor::Context;
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{ActorId, AdapterId, PlaceId, UserId};
use baton_bot_core::ports::adapter::{Adapter, Incoming, Intake, Panel, Person, Rejected};
use baton_bot_core::ports::store::{Claimed, Commit, FencingToken, StoreError};
use baton_bot_core::rights::{AccessLevel, Requester};
use baton_bot_core::tasks::{BoardRequest, Caller};
use baton_bot_core::{command, place};

use crate::board::with_links;
use crate::effects::pacing::Pacing;
use crate::lease::holder::Holder;
use crate::lease::local::Lease;
use crate::lease::table::Leases;
use crate::mail::Mail;
use crate::roles::RoleWatch;
use crate::store::client::StoreClient;
use crate::store::views::Views;
use crate::tasks::TaskReader;
use crate::util::clock::Clock;
use crate::util::metrics::Metrics;
use crate::util::random::Random;
use crate::util::services::{Adapters, ServicesHandle};
use crate::util::tasks::Tasks;

const MENTIONS_CHECKED: usize = 2;

/// Takes one adapter's events.
pub(crate) struct Ingress {
    pub adapter: AdapterId,
    pub has_history: bool,
    pub roles: Arc<RoleWatch>,
    pub adapters: Adapters,
    pub store: StoreClient,
    pub mail: Arc<Mail>,
    pub views: Arc<Views>,
    pub pacing: Arc<Pacing>,
    pub services: ServicesHandle,
    pub metrics: Arc<Metrics>,
    pub clock: Clock,
}

/// Runs one adapter's receiving side.
pub(crate) struct Receiver {
    pub adapter: Arc<dyn Adapter>,
    pub ingress: Arc<Ingress>,
    pub leases: Arc<Leases>,
    pub holder: Arc<Holder>,
    pub random: Arc<Random>,
    pub tasks: Tasks,
}

impl Receiver {
    /// Says why, if the platform rejects the adapter.
    pub async fn run(self) -> Option<(AdapterId, Rejected)> {
        self.tasks.spawn(self.ingress.roles.clone().run());
        let rejected = self.tasks.ended.run_until_cancelled(self.receive()).await?.err()?;
        self.ingress.set_connected(false);
        let services = self.ingress.services.current();
        tracing::error!("{}: {}", self.adapter.id(), services.redactor.text(&rejected.to_string()));
        Some((self.adapter.id().clone(), rejected))
    }

    async fn receive(&self) -> Result<(), Rejected> {
        if self.adapter.capabilities().single_receiver {
            // A replica that stands by is as ready as it can be.
            let stand_by = || self.ingress.set_connected(true);
            let receive = || {
                self.ingress.set_connected(false);
                self.adapter.receive(self.ingress.clone())
            };
            return self.under_lease(stand_by, receive).await;
        }
        self.ingress.set_connected(false);
        self.tasks.stopping.run_until_cancelled(self.adapter.receive(self.ingress.clone())).await.unwrap_or(Ok(()))
    }

    /// Shows other processes that a terminal is open, also while it only waits for its work.
    pub async fn stay_present(self) {
        drop(self.under_lease(|| {}, std::future::pending).await);
    }

    async fn under_lease<F: Future<Output = Result<(), Rejected>>>(
        &self,
        stand_by: impl Fn(),
        work: impl Fn() -> F,
    ) -> Result<(), Rejected> {
        let id = ActorId::receiver(self.adapter.id());
        let Some(lease) = self.leases.enter(&id) else { return Ok(()) };
        let ended = loop {
            stand_by();
            let Some(token) = self.tasks.stopping.run_until_cancelled(self.wait_for_lease(&id, &lease)).await else {
                break Ok(());
            };
            let ended = tokio::select! {
                biased;
                () = lease.lost() => None,
                () = self.tasks.stopping.cancelled() => Some(Ok(())),
                ended = work() => Some(ended),
            };
            lease.end();
            if let Some(ended) = ended {
                let queue = self.adapter.id().queue_name();
                drop(self.ingress.store.commit(&Commit::releasing(&id, token, self.random.commit_id(), &queue)).await);
                break ended;
            }
            tracing::warn!("another replica has taken over receiving for {}", self.adapter.id());
        };
        self.leases.leave(&id);
        ended
    }

    async fn wait_for_lease(&self, id: &ActorId, lease: &Lease) -> FencingToken {
        loop {
            let token = self.random.token();
            let until = self.holder.lease_end();
            let claim = self.holder.claim(id, token, &self.holder.own_queues);
            if let Ok(Claimed::Held(_)) = self.ingress.store.claim(&claim).await {
                lease.begin(token, until);
                return token;
            }
            tokio::time::sleep((self.holder.lease_length / 10).min(Duration::from_secs(1))).await;
        }
    }
}

impl Ingress {
    async fn read_home(&self, request: &BoardRequest) -> Result<Vec<Panel>, &'static str> {
        const UNREAD: &str = "I could not read your tasks. Open this tab again in a moment.";
        let access = self.views.access().await.map_err(|_| UNREAD)?;
        if !self.knows(&request.by) {
            return Err("You are not let in outside your channels. Send me a message to ask for that.");
        }
        let services = self.services.current();
        let caller = &Caller::Person(request.by.clone());
        let reader = TaskReader {
            store: &*self.store,
            settings: &services.settings,
            access: &access,
            now: self.clock.now(),
            caller,
        };
        let board = with_links(reader.board(request).await.map_err(|_| UNREAD)?, &self.adapters).await;
        let mut panels = reader.judge(|cx| cx.board_panels(&board, request));
        panels.extend(board.has_more.then(|| Panel { text: "`/agents mine` has more.".into(), buttons: Vec::new() }));
        Ok(panels)
    }

    /// By the access list as we last read it.
    fn knows(&self, who: &Requester) -> bool {
        let cx = Context {
            now: self.clock.now(),
            settings: &self.services.current().settings,
            access: &self.views.last_access(),
            space: &Default::default(),
            children_here: 0,
        };
        cx.access_level(who) != AccessLevel::Stranger
    }
}

#[async_trait]
impl Intake for Ingress {
    async fn accept(&self, mut event: Incoming) -> Result<(), StoreError> {
        event.surroundings.lacks_history = event.group && !self.has_history;
        // Work can be offered to someone whom only a role lets in.
        let mentioned = event.surroundings.mentions.iter().map(|mention| &mention.person);
        for person in mentioned.take(MENTIONS_CHECKED).chain([&event.from]) {
            Box::pin(self.roles.check(&person.id)).await;
        }
        if !self.knows(&Requester::of(&event)) {
            // They may have been paired a moment ago, from another process.
            self.views.forget_access();
        }
        if !event.group {
            self.pacing.note_direct(&event.place);
        }
        self.metrics.events.add();
        let place = event.place.clone();
        let key = event.key.clone();
        tracing::debug!(to = %place.actor(), key, "event");
        let Ok(event) = self.services.current().redactor.all(event) else {
            tracing::error!(to = %place.actor(), "an event is dropped: a secret in it could not be masked");
            return Ok(());
        };
        let input = place::Input::Incoming(event);
        self.mail.deliver_once(&Envelope::Place(place, input), key).await
    }

    async fn bookmarks(&self) -> Result<BTreeMap<String, String>, StoreError> {
        self.store.bookmarks(&self.adapter).await
    }

    async fn set_bookmark(&self, key: &str, value: Option<&str>) -> Result<(), StoreError> {
        self.store.set_bookmark(&self.adapter, key, value).await
    }

    fn complete(&self, place: &PlaceId, user: &UserId, command: &str, typed: &str) -> Vec<String> {
        let who = Requester {
            person: Person { id: user.clone(), ..Person::default() },
            place: place.clone(),
            ..Requester::default()
        };
        if self.knows(&who) { command::complete(command, typed, &self.services.current().settings) } else { Vec::new() }
    }

    async fn home(&self, person: Person, place: PlaceId) -> Vec<Panel> {
        self.roles.check(&person.id).await;
        let request = BoardRequest::for_home(Requester { person, place, ..Requester::default() });
        self.read_home(&request).await.unwrap_or_else(|why| vec![Panel { text: why.into(), buttons: Vec::new() }])
    }

    fn set_connected(&self, connected: bool) {
        self.metrics.set_connected(&self.adapter, connected);
    }
}
