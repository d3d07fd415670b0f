//! What the config says of programs, as it stands now.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use baton_bot_core::ids::{ChatId, UserId};
use baton_bot_core::secrets::Redactor;
use baton_bot_core::settings::Settings;
use baton_bot_runtime::door::Door;
use baton_bot_tools::{Forge, Guard};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::hooks::when::Condition;
use crate::signature::Digest;
use crate::throttle::Throttle;

/// Half of the server's connections.
pub(crate) const MAX_WAITING: usize = 2_048;

#[derive(Clone, Default)]
pub struct Options {
    pub listen: Option<SocketAddr>,
    /// Where browsers find `listen`, with no slash at its end.
    pub public_url: Option<String>,
    /// For each token and each hook, on each replica.
    pub requests_per_second: u32,
    pub tokens: Vec<Token>,
    pub hooks: Vec<Hook>,
    /// Callbacks may go to these although they are not public.
    pub allow_hosts: Vec<String>,
}

/// One person's rights, in some chats of their platform.
#[derive(Clone, PartialEq)]
pub struct Grant {
    /// What chats call it.
    pub name: String,
    pub user: UserId,
    /// The first is the default.
    pub chats: Vec<ChatId>,
}

#[derive(Clone)]
pub struct Token {
    pub grant: Grant,
    pub secret: String,
    pub callback_key: Vec<u8>,
}

#[derive(Clone)]
pub struct Hook {
    /// It has one chat.
    pub grant: Grant,
    pub kind: HookKind,
    pub key: Vec<u8>,
    pub when: Vec<Condition>,
    pub goal: Option<String>,
    pub route: Option<String>,
    pub check: Option<String>,
    pub limit: usize,
    /// Those to ask for the deliveries that failed.
    pub forges: Vec<Forge>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HookKind {
    GitHub,
    Standard,
    Alertmanager,
}

pub(crate) struct Setup {
    pub options: Options,
    /// One for each of the tokens.
    pub digests: Vec<Digest>,
    pub settings: Settings,
    pub redactor: Redactor,
    pub guard: Guard,
    /// For the workspaces' repositories.
    pub tools: baton_bot_tools::Options,
    /// For callbacks.
    pub client: OnceLock<reqwest::Client>,
}

/// Gives the setup of the latest config.
#[derive(Clone)]
pub struct SetupHandle(Arc<Mutex<Arc<Setup>>>);

impl SetupHandle {
    pub fn new(options: Options, settings: Settings, tools: baton_bot_tools::Options, secrets: Vec<String>) -> Self {
        let guard = Guard::new(&options.allow_hosts);
        let digests = options.tokens.iter().map(|token| Digest::of(token.secret.as_bytes())).collect();
        let setup = Setup {
            options,
            digests,
            settings,
            redactor: Redactor::new(secrets),
            guard,
            tools,
            client: OnceLock::new(),
        };
        SetupHandle(Arc::new(Mutex::new(Arc::new(setup))))
    }

    pub fn replace(&self, new: &SetupHandle) {
        let new = new.current();
        *self.0.lock() = new;
    }

    pub(crate) fn current(&self) -> Arc<Setup> {
        self.0.lock().clone()
    }
}

pub struct Api {
    pub(crate) door: Arc<Door>,
    pub(crate) setup: SetupHandle,
    pub(crate) throttle: Throttle,
    pub(crate) waiting: Semaphore,
}

impl Api {
    pub fn new(door: Arc<Door>, setup: SetupHandle) -> Arc<Api> {
        Arc::new(Api { door, setup, throttle: Throttle::default(), waiting: Semaphore::new(MAX_WAITING) })
    }
}
