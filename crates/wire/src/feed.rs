//! Takes a socket's events in order, and fills the gaps between connections from each place's history.
//!
//! A bookmark names the last event stored from a place. A place that is behind is read before its next live event,
//! and the others, latest first, whenever nothing live is waiting and reads are to spare. So catching up neither
//! breaks the order nor delays a command much.

use std::collections::{BTreeMap, VecDeque};

use async_trait::async_trait;
use baton_bot_core::ids::{AdapterId, ChatId, PlaceId, ThreadId};
use baton_bot_core::ports::adapter::{Incoming, Intake, SendError};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

use crate::retry::{self, Backoff};

/// Only the places that were active most recently are caught up on.
const MOST_BOOKMARKS: usize = 200;
const MOST_WAITING: usize = 256;

#[async_trait]
pub trait Feed: Sync {
    type Event: Send + Sync;

    /// `None` for an event that is no person's. A key that starts with a digit is a position in its place's history.
    async fn read(&self, event: &Self::Event) -> Result<Option<Incoming>, SendError>;

    /// Called once the event is stored, or found to need no storing.
    async fn acknowledge(&self, event: Self::Event);

    /// What people said in a place after a position, oldest first.
    async fn missed(&self, place: &PlaceId, after: &str) -> Result<Vec<Incoming>, SendError>;

    /// Takes a read of this place that no person is waiting for, or says how long to wait.
    fn take_spare_read(&self, _place: &PlaceId) -> Result<(), SendError> {
        Ok(())
    }
}

pub enum Arrival<E> {
    /// A connection has begun that does not replay what came before it.
    Gap,
    Event(E),
}

pub fn queue<E>() -> (mpsc::Sender<Arrival<E>>, mpsc::Receiver<Arrival<E>>) {
    mpsc::channel(MOST_WAITING)
}

/// Runs until every sender is gone.
pub async fn take<F: Feed>(
    adapter: &AdapterId,
    feed: &F,
    intake: &dyn Intake,
    mut arrivals: mpsc::Receiver<Arrival<F::Event>>,
) {
    let mut taker = Taker {
        adapter,
        feed,
        intake,
        bookmarks: BTreeMap::new(),
        behind: VecDeque::new(),
        backoff: Backoff::default(),
        next_try: Instant::now(),
    };
    loop {
        tokio::select! {
            biased;
            arrival = arrivals.recv() => match arrival {
                Some(Arrival::Gap) => taker.fall_behind().await,
                Some(Arrival::Event(event)) => taker.take(event).await,
                None => return,
            },
            () = sleep_until(taker.next_try), if !taker.behind.is_empty() => taker.catch_up_on_next().await,
        }
    }
}

struct Taker<'a, F> {
    adapter: &'a AdapterId,
    feed: &'a F,
    intake: &'a dyn Intake,
    /// Positions, by `CHAT` or `CHAT/THREAD`.
    bookmarks: BTreeMap<String, String>,
    behind: VecDeque<String>,
    backoff: Backoff,
    next_try: Instant,
}

impl<F: Feed> Taker<'_, F> {
    async fn fall_behind(&mut self) {
        self.bookmarks = loop {
            match self.intake.bookmarks().await {
                Ok(bookmarks) => break bookmarks,
                Err(error) => tracing::warn!(%error, "could not read the bookmarks; trying again"),
            }
            sleep(self.backoff.next_pause()).await;
        };
        self.behind = self.bookmarks.keys().cloned().collect();
        self.behind.make_contiguous().sort_by_key(|name| std::cmp::Reverse(rank(&self.bookmarks[name])));
    }

    async fn catch_up_on_next(&mut self) {
        let Some(name) = self.behind.front().cloned() else { return };
        match self.feed.take_spare_read(&self.place(&name)) {
            Ok(()) => {
                // A place that keeps failing holds up no other.
                self.behind.rotate_left(1);
                self.catch_up(&name).await;
            }
            Err(error) => self.next_try = Instant::now() + self.backoff.pause_after(&error),
        }
    }

    fn place(&self, name: &str) -> PlaceId {
        let (chat, thread) = name.split_once('/').map_or((name, None), |(chat, thread)| (chat, Some(thread)));
        PlaceId { adapter: self.adapter.clone(), chat: ChatId::new(chat), thread: thread.map(ThreadId::new) }
    }

    async fn take(&mut self, event: F::Event) {
        let feed = self.feed;
        let read = retry::patiently("read an event", || feed.read(&event)).await;
        let Some(incoming) = read.inspect_err(|error| tracing::warn!(%error, "skipped an event")).ok().flatten() else {
            return feed.acknowledge(event).await;
        };
        let PlaceId { chat, thread, .. } = &incoming.place;
        let name = thread.as_ref().map_or_else(|| chat.to_string(), |thread| format!("{chat}/{thread}"));
        if self.behind.contains(&name) {
            self.catch_up(&name).await;
        }
        let position = incoming.key.clone();
        retry::store(self.intake, incoming).await;
        feed.acknowledge(event).await;
        if !self.behind.contains(&name) {
            self.advance(&name, position).await;
        }
    }

    async fn catch_up(&mut self, name: &str) {
        let place = self.place(name);
        let after = self.bookmarks.get(name).cloned().unwrap_or_default();
        match self.feed.missed(&place, &after).await {
            Ok(events) => {
                self.behind.retain(|other| other != name);
                for event in events {
                    let position = event.key.clone();
                    retry::store(self.intake, event).await;
                    self.advance(name, position).await;
                }
            }
            Err(error) if retry::is_passing(&error) => {
                tracing::debug!(%place, %error, "will catch up later");
                self.next_try = Instant::now() + self.backoff.pause_after(&error);
            }
            Err(error) => {
                tracing::warn!(%place, %error, "cannot catch up on what was said there");
                self.forget(name).await;
            }
        }
    }

    async fn advance(&mut self, name: &str, position: String) {
        let is_news = self.bookmarks.get(name).is_none_or(|known| rank(known) < rank(&position));
        if !is_news || !position.starts_with(|c: char| c.is_ascii_digit()) {
            return;
        }
        self.save(name, Some(&position)).await;
        self.bookmarks.insert(name.to_owned(), position);
        if self.bookmarks.len() > MOST_BOOKMARKS {
            let quietest = self.bookmarks.iter().min_by_key(|(_, position)| rank(position));
            if let Some(name) = quietest.map(|(name, _)| name.clone()) {
                self.forget(&name).await;
            }
        }
    }

    async fn forget(&mut self, name: &str) {
        self.behind.retain(|other| other != name);
        self.bookmarks.remove(name);
        self.save(name, None).await;
    }

    /// A bookmark that is left behind only brings repeats, which the intake drops.
    async fn save(&self, name: &str, position: Option<&str>) {
        if let Err(error) = self.intake.set_bookmark(name, position).await {
            tracing::warn!(%error, "could not save a bookmark");
        }
    }
}

/// Orders decimal positions by their value.
fn rank(position: &str) -> (usize, &str) {
    (position.len(), position)
}
