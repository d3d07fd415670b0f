//! Acts on hints, which are never stored.

use std::sync::Arc;

use baton_bot_core::effect::Hint;

use super::agent::OutsideAgents;
use super::cards::Cards;
use super::live_logs::LiveLogs;
use crate::util::services::{Adapters, ServicesHandle};
use crate::util::tasks::Tasks;

pub(crate) struct Hints {
    pub adapters: Adapters,
    pub cards: Arc<Cards>,
    pub logs: Arc<LiveLogs>,
    pub agents: Arc<OutsideAgents>,
    pub services: ServicesHandle,
    pub tasks: Tasks,
}

impl Hints {
    pub fn take(&self, hint: Hint) {
        match hint {
            Hint::Card { place, message, post } => self.cards.show(place, message, post),
            Hint::Seen { place, message } => {
                let Some(adapter) = self.adapters.get(&place.adapter).cloned() else { return };
                self.tasks.spawn(async move {
                    if let Err(error) = adapter.mark_seen(&place, &message).await {
                        tracing::debug!(%error, "could not react to a message");
                    }
                });
            }
            Hint::Manifest { batch, json } => self.logs.manifest(batch, json),
            Hint::Log { batch, session, line } => self.logs.append(&batch, &session, format!("{line}\n")),
            Hint::ForAgent { request, answer } => self.agents.answer(request, answer),
            Hint::Release(session) => {
                let services = self.services.current();
                self.tasks.spawn(async move {
                    futures::join!(services.tools.release(&session), services.agents.release(&session));
                });
            }
        }
    }
}
