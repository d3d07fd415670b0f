//! Where programs come in. A request is one input in a place's inbox, and its answer is a record.
//!
//! A commit in this process wakes a waiter at once. For other processes' commits, a short wait reads its record again,
//! and all long waits share one list of the tasks that have ended.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::access::Access;
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{ActorId, AdapterId, ChatId, PlaceId, RecordKey, RequestId, TaskId};
use baton_bot_core::job::{SchemaCheck, Verdict};
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::ports::records::Listing;
use baton_bot_core::ports::store::{DedupKey, Store, StoreError};
use baton_bot_core::programs::{ProgramRequest, Receipt};
use baton_bot_core::tasks::{Stage, TaskDetail, TaskFilter, TaskRecord};
use baton_bot_core::time::Time;
use baton_bot_core::{place, record};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::mail::{Mail, WakeReason};
use crate::store::loading::{self, LoadError};
use crate::store::views::Views;
use crate::store::watch::RecordWatch;
use crate::util::clock::Clock;
use crate::util::services::ServicesHandle;

/// A program is told sooner than this that the store is away.
const STORE_PATIENCE: Duration = Duration::from_secs(3);
const PLATFORM_PATIENCE: Duration = Duration::from_secs(2);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
/// For a process that drives actors, and so mostly makes the awaited commit itself.
const FIRST_PAUSE_OF_DRIVER: Duration = Duration::from_millis(400);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const BETWEEN_SWEEPS: Duration = Duration::from_secs(1);
/// A sweep looks this far behind the last, for commits that were on their way and clocks that differ.
const OVERLAP: Duration = Duration::from_secs(3);
const SWEEP_PAGE: usize = 500;

pub type WholeTask = (TaskRecord, TaskDetail);

pub struct Door {
    pub store: Arc<dyn Store>,
    pub clock: Clock,
    adapters: Vec<Arc<dyn Adapter>>,
    watch: Arc<RecordWatch>,
    /// The oldest long wait holds it, and sweeps for all.
    last_sweep: Mutex<(Instant, Time)>,
    inside: Option<Inside>,
}

/// What a door has only in a running bot.
pub(crate) struct Inside {
    pub mail: Arc<Mail>,
    pub views: Arc<Views>,
    pub services: ServicesHandle,
    pub watch: Arc<RecordWatch>,
}

/// Fails, rather than waits, while the store is away.
pub async fn promptly<T, E: From<StoreError>>(call: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    let late = |_| Err(StoreError::Unavailable("it did not answer in time".into()).into());
    timeout(STORE_PATIENCE, call).await.unwrap_or_else(late)
}

impl Door {
    /// For a process that runs no bot.
    pub fn outside(store: Arc<dyn Store>, adapters: Vec<Arc<dyn Adapter>>, clock: Clock) -> Door {
        let last_sweep = Mutex::new((Instant::now(), Time::default()));
        Door { store, clock, adapters, watch: Arc::default(), last_sweep, inside: None }
    }

    pub(crate) fn within(self, inside: Inside) -> Door {
        Door { watch: inside.watch.clone(), inside: Some(inside), ..self }
    }

    fn adapter(&self, platform: &AdapterId) -> Option<&Arc<dyn Adapter>> {
        self.adapters.iter().find(|adapter| adapter.id().platform() == *platform)
    }

    /// A chat as the config names it, under the id that its bot has on this store.
    pub fn place(&self, platform: &AdapterId, chat: &ChatId) -> PlaceId {
        let adapter = self.adapter(platform).map_or(platform, |adapter| adapter.id()).clone();
        PlaceId { adapter, chat: chat.clone(), thread: None }
    }

    pub async fn is_group(&self, place: &PlaceId) -> Option<bool> {
        timeout(PLATFORM_PATIENCE, self.adapter(&place.adapter.platform())?.is_group(&place.chat)).await.ok()?
    }

    pub async fn access(&self) -> Result<Arc<Access>, LoadError> {
        match &self.inside {
            Some(inside) => promptly(inside.views.access()).await,
            None => promptly(loading::read(&*self.store, &ActorId::access())).await.map(Arc::new),
        }
    }

    /// Why an answer could not be checked against this schema. Only a running bot can tell.
    pub async fn fault_of_schema(&self, schema: &serde_json::Value) -> Option<String> {
        let check = SchemaCheck { schemas: vec![schema.clone()], answer: None };
        match self.inside.as_ref()?.services.current().tools.check_schemas(&check).await {
            Verdict::Valid => None,
            Verdict::Invalid(why) | Verdict::Unchecked(why) => Some(why),
        }
    }

