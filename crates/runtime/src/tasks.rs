//! Reads tasks and spending with somebody's rights. Chats, the command line and programs all read through this.

use baton_bot_core::access::Access;
use baton_bot_core::actor::Context;
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::TaskId;
use baton_bot_core::ports::records::{Cursor, Listing, Row};
use baton_bot_core::ports::store::{Store, StoreError};
use baton_bot_core::record;
use baton_bot_core::settings::Settings;
use baton_bot_core::space::Space;
use baton_bot_core::spending::SpendingRecord;
use baton_bot_core::tasks::{Caller, TaskAction, TaskDetail, TaskError, TaskFilter, TaskRecord};
use baton_bot_core::time::Time;
use serde::de::DeserializeOwned;

/// The most that one call gives.
pub const MAX_PAGE: usize = 500;
/// How often one call asks the store for more, while a filter or the caller's rights leave rows out.
const MAX_ROUNDS: usize = 10;

pub struct TaskReader<'a> {
    pub store: &'a dyn Store,
    pub settings: &'a Settings,
    pub access: &'a Access,
    pub now: Time,
    pub caller: &'a Caller,
}

/// Latest first.
#[derive(Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Where to go on. A page may be short, or even empty, and still have one.
    pub next: Option<Cursor>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Task(#[from] TaskError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl TaskReader<'_> {
    /// Asks the core's rules.
    pub fn judge<T>(&self, ask: impl FnOnce(Context<'_>) -> T) -> T {
        ask(Context {
            now: self.now,
            settings: self.settings,
            access: self.access,
            space: &Space::default(),
            children_here: 0,
        })
    }

    pub async fn list(
        &self,
        filter: &TaskFilter,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<Page<TaskRecord>, StoreError> {
        let listing = Listing { terms: filter.terms(), since: filter.since, after, limit };
        let keep = |task| (filter.matches(&task) && self.judge(|cx| cx.may_see(self.caller, &task))).then_some(task);
        self.page(listing, keep).await
    }

    /// Whole days, from the one that `filter.since` is in. Of the filter, the chats and people also count.
    pub async fn spending(
        &self,
        filter: &TaskFilter,
        after: Option<Cursor>,
    ) -> Result<Page<SpendingRecord>, StoreError> {
        let since = Time::of_day(filter.since.day());
        let keep = |mut day: SpendingRecord| {
            day.lines.retain(|line| filter.people.as_ref().is_none_or(|people| people.contains(&line.person.id)));
            self.judge(|cx| cx.visible_spending(self.caller, day)).filter(|day| filter.covers(&day.space, day.group))
        };
        self.page(Listing { terms: filter.spending_terms(), since, after, limit: MAX_PAGE }, keep).await
    }

    pub async fn find(&self, id: &TaskId) -> Result<(TaskRecord, TaskDetail), ReadError> {
        let stored = self.store.record(&id.key()).await?.ok_or(TaskError::NotFound)?;
        let task = decode(&stored.row).filter(|task| self.judge(|cx| cx.may_see(self.caller, task)));
        Ok((task.ok_or(TaskError::NotFound)?, stored.detail.as_deref().and_then(decode).unwrap_or_default()))
    }

    /// The envelope that does it, for `Runtime::tell` or for the receiver's inbox.
    pub async fn authorize(&self, id: &TaskId, action: TaskAction) -> Result<Envelope, ReadError> {
        let (task, _) = self.find(id).await?;
        Ok(self.judge(|cx| cx.authorize(self.caller, &task, action))?)
    }

    pub(crate) async fn page<T: DeserializeOwned>(
        &self,
        mut listing: Listing,
        keep: impl Fn(T) -> Option<T>,
    ) -> Result<Page<T>, StoreError> {
        let wanted = listing.limit.clamp(1, MAX_PAGE);
        // One more shows whether there is a next page.
        listing.limit = wanted + 1;
        let mut items = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let rows = self.store.records(&listing).await?;
            let is_last = rows.len() < listing.limit;
            for Row { cursor, row } in rows {
                match decode(&row).and_then(&keep) {
                    Some(_) if items.len() == wanted => return Ok(Page { items, next: listing.after }),
                    item => items.extend(item),
                }
                listing.after = Some(cursor);
            }
            if is_last {
                return Ok(Page { items, next: None });
            }
            listing.limit = MAX_PAGE.min(listing.limit * 4);
        }
        Ok(Page { items, next: listing.after })
    }
}

/// One damaged record must not take a whole list with it.
pub(crate) fn decode<T: DeserializeOwned>(stored: &str) -> Option<T> {
    record::decode(stored).inspect_err(|error| tracing::warn!("a record is left out: {error}")).ok()
}
