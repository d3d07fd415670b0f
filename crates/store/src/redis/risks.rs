//! The settings under which Redis loses data.

use std::collections::BTreeSet;
use std::fmt;

use baton_bot_core::ports::store::StoreError;

use super::info::Info;
use super::link::Link;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    Eviction { policy: String },
    NoPersistence,
}

impl Risk {
    pub fn fix(&self) -> String {
        let setting = match self {
            Risk::Eviction { .. } => "maxmemory-policy noeviction",
            Risk::NoPersistence => "appendonly yes",
        };
        format!("Run `redis-cli CONFIG SET {setting}`, and put `{setting}` in Redis's config.")
    }
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Risk::Eviction { policy } => write!(f, "Redis evicts keys when it is full (maxmemory-policy {policy})"),
            Risk::NoPersistence => {
                f.write_str("Redis has neither an append-only file nor a replica, so a crash loses recent work")
            }
        }
    }
}

pub fn refuse(risks: &[Risk]) -> Result<(), StoreError> {
    if risks.is_empty() {
        return Ok(());
    }
    let advice: String = risks.iter().map(|risk| format!("{risk}. {} ", risk.fix())).collect();
    Err(StoreError::Unsafe(format!("{advice}To serve from it as it is, set `allow_data_loss = true` under [store].")))
}

/// What Redis hides counts as safe.
pub async fn find(link: &Link) -> Result<Vec<Risk>, StoreError> {
    let infos = Info::of_primaries(link).await?;
    if !link.dialer.is_cluster() && infos.iter().any(|info| info.field("cluster_enabled") == Some("1")) {
        return Err(StoreError::Broken(
            "this Redis is a cluster, even if it shows one address: set `cluster = true` under [store]".into(),
        ));
    }
    Ok(Vec::from_iter(infos.iter().flat_map(risks_in).collect::<BTreeSet<_>>()))
}

fn risks_in(info: &Info) -> impl Iterator<Item = Risk> {
    let is_zero = |name| info.field(name) == Some("0");
    // The `volatile` policies count too, since the sets of dedup keys expire.
    let policy = info.field("maxmemory_policy").filter(|policy| *policy != "noeviction" && !is_zero("maxmemory"));
    let eviction = policy.map(|policy| Risk::Eviction { policy: policy.to_owned() });
    let persistence = (is_zero("aof_enabled") && is_zero("connected_slaves")).then_some(Risk::NoPersistence);
    eviction.into_iter().chain(persistence)
}
