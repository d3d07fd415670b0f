//! Keeps the access list's copy of people's roles up to date: when they speak, and every few minutes.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::access::{self, PeopleChange};
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::UserId;
use baton_bot_core::ports::adapter::{Adapter, SendError};
use tokio::time::{sleep, timeout};

use crate::mail::Mail;
use crate::store::views::{VIEW_LIFETIME, Views};
use crate::util::services::ServicesHandle;

/// Someone who has lost a role may never speak again, and their work must still stop.
const CHECK_ALL_EVERY: Duration = Duration::from_secs(300);
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(25);

pub(crate) struct RoleWatch {
    pub adapter: Arc<dyn Adapter>,
    pub views: Arc<Views>,
    pub mail: Arc<Mail>,
    pub services: ServicesHandle,
}

impl RoleWatch {
    pub async fn run(self: Arc<Self>) {
        let platform = self.adapter.id().platform();
        loop {
            sleep(CHECK_ALL_EVERY).await;
            for (user, _) in self.views.last_access().people.roles.iter().filter(|(user, _)| user.realm == platform) {
                self.check(user).await;
            }
        }
    }

    /// Ends once every replica's steps would see a change. While the platform does not answer, what it last said holds.
    pub async fn check(&self, user: &UserId) -> Option<()> {
        let named = self.services.current().settings.platforms.get(&user.realm)?.roles.all();
        if named.is_empty() {
            return None;
        }
        let roles = match timeout(PATIENCE, self.adapter.roles_of(user, &named)).await.ok()? {
            Ok(roles) => roles,
            Err(error @ (SendError::Refused(_) | SendError::Unsupported)) => {
                tracing::warn!("{}: no role lets anyone in, as they cannot be read: {error}", self.adapter.id());
                BTreeSet::new()
            }
            Err(_) => return None,
        };
        if self.is_known(user, &roles).await? {
            return None;
        }
        let change = PeopleChange::HasRoles(user.clone(), roles.clone());
        self.mail.tell(&Envelope::Access(access::Input::People(change))).await.ok()?;
        let stored = async {
            while self.is_known(user, &roles).await == Some(false) {
                sleep(POLL).await;
            }
        };
        timeout(PATIENCE, stored).await.ok()?;
        sleep(VIEW_LIFETIME).await;
        Some(())
    }

    async fn is_known(&self, user: &UserId, roles: &BTreeSet<String>) -> Option<bool> {
        let access = self.views.access().await.ok()?;
        Some(access.people.roles_of(user).map_or(roles.is_empty(), |known| known == roles))
    }
}
