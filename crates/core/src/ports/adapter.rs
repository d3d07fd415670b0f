//! A chat platform: events in, messages out. An adapter holds no product rule.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

use crate::base::ids::{AdapterId, BotId, ChatId, MessageId, PlaceId, UserId};
use crate::ports::store::StoreError;
use crate::types::settings::Platform;

pub use crate::types::incoming::{Attachment, Body, History, Incoming, Quote, Said, Span, Surroundings};
pub use crate::types::people::Mention;
pub use crate::types::person::Person;
pub use crate::types::post::{Button, Checklist, ChecklistItem, ItemState, Panel};

#[async_trait]
pub trait Adapter: Send + Sync {
    fn id(&self) -> &AdapterId;

    /// `None`: the platform has no accounts.
    fn account(&self) -> Option<&dyn Account> {
        None
    }

    fn capabilities(&self) -> Capabilities;

    /// Registers the commands, then receives until it is dropped, reconnecting by itself. It hands events to `intake`
    /// one at a time, in the platform's order, and acknowledges each only after `intake` has taken it.
    /// It returns only for what no retry mends, or with `Ok` when its input has ended for good.
    async fn receive(&self, intake: Arc<dyn Intake>) -> Result<(), Rejected>;

    /// Renders Markdown as messages that each fit, with room left for a mention and a repeat mark.
    /// The same text always gives the same parts, and text with nothing visible gives none.
    fn render(&self, markdown: &str) -> Vec<Part>;

    /// The first `most` parts of [`Adapter::render`]. An adapter that splits text spares itself the others.
    fn render_first(&self, markdown: &str, most: usize) -> Vec<Part> {
        self.render(markdown).into_iter().take(most).collect()
    }

    /// One attempt, with no waiting for rate limits: the runtime queues and retries. Refused markup is sent as plain
    /// text. It pings nobody but `message.mention`.
    async fn send(&self, message: &Outgoing<'_>) -> Result<MessageId, SendError>;

    /// Replaces a message's text and buttons. An edit that changes nothing succeeds.
    async fn edit(&self, _id: &MessageId, _message: &Outgoing<'_>) -> Result<(), SendError> {
        Err(SendError::Unsupported)
    }

    /// Shows a reply so far in the platform's own way. Returns the message that holds it, if that leaves one.
    async fn stream(&self, _draft: &Streamed<'_>) -> Result<Option<MessageId>, SendError> {
        Err(SendError::Unsupported)
    }

    /// Removes a message of ours.
    async fn delete(&self, _place: &PlaceId, _id: &MessageId) -> Result<(), SendError> {
        Err(SendError::Unsupported)
    }

    async fn show_typing(&self, _place: &PlaceId) {}

    /// Shows that a person's message was heard, by a reaction.
    async fn mark_seen(&self, _place: &PlaceId, _id: &MessageId) -> Result<(), SendError> {
        Err(SendError::Unsupported)
    }

    /// Tells it how many replicas there are, where [`Capabilities::shares_limits`] says so.
    fn share_limits(&self, _replicas: u32) {}

    /// Opens a thread under a message, or else under a new one that shows `title`.
    async fn open_thread(
        &self,
        _chat: &PlaceId,
        _under: Option<&MessageId>,
        _title: &str,
    ) -> Result<PlaceId, SendError> {
        Err(SendError::Unsupported)
    }

    /// The direct chat with a person.
    async fn direct_place(&self, _user: &UserId) -> Result<PlaceId, SendError> {
        Err(SendError::Unsupported)
    }

    /// What people, apps and the bot wrote in a channel or thread, where [`Capabilities::history`] says so. The message
    /// that a thread hangs under counts as its first, and comes beside the newest `span.most` if it is in the span.
    async fn history(&self, _place: &PlaceId, _span: &Span) -> Result<History, SendError> {
        Err(SendError::Unsupported)
    }

    /// Fails as soon as more than `max_bytes` have come.
    async fn download(&self, _attachment: &Attachment, _max_bytes: u64) -> Result<Vec<u8>, SendError> {
        Err(SendError::Unsupported)
    }

    /// Whether several people can read a chat, for one that a program names before anyone has spoken there.
    async fn is_group(&self, _chat: &ChatId) -> Option<bool> {
        None
    }

    /// The address that opens a channel or thread.
    async fn link_to(&self, _place: &PlaceId) -> Option<String> {
        None
    }

    /// Which of these roles or user groups a person is in. The answer may be [`ROLES_LAST`] old.
    async fn roles_of(&self, _user: &UserId, _among: &BTreeSet<String>) -> Result<BTreeSet<String>, SendError> {
        Err(SendError::Unsupported)
    }

    /// Checks that the ids of chats and roles in the config are what they are listed as.
    async fn diagnose_access(&self, _rules: &Platform) -> Vec<Finding> {
        Vec::new()
    }

    /// Checks tokens and permissions against the platform, without receiving any event.
    async fn diagnose(&self) -> Vec<Finding> {
        Vec::new()
    }
}

/// What tells one bot from another that a config has given the same name.
pub trait Account: Sync {
    /// Read from the tokens, so that no start waits for a platform. `None`: they do not show it.
    fn bot(&self) -> Option<BotId>;

    /// A new adapter for the same bot.
    fn with_id(&self, id: AdapterId) -> Arc<dyn Adapter>;
}

/// What an adapter is given to receive with.
#[async_trait]
pub trait Intake: Send + Sync {
    /// Stores an event; a repeat is dropped. After an error, acknowledge nothing and offer it again.
    async fn accept(&self, event: Incoming) -> Result<(), StoreError>;

