//! Reads records. Each lies in its writer's partition, so every partition is asked.

use baton_bot_core::ids::{RecordKey, Term};
use baton_bot_core::ports::records::{Cursor, Listing, Record, Row};
use baton_bot_core::ports::store::StoreError;
use baton_bot_core::time::Time;
use futures::future::try_join_all;
use redis::FromRedisValue;

use super::keys::{PARTITIONS, Partition};
use super::link::Access;
use super::scripts::{self, Call, Script};
use super::{MOST, RedisStore};
use crate::head::END_OF_TIME;

const TIME_DIGITS: usize = 15;
/// Sorts after every digit.
const FROM_THE_START: &str = ":";

/// The key, entry, row and detail.
pub type RecordReply = (String, String, String, Option<String>);

/// Where a record is listed, as `list_under` takes it.
pub fn entry(record: &Record) -> String {
    digits(record.at) + &Vec::from_iter(record.terms.iter().map(Term::as_str)).join("\n")
}

fn digits(at: Time) -> String {
    format!("{:0TIME_DIGITS$}", at.min(END_OF_TIME).0)
}

pub fn record((key, entry, row, detail): RecordReply) -> Record {
    let (at, terms) = entry.split_at_checked(TIME_DIGITS).unwrap_or_default();
    let terms = terms.lines().map(Term::new).collect();
    Record { key: RecordKey::new(key), at: Time(at.parse().unwrap_or_default()), terms, row, detail }
}

impl RedisStore {
    pub(super) async fn list_records(&self, listing: &Listing) -> Result<Vec<Row>, StoreError> {
        if listing.limit == 0 {
            return Ok(Vec::new());
        }
        let before =
            listing.after.as_ref().map_or(FROM_THE_START.into(), |after| digits(after.at) + after.key.as_str());
        let terms = Vec::from_iter(listing.terms.iter().map(Term::as_str));
        let arguments =
            |call: Call| call.with((MOST.min(listing.limit as u64), digits(listing.since), &before, &terms));
        let found: Vec<Vec<(u64, String, String)>> = self.ask_partitions(&scripts::RECORDS, arguments).await?;
        let row = |(at, key, row)| Row { cursor: Cursor { at: Time(at), key: RecordKey::new(key) }, row };
        Ok(listing.merge(found.into_iter().flatten().map(row).collect()))
    }

    pub(super) async fn find_record(&self, key: &RecordKey) -> Result<Option<Record>, StoreError> {
        let found: Vec<Option<RecordReply>> =
            self.ask_partitions(&scripts::RECORD, |call| call.with(key.as_str())).await?;
        Ok(found.into_iter().flatten().next().map(record))
    }

    async fn ask_partitions<T: FromRedisValue>(
        &self,
        script: &'static Script,
        arguments: impl Fn(Call) -> Call,
    ) -> Result<Vec<T>, StoreError> {
        // In a cluster a script sees one slot.
        let together = if self.link.dialer.is_cluster() { 1 } else { PARTITIONS };
        let call = |partitions: &[Partition]| {
            let keys = Vec::from_iter(partitions.iter().flat_map(|partition| self.link.keys.records(*partition)));
            arguments(script.call(partitions[0], &keys))
        };
        let calls = Vec::from_iter(Partition::all().chunks(together).map(call));
        try_join_all(calls.iter().map(|call| self.link.script(call, Access::Read))).await
    }
}
