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
}

impl Keys {
    pub fn new(prefix: &str) -> Result<Self, StoreError> {
        if prefix.is_empty() || prefix.contains(['{', '}']) {
            return Err(StoreError::Broken("the key prefix must not be empty or hold braces".into()));
        }
        Ok(Keys { prefix: prefix.to_owned() })
    }

    pub fn format(&self) -> String {
        format!("{}:format", self.prefix)
    }

    pub fn channel(&self) -> String {
        format!("{}:stirs", self.prefix)
    }

    pub fn bookmarks(&self) -> String {
        self.shared(Partition::FIRST, "bookmarks")
    }

    pub fn shared(&self, partition: Partition, name: &str) -> String {
        format!("{}:{{{}}}:{name}", self.prefix, partition.0)
    }

    pub fn own(&self, actor: &ActorId, name: &str) -> String {
        format!("{}:{{{}}}:{name}:{actor}", self.prefix, Partition::of(actor).0)
    }

    /// In the order that `actor.lua` names them.
    pub fn of(&self, actor: &ActorId) -> [String; 7] {
        let start = self.shared(Partition::of(actor), "");
        let (own, shared) =
            (|name| [start.as_str(), name, ":", actor.as_str()].concat(), |name| [start.as_str(), name].concat());
        [own("head"), shared("due"), own("inbox"), own("effects"), own("journal"), shared("actors"), own("once")]
    }
}
