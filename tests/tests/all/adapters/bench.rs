//! An adapter, its stand-in, and an intake that keeps what it is given.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::ids::{AdapterId, ChatId, MessageId, PlaceId, ThreadId, UserId};
use baton_bot_core::ports::adapter::{
    Adapter, Body, Finding, Incoming, Intake, Outgoing, Part, Rejected, Said, SendError,
};
use baton_bot_core::ports::store::StoreError;
use baton_bot_slack::Delivery;
use baton_bot_tests::{
    Board, Certificate, Discord, Place, Platform, Slack, Telegram, discord, eventually, slack, telegram,
};
use tokio::task::JoinHandle;

pub const ANA: Place = Place::direct(1);
pub const TEAM: Place = Place::group(1, 1);
pub const THREAD: Place = TEAM.thread(1);

pub struct Bench {
    pub platform: Box<dyn Platform>,
    pub adapter: Arc<dyn Adapter>,
    pub intake: Arc<Kept>,
    /// The same adapter with another token.
    pub impostor: Arc<dyn Adapter>,
    receiving: Option<JoinHandle<Result<(), Rejected>>>,
    taken: usize,
}

pub const WRONG_TOKEN: &str = "12345:not-the-token";

pub fn telegram_options(url: &str, token: &str) -> baton_bot_telegram::Options {
    let (id, api_url) = (AdapterId::new("telegram"), Some(url.to_owned()));
    baton_bot_telegram::Options { id, token: token.into(), api_url, sends_per_second: None, webhook: None }
}

pub fn discord_options(url: &str, token: &str) -> baton_bot_discord::Options {
    let (id, api_url) = (AdapterId::new("discord"), Some(url.to_owned()));
    baton_bot_discord::Options { id, token: token.into(), api_url, sends_per_second: None }
}

pub fn slack_options(url: &str, token: &str) -> baton_bot_slack::Options {
    let (id, api_url) = (AdapterId::new("slack"), Some(url.to_owned()));
    let delivery = Delivery::Socket { app_token: slack::APP_TOKEN.into() };
    baton_bot_slack::Options { id, bot_token: token.into(), delivery, api_url, sends_per_second: None }
}

impl Bench {
    pub async fn telegram(tls: Option<&Certificate>) -> (Bench, Telegram) {
        let server = Telegram::start(tls).await;
        let adapter = |token| baton_bot_telegram::Telegram::new(telegram_options(&server.url, token));
        (Bench::new(server.clone(), [telegram::TOKEN, WRONG_TOKEN].map(adapter)), server)
    }

    pub async fn discord(tls: Option<&Certificate>) -> (Bench, Discord) {
        let server = Discord::start(tls).await;
        let adapter = |token| baton_bot_discord::Discord::new(discord_options(&server.url, token));
        (Bench::new(server.clone(), [discord::TOKEN, WRONG_TOKEN].map(adapter)), server)
    }

    pub async fn slack(tls: Option<&Certificate>) -> (Bench, Slack) {
        let server = Slack::start(tls).await;
        let adapter = |token| baton_bot_slack::Slack::new(slack_options(&server.url, token));
        (Bench::new(server.clone(), [slack::BOT_TOKEN, WRONG_TOKEN].map(adapter)), server)
    }

