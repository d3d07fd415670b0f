//! What the rules need from the config. It holds names only: no key, token, URL or path.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::ids::{AdapterId, ChatId, FolderId, ModelName, PersonalityName, ProfileName, RouteName};
use crate::types::tool::ToolSpec;

pub use jiff::tz::TimeZone;

/// Every name in here refers to something that exists, and the profile `default` does.
#[derive(Debug, Clone)]
pub struct Settings {
    pub models: BTreeMap<ModelName, ModelInfo>,
    pub personalities: BTreeMap<PersonalityName, String>,
    pub profiles: BTreeMap<ProfileName, Profile>,
    pub delegation: Delegation,
    pub budgets: Budgets,
    pub reserved: Reserved,
    /// By [`AdapterId::platform`].
    pub platforms: BTreeMap<AdapterId, Platform>,
    pub limits: Limits,
    /// The model that turns voice notes into text.
    pub transcriber: Option<ModelName>,
    /// For people who have not named their own.
    pub time_zone: TimeZone,
    /// Where people's browsers find it.
    pub dashboard: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            models: BTreeMap::new(),
            personalities: BTreeMap::new(),
            profiles: BTreeMap::new(),
            delegation: Delegation::default(),
            budgets: Budgets::default(),
            reserved: Reserved::default(),
            platforms: BTreeMap::new(),
            limits: Limits::default(),
            transcriber: None,
            time_zone: TimeZone::UTC,
            dashboard: None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct ModelInfo {
    pub context_tokens: u64,
    pub sees_images: bool,
    /// `None` shows as an unknown cost.
    pub price: Option<Price>,
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Price {
    pub input: f64,
    pub cached_input: f64,
    /// For tokens that are written to a prompt cache.
    pub cache_write: f64,
    pub output: f64,
    pub long_prompt: Option<LongPrompt>,
    /// US dollars for one search of the web.
    pub search: f64,
    pub basis: PriceBasis,
}

/// A request that reads more than `above_tokens` costs so many times as much.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LongPrompt {
    pub above_tokens: u64,
    pub input_factor: f64,
    pub output_factor: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum PriceBasis {
    /// By the config.
    #[default]
    Stated,
    /// By the model's maker, which may not be who charges for it.
    Published,
    Estimate,
}

impl Price {
    /// For a public host that names none: that of the dearest models, so that a budget still binds.
    pub const ESTIMATE: Price = Price { basis: PriceBasis::Estimate, ..Price::of([10.0, 1.0, 50.0]) };

    /// With no surcharge. Providers ask about a cent for a search.
    pub const fn of([input, cached_input, output]: [f64; 3]) -> Price {
        let (long_prompt, basis) = (None, PriceBasis::Stated);
        Price { input, cached_input, cache_write: input, output, long_prompt, search: 0.01, basis }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Profile {
    /// For an outside agent, the model that writes its briefs.
    pub model: ModelName,
    pub personality: Option<PersonalityName>,
    pub description: String,
    /// Tried in order when its model or its outside agent cannot go on.
    pub fallbacks: Vec<Fallback>,
    /// In a fixed order, without the tools that the core itself provides.
    pub tools: Vec<ToolSpec>,
    pub skills: Vec<Skill>,
    /// An outside agent does the work, through [`crate::ports::agents::Agents`].
    pub outside: bool,
    /// Its `workspace`. `None`: each space has its own.
    pub shared_folder: Option<FolderId>,
    /// The command that each child's change must pass.
    pub check: Option<String>,
    pub on_accept: OnAccept,
    pub commands: CommandTerms,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Fallback {
    Model(ModelName),
    Profile(ProfileName),
}

impl std::fmt::Display for Fallback {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Fallback::Model(name) => name.as_str(),
            Fallback::Profile(name) => name.as_str(),
        })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OnAccept {
    #[default]
    Merge,
    PullRequest,
}

/// How a profile's commands run on this machine, whether or not it has a shell.
#[derive(Debug, Clone, Copy, Default)]
pub struct CommandTerms {
    pub are_sandboxed: bool,
    pub need_approval: bool,
    /// Not even what runs outside the sandbox, as an outside agent does, needs an approval.
    pub are_unattended: bool,
}

#[derive(Debug, Clone)]
pub struct Skill {
    pub name: String,
    pub description: String,
}

#[derive(Debug, Clone)]
pub struct Delegation {
    pub backend: Backend,
    pub max_concurrent_children: usize,
    pub max_spawn_depth: usize,
    pub orchestrator_enabled: bool,
    pub oneshot_max_children: usize,
    pub worktree_isolation: bool,
    pub gateway_mode: GatewayMode,
    /// `None`: the parent's model.
    pub model: Option<ModelName>,
    pub fallbacks: Vec<Fallback>,
    pub model_map: BTreeMap<RouteName, Route<ModelName>>,
    pub profile_routes: BTreeMap<RouteName, Route<ProfileName>>,
}

impl Default for Delegation {
    fn default() -> Self {
        Delegation {
            backend: Backend::Default,
            max_concurrent_children: 3,
            max_spawn_depth: 1,
            orchestrator_enabled: true,
            oneshot_max_children: 2,
            worktree_isolation: false,
            gateway_mode: GatewayMode::Auto,
            model: None,
            fallbacks: Vec::new(),
            model_map: BTreeMap::new(),
            profile_routes: BTreeMap::new(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Route<Target> {
    pub description: String,
    pub target: Target,
}

/// Which routes a model may pick from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    #[default]
    Default,
    ModelMap,
    ProfileRoutes,
}

impl Backend {
    pub const ALL: [Backend; 3] = [Backend::Default, Backend::ModelMap, Backend::ProfileRoutes];

    pub fn name(self) -> &'static str {
        match self {
            Backend::Default => "default",
            Backend::ModelMap => "model_map",
            Backend::ProfileRoutes => "profile_routes",
        }
    }
}

/// What a parent does about its children's results.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum GatewayMode {
    /// It gets one turn when the batch ends.
    #[default]
    Auto,
    /// It sees them with the next message.
    Post,
    /// It stays in its turn and answers for them.
    Wait,
}

/// `None` is no limit.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Budget {
    pub time: Option<Duration>,
    pub steps: Option<u64>,
    pub tokens: Option<u64>,
    pub dollars: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Budgets {
    pub child: Budget,
    /// A top-level child together with all that it started.
    pub tree: Budget,
    /// Every request of one space, in one UTC day.
    pub space_day: Budget,
    /// The same for one person, over all chats.
    pub person_day: Budget,
    pub bot_day: Budget,
}

/// What is kept to some people and chats, each written as `slack:U0123`. Admins may use all of it.
#[derive(Debug, Clone, Default)]
pub struct Reserved {
    pub models: BTreeMap<ModelName, BTreeSet<String>>,
    pub profiles: BTreeMap<ProfileName, BTreeSet<String>>,
    pub routes: BTreeMap<RouteName, BTreeSet<String>>,
}

impl Default for Budgets {
    fn default() -> Self {
        let budget = |minutes: u64, steps, tokens, dollars| Budget {
            time: Some(Duration::from_secs(minutes * 60)),
            steps: Some(steps),
            tokens: Some(tokens),
            dollars: Some(dollars),
        };
        Budgets {
            child: budget(30, 60, 3_000_000, 5.0),
            tree: budget(120, 300, 15_000_000, 20.0),
            space_day: budget(48 * 60, 10_000, 200_000_000, 100.0),
            person_day: Budget::default(),
            bot_day: Budget::default(),
        }
    }
}

/// Who may speak on one platform, and when the bot answers there. People are named by [`crate::ids::UserId::id`].
#[derive(Debug, Clone, Default)]
pub struct Platform {
    pub allow_users: BTreeSet<String>,
    pub allow_chats: BTreeSet<ChatId>,
    pub admins: BTreeSet<String>,
    /// `None`: those in `allow_users` and admins.
    pub trusted: Option<BTreeSet<String>>,
    pub roles: Roles,
    /// Apps whose mentions count, as those of people who are not trusted.
    pub allow_bots: BTreeSet<String>,
    pub chat_options: ChatOptions,
    /// Chats that differ from `chat_options`.
    pub chats: BTreeMap<ChatId, ChatOptions>,
    /// What single chats have of their own.
    pub setups: BTreeMap<ChatId, ChatSetup>,
    /// The process answers one question and exits, so `oneshot_max_children` applies.
    pub one_shot: bool,
    /// What new sessions start on, if not `default`.
    pub profile: Option<ProfileName>,
    /// The folder that new sessions work on, if their profile names none.
    pub project: Option<FolderId>,
    pub presence: Presence,
}

/// Whether a platform's places are there all the time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Presence {
    #[default]
    Steady,
    /// Each is open only while its own process runs, and this is such a process.
    Open,
    /// The same, but this process is another. It drives a place only while that is closed.
    Closed,
}

impl Settings {
    pub fn presence(&self, adapter: &AdapterId) -> Presence {
        self.platforms.get(&adapter.platform()).map(|platform| platform.presence).unwrap_or_default()
    }
}

/// The ids of the roles or user groups whose members are let in, and as what.
#[derive(Debug, Clone, Default)]
pub struct Roles {
    pub allowed: BTreeSet<String>,
    pub trusted: BTreeSet<String>,
    pub admins: BTreeSet<String>,
}

impl Roles {
    pub fn all(&self) -> BTreeSet<String> {
        [&self.allowed, &self.trusted, &self.admins].into_iter().flatten().cloned().collect()
    }
}

impl Platform {
    /// The config itself lets this person in.
    pub fn lists(&self, id: &str) -> bool {
        self.allow_users.contains(id) || self.admins.contains(id)
    }
}

#[derive(Debug, Clone, Default)]
pub struct ChatSetup {
    /// What new sessions here start on.
    pub profile: Option<ProfileName>,
    /// Groups with the same team see each other's tasks.
    pub team: Option<String>,
    /// Trusted members may act on each other's tasks.
    pub shared_control: bool,
}

/// How the bot behaves in a group.
#[derive(Debug, Clone, Copy)]
pub struct ChatOptions {
    pub require_mention: bool,
    pub reply_in_thread: bool,
    pub context: Voices,
}

/// Whose earlier messages a model is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Voices {
    All,
    /// Those of people who are let in.
    Allowed,
    None,
}

impl Default for ChatOptions {
    fn default() -> Self {
        ChatOptions { require_mention: true, reply_in_thread: false, context: Voices::All }
    }
}

#[derive(Debug, Clone)]
pub struct Limits {
    pub message_chars: usize,
    pub file_bytes: u64,
    /// Messages that may wait for one session's next step.
    pub queued_messages: usize,
    /// For one person in one place.
    pub messages_per_minute: usize,
    /// Unfinished children in one place, at every depth.
    pub children_per_place: usize,
    /// Children at work in one process, over all places.
    pub children_in_all: usize,
    /// Model requests in one turn of a chat.
    pub turn_steps: u64,
    /// A longer conversation is compacted, however large its window.
    pub compact_at_tokens: u64,
    pub approval_timeout: Duration,
    /// The same for a child, and for its questions.
    pub child_approval_timeout: Duration,
    /// How long a child waits for a model that is away.
    pub outage: Duration,
    /// How long running commands may take to finish at shutdown.
    pub shutdown: Duration,
    /// A session that nothing has touched for this long is erased. `None` keeps it.
    pub session_lifetime: Option<Duration>,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            message_chars: 100_000,
            file_bytes: 20_000_000,
            queued_messages: 50,
            messages_per_minute: 60,
            children_per_place: 200,
            children_in_all: 20_000,
            turn_steps: 50,
            compact_at_tokens: 150_000,
            approval_timeout: Duration::from_secs(30 * 60),
            child_approval_timeout: Duration::from_secs(86_400),
            outage: Duration::from_secs(3600),
            shutdown: Duration::from_secs(20),
            session_lifetime: Some(Duration::from_secs(365 * 86_400)),
        }
    }
}