    async fn bookmarks(&self) -> Result<BTreeMap<String, String>, StoreError>;

    /// Notes something to catch up from, for whichever replica receives next. `None` removes it.
    async fn set_bookmark(&self, key: &str, value: Option<&str>) -> Result<(), StoreError>;

    /// Whole argument strings that this person may mean by what they have typed after a command.
    fn complete(&self, place: &PlaceId, user: &UserId, command: &str, typed: &str) -> Vec<String>;

    /// A person's own page, where the platform has one. `place` is their direct chat.
    async fn home(&self, _person: Person, _place: PlaceId) -> Vec<Panel> {
        Vec::new()
    }

    /// Tells `/readyz` whether events are flowing.
    fn set_connected(&self, connected: bool);
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Capabilities {
    /// Only one replica at a time may receive.
    pub single_receiver: bool,
    /// The least time between edits in a direct chat and in a group. `None`: no edits, so no streaming or live card.
    pub edit_intervals: Option<(Duration, Duration)>,
    /// A provisional message notifies nobody, and neither does an edit.
    pub silent_drafts: bool,
    /// It budgets its calls against limits that count all replicas together.
    pub shares_limits: bool,
    /// How long [`Adapter::show_typing`] lasts. `None`: it does nothing.
    pub typing_lasts: Option<Duration>,
    /// The most buttons on one message; 0 for none.
    pub buttons: usize,
    pub threads: bool,
    /// The platform can read earlier messages back. Where it cannot, a group's place keeps what it hears.
    pub history: bool,
    /// Text that needs more messages than this comes as its beginning and a file. `None`: never.
    pub max_parts: Option<usize>,
    /// Over all chats.
    pub sends_per_second: u32,
}

/// A token or permission that the platform refuses. Shown to the operator, so it names the fix and no secret.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{problem}. {fix}")]
pub struct Rejected {
    pub problem: String,
    pub fix: String,
}

#[derive(Debug, Clone)]
pub enum Finding {
    Fine(String),
    /// It works, with less than people may expect.
    Warning(Rejected),
    Failure(Rejected),
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum SendError {
    /// Not sent.
    #[error("rate limited for {0:?}")]
    RateLimited(Duration),
    /// Not done: this kind of call has no budget left for so long. Other kinds may still pass.
    #[error("over budget for {0:?}")]
    OverBudget(Duration),
    /// Not sent, and worth trying again.
    #[error("{0}")]
    Failed(String),
    /// Perhaps sent. The next attempt has `in_doubt` set.
    #[error("no answer: {0}")]
    Unknown(String),
    /// The thread is locked or deleted, and its chat may still work.
    #[error("the thread is closed")]
    ThreadClosed,
    /// The chat now has another id.
    #[error("the chat has moved")]
    Moved(ChatId),
    /// No retry will mend it: the chat is gone, the bot is blocked, or the message is refused.
    #[error("{0}")]
    Refused(String),
    #[error("this platform cannot do that")]
    Unsupported,
}

/// One message's text.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Part {
    /// In the platform's own markup.
    pub markup: String,
    /// The same words, for when the markup is refused.
    pub plain: String,
}

#[derive(Debug, Clone, Copy)]
pub struct Outgoing<'a> {
    pub place: &'a PlaceId,
    /// The same for every attempt at this message: 24 hexadecimal digits.
    pub key: &'a str,
    /// An earlier attempt may have landed. The adapter returns that message if it can find it, and where it cannot
    /// tell, it sends this one with [`REPEAT_MARK`] in front.
    pub in_doubt: bool,
    /// With a file, a short caption.
    pub text: &'a Part,
    /// The one person to ping, in front of the text.
    pub mention: Option<&'a Person>,
    /// Rows of at most five.
    pub buttons: &'a [Vec<Button>],
    pub file: Option<&'a File>,
    /// Text that is still being written, or a card: something will replace it.
    pub provisional: bool,
    /// Another message rings the phone for it.
    pub quiet: bool,
    /// It asks a question, so the person's next message should be a reply to it.
    pub wants_reply: bool,
    /// The same as `text`, for a platform that draws such lists itself.
    pub checklist: Option<&'a Checklist>,
}

impl<'a> Outgoing<'a> {
    /// A first attempt at text alone.
    pub fn new(place: &'a PlaceId, key: &'a str, text: &'a Part) -> Self {
        Outgoing {
            place,
            key,
            in_doubt: false,
            text,
            mention: None,
            buttons: &[],
            file: None,
            provisional: false,
            quiet: false,
            wants_reply: false,
            checklist: None,
        }
    }

    pub fn rings(&self) -> bool {
        !self.provisional && !self.quiet
    }
}

/// A reply that is still being written.
#[derive(Debug, Clone, Copy)]
pub struct Streamed<'a> {
    pub message: Outgoing<'a>,
    /// What `message.text` was rendered from.
    pub markdown: &'a str,
    /// The message that [`Adapter::stream`] returned, and the Markdown that it was last given.
    pub earlier: Option<(&'a MessageId, &'a str)>,
}

pub const ROLES_LAST: Duration = Duration::from_secs(60);

pub const REPEAT_MARK: &str = "(possible repeat)";

#[derive(Debug, Clone, PartialEq)]
pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}
