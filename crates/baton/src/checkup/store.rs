//! Tries the store with a write, and looks at its version and at the room that it and the data folder have left.

use std::path::Path;

use baton_bot_core::ids::AdapterId;
use baton_bot_core::ports::adapter::Finding;
use baton_bot_core::ports::store::StoreError;
use baton_bot_core::record::FORMAT;
use baton_bot_store::{ManagedStore, Memory, Options};

use super::{Section, advice, records};
use crate::config::Config;

const OLDEST_REDIS: u32 = 7;
const MEGABYTE: u64 = 1_000_000;
/// Less than one large attachment and a checkpoint of the store can need.
const TOO_LITTLE_DISK: u64 = 50 * MEGABYTE;
const LITTLE_DISK: u64 = 1_000 * MEGABYTE;
const MORE_MEMORY: &str =
    "Baton needs a Redis with memory to spare: raise `maxmemory`, `/forget` what can go, or lower `session_days`.";

pub async fn store(config: &Config) -> Vec<Section> {
    let (name, fix) = match &config.store {
        Options::Sqlite(file) => {
            (format!("SQLite at {}", file.display()), "Check that `data_dir` is a folder that you may write to.")
        }
        Options::Redis(_) => {
            ("Redis".into(), "Check `store.url`, and that Redis 7 or later is running there with memory to spare.")
        }
    };
    let findings = store_findings(&config.store, &name).await;
    let mut findings = findings.unwrap_or_else(|error| {
        let fix = match error {
            StoreError::NewerFormat { .. } => "The way back to this Baton is the backup from before the migration.",
            StoreError::UnfinishedImport => "Nothing is served from it until then.",
            _ => fix,
        };
        vec![Finding::Failure(advice(format!("{name}: {error}"), fix))]
    });
    findings.extend(free_bytes(&config.data_dir).map(disk));
    vec![Section { title: "store".into(), findings }]
}

async fn store_findings(options: &Options, name: &str) -> Result<Vec<Finding>, StoreError> {
    let store = baton_bot_store::open(options).await?;
    let vitals = store.vitals().await?;
    let mut findings = vec![Finding::Fine(format!("{name} answers"))];
    findings.push(version(options, vitals.version));
    findings.push(try_a_write(&*store).await?);
    findings.extend(vitals.memory.map(memory));
    let allows_loss = matches!(options, Options::Redis(redis) if redis.allow_data_loss);
    let finding = if allows_loss { Finding::Warning } else { Finding::Failure };
    findings.extend(store.risks().await?.iter().map(|risk| finding(advice(risk, risk.fix()))));
    findings.extend(records::findings(&*store).await?);
    Ok(findings)
}

async fn try_a_write(store: &dyn ManagedStore) -> Result<Finding, StoreError> {
    let format = store.format().await?;
    if format < FORMAT {
        return Ok(Finding::Warning(advice(
            format!("it has format {format}, and the next start migrates it to format {FORMAT}"),
            "Stop every older Baton before that start. CHANGELOG.md has the steps, and the way back.",
        )));
    }
    for value in [Some("tried"), None] {
        store.set_bookmark(&AdapterId::new("doctor"), "write", value).await?;
    }
    Ok(if store.is_full() {
        Finding::Failure(advice("it is full, so no model is asked anything", MORE_MEMORY))
    } else {
        Finding::Fine("it takes a write".into())
    })
}

fn version(options: &Options, numbers: Option<Vec<u32>>) -> Finding {
    let Some(numbers) = numbers else {
        let fix = "Let Baton's user run `INFO`, or watch them yourself.";
        return Finding::Warning(advice("it hides its version and its free memory", fix));
    };
    let fact = format!("it has version {}", Vec::from_iter(numbers.iter().map(u32::to_string)).join("."));
    if matches!(options, Options::Redis(_)) && numbers.first().is_some_and(|major| *major < OLDEST_REDIS) {
        return Finding::Failure(advice(fact, format!("Baton needs Redis {OLDEST_REDIS} or later, or Valkey.")));
    }
    Finding::Fine(fact)
}

fn memory(Memory { free, limit }: Memory) -> Finding {
    let fact = format!("it has {} of {} MB of memory free", free / MEGABYTE, limit / MEGABYTE);
    if free < limit / 10 { Finding::Warning(advice(fact, MORE_MEMORY)) } else { Finding::Fine(fact) }
}

/// `baton init` comes here before the folder is made.
fn free_bytes(folder: &Path) -> Option<u64> {
    let disk = folder.ancestors().find_map(|existing| rustix::fs::statvfs(existing).ok())?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}

fn disk(free: u64) -> Finding {
    let fact = format!("the disk of `data_dir` has {} MB free", free / MEGABYTE);
    let fix = "Make room there, or move `data_dir`.";
    match free {
        ..TOO_LITTLE_DISK => Finding::Failure(advice(fact, fix)),
        TOO_LITTLE_DISK..LITTLE_DISK => Finding::Warning(advice(fact, fix)),
        _ => Finding::Fine(fact),
    }
}

#[cfg(test)]
mod tests {
    use baton_bot_store::RedisOptions;

    use super::*;

    #[test]
    fn an_old_redis_fails_and_so_does_a_full_disk() {
        let redis = Options::Redis(Box::new(RedisOptions::new("redis://127.0.0.1")));
        assert!(matches!(version(&redis, Some(vec![6, 2, 14])), Finding::Failure(_)));
        assert!(matches!(version(&redis, Some(vec![10, 0, 1])), Finding::Fine(_)));
        assert!(matches!(disk(20 * MEGABYTE), Finding::Failure(_)));
        assert!(matches!(disk(200 * MEGABYTE), Finding::Warning(_)));
    }
}
