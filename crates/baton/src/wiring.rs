//! Puts the crates together into a running bot.

use std::io::IsTerminal;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use baton_bot_acp::OutsideAgents;
use baton_bot_api::SetupHandle;
use baton_bot_core::ids::{ModelName, ReplicaId};
use baton_bot_core::secrets::Redactor;
use baton_bot_core::settings::Settings;
use baton_bot_models::ModelClients;
use baton_bot_runtime::{Backfill, Clock, Parts, Role, Runtime, SNAPSHOT_AFTER_BYTES, Services};
use baton_bot_store::{ManagedStore, Progress};
use baton_bot_tools::Toolbox;
use futures::future::join_all;
use tokio::task::JoinSet;

use crate::config::{Config, Environment, LOCAL_MODEL};
use crate::identity::Identity;
use crate::logging::Log;
use crate::{bots, data_dir, local};

/// Between tries of an MCP server that did not start. It doubles.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// Makes the data folder, and finds a model if the config has none.
pub async fn prepare(config: &mut Config, environment: &Environment, may_install: bool) -> Result<()> {
    data_dir::prepare(&config.data_dir)?;
    if config.needs_local_model {
        let found = local::model(environment, &config.data_dir, may_install).await?;
        config.set_local_model(found);
    }
    Ok(())
}

/// A chat in a terminal logs to a file, and would seem to hang.
fn report_migration(progress: Progress) {
    if std::io::stderr().is_terminal() {
        eprintln!("baton: {progress}");
    } else {
        tracing::warn!("{progress}");
    }
}

pub struct Bot {
    pub runtime: Arc<Runtime>,
    pub store: Arc<dyn ManagedStore>,
    pub config: Config,
    pub api_setup: SetupHandle,
    models: Arc<ModelClients>,
    kit: Kit,
    /// Waits for MCP servers that did not start. Dropping it ends that.
    waiting: JoinSet<()>,
    log: Log,
    _replica: Identity,
}

/// What holds running shells, MCP servers and outside agents.
#[derive(Clone)]
struct Kit {
    toolbox: Arc<Toolbox>,
    agents: Arc<OutsideAgents>,
}

struct Equipped {
    settings: Settings,
    warnings: Vec<String>,
    missing_servers: usize,
}

impl Bot {
    /// Serves `config.bots`.
    pub async fn start(config: Config, role: Role, log: Log) -> Result<Bot> {
        log.mask(&config.secrets);
        let replica = Identity::claim(&config.data_dir, "replica")?;
        let masked = |error: String| anyhow!("{}", Redactor::new(config.secrets.clone()).text(&error));
        let replica_id = ReplicaId::new(&replica.id);
        let store = baton_bot_store::open_to_serve(&config.store, &replica_id, report_migration).await;
        let store = store.map_err(|error| masked(error.to_string()))?;
        let backfill =
            Backfill { store: &*store, replica: &replica_id, settings: &config.settings, now: Clock::system().now() };
        backfill.run().await.map_err(|error| masked(error.to_string()))?;
        let adapters = bots::identify(&*store, &config.bots).await.map_err(|error| masked(error.to_string()))?;
        let models = Arc::new(ModelClients::new(&config.models));
        let kit = Kit::new(&config)?;
        let Equipped { settings, warnings, missing_servers } = kit.equip(config.settings.clone()).await;
        config.warnings.iter().chain(&warnings).for_each(|warning| tracing::warn!("{warning}"));
        let api_setup = config.api_setup();
        let parts = Parts {
            callbacks: Arc::new(api_setup.clone()),
            store: store.clone(),
            models: models.clone(),
            tools: kit.toolbox.clone(),
            workspaces: kit.toolbox.clone(),
            agents: kit.agents.clone(),
            adapters,
            settings,
            secrets: config.secrets.clone(),
            replica: replica_id,
            lease: config.lease,
            data_dir: Some(config.data_dir.clone()),
            role,
            snapshot_after_bytes: SNAPSHOT_AFTER_BYTES,
            clock: Clock::system(),
            seed: None,
        };
        let runtime = Arc::new(Runtime::start(parts));
        let mut bot =
            Bot { runtime, store, config, api_setup, models, kit, waiting: JoinSet::new(), log, _replica: replica };
        bot.await_servers(missing_servers);
        Ok(bot)
    }

