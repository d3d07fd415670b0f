//! One person's accounts on several platforms.

use serde::{Deserialize, Serialize};

use crate::base::ids::{PlaceId, UserId};
use crate::types::person::Requester;

const MAX_PLACES: usize = 24;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Link {
    /// One for each platform, with its direct chat. The latest to be linked is last.
    pub accounts: Vec<Requester>,
    /// Those chats, and the person's latest threads and terminals.
    pub places: Vec<PlaceId>,
}

impl Link {
    pub(crate) fn has(&self, user: &UserId) -> bool {
        self.accounts.iter().any(|account| account.user() == user)
    }

    /// The account that speaks in this place.
    pub(crate) fn account_in(&self, place: &PlaceId) -> Option<Requester> {
        let account = self.accounts.iter().find(|account| account.place.space() == place.space())?;
        Some(Requester { place: place.clone(), ..account.clone() })
    }

    pub(crate) fn add(&mut self, who: Requester) {
        self.visit(who.place.clone());
        self.accounts.push(Requester { place: who.place.channel(), ..who });
    }

    pub(crate) fn visit(&mut self, place: PlaceId) {
        self.places.retain(|known| *known != place);
        self.places.push(place);
        let is_spare = |place: &PlaceId| self.accounts.iter().all(|account| account.place != *place);
        if let Some(oldest) = self.places.iter().position(is_spare).filter(|_| self.places.len() > MAX_PLACES) {
            self.places.remove(oldest);
        }
    }

    pub(crate) fn remove(&mut self, user: &UserId) {
        self.accounts.retain(|account| account.user() != user);
        self.places.retain(|place| place.adapter.platform() != user.realm);
    }
}
