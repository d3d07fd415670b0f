//! A chat platform that every replica connects to. It offers an event until it is acknowledged.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::ids::{AdapterId, ChatId, MessageId, PlaceId, ThreadId, UserId};
use baton_bot_core::ports::adapter::{
    Adapter, Attachment, Button, Capabilities, History, Incoming, Intake, Outgoing, Part, Quote, REPEAT_MARK, Rejected,
    SendError, Span, Surroundings,
};
use baton_bot_render::{Plain, render};
use tokio::sync::Notify;

use crate::lock;

pub struct Platform {
    id: AdapterId,
    /// It can find a message by its key, read messages back and open threads, as Slack can and Telegram cannot.
    capable: bool,
    state: Mutex<State>,
    arrived: Notify,
}

#[derive(Default)]
pub struct State {
    unacknowledged: VecDeque<Incoming>,
    pub posts: Vec<Posted>,
    /// Messages that were edited, as they read before. Drafts and cards are not kept.
    pub replaced: Vec<Posted>,
    /// Each a person's id and a role's.
    pub roles: Vec<(String, String)>,
    /// What the next sends fail with. After [`SendError::Unknown`] the message has landed.
    pub faults: VecDeque<SendError>,
    /// What people and apps have written, oldest first.
    pub written: Vec<(PlaceId, Quote)>,
    /// What comes with each event.
    pub surroundings: Surroundings,
    /// Why nothing can be read back.
    pub history_fault: Option<SendError>,
    /// Every send and edit fails.
    pub is_away: bool,
    /// A message that holds this always fails.
    pub never_takes: Option<String>,
    pub downloads: usize,
    pub typings: usize,
    /// The messages that the bot has reacted to.
    pub seen: Vec<MessageId>,
    /// Drafts and edits notify nobody.
    pub silent_drafts: bool,
    /// Every edit is over budget.
    pub is_out_of_edits: bool,
    pub shares_limits: bool,
    /// What each replica was last told, in order.
    pub replica_counts: Vec<u32>,
}

#[derive(Debug, Clone)]
pub struct Posted {
    pub id: MessageId,
    pub key: String,
    pub place: PlaceId,
    /// As a person sees it: with `@name` in front for a ping, and a file's name and contents after it.
    pub text: String,
    pub buttons: Vec<Button>,
    pub provisional: bool,
    pub rang: bool,
    pub wants_reply: bool,
}

impl State {
    /// An edit takes the place of its message.
    pub(crate) fn write(&mut self, place: &PlaceId, message: Quote) {
        match self.written.iter_mut().find(|(_, old)| old.id == message.id) {
            Some((_, old)) => *old = message,
            None => self.written.push((place.clone(), message)),
        }
    }
}

impl Platform {
    pub fn new(name: &str, capable: bool) -> Arc<Self> {
        Arc::new(Platform { id: AdapterId::new(name), capable, state: Mutex::default(), arrived: Notify::new() })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn deliver(&self, event: Incoming) {
        self.state().unacknowledged.push_back(event);
        self.arrived.notify_waiters();
    }
}

fn as_seen(id: MessageId, message: &Outgoing<'_>, marked: bool) -> Posted {
    let mark = marked.then(|| format!("{REPEAT_MARK} "));
    let ping = message.mention.map(|person| format!("@{} ", person.name));
    let file = message.file.map(|file| format!("\n[file {}]\n{}", file.name, String::from_utf8_lossy(&file.bytes)));
    Posted {
        id,
        key: message.key.into(),
        place: message.place.clone(),
        text: [mark, ping, Some(message.text.plain.clone()), file].into_iter().flatten().collect(),
        buttons: message.buttons.concat(),
        provisional: message.provisional,
        rang: message.rings(),
        wants_reply: message.wants_reply,
    }
}

#[async_trait]
impl Adapter for Platform {
    fn id(&self) -> &AdapterId {
        &self.id
    }

    fn capabilities(&self) -> Capabilities {
        let state = self.state();
        Capabilities {
            silent_drafts: state.silent_drafts,
            shares_limits: state.shares_limits,
            single_receiver: true,
            edit_intervals: Some((Duration::from_millis(100), Duration::from_millis(100))),
            typing_lasts: Some(Duration::from_secs(5)),
            buttons: 25,
            threads: self.capable,
            history: self.capable,
            max_parts: Some(3),
            sends_per_second: 1000,
        }
    }

