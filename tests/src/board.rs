//! What every stand-in keeps, whatever its platform.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::sync::watch;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

/// A message from the bot, as a person sees it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Post {
    pub id: String,
    pub chat: String,
    pub thread: Option<String>,
    pub text: String,
    /// Each button's label, and what pressing it sends.
    pub buttons: Vec<(String, String)>,
    pub files: Vec<(String, Vec<u8>)>,
    /// Whom it notifies: user ids, or names such as `@here`.
    pub pings: Vec<String>,
    pub edits: usize,
    /// It was sent without a notification. An edit sends none.
    pub silent: bool,
}

impl Post {
    pub(crate) fn command_of(&self, label: &str) -> String {
        let button = self.buttons.iter().find(|(shown, _)| shown.contains(label));
        button.unwrap_or_else(|| panic!("no button {label:?} on {self:?}")).1.clone()
    }
}

/// What goes wrong with the bot's next new message.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    /// Refused, with a second to wait.
    RateLimit,
    /// Refused with a 502.
    ServerError,
    /// Posted, but the connection breaks before the answer.
    LostReply,
}

#[derive(Clone, Default)]
pub struct Board {
    record: Arc<Mutex<Record>>,
    bell: watch::Sender<()>,
}

#[derive(Default)]
struct Record {
    posts: Vec<Post>,
    calls: Vec<(String, Value)>,
    violations: Vec<String>,
    faults: VecDeque<Fault>,
    scripted: BTreeMap<String, VecDeque<(u16, Value)>>,
    /// How many receiving connections have been opened. Each has its place in that count as its number.
    links: usize,
    cut_below: usize,
    silent_below: usize,
}

impl Board {
    pub fn posts(&self) -> Vec<Post> {
        self.record().posts.clone()
    }

    /// The parameters of each call of this name so far.
    pub fn calls(&self, name: &str) -> Vec<Value> {
        self.record().calls.iter().filter(|(called, _)| called == name).map(|(_, params)| params.clone()).collect()
    }

    /// The name of each call so far.
    pub fn call_names(&self) -> Vec<String> {
        self.record().calls.iter().map(|(name, _)| name.clone()).collect()
    }

    /// Waits for call number `index`, from 0, of this name.
    pub async fn call(&self, name: &str, index: usize) -> Value {
        eventually(|| self.calls(name).into_iter().nth(index), || format!("no call {index} of {name}")).await
    }

    /// What the real platform would have refused. Faults and scripted answers do not count.
    pub fn violations(&self) -> Vec<String> {
        self.record().violations.clone()
    }

    pub fn inject(&self, fault: Fault) {
        self.record().faults.push_back(fault);
    }

    /// The next call of this name gets this answer, and has no effect.
    pub fn script(&self, name: &str, status: u16, body: Value) {
        self.record().scripted.entry(name.to_owned()).or_default().push_back((status, body));
    }

    /// Waits until the bot is receiving.
    pub async fn ready(&self) {
        let is_open = |record: &Record| record.links > record.cut_below.max(record.silent_below);
        eventually(|| is_open(&self.record()).then_some(()), || "the bot did not connect".into()).await;
    }

    /// Cuts the bot's receiving connections, as a network fault does.
    pub fn disconnect(&self) {
        let links = self.record().links;
        self.record().cut_below = links;
        self.ring();
    }

    /// Leaves the bot's receiving connections open, but passes nothing over them any more.
    pub fn go_silent(&self) {
        let links = self.record().links;
        self.record().silent_below = links;
        self.ring();
    }

    pub(crate) fn link(&self) -> Link {
        let mut record = self.record();
        record.links += 1;
        Link { number: record.links - 1, board: self.clone(), bell: self.bell.subscribe() }
    }

    /// Wakes the links, which may have something to deliver.
    pub(crate) fn ring(&self) {
        self.bell.send_replace(());
    }

    /// Notes a call, and returns the answer that was scripted for it.
    pub(crate) fn note(&self, name: &str, params: &Value) -> Option<(u16, Value)> {
        let mut record = self.record();
        record.calls.push((name.to_owned(), params.clone()));
        record.scripted.get_mut(name)?.pop_front()
    }

    pub(crate) fn violation(&self, name: &str, why: &str) {
        self.record().violations.push(format!("{name}: {why}"));
    }

    pub(crate) fn next_fault(&self) -> Option<Fault> {
        self.record().faults.pop_front()
    }

    /// Adds a post, or edits the one with its id.
    pub(crate) fn show(&self, post: Post) {
        let posts = &mut self.record().posts;
        match posts.iter_mut().find(|known| known.id == post.id) {
            Some(known) => {
                *known = Post { edits: known.edits + 1, thread: known.thread.clone(), silent: known.silent, ..post }
            }
            None => posts.push(post),
        }
    }

    /// Whether there was such a post.
    pub(crate) fn remove(&self, id: &str) -> bool {
        self.record().posts.extract_if(.., |post| post.id == id).count() > 0
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }
}

/// One receiving connection: a socket, or a long poll.
pub(crate) struct Link {
    number: usize,
    board: Board,
    bell: watch::Receiver<()>,
}

impl Link {
    /// Whether it may go on. A link that has gone silent never hears.
    pub(crate) async fn is_open(&self) -> bool {
        if self.number < self.board.record().silent_below {
            std::future::pending::<()>().await;
        }
        self.number >= self.board.record().cut_below
    }

    pub(crate) async fn news(&mut self) {
        self.bell.changed().await.unwrap();
    }
}

/// Waits until `found` gives something, or fails the test with what `missing` says.
pub async fn eventually<T>(mut found: impl FnMut() -> Option<T>, missing: impl FnOnce() -> String) -> T {
    let start = Instant::now();
    loop {
        match found() {
            Some(thing) => return thing,
            None if start.elapsed() > PATIENCE => panic!("{}", missing()),
            None => tokio::time::sleep(Duration::from_millis(5)).await,
        }
    }
}
