//! Who sits at a terminal, and what their typing means.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::{AdapterId, ChatId, MessageId, PlaceId, UserId};
use baton_bot_core::ports::adapter::{Body, Capabilities, File, Incoming, Intake, Person, Said};
use baton_bot_core::settings::{Platform, Presence};

use crate::files::Files;

const PERSON: &str = "you";

/// Those of a terminal that only prints.
pub(crate) const CAPABILITIES: Capabilities = Capabilities {
    single_receiver: false,
    edit_intervals: None,
    silent_drafts: false,
    shares_limits: false,
    typing_lasts: None,
    buttons: 0,
    threads: false,
    history: false,
    max_parts: None,
    sends_per_second: 10_000,
};

/// What all terminals are listed under in the settings.
pub fn platform_id() -> AdapterId {
    AdapterId::new("terminal")
}

pub(crate) fn person() -> UserId {
    UserId { realm: platform_id(), id: PERSON.into() }
}

/// As a process sees it that is no terminal itself. Whoever can start the program is an admin.
pub fn platform() -> Platform {
    let people = || [PERSON.into()].into();
    Platform { allow_users: people(), admins: people(), presence: Presence::Closed, ..Platform::default() }
}

/// One terminal's place.
#[derive(Clone)]
pub struct Seat {
    pub place: PlaceId,
    name: String,
    pub(crate) files: Arc<Files>,
}

impl Seat {
    /// The same `id` finds the same conversation again.
    pub fn new(id: &str) -> Self {
        let adapter = AdapterId::new(format!("{}~{id}", platform_id()));
        Seat {
            place: PlaceId { adapter, chat: ChatId::new("local"), thread: None },
            name: "user".into(),
            files: Arc::default(),
        }
    }

    /// What a model calls the person.
    pub fn with_name(self, name: Option<&str>) -> Self {
        Seat { name: name.map_or(self.name, str::to_owned), ..self }
    }

    /// They go with the first thing that is sent.
    pub fn with_files(self, files: Vec<File>) -> Self {
        Seat { files: Arc::new(Files::new(files)), ..self }
    }

    /// Stores what was typed, however long the store is away.
    pub(crate) async fn submit(&self, typed: &str, intake: &dyn Intake) {
        let Some(event) = self.event(typed) else { return };
        while let Err(error) = intake.accept(event.clone()).await {
            tracing::warn!(%error, "could not store what you typed; trying again");
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    fn event(&self, typed: &str) -> Option<Incoming> {
        let text = Some(typed.trim()).filter(|text| !text.is_empty())?;
        let key = format!("{:032x}", fastrand::u128(..));
        // `/etc/hosts is empty` is no command.
        let is_name = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let attachments = self.files.take();
        let body = match text.strip_prefix('/').filter(|line| line.split_whitespace().next().is_some_and(is_name)) {
            Some(line) => Body::Command { line: line.trim().into(), quote: None, attachments },
            None => Body::Message(Said { id: MessageId::new(&key), text: text.into(), attachments, ..Said::default() }),
        };
        let from = Person { id: person(), name: self.name.clone(), anonymous: false };
        Some(Incoming {
            key,
            place: self.place.clone(),
            group: false,
            from,
            under_ours: None,
            written: None,
            surroundings: Default::default(),
            body,
        })
    }
}
