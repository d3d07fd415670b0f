//! Finds every actor that `/forget` reaches, and has each erase itself.

use std::collections::BTreeSet;

use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{EffectId, PlaceId, SpaceId};
use baton_bot_core::job::Reach;
use baton_bot_core::session::{self, Session};
use baton_bot_core::{place, space};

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
    let sessions: Vec<_> = store.actors("session/").await?.iter().filter_map(|actor| actor.session()).collect();
    let mut envelopes = Vec::new();
    let mut families = BTreeSet::new();
    match reach {
        Reach::Session(session) => drop(families.insert(session.family())),
        Reach::Space(space) => {
            let is_here = |place: &PlaceId| access.origin(place).space() == *space;
            for session in sessions.iter().filter(|session| !session.is_child() && is_here(&session.birthplace())) {
                // One that has moved away belongs to another space now.
                let state = loading::read::<Session>(store, &session.actor()).await;
                if !state.is_ok_and(|state| state.space != *space && state.space != SpaceId::default()) {
                    families.insert(session.family());
                }
            }
            let places = store.actors("place/").await?.into_iter().filter_map(|actor| actor.place()).filter(is_here);
            envelopes.extend(places.map(|place| Envelope::Place(place, place::Input::Erase)));
            envelopes.push(Envelope::Space(space.clone(), space::Input::Erase));
        }
    }
    let doomed = sessions.iter().filter(|session| families.contains(session.family()));
    Ok(doomed.map(|session| Envelope::Session(session.clone(), session::Input::Erase)).chain(envelopes).collect())
}