    /// Offers the tools of each missing server once it comes up.
    fn await_servers(&mut self, mut missing: usize) {
        let (runtime, kit, models) = (Arc::downgrade(&self.runtime), self.kit.clone(), self.models.clone());
        let (settings, secrets) = (self.config.settings.clone(), self.config.secrets.clone());
        self.waiting = JoinSet::new();
        self.waiting.spawn(async move {
            let mut pause = FIRST_PAUSE;
            while missing > 0 {
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
                let equipped = kit.equip(settings.clone()).await;
                if let Some(runtime) = runtime.upgrade().filter(|_| equipped.missing_servers < missing) {
                    tracing::info!("an MCP server has come up, and its tools are offered");
                    missing = equipped.missing_servers;
                    runtime.reload(kit.services(equipped.settings, &secrets, &models));
                }
            }
        });
    }

    pub async fn shutdown(&self) {
        self.runtime.shutdown().await;
        if let Err(error) = self.store.checkpoint().await {
            tracing::warn!("the store's file alone is not up to date: {error}");
        }
    }

    /// Takes all of a new config but its store and its platforms' connections.
    pub async fn reload(&mut self, mut config: Config) -> Result<()> {
        ensure!(config.data_dir == self.config.data_dir, "another data_dir needs a restart");
        if config.needs_local_model {
            let found = self.config.models.get(&ModelName::new(LOCAL_MODEL));
            config.set_local_model(found.context("finding a local model needs a restart")?.clone());
        }
        // Old secrets stay masked: connections that are open still use them.
        let new_secret = config.secrets.iter().any(|secret| !self.config.secrets.contains(secret));
        config.secrets.extend_from_slice(&self.config.secrets);
        config.secrets.sort();
        config.secrets.dedup();
        self.log.mask(&config.secrets);
        // A new kit ends the old one's processes, so it takes a change. The printed form hides secrets.
        let outline = |config: &Config| format!("{:?}", (&config.tools, &config.agents));
        if new_secret || outline(&config) != outline(&self.config) {
            self.kit = Kit::new(&config)?;
        }
        let Equipped { settings, warnings, missing_servers } = self.kit.equip(config.settings.clone()).await;
        config.warnings.iter().chain(&warnings).for_each(|warning| tracing::warn!("{warning}"));
        self.models.reload(&config.models);
        self.runtime.reload(self.kit.services(settings, &config.secrets, &self.models));
        self.api_setup.replace(&config.api_setup());
        if config.api.listen != self.config.api.listen {
            tracing::warn!("the API listens where it did, until a restart");
        }
        self.config = config;
        self.await_servers(missing_servers);
        Ok(())
    }
}

impl Kit {
    fn new(config: &Config) -> Result<Kit> {
        let toolbox = Arc::new(Toolbox::new(config.tools.clone())?);
        Ok(Kit { agents: Arc::new(OutsideAgents::new(toolbox.clone(), config.agents.clone())), toolbox })
    }

    fn services(&self, settings: Settings, secrets: &[String], models: &Arc<ModelClients>) -> Services {
        Services {
            settings,
            redactor: Redactor::new(secrets.to_vec()),
            models: models.clone(),
            tools: self.toolbox.clone(),
            workspaces: self.toolbox.clone(),
            agents: self.agents.clone(),
        }
    }

    /// Gives each profile its tools and skills.
    async fn equip(&self, mut settings: Settings) -> Equipped {
        settings.profiles.iter_mut().for_each(|(name, profile)| profile.commands = self.toolbox.command_terms(name));
        let profiles = settings.profiles.iter_mut().filter(|(_, profile)| !profile.outside);
        let flaws = join_all(profiles.map(async |(name, profile)| {
            let offer = self.toolbox.offer(name).await;
            profile.tools = offer.tools;
            profile.skills = offer.skills;
            let warnings = offer.warnings.iter().map(|warning| format!("profile {name}: {warning}"));
            (Vec::from_iter(warnings), offer.missing_servers)
        }));
        let (warnings, missing): (Vec<_>, Vec<_>) = flaws.await.into_iter().unzip();
        Equipped { settings, warnings: warnings.concat(), missing_servers: missing.iter().sum() }
    }
}
