//! Keeps sends within a platform's rate, and has drafts and cards give way to real messages.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use baton_bot_core::ids::{AdapterId, PlaceId};
use baton_bot_core::ports::adapter::Adapter;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

/// How many sends may go at once after a quiet spell.
const BURST: u32 = 5;
/// Past this many chats, those that hold nothing up are forgotten.
const MAX_CHATS: usize = 1_000;

#[derive(Default)]
pub(crate) struct Pacing {
    next_send: Mutex<BTreeMap<AdapterId, Instant>>,
    chats: Mutex<HashMap<PlaceId, Chat>>,
    /// A chat that is not known to be direct gets a group's slower pace.
    direct: Mutex<HashSet<PlaceId>>,
}

struct Chat {
    real_sends: usize,
    /// The platform has asked us to wait.
    blocked_until: Instant,
    last_hint: Option<Instant>,
}

/// While this lives, the chat has no spare turns.
pub(crate) struct RealSend<'a>(&'a Pacing, PlaceId);

impl Drop for RealSend<'_> {
    fn drop(&mut self) {
        self.0.with_chat(&self.1, |chat| chat.real_sends = chat.real_sends.saturating_sub(1));
    }
}

impl Pacing {
    fn with_chat<T>(&self, place: &PlaceId, act: impl FnOnce(&mut Chat) -> T) -> T {
        let mut chats = self.chats.lock();
        let now = Instant::now();
        if chats.len() > MAX_CHATS && chats.len().is_multiple_of(MAX_CHATS / 2) {
            let lately = |at: Instant| at.elapsed() < Duration::from_secs(10);
            chats.retain(|_, chat| {
                chat.real_sends > 0 || chat.blocked_until > now || chat.last_hint.is_some_and(lately)
            });
        }
        act(chats.entry(place.channel()).or_insert(Chat { real_sends: 0, blocked_until: now, last_hint: None }))
    }

    pub fn note_direct(&self, place: &PlaceId) {
        let mut direct = self.direct.lock();
        if direct.len() >= MAX_CHATS {
            direct.clear();
        }
        direct.insert(place.channel());
    }

    pub fn edit_interval(&self, adapter: &dyn Adapter, place: &PlaceId) -> Option<Duration> {
        let (direct, group) = adapter.capabilities().edit_intervals?;
        Some(if self.direct.lock().contains(&place.channel()) { direct } else { group })
    }

    pub fn block(&self, place: &PlaceId, wait: Duration) {
        let until = Instant::now() + wait.min(Duration::from_secs(3600));
        self.with_chat(place, |chat| chat.blocked_until = chat.blocked_until.max(until));
    }

    pub fn real_send(&self, place: &PlaceId) -> RealSend<'_> {
        self.with_chat(place, |chat| chat.real_sends += 1);
        RealSend(self, place.clone())
    }

    /// Turns are given in the order asked for, and a chat asks for one at a time, so none can starve another.
    pub async fn wait_for_turn(&self, adapter: &dyn Adapter, place: &PlaceId) {
        let unblocked = self.with_chat(place, |chat| chat.blocked_until);
        if unblocked > Instant::now() {
            sleep_until(unblocked).await;
        }
        if let Some(turn) = self.reserve(adapter, true).filter(|turn| *turn > Instant::now()) {
            sleep_until(turn).await;
        }
    }

    /// For a draft or a card: true if it may go right now.
    pub fn take_spare_turn(&self, adapter: &dyn Adapter, place: &PlaceId, interval: Duration) -> bool {
        self.with_chat(place, |chat| {
            let now = Instant::now();
            let quiet = chat.real_sends == 0
                && chat.blocked_until <= now
                && chat.last_hint.is_none_or(|at| at + interval <= now);
            let taken = quiet && self.reserve(adapter, false).is_some();
            chat.last_hint = if taken { Some(now) } else { chat.last_hint };
            taken
        })
    }

    /// The turn that was just taken went unused.
    pub fn return_spare_turn(&self, place: &PlaceId) {
        self.with_chat(place, |chat| chat.last_hint = None);
    }

    fn reserve(&self, adapter: &dyn Adapter, may_wait: bool) -> Option<Instant> {
        let now = Instant::now();
        let gap = Duration::from_secs(1) / adapter.capabilities().sends_per_second.max(1);
        let earliest = now.checked_sub(gap * BURST).unwrap_or(now);
        let mut next_send = self.next_send.lock();
        let next = next_send.entry(adapter.id().clone()).or_insert(earliest);
        let turn = earliest.max(*next);
        (may_wait || turn <= now).then(|| {
            *next = turn + gap;
            turn
        })
    }
}