    /// Stores a request, whose secrets have been masked. Returns false for a repeat.
    pub async fn submit(&self, request: ProgramRequest) -> Result<bool, StoreError> {
        let key = DedupKey::Key(format!("request-{}", request.address.id));
        let (to, input) = Envelope::Place(request.address.place.clone(), place::Input::Program(request)).seal();
        let is_new = promptly(self.store.append(&to, &key, &input)).await?;
        self.inside.iter().for_each(|inside| inside.mail.wake(&to, WakeReason::Mail));
        Ok(is_new)
    }

    /// Waits up to `patience` for there to be one.
    pub async fn receipt(&self, id: &RequestId, patience: Duration) -> Result<Option<Receipt>, StoreError> {
        let read = || async {
            let stored = promptly(self.store.record(&id.key())).await?;
            Ok(stored.and_then(|stored| record::decode::<Receipt>(&stored.row).ok()))
        };
        self.soon(id.key(), patience, read, Option::is_some).await
    }

    /// It asks for nobody's rights.
    pub async fn task(&self, id: &TaskId) -> Result<Option<WholeTask>, StoreError> {
        let stored = promptly(self.store.record(&id.key())).await?;
        Ok(stored.and_then(|stored| {
            let detail = stored.detail.and_then(|detail| record::decode(&detail).ok());
            Some((record::decode(&stored.row).ok()?, detail.unwrap_or_default()))
        }))
    }

    /// For what a request is about to bring about. After `patience` it gives the task as it is.
    pub async fn task_once(
        &self,
        id: &TaskId,
        patience: Duration,
        holds: impl Fn(&TaskRecord) -> bool,
    ) -> Result<Option<WholeTask>, StoreError> {
        let is_there = |found: &Option<WholeTask>| found.as_ref().is_some_and(|(task, _)| holds(task));
        self.soon(id.key(), patience, || self.task(id), is_there).await
    }

    async fn soon<T, F: Future<Output = Result<T, StoreError>>>(
        &self,
        key: RecordKey,
        patience: Duration,
        read: impl Fn() -> F,
        is_there: impl Fn(&T) -> bool,
    ) -> Result<T, StoreError> {
        let mut watcher = self.watch.watch(key);
        let drives_actors = self.inside.as_ref().is_some_and(|inside| inside.mail.drives_actors());
        let mut pause = if drives_actors { FIRST_PAUSE_OF_DRIVER } else { FIRST_PAUSE };
        let deadline = Instant::now() + patience;
        loop {
            let found = read().await?;
            if is_there(&found) || deadline <= Instant::now() {
                return Ok(found);
            }
            tokio::select! {
                biased;
                () = watcher.changed() => {}
                () = sleep_until(deadline.min(Instant::now() + pause)) => pause = LONGEST_PAUSE.min(pause * 2),
            }
        }
    }

    /// Waits up to `patience` for a task to end, and gives it as it then is.
    pub async fn ended_task(&self, id: &TaskId, patience: Duration) -> Result<Option<WholeTask>, StoreError> {
        let mut watcher = self.watch.watch(id.key());
        let deadline = Instant::now() + patience;
        let ended = async {
            loop {
                let found = self.task(id).await?;
                if found.as_ref().is_none_or(|(task, _)| task.ended.is_some()) || deadline <= Instant::now() {
                    return Ok(found);
                }
                drop(tokio::time::timeout_at(deadline, watcher.changed()).await);
            }
        };
        tokio::select! {
            biased;
            found = ended => found,
            never = self.keep_sweeping(self.clock.now()) => match never {},
        }
    }

    /// The lock is fair, so nobody has waited since before `began`.
    async fn keep_sweeping(&self, began: Time) -> std::convert::Infallible {
        let mut last = self.last_sweep.lock().await;
        loop {
            sleep_until(last.0 + BETWEEN_SWEEPS).await;
            let now = (Instant::now(), self.clock.now());
            match self.sweep(Time(last.1.max(began).0.saturating_sub(OVERLAP.as_secs() * 1000))).await {
                Ok(()) => *last = now,
                Err(_) => sleep(BETWEEN_SWEEPS).await,
            }
        }
    }

    async fn sweep(&self, since: Time) -> Result<(), StoreError> {
        // One whose change awaits review has ended too.
        let terms = [Stage::Ended, Stage::NeedsPerson]
            .map(|stage| TaskFilter { stage: Some(stage), ..TaskFilter::default() }.terms());
        let mut listing = Listing { terms: terms.concat(), since, after: None, limit: SWEEP_PAGE };
        loop {
            let mut rows = promptly(self.store.records(&listing)).await?;
            rows.iter().for_each(|row| self.watch.note_change(&row.cursor.key));
            if rows.len() < SWEEP_PAGE {
                return Ok(());
            }
            listing.after = rows.pop().map(|row| row.cursor);
        }
    }
}
