//! Reads what the scripts answer.

use std::collections::BTreeMap;

use baton_bot_core::ids::EffectId;
use baton_bot_core::ports::store::{Claimed, CommitId, Committed, Held, History, InboxEntry, Snapshot, StoreError};
use redis::{FromRedisValue, Value};

/// The last commit, the snapshot's count and state, and the events; `None` if unchanged.
type HistoryReply = Option<(Option<u64>, Option<u64>, Option<String>, Vec<String>)>;
/// The history, the number of the last input consumed, the inbox, the effects, and the highest effect id.
type HeldReply = (HistoryReply, u64, Vec<String>, BTreeMap<u64, String>, u64);

pub fn parse<T: FromRedisValue>(reply: Value) -> Result<T, StoreError> {
    // The parser's message would quote what people wrote.
    redis::from_redis_value(reply).map_err(|_| StoreError::Broken("a record in Redis cannot be read".into()))
}

pub fn committed(reply: Value) -> Result<Committed, StoreError> {
    match reply {
        Value::Nil => Ok(Committed::Fenced),
        Value::Int(0) => Ok(Committed::Released),
        Value::Int(_) => Ok(Committed::Kept { inbox: Vec::new() }),
        reply => parse(reply).map(|(consumed, inputs)| Committed::Kept { inbox: inbox(consumed, inputs) }),
    }
}

pub fn claimed(reply: Option<HeldReply>) -> Claimed {
    let Some((past, consumed, inputs, effects, last_effect)) = reply else { return Claimed::Refused };
    Claimed::Held(Held {
        history: history(past),
        inbox: inbox(consumed, inputs),
        effects: in_order(effects),
        last_effect: EffectId(last_effect),
    })
}

pub fn history(reply: HistoryReply) -> History {
    let Some((last_commit, folded, state, events)) = reply else { return History::Unchanged };
    let snapshot = folded.zip(state).map(|(events, state)| Snapshot { events, state });
    History::Changed { last_commit: last_commit.map(CommitId), snapshot, events }
}

fn inbox(consumed: u64, inputs: Vec<String>) -> Vec<InboxEntry> {
    (consumed + 1..).zip(inputs).map(|(number, input)| InboxEntry { number, input }).collect()
}

pub fn in_order(effects: BTreeMap<u64, String>) -> Vec<(EffectId, String)> {
    effects.into_iter().map(|(id, body)| (EffectId(id), body)).collect()
}