    fn new(platform: impl Platform + 'static, [adapter, impostor]: [impl Adapter + 'static; 2]) -> Bench {
        let (adapter, impostor) = (Arc::new(adapter), Arc::new(impostor));
        Bench { platform: Box::new(platform), adapter, impostor, intake: Arc::default(), receiving: None, taken: 0 }
    }

    pub fn board(&self) -> &Board {
        self.platform.board()
    }

    /// Starts receiving, and waits until the adapter says that it is connected.
    pub async fn start(&mut self) {
        let (adapter, intake) = (self.adapter.clone(), self.intake.clone());
        self.receiving = Some(tokio::spawn(async move { adapter.receive(intake).await }));
        self.until("a connection", |kept| kept.connected).await;
    }

    pub async fn stop(&mut self) {
        let receiving = self.receiving.take().unwrap();
        receiving.abort();
        assert!(receiving.await.unwrap_err().is_cancelled());
        self.intake.get().connected = false;
    }

    /// Why receiving ends, or cannot begin.
    pub async fn rejection(&mut self) -> Rejected {
        let (adapter, intake) = (self.adapter.clone(), self.intake.clone());
        let receiving =
            self.receiving.take().unwrap_or_else(|| tokio::spawn(async move { adapter.receive(intake).await }));
        eventually(|| receiving.is_finished().then_some(()), || "it kept receiving".into()).await;
        receiving.await.unwrap().unwrap_err()
    }

    pub async fn until(&self, what: &str, holds: impl Fn(&State) -> bool) {
        eventually(|| holds(&self.intake.get()).then_some(()), || format!("waited in vain for {what}")).await;
    }

    pub async fn all_acknowledged(&self) {
        eventually(|| (self.platform.unacknowledged() == 0).then_some(()), || "an event was not acknowledged".into())
            .await;
    }

    pub async fn next(&mut self) -> Incoming {
        self.taken += 1;
        self.until("an event", |kept| kept.events.len() >= self.taken).await;
        self.intake.get().events[self.taken - 1].clone()
    }

    pub async fn next_said(&mut self) -> Said {
        match self.next().await.body {
            Body::Message(said) => said,
            other => panic!("not a message: {other:?}"),
        }
    }

    pub fn place(&self, place: Place) -> PlaceId {
        let (chat, thread) = self.platform.address(place);
        PlaceId { adapter: self.adapter.id().clone(), chat: ChatId::new(chat), thread: thread.map(ThreadId::new) }
    }

    pub fn draft(&self, place: Place, markdown: &str) -> Draft {
        Draft::new(self.place(place), self.adapter.render(markdown).remove(0))
    }

    pub async fn send(&self, place: Place, markdown: &str) -> Result<MessageId, SendError> {
        self.adapter.send(&self.draft(place, markdown).outgoing()).await
    }

    /// Sends to a place that the adapter named, and checks that it lands there.
    pub async fn answer(&self, place: &PlaceId, markdown: &str) {
        let draft = Draft::new(place.clone(), self.adapter.render(markdown).remove(0));
        self.adapter.send(&draft.outgoing()).await.unwrap();
        let post = self.board().posts().pop().unwrap();
        let landed = (ChatId::new(post.chat), post.thread.map(ThreadId::new), &*post.text);
        assert_eq!(landed, (place.chat.clone(), place.thread.clone(), markdown));
    }

    pub fn texts(&self) -> Vec<String> {
        self.board().posts().into_iter().map(|post| post.text).collect()
    }

    /// The warnings and failures of a diagnosis.
    pub async fn complaints(&self) -> Vec<String> {
        let complaint = |finding| match finding {
            Finding::Fine(_) => None,
            Finding::Warning(why) => Some(format!("warning: {why}")),
            Finding::Failure(why) => Some(format!("failure: {why}")),
        };
        self.adapter.diagnose().await.into_iter().filter_map(complaint).collect()
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        let violations = self.board().violations();
        assert!(violations.is_empty() || std::thread::panicking(), "the platform refused: {violations:#?}");
    }
}

/// What an [`Outgoing`] borrows.
pub struct Draft {
    pub place: PlaceId,
    key: String,
    text: Part,
}

impl Draft {
    pub fn new(place: PlaceId, text: Part) -> Self {
        static KEYS: AtomicU64 = AtomicU64::new(0);
        Draft { place, key: format!("{:024x}", KEYS.fetch_add(1, Ordering::Relaxed)), text }
    }

    pub fn outgoing(&self) -> Outgoing<'_> {
        Outgoing::new(&self.place, &self.key, &self.text)
    }

    pub fn in_doubt(&self) -> Outgoing<'_> {
        Outgoing { in_doubt: true, ..self.outgoing() }
    }
}

pub fn command(line: &str) -> Body {
    Body::Command { line: line.to_owned(), quote: None, attachments: Vec::new() }
}

/// Moves the clock on, then lets whatever was waiting run.
pub async fn skip(seconds: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
    tokio::time::sleep(Duration::from_millis(10)).await;
}

#[derive(Default)]
pub struct Kept(Mutex<State>);

#[derive(Default)]
pub struct State {
    pub events: Vec<Incoming>,
    pub bookmarks: BTreeMap<String, String>,
    pub connected: bool,
    pub store_is_down: bool,
    pub refusals: usize,
}

impl Kept {
    pub fn get(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }
}

#[async_trait]
impl Intake for Kept {
    async fn accept(&self, event: Incoming) -> Result<(), StoreError> {
        let mut state = self.get();
        if state.store_is_down {
            state.refusals += 1;
            return Err(StoreError::Unavailable("down".into()));
        }
        if !state.events.iter().any(|known| (&known.place, &known.key) == (&event.place, &event.key)) {
            state.events.push(event);
        }
        Ok(())
    }

    async fn bookmarks(&self) -> Result<BTreeMap<String, String>, StoreError> {
        Ok(self.get().bookmarks.clone())
    }

    async fn set_bookmark(&self, key: &str, value: Option<&str>) -> Result<(), StoreError> {
        match value {
            Some(value) => self.get().bookmarks.insert(key.into(), value.into()),
            None => self.get().bookmarks.remove(key),
        };
        Ok(())
    }

    fn complete(&self, _: &PlaceId, user: &UserId, command: &str, typed: &str) -> Vec<String> {
        vec![format!("{user} {command} {typed}"), "too long ".repeat(20)]
    }

    fn set_connected(&self, connected: bool) {
        self.get().connected = connected;
    }
}
