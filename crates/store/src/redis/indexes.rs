//! Search indexes: one string for each actor.

use std::collections::BTreeMap;

use baton_bot_core::ids::ActorId;
use baton_bot_core::ports::store::{CommitId, StoreError};
use futures::future::try_join_all;

use super::RedisStore;
use super::keys::Partition;
use super::link::Access;
use super::scripts;

impl RedisStore {
    pub(super) async fn read_indexes(&self, actors: &[ActorId]) -> Result<Vec<Vec<u8>>, StoreError> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (position, actor) in actors.iter().enumerate() {
            groups.entry(Partition::of(actor)).or_default().push(position);
        }
        let read = async |(partition, positions): (Partition, Vec<usize>)| {
            let mut get = redis::cmd("MGET");
            get.arg(Vec::from_iter(positions.iter().map(|position| self.link.keys.own(&actors[*position], "index"))));
            let found: Vec<Option<Vec<u8>>> = self.link.command(partition, &get, Access::Read).await?;
            Ok::<_, StoreError>(positions.into_iter().zip(found))
        };
        let mut indexes = vec![Vec::new(); actors.len()];
        for (position, index) in try_join_all(groups.into_iter().map(read)).await?.into_iter().flatten() {
            indexes[position] = index.unwrap_or_default();
        }
        Ok(indexes)
    }

    pub(super) async fn replace_index(
        &self,
        actor: &ActorId,
        last_commit: Option<CommitId>,
        index: &[u8],
    ) -> Result<bool, StoreError> {
        let keys = ["head", "index"].map(|name| self.link.keys.own(actor, name));
        let call = scripts::REINDEX.call(Partition::of(actor), &keys).maybe(last_commit.map(|id| id.0)).with(index);
        self.link.script(&call, Access::Write).await
    }
}
