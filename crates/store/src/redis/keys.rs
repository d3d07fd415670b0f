//! The names of keys: `PREFIX:{PARTITION}:…`, so that all of one actor's keys share a cluster slot.

use baton_bot_core::ids::ActorId;
use baton_bot_core::ports::store::StoreError;

pub const PARTITIONS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Partition(usize);

impl Partition {
    /// Holds what belongs to no actor.
    pub const FIRST: Partition = Partition(0);

    /// The top bits of 32-bit FNV-1a over the id and a zero byte, which spreads its last one. Part of the stored format.
    pub fn of(actor: &ActorId) -> Self {
        let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let hash = actor.as_str().bytes().chain([0]).fold(0x811c_9dc5, mix);
        Partition((hash >> (u32::BITS - PARTITIONS.ilog2())) as usize)
    }

    pub fn all() -> [Partition; PARTITIONS] {
        std::array::from_fn(Partition)
    }
}

pub struct Keys {
    prefix: String,
    starts: Vec<String>,
    records: Vec<[String; 4]>,
}

impl Keys {
    pub fn new(prefix: &str) -> Result<Self, StoreError> {
        if prefix.is_empty() || prefix.contains(['{', '}']) {
            return Err(StoreError::Broken("the key prefix must not be empty or hold braces".into()));
        }
        let starts = Vec::from_iter((0..PARTITIONS).map(|number| format!("{prefix}:{{{number}}}:")));
        let of_records = |start| ["rows", "details", "entries", "terms"].map(|name| format!("{start}{name}"));
        Ok(Keys { prefix: prefix.to_owned(), records: starts.iter().map(of_records).collect(), starts })
    }

    pub fn format(&self) -> String {
        format!("{}:format", self.prefix)
    }

    pub fn channel(&self) -> String {
        format!("{}:notify", self.prefix)
    }

    pub fn channel_of_format_1(&self) -> String {
        format!("{}:stirs", self.prefix)
    }

    pub fn bookmarks(&self) -> String {
        self.shared(Partition::FIRST, "bookmarks")
    }

    /// How each of a partition's keys begins, which is enough to find its cluster slot.
    pub fn start(&self, partition: Partition) -> &str {
        &self.starts[partition.0]
    }

    pub fn shared(&self, partition: Partition, name: &str) -> String {
        [self.start(partition), name].concat()
    }

    /// A partition's records, in the order that `actor.lua` names them.
    pub fn records(&self, partition: Partition) -> &[String; 4] {
        &self.records[partition.0]
    }

    /// The one of those that says which records there are.
    pub fn entries(&self, partition: Partition) -> &String {
        &self.records(partition)[2]
    }

    pub fn own(&self, actor: &ActorId, name: &str) -> String {
        self.own_in(Partition::of(actor), actor, name)
    }

    pub fn all_own(&self, actor: &ActorId) -> [String; 6] {
        ["head", "inbox", "effects", "journal", "once", "index"].map(|name| self.own(actor, name))
    }

    fn own_in(&self, partition: Partition, actor: &ActorId, name: &str) -> String {
        [self.start(partition), name, ":", actor.as_str()].concat()
    }

    /// In the order that `actor.lua` names them.
    pub fn of(&self, actor: &ActorId) -> [String; 7] {
        let partition = Partition::of(actor);
        let own = |name| self.own_in(partition, actor, name);
        let shared = |name| self.shared(partition, name);
        [own("head"), shared("due"), own("inbox"), own("effects"), own("journal"), shared("actors"), own("once")]
    }
}
