//! Collects one stored record of each shape, so that later versions can be held to reading them.
//!
//! While `BATON_RECORD_TO` names a file, every stage adds lines to it: `ACTOR-KIND PART RECORD`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::access::Access;
use baton_bot_core::actor::{Actor, fold};
use baton_bot_core::effect::Effect;
use baton_bot_core::ids::{ActorId, AdapterId, RecordKey};
use baton_bot_core::place::Place;
use baton_bot_core::ports::records::{Listing, Record, Row};
use baton_bot_core::ports::store::{
    Claim, Claimed, Commit, CommitId, Committed, DedupKey, Due, FencingToken, History, Renewed, Store, StoreError,
    Sweep,
};
use baton_bot_core::record::{FORMAT, RecordError, decode, encode};
use baton_bot_core::session::Session;
use baton_bot_core::space::Space;
use serde_json::Value;

use crate::lock;

const MAX_RECORD_BYTES: usize = 12_000;

static CORPUS: LazyLock<Option<Mutex<Corpus>>> = LazyLock::new(|| {
    let file = File::create(std::env::var_os("BATON_RECORD_TO")?).expect("BATON_RECORD_TO names a writable file");
    Some(Mutex::new(Corpus { file, seen: BTreeSet::new(), variant_at: BTreeMap::new() }))
});

macro_rules! as_actor {
    ($kind:expr, $function:ident($($argument:expr),*)) => {
        match $kind {
            "place" => $function::<Place>($($argument),*),
            "session" => $function::<Session>($($argument),*),
            "space" => $function::<Space>($($argument),*),
            _ => $function::<Access>($($argument),*),
        }
    };
}

/// Reads a record as today's type for it, and writes it again.
pub fn rewrite(kind: &str, part: &str, record: &str) -> Result<String, RecordError> {
    fn rewrite<A: Actor>(part: &str, record: &str) -> Result<String, RecordError> {
        Ok(match part {
            "input" => encode(&decode::<A::Input>(record)?),
            "event" => encode(&decode::<A::Event>(record)?),
            "snapshot" => encode(&decode::<A>(record)?),
            _ => encode(&decode::<Effect>(record)?),
        })
    }
    as_actor!(kind, rewrite(part, record))
}

/// Every value in a record that holds no other, by its JSON pointer.
pub fn leaves(record: &str) -> BTreeMap<String, Value> {
    let mut leaves = BTreeMap::new();
    let mut open = vec![(String::new(), decode(record).unwrap_or_default())];
    while let Some((at, value)) = open.pop() {
        match value {
            Value::Object(fields) => {
                open.extend(fields.into_iter().map(|(name, inner)| (format!("{at}/{name}"), inner)))
            }
            Value::Array(items) => open.extend((0..).zip(items).map(|(index, inner)| (format!("{at}/{index}"), inner))),
            leaf => drop(leaves.insert(at, leaf)),
        }
    }
    leaves
}

struct Corpus {
    file: File,
    seen: BTreeSet<String>,
    /// Whether the text at a path names a variant.
    variant_at: BTreeMap<String, bool>,
}

impl Corpus {
    /// Keeps a record that has a field or a variant that none before it had.
    fn offer(&mut self, kind: &str, part: &str, record: &str) {
        if record.len() > MAX_RECORD_BYTES {
            return;
        }
        let known = self.seen.len();
        for (pointer, leaf) in leaves(record) {
            let steps = pointer.split('/').filter(|step| step.parse::<u64>().is_err());
            // A letter holds an input, which is offered when it arrives.
            let depth = if pointer.starts_with("/letter") { 3 } else { usize::MAX };
            let path = format!("{kind} {part} {}", steps.take(depth).collect::<Vec<_>>().join("/"));
            let takes_no_other_text = || {
                let mut changed: Value = decode(record).unwrap_or_default();
                changed.pointer_mut(&pointer).into_iter().for_each(|leaf| *leaf = "?".into());
                rewrite(kind, part, &format!("{FORMAT}:{changed}")).is_err()
            };
            let is_variant = leaf.is_string()
                && depth == usize::MAX
                && *self.variant_at.entry(path.clone()).or_insert_with(takes_no_other_text);
            self.seen.insert(if is_variant { format!("{path} {leaf}") } else { path });
        }
        if self.seen.len() > known {
            writeln!(self.file, "{kind} {part} {record}").expect("a writable file");
        }
    }
}

