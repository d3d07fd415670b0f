//! Reads a terminal's children for its screen.

use async_trait::async_trait;
use baton_bot_core::ids::PlaceId;
use baton_bot_core::place::{Child, Place};
use baton_bot_core::session::Session;
use baton_bot_runtime::{Clock, inspect};
use baton_bot_terminal::Roster;

use crate::wiring::Bot;

const LOG_BYTES: u64 = 32_000;

pub struct StoredRoster<'a> {
    pub bot: &'a Bot,
    pub place: &'a PlaceId,
}

#[async_trait]
impl Roster for StoredRoster<'_> {
    async fn look(&self, watched: Option<&str>) -> Option<(Vec<baton_bot_terminal::Child>, String)> {
        let children = inspect::read::<Place>(&*self.bot.store, &self.place.actor()).await.ok()?.roster.children;
        let log = match children.iter().find(|child| watched == Some(&child.number.to_string())) {
            Some(child) => self.log(child).await?,
            None => String::new(),
        };
        let now = Clock::system().now();
        let shown = |child: Child| baton_bot_terminal::Child {
            number: child.number.to_string(),
            state: child.state_word(),
            finished: !child.is_unfinished(),
            elapsed: child.elapsed(now),
            goal: child.goal,
            activity: child.activity,
        };
        Some((children.into_iter().map(shown).collect(), log))
    }
}

impl StoredRoster<'_> {
    async fn log(&self, child: &Child) -> Option<String> {
        if let Ok(Some(live)) = inspect::log_tail(&self.bot.config.data_dir, child, LOG_BYTES).await {
            return Some(live);
        }
        let session = inspect::read::<Session>(&*self.bot.store, &child.session.actor()).await.ok()?;
        Some(inspect::summary(&session.context))
    }
}
