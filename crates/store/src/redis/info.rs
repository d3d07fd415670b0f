//! What Redis says of itself. It comes from `INFO`, since managed services forbid `CONFIG`.

use baton_bot_core::ports::store::StoreError;
use futures::future::try_join_all;

use super::keys::{PARTITIONS, Partition};
use super::link::{Access, Link};
use crate::{Memory, Vitals};

pub struct Info(String);

impl Info {
    /// Every primary's. There are none where Redis hides them.
    pub async fn of_primaries(link: &Link) -> Result<Vec<Info>, StoreError> {
        let info = redis::cmd("INFO");
        let ask = |partition| link.command::<String>(partition, &info, Access::Read);
        let asked = if link.dialer.is_cluster() { PARTITIONS } else { 1 };
        match try_join_all(Partition::all().into_iter().take(asked).map(ask)).await {
            Err(StoreError::Broken(cause)) => {
                tracing::debug!(cause, "Redis does not show its settings");
                Ok(Vec::new())
            }
            infos => Ok(infos?.into_iter().map(Info).collect()),
        }
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))
    }

    fn bytes(&self, name: &str) -> Option<u64> {
        self.field(name)?.parse().ok().filter(|bytes| *bytes > 0)
    }

    fn memory(&self) -> Option<Memory> {
        let limit = self.bytes("maxmemory").or_else(|| self.bytes("total_system_memory"))?;
        Some(Memory { free: limit.saturating_sub(self.bytes("used_memory")?), limit })
    }

    fn version(&self) -> Option<Vec<u32>> {
        self.field("redis_version")?.split('.').map(|number| number.parse().ok()).collect()
    }
}

/// Of several primaries, the oldest version and the least room.
pub fn vitals(infos: &[Info]) -> Vitals {
    Vitals {
        version: infos.iter().filter_map(Info::version).min(),
        memory: infos.iter().filter_map(Info::memory).min_by_key(|memory| memory.free),
    }
}
