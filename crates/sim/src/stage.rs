//! Everything that outlives a process: the store, two platforms, the desk, the disk and the config.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::{AdapterId, ChatId, ModelName, PersonalityName, ProfileName, ReplicaId, RouteName};
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::ports::tools::ToolSpec;
use baton_bot_core::settings::{self, ModelInfo, Presence, Price, Profile, Route, Settings};
use baton_bot_core::time::Time;
use baton_bot_runtime::{Clock, Parts, Role};
use baton_bot_store::MemoryStore;

use crate::callbacks::Receivers;
use crate::corpus;
use crate::desk::Desk;
use crate::disk::Disk;
use crate::platform::Platform;

/// Monday 4 January 2027, 08:00 UTC.
const START: Time = Time(1_799_049_600_000);
pub const LEASE: Duration = Duration::from_secs(10);
pub const SECRET: &str = "configured-key-0451";

pub struct Stage {
    pub clock: Clock,
    pub store: MemoryStore,
    /// `gram` has no threads to open and cannot find a lost send. `slack` can do both.
    pub platforms: [Arc<Platform>; 2],
    pub desk: Arc<Desk>,
    pub disk: Arc<Disk>,
    pub receivers: Arc<Receivers>,
    pub settings: Settings,
    /// Far below the real bot's, so that short chats reach snapshots.
    pub snapshot_after_bytes: usize,
}

impl Stage {
    /// Must be made on virtual time.
    pub fn new(settings: Settings) -> Self {
        let began = tokio::time::Instant::now();
        let now = move || START + began.elapsed();
        let clock = Clock(Arc::new(now));
        let disk = Arc::new(Disk::new(clock.clone()));
        Stage {
            clock,
            store: MemoryStore::new(now),
            platforms: [Platform::new("gram", false), Platform::new("slack", true)],
            desk: Arc::new(Desk::new(disk.clone())),
            disk,
            receivers: Arc::default(),
            settings,
            snapshot_after_bytes: 1_000,
        }
    }

    pub fn platform(&self, id: &AdapterId) -> &Platform {
        self.platforms.iter().find(|platform| platform.id() == id).expect("a platform of this stage")
    }

    /// What one more process starts with. Each needs a seed of its own.
    pub fn parts(&self, replica: &str, seed: u64) -> Parts {
        let open = self.platforms.iter().filter(|platform| self.settings.presence(platform.id()) != Presence::Closed);
        Parts {
            store: corpus::tapped(Arc::new(self.store.another_process())),
            models: self.desk.clone(),
            tools: self.desk.clone(),
            workspaces: self.disk.clone(),
            agents: self.desk.clone(),
            callbacks: self.receivers.clone(),
            adapters: open.map(|platform| platform.clone() as Arc<dyn Adapter>).collect(),
            settings: self.settings.clone(),
            secrets: vec![SECRET.into()],
            replica: ReplicaId::new(replica),
            lease: LEASE,
            data_dir: None,
            role: Role::All,
            snapshot_after_bytes: self.snapshot_after_bytes,
            clock: self.clock.clone(),
            seed: Some(seed),
        }
    }
}

/// Ana is the admin and Bob is listed. Everyone may speak in `team`, and nobody else anywhere.
pub fn usual_settings() -> Settings {
    let model = |name: &str, context_tokens, dollars: Option<f64>| {
        let price = dollars.map(|each| Price::of([each; 3]));
        (ModelName::new(name), ModelInfo { context_tokens, sees_images: name == "main", price })
    };
    let tool = |name: &str| ToolSpec {
        name: name.into(),
        read_only: ["read_file", "web_fetch"].contains(&name),
        trusted_only: name == "shell",
        needs_approval: name == "shell",
        shows_files: name == "read_file",
        shows_pages: name == "web_fetch",
        fetches: name == "web_fetch",
        ..ToolSpec::default()
    };
    let profile = |model: &str, tools: &[&str]| Profile {
        model: ModelName::new(model),
        tools: tools.iter().map(|name| tool(name)).collect(),
        commands: settings::CommandTerms { are_sandboxed: true, need_approval: true, are_unattended: false },
        ..Profile::default()
    };
    let platform = settings::Platform {
        allow_users: ["bob".to_owned()].into(),
        admins: ["ana".to_owned()].into(),
        allow_chats: [ChatId::new("team")].into(),
        ..settings::Platform::default()
    };
    let sceptic = PersonalityName::new("sceptic");
    let dev = Profile {
        personality: Some(sceptic.clone()),
        ..profile("deep", &["read_file", "write_file", "web_fetch", "shell"])
    };
    let mut settings = Settings {
        models: [
            model("main", 100_000, Some(100.0)),
            model("deep", 100_000, None),
            model("worker", 100_000, Some(100.0)),
            model("small", 6_000, None),
        ]
        .into(),
        personalities: [(sceptic, "You doubt everything.".to_owned())].into(),
        profiles: [
            (ProfileName::initial(), profile("main", &["read_file", "write_file", "web_fetch"])),
            (ProfileName::new("dev"), dev),
            (ProfileName::new("coder"), Profile { outside: true, ..profile("main", &[]) }),
        ]
        .into(),
        platforms: ["gram", "slack"].map(|name| (AdapterId::new(name), platform.clone())).into(),
        ..Settings::default()
    };
    let delegation = &mut settings.delegation;
    delegation.model = Some(ModelName::new("worker"));
    delegation
        .model_map
        .insert(RouteName::new("hard"), Route { description: "Hard problems".into(), target: ModelName::new("deep") });
    for (route, profile) in [("coding", "dev"), ("outside", "coder")] {
        let route_to = Route { description: format!("For {route} work"), target: ProfileName::new(profile) };
        delegation.profile_routes.insert(RouteName::new(route), route_to);
    }
    settings
}
