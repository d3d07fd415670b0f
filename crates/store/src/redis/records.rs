//! Reads records. Each lies in its writer's partition, so every partition is asked.

use baton_bot_core::ids::{RecordKey, Term};
use baton_bot_core::ports::records::{Cursor, Listing, Record, Row};
use baton_bot_core::ports::store::StoreError;
use baton_bot_core::time::Time;
use futures::future::try_join_all;

use super::keys::Partition;
use super::link::Access;
use super::scripts;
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
        let arguments = (MOST.min(listing.limit as u64), digits(listing.since), &before, &terms);
        let list = async |partitions: &[Partition]| {
            let keys = Vec::from_iter(partitions.iter().flat_map(|partition| self.link.keys.records(*partition)));
            let call = scripts::RECORDS.call(partitions[0], &keys).with(&arguments);
            self.link.script::<Vec<(u64, String, String)>>(&call, Access::Read).await
        };
        let found = try_join_all(Partition::all().chunks(self.partitions_in_a_call()).map(list)).await?;
        let row = |(at, key, row)| Row { cursor: Cursor { at: Time(at), key: RecordKey::new(key) }, row };
        Ok(listing.merge(found.into_iter().flatten().map(row).collect()))
    }

    /// Most look-ups are of a record that is not there yet, so they first ask one key of each partition.
    pub(super) async fn find_record(&self, key: &RecordKey) -> Result<Option<Record>, StoreError> {
        let locate = async |partitions: &[Partition]| {
            let keys = Vec::from_iter(partitions.iter().map(|partition| self.link.keys.entries(*partition)));
            let call = scripts::LOCATE.call(partitions[0], &keys).with(key.as_str());
            let nth: Option<usize> = self.link.script(&call, Access::Read).await?;
            Ok::<_, StoreError>(nth.and_then(|nth| partitions.get(nth).copied()))
        };
        let found = try_join_all(Partition::all().chunks(self.partitions_in_a_call()).map(locate)).await?;
        let Some(partition) = found.into_iter().flatten().next() else { return Ok(None) };
        let call = scripts::RECORD.call(partition, self.link.keys.records(partition)).with(key.as_str());
        Ok(self.link.script::<Option<RecordReply>>(&call, Access::Read).await?.map(record))
    }
}