    async fn receive(&self, intake: Arc<dyn Intake>) -> Result<(), Rejected> {
        loop {
            let (arrived, next) = (self.arrived.notified(), self.state().unacknowledged.front().cloned());
            match next {
                None => arrived.await,
                Some(event) if intake.accept(event.clone()).await.is_ok() => {
                    drop(self.state().unacknowledged.pop_front_if(|front| *front == event))
                }
                Some(_) => tokio::time::sleep(Duration::from_millis(200)).await,
            }
        }
    }

    fn render(&self, markdown: &str) -> Vec<Part> {
        render(markdown, &Plain(2000)).map(|message| Part { markup: message.markup, plain: message.plain }).collect()
    }

    async fn send(&self, message: &Outgoing<'_>) -> Result<MessageId, SendError> {
        let mut state = self.state();
        if let Some(found) = state.posts.iter().find(|post| message.in_doubt && self.capable && post.key == message.key)
        {
            return Ok(found.id.clone());
        }
        if state.is_away || state.never_takes.as_ref().is_some_and(|words| message.text.plain.contains(words)) {
            return Err(SendError::Failed("500".into()));
        }
        let (id, fault) = (MessageId::new(format!("post{}", state.posts.len())), state.faults.pop_front());
        if matches!(fault, None | Some(SendError::Unknown(_))) {
            state.posts.push(as_seen(id.clone(), message, message.in_doubt && !self.capable));
        }
        fault.map_or(Ok(id), Err)
    }

    async fn edit(&self, id: &MessageId, message: &Outgoing<'_>) -> Result<(), SendError> {
        let mut state = self.state();
        if state.is_away {
            return Err(SendError::Failed("502".into()));
        }
        if state.is_out_of_edits {
            return Err(SendError::OverBudget(Duration::from_secs(40)));
        }
        let post =
            state.posts.iter_mut().find(|post| post.id == *id).ok_or(SendError::Refused("no such message".into()))?;
        let new = Posted { rang: post.rang, ..as_seen(id.clone(), message, false) };
        let old = std::mem::replace(post, new);
        state.replaced.extend((!old.provisional).then_some(old));
        Ok(())
    }

    /// It keeps its number, and shows nothing.
    async fn delete(&self, _: &PlaceId, id: &MessageId) -> Result<(), SendError> {
        self.state().posts.iter_mut().filter(|post| post.id == *id).for_each(|post| post.text.clear());
        Ok(())
    }

    async fn mark_seen(&self, _: &PlaceId, id: &MessageId) -> Result<(), SendError> {
        self.state().seen.push(id.clone());
        Ok(())
    }

    fn share_limits(&self, replicas: u32) {
        self.state().replica_counts.push(replicas);
    }

    async fn show_typing(&self, _: &PlaceId) {
        self.state().typings += 1;
    }

    async fn open_thread(&self, chat: &PlaceId, _: Option<&MessageId>, _: &str) -> Result<PlaceId, SendError> {
        let thread = PlaceId { thread: Some(ThreadId::new("new")), ..chat.clone() };
        self.capable.then_some(thread).ok_or(SendError::Unsupported)
    }

    async fn direct_place(&self, user: &UserId) -> Result<PlaceId, SendError> {
        Ok(PlaceId { adapter: self.id.clone(), chat: ChatId::new(&user.id), thread: None })
    }

    async fn history(&self, place: &PlaceId, span: &Span) -> Result<History, SendError> {
        let state = self.state();
        state.history_fault.clone().map_or(Ok(()), Err)?;
        let is_root = |message: &Quote| place.thread.as_ref().is_some_and(|id| id.as_str() == message.id.as_str());
        let in_span = state.written.iter().filter(|(_, message)| message.written.is_some_and(|at| span.holds(at)));
        let here = in_span.filter(|(at, message)| at == place || is_root(message)).map(|(_, message)| message.clone());
        let (mut messages, replies): (Vec<_>, Vec<_>) = here.partition(is_root);
        let left_out = replies.len().saturating_sub(span.most);
        messages.extend(replies.into_iter().skip(left_out));
        Ok(History { messages, left_out, goes_on: false })
    }

    async fn roles_of(&self, user: &UserId, among: &BTreeSet<String>) -> Result<BTreeSet<String>, SendError> {
        let state = self.state();
        Ok(among.iter().filter(|role| state.roles.contains(&(user.id.clone(), (*role).clone()))).cloned().collect())
    }

    /// An attachment's source is its contents.
    async fn download(&self, attachment: &Attachment, _: u64) -> Result<Vec<u8>, SendError> {
        self.state().downloads += 1;
        Ok(attachment.source.clone().into_bytes())
    }
}
