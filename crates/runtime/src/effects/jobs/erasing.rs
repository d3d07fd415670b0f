//! Finds every actor that `/forget` reaches, and has each erase itself.

use baton_bot_core::actor::Actor;
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::EffectId;
use baton_bot_core::job::Reach;
use baton_bot_core::session::Session;

use super::handles::{Jobs, error_text};
use crate::store::loading::{self, LoadError};

pub async fn erase(jobs: &Jobs, id: EffectId, reach: Reach) -> Result<(), String> {
    let envelopes = loop {
        match erasures(jobs, &reach).await {
            Err(LoadError::Store(_)) => tokio::time::sleep(jobs.retry_after).await,
            envelopes => break envelopes.map_err(error_text)?,
        }
    };
    for envelope in envelopes {
        jobs.mail.deliver_once(&envelope, format!("erase {}", id.0)).await.map_err(error_text)?;
        if let Envelope::Session(session, _) = envelope {
            jobs.logs.erase(session);
        }
    }
    match reach {
        Reach::Space(space) => jobs.services.current().workspaces.erase_home(&space).await.map_err(error_text),
        Reach::Session(_) => Ok(()),
    }
}

async fn erasures(jobs: &Jobs, reach: &Reach) -> Result<Vec<Envelope>, LoadError> {
    let store = &*jobs.store;
    let access = jobs.views.access().await?;
    let actors = [store.actors("session/").await?, store.actors("place/").await?].concat();
    let mut natives = Vec::new();
    for session in reach.natives(&actors, &access) {
        let lives_in = match loading::read::<Session>(store, &session.actor()).await {
            Ok(state) => state.space(&access),
            Err(LoadError::Record(_)) => None,
            Err(error) => return Err(error),
        };
        natives.push((session, lives_in));
    }
    Ok(reach.erasures(&actors, &natives, &access))
}
