//! Typed names for everything that is referred to from elsewhere.

use std::fmt;

use compact_str::{CompactString, format_compact};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

macro_rules! text_ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(transparent)]
        pub struct $name(#[cfg_attr(test, schemars(with = "String"))] CompactString);

        impl $name {
            pub fn new(text: impl Into<CompactString>) -> Self {
                Self(text.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    )*};
}

text_ids! {
    /// One connected bot: `telegram`, `slack.sales`, `terminal~3f9c`. Never holds `/`.
    AdapterId;
    /// A platform's id for a bot's account, which outlasts its tokens. Never holds `/`.
    BotId;
    /// A platform's id for a direct chat, group or channel. Never holds `/`.
    ChatId;
    /// A platform's id for a thread or topic. Never holds `/`.
    ThreadId;
    /// A platform's id for a message within its place.
    MessageId;
    /// Who shares memory and files. Safe as a file name.
    SpaceId;
    /// One agent's conversation: `ADAPTER/CHAT/THREAD/RANDOM` for where it began, and for a child one more `/RANDOM`.
    SessionId;
    /// An inbox and a journal in the store: `KIND/QUEUE/…`.
    ActorId;
    /// Which processes may drive an actor: those with the adapter of this name, or all for [`Queue::any`].
    Queue;
    /// A process, the same across its restarts.
    ReplicaId;
    /// The children that one call or command started. Safe as a file name.
    BatchId;
    BriefId;
    /// A git commit, by its whole hash.
    Commit;
    /// Stands for the path of a folder that the operator shares between spaces.
    FolderId;
    /// Names a task throughout the store: the random part of its session's id.
    TaskId;
    /// Names a program's request throughout the store.
    RequestId;
    /// Names a record throughout the store.
    RecordKey;
    /// What records are listed under. Never holds a control character.
    Term;
    ModelName;
    PersonalityName;
    ProfileName;
    RouteName;
}

impl AdapterId {
    /// The part before `~`. Instances of one platform, such as two terminals, share their people and spaces.
    pub fn platform(&self) -> AdapterId {
        Self::new(self.0.split('~').next().unwrap_or_default())
    }

    /// The instance of this platform that is one bot's alone.
    pub fn instance(&self, bot: &BotId) -> AdapterId {
        Self(format_compact!("{}~{bot}", self.platform()))
    }

    pub fn queue_name(&self) -> Queue {
        Queue::new(self.as_str())
    }
}

impl Commit {
    pub fn short(&self) -> &str {
        self.0.get(..8).unwrap_or(&self.0)
    }
}

impl TaskId {
    /// 60 bits, as an id must be unique in the whole store.
    pub(crate) const LENGTH: usize = 12;

    /// The same text always gives the same id, which looks like one that was drawn.
    pub fn derived_from(text: &str) -> Self {
        Self::new(symbols(&Sha256::digest(text), Self::LENGTH))
    }
}

/// Five bits of each of the first bytes, as characters of which none looks like another.
pub(crate) fn symbols(bytes: &[u8], length: usize) -> String {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    bytes.iter().take(length).map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect()
}

impl Queue {
    pub fn any() -> Self {
        Self::new("any")
    }
}

impl ProfileName {
    /// The profile that new sessions start on.
    pub fn initial() -> Self {
        Self::new("default")
    }
}

impl ActorId {
    pub fn access() -> Self {
        Self::new("access/any")
    }

    /// The pseudo-actor whose lease lets one replica at a time receive for an adapter.
    pub fn receiver(adapter: &AdapterId) -> Self {
        Self(format_compact!("receiver/{adapter}"))
    }

    pub fn is_receiver(&self) -> bool {
        self.kind() == "receiver"
    }

    pub fn is_child(&self) -> bool {
        self.session().is_some_and(|session| session.is_child())
    }

    pub fn kind(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }

    /// The queue that an actor is in until a commit names another.
    pub fn first_queue(&self) -> Queue {
        Queue::new(self.0.split('/').nth(1).unwrap_or_default())
    }

    pub fn place(&self) -> Option<PlaceId> {
        let mut parts = self.0.strip_prefix("place/")?.splitn(3, '/');
        let (adapter, chat) = (AdapterId::new(parts.next()?), ChatId::new(parts.next()?));
        Some(PlaceId { adapter, chat, thread: parts.next().map(ThreadId::new) })
    }

    pub fn session(&self) -> Option<SessionId> {
        self.0.strip_prefix("session/").map(SessionId::new)
    }

    pub fn space(&self) -> Option<SpaceId> {
        self.0.strip_prefix("space/any/").map(SpaceId::new)
    }
}

impl SessionId {
    /// `name` is the random part, or a family's and a child's own with `/` between.
    pub fn begun_in(place: &PlaceId, name: &str) -> Self {
        let thread = place.thread.as_ref().map_or("", ThreadId::as_str);
        Self::new([place.adapter.as_str(), place.chat.as_str(), thread, name].join("/"))
    }

    pub fn birthplace(&self) -> PlaceId {
        let mut parts = self.0.split('/');
        let mut next = || parts.next().unwrap_or_default();
        let (adapter, chat, thread) = (AdapterId::new(next()), ChatId::new(next()), next());
        PlaceId { adapter, chat, thread: (!thread.is_empty()).then(|| ThreadId::new(thread)) }
    }

    /// What a chat's session and all the children below it have in common.
    pub fn family(&self) -> &str {
        self.0.split('/').nth(3).unwrap_or_default()
    }

    pub fn actor(&self) -> ActorId {
        ActorId::new(["session/", &self.0].concat())
    }

    pub fn is_child(&self) -> bool {
        self.short() != self.family()
    }

    pub fn task(&self) -> TaskId {
        TaskId::new(self.short())
    }

    /// The random part: what people are shown, and safe as a file name.
    pub fn short(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }
}

impl SpaceId {
    pub fn actor(&self) -> ActorId {
        ActorId::new(["space/any/", &self.0].concat())
    }
}

/// Where a person types: a direct chat, a channel, a thread in one, or the terminal.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PlaceId {
    pub adapter: AdapterId,
    pub chat: ChatId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread: Option<ThreadId>,
}

impl PlaceId {
    pub fn actor(&self) -> ActorId {
        ActorId(format_compact!("place/{self}"))
    }

    /// The chat that holds this thread, or this place itself.
    pub fn channel(&self) -> PlaceId {
        PlaceId { thread: None, ..self.clone() }
    }

    pub fn space(&self) -> SpaceId {
        let mut id = self.adapter.platform().0;
        id.push('_');
        for c in self.chat.as_str().chars() {
            match c {
                'a'..='z' | 'A'..='Z' | '0'..='9' | '-' => id.push(c),
                _ => id += &format!("%{:x};", u32::from(c)),
            }
        }
        SpaceId(id)
    }
}

impl fmt::Display for PlaceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.adapter, self.chat)?;
        self.thread.iter().try_for_each(|thread| write!(f, "/{thread}"))
    }
}

/// A person on one platform.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct UserId {
    /// An [`AdapterId::platform`].
    pub realm: AdapterId,
    /// What an allow-list names them by.
    pub id: String,
}

impl UserId {
    /// Stands for whoever is an admin.
    pub fn admins() -> Self {
        UserId { realm: AdapterId::default(), id: "admins".into() }
    }
}

impl fmt::Display for UserId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.realm, self.id)
    }
}

/// Numbers an actor's effects. It only ever rises, so it also orders that actor's envelopes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct EffectId(pub u64);

/// SHA-256 in hexadecimal.
pub fn digest(text: &str) -> String {
    digest_bytes(text.as_bytes())
}

pub fn digest_bytes(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
