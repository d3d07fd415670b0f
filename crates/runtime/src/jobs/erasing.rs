//! Finds every actor that `/forget` reaches, and has each erase itself.

use std::collections::BTreeSet;
use std::sync::Arc;

use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{EffectId, PlaceId, SpaceId};
use baton_bot_core::job::Reach;
use baton_bot_core::ports::store::{DedupKey, PendingInput};
use baton_bot_core::session::{self, Session};
use baton_bot_core::{place, space};

use super::words;
use crate::inspect;
use crate::loading::LoadError;
use crate::shared::Shared;

pub async fn erase(shared: &Arc<Shared>, id: EffectId, reach: Reach) -> Result<(), String> {
    let letters = loop {
        match erasures(shared, &reach).await {
            Err(LoadError::Store(_)) => tokio::time::sleep(shared.lease / 3).await,
            letters => break letters.map_err(words)?,
        }
    };
    let once = DedupKey::Key(format!("erase {}", id.0));
    for letter in letters {
        let (to, input) = letter.seal();
        shared.deliver(&to, &[PendingInput { once: once.clone(), input }]).await.map_err(words)?;
        to.session().into_iter().for_each(|session| shared.logs.erase(session));
    }
    match reach {
        Reach::Space(space) => shared.services().workspaces.erase_home(&space).await.map_err(words),
        Reach::Session(_) => Ok(()),
    }
}

async fn erasures(shared: &Shared, reach: &Reach) -> Result<Vec<Envelope>, LoadError> {
    let (store, access) = (&*shared.store, shared.access().await?);
    let sessions: Vec<_> = store.actors("session/").await?.iter().filter_map(|actor| actor.session()).collect();
    let (mut letters, mut families) = (Vec::new(), BTreeSet::new());
    match reach {
        Reach::Session(session) => drop(families.insert(session.family())),
        Reach::Space(space) => {
            let is_here = |place: &PlaceId| access.origin(place).space() == *space;
            for session in sessions.iter().filter(|session| !session.is_child() && is_here(&session.birthplace())) {
                // One that has moved away belongs to another space now.
                let state = inspect::read::<Session>(store, &session.actor()).await;
                if !state.is_ok_and(|state| state.space != *space && state.space != SpaceId::default()) {
                    families.insert(session.family());
                }
            }
            let places = store.actors("place/").await?.into_iter().filter_map(|actor| actor.place()).filter(is_here);
            letters.extend(places.map(|place| Envelope::Place(place, place::Input::Erase)));
            letters.push(Envelope::Space(space.clone(), space::Input::Erase));
        }
    }
    let doomed = sessions.iter().filter(|session| families.contains(session.family()));
    Ok(doomed.map(|session| Envelope::Session(session.clone(), session::Input::Erase)).chain(letters).collect())
}