/// The same store, with all that goes into it offered to the corpus if one is being collected.
pub(crate) fn tapped(store: Arc<dyn Store>) -> Arc<dyn Store> {
    match &*CORPUS {
        Some(corpus) => Arc::new(Tap(store, corpus)),
        None => store,
    }
}

struct Tap(Arc<dyn Store>, &'static Mutex<Corpus>);

fn state_after<A: Actor>(actor: &ActorId, events: &[String]) -> Option<String> {
    fold::<A>(actor, None, events).ok().map(|state| encode(&state))
}

impl Tap {
    async fn offer_commit(&self, commit: &Commit<'_>) -> Result<(), StoreError> {
        // Few journals here grow long enough for a snapshot, so one is made after each change.
        let journal = self.0.journal(commit.actor, 0, 200).await?;
        let kind = commit.actor.kind();
        let snapshot = commit.events.first().and_then(|_| as_actor!(kind, state_after(commit.actor, &journal)));
        let mut corpus = lock(self.1);
        snapshot.iter().for_each(|state| corpus.offer(kind, "snapshot", state));
        commit.inputs.iter().for_each(|pending| corpus.offer(kind, "input", &pending.input));
        commit.events.iter().for_each(|event| corpus.offer(kind, "event", event));
        commit.effects.iter().for_each(|(_, effect)| corpus.offer("any", "effect", effect));
        Ok(())
    }
}

#[async_trait]
impl Store for Tap {
    async fn append(&self, to: &ActorId, dedup_key: &DedupKey, input: &str) -> Result<bool, StoreError> {
        lock(self.1).offer(to.kind(), "input", input);
        self.0.append(to, dedup_key, input).await
    }

    async fn commit(&self, commit: &Commit<'_>) -> Result<Committed, StoreError> {
        // A right guess would keep its inputs from the corpus.
        if commit.guess.is_some() {
            return Ok(Committed::Fenced);
        }
        let committed = self.0.commit(commit).await?;
        self.offer_commit(commit).await.map(|()| committed)
    }

    async fn claim(&self, claim: &Claim<'_>) -> Result<Claimed, StoreError> {
        claim.inputs.iter().for_each(|pending| lock(self.1).offer(claim.actor.kind(), "input", &pending.input));
        self.0.claim(claim).await
    }

    async fn renew(&self, leases: &[(ActorId, FencingToken)], length: Duration) -> Result<Vec<Renewed>, StoreError> {
        self.0.renew(leases, length).await
    }

    async fn due(&self, sweep: &Sweep<'_>) -> Result<Due, StoreError> {
        self.0.due(sweep).await
    }

    async fn notified(&self) -> Option<ActorId> {
        self.0.notified().await
    }

    async fn read(&self, actor: &ActorId, known: Option<CommitId>) -> Result<History, StoreError> {
        self.0.read(actor, known).await
    }

    async fn journal(&self, actor: &ActorId, from: u64, limit: usize) -> Result<Vec<String>, StoreError> {
        self.0.journal(actor, from, limit).await
    }

    async fn records(&self, listing: &Listing) -> Result<Vec<Row>, StoreError> {
        self.0.records(listing).await
    }

    async fn record(&self, key: &RecordKey) -> Result<Option<Record>, StoreError> {
        self.0.record(key).await
    }

    async fn indexes(&self, actors: &[ActorId]) -> Result<Vec<Vec<u8>>, StoreError> {
        self.0.indexes(actors).await
    }

    async fn reindex(&self, actor: &ActorId, last_commit: Option<CommitId>, index: &[u8]) -> Result<bool, StoreError> {
        self.0.reindex(actor, last_commit, index).await
    }

    async fn bookmarks(&self, adapter: &AdapterId) -> Result<BTreeMap<String, String>, StoreError> {
        self.0.bookmarks(adapter).await
    }

    async fn set_bookmark(&self, adapter: &AdapterId, key: &str, value: Option<&str>) -> Result<(), StoreError> {
        self.0.set_bookmark(adapter, key, value).await
    }

    async fn actors(&self, prefix: &str) -> Result<Vec<ActorId>, StoreError> {
        self.0.actors(prefix).await
    }
}
