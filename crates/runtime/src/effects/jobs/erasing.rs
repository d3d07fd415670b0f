//! Finds every actor that `/forget` reaches, and has each erase itself.

use std::time::Duration;

use baton_bot_core::access::Access;
use baton_bot_core::actor::Actor;
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{EffectId, SessionId};
use baton_bot_core::job::Reach;
use baton_bot_core::session::Session;

use super::handles::{Jobs, error_text};
use crate::store::loading::{self, LoadError};

/// How long sessions get to erase themselves before the person is told that some have not.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(50);

pub async fn erase(jobs: &Jobs, id: EffectId, reach: Reach) -> Result<(), String> {
    let envelopes = loop {
        match erasures(jobs, &reach).await {
            Err(LoadError::Store(_)) => tokio::time::sleep(jobs.retry_after).await,
            envelopes => break envelopes.map_err(error_text)?,
        }
    };
    let disk = jobs.services.current().workspaces.clone();
    let mut sessions = Vec::new();
    for envelope in envelopes {
        if let Envelope::Session(session, _) = &envelope {
            let lives_in = stored(jobs, session).await.and_then(|stored| stored.space(&Access::default()));
            for space in lives_in.into_iter().chain([session.birthplace().space()]) {
                disk.erase_outputs(&space, session).await.map_err(error_text)?;
            }
            sessions.push(session.clone());
        }
        jobs.mail.deliver_once(&envelope, format!("erase {}", id.0)).await.map_err(error_text)?;
    }
    let erased = tokio::time::timeout(PATIENCE, until_erased(jobs, &sessions)).await;
    sessions.into_iter().for_each(|session| jobs.logs.erase(session));
    jobs.logs.flushed().await;
    if let Reach::Space(space) = reach {
        disk.erase_home(&space).await.map_err(error_text)?;
    }
    erased.map_err(|_| {
        "a session is in quarantine, or its platform is not running. It is erased when it next runs".into()
    })
}

async fn stored(jobs: &Jobs, session: &SessionId) -> Option<Session> {
    loading::read::<Session>(&*jobs.store, &session.actor()).await.ok()
}

async fn until_erased(jobs: &Jobs, sessions: &[SessionId]) {
    for session in sessions {
        while stored(jobs, session).await.is_none_or(|stored| stored.space(&Access::default()).is_some()) {
            tokio::time::sleep(POLL).await;
        }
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
