//! What jobs work with.

use std::fmt::Display;
use std::sync::Arc;

use baton_bot_core::ids::PlaceId;
use baton_bot_core::ports::adapter::Adapter;
use baton_bot_core::ports::callbacks::Callbacks;

use crate::effects::live_logs::LiveLogs;
use crate::effects::model::ModelRequests;
use crate::mail::Mail;
use crate::store::client::StoreClient;
use crate::store::views::Views;
use crate::util::clock::Clock;
use crate::util::services::{Adapters, ServicesHandle};

pub(crate) struct Jobs {
    pub services: ServicesHandle,
    pub callbacks: Arc<dyn Callbacks>,
    pub adapters: Adapters,
    pub models: Arc<ModelRequests>,
    pub store: StoreClient,
    pub views: Arc<Views>,
    pub mail: Arc<Mail>,
    pub logs: Arc<LiveLogs>,
    pub clock: Clock,
}

pub(super) fn error_text(error: impl Display) -> String {
    error.to_string()
}

pub(super) fn adapter<'a>(jobs: &'a Jobs, place: &PlaceId) -> Result<&'a dyn Adapter, String> {
    let adapter = jobs.adapters.get(&place.adapter);
    adapter.map(|adapter| &**adapter).ok_or_else(|| format!("{} is not connected here", place.adapter))
}
