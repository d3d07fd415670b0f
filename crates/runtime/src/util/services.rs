//! What the runtime is given to work with: models, tools, settings and adapters.

use std::collections::BTreeMap;
use std::sync::Arc;

use baton_bot_core::ids::AdapterId;
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::ports::agents::Agents;
use baton_bot_core::ports::models::Models;
use baton_bot_core::ports::tools::Tools;
use baton_bot_core::ports::workspaces::Workspaces;
use baton_bot_core::secrets::Redactor;
use baton_bot_core::settings::Settings;
use parking_lot::Mutex;

pub(crate) type Adapters = Arc<BTreeMap<AdapterId, Arc<dyn Adapter>>>;

/// The parts that a new config can replace while the bot runs.
pub struct Services {
    pub settings: Settings,
    pub redactor: Redactor,
    pub models: Arc<dyn Models>,
    pub tools: Arc<dyn Tools>,
    pub workspaces: Arc<dyn Workspaces>,
    pub agents: Arc<dyn Agents>,
}

/// Gives the [`Services`] of the latest config.
#[derive(Clone)]
pub(crate) struct ServicesHandle(Arc<Mutex<Arc<Services>>>);

impl ServicesHandle {
    pub fn new(services: Services) -> Self {
        ServicesHandle(Arc::new(Mutex::new(Arc::new(services))))
    }

    pub fn current(&self) -> Arc<Services> {
        self.0.lock().clone()
    }

    pub fn replace(&self, services: Services) {
        *self.0.lock() = Arc::new(services);
    }
}
