//! The Lua scripts, and how arguments are laid out for them.

use std::sync::LazyLock;
use std::time::Duration;

use baton_bot_core::ids::EffectId;
use baton_bot_core::ports::store::{Commit, DedupKey, Guess, Hold, KEY_LIFETIME, PendingInput};
use redis::{Arg, Cmd, ToRedisArgs};

use super::keys::Partition;
use super::{millis, records};
use crate::head::END_OF_TIME;
use baton_bot_core::ports::records::{Record, RecordChange};

pub struct Script {
    source: &'static str,
    hash: LazyLock<String>,
}

// With a `#!lua` line, Redis refuses a script up front when it cannot write, rather than halfway.
macro_rules! scripts {
    ($($name:ident = $file:literal, $flags:literal;)*) => {$(
        pub static $name: Script = Script {
            source: concat!("#!lua", $flags, "\n", include_str!("lua/actor.lua"), include_str!($file)),
            hash: LazyLock::new(|| redis::Script::new($name.source).get_hash().to_owned()),
        };
    )*};
}

scripts! {
    APPEND = "lua/append.lua", "";
    CLAIM = "lua/claim.lua", "";
    COMMIT = "lua/commit.lua", "";
    RENEW = "lua/renew.lua", "";
    BOOKMARK = "lua/bookmark.lua", "";
    RESTORE = "lua/restore.lua", "";
    REINDEX = "lua/reindex.lua", "";
    RAISE = "lua/raise.lua", "";
    LOCK = "lua/lock.lua", " flags=allow-oom";
    HOLDER = "lua/holder.lua", " flags=no-writes";
    DUE = "lua/due.lua", " flags=no-writes";
    READ = "lua/read.lua", " flags=no-writes";
    RECORDS = "lua/records.lua", " flags=no-writes";
    LOCATE = "lua/locate.lua", " flags=no-writes";
    RECORD = "lua/record.lua", " flags=no-writes";
    DUMP = "lua/dump.lua", " flags=no-writes";
}

pub struct Call {
    script: &'static Script,
    pub partition: Partition,
    pub by_hash: Cmd,
}

impl Script {
    pub fn call(&'static self, partition: Partition, keys: &[impl AsRef<str>]) -> Call {
        let mut by_hash = Cmd::with_capacity(64, 2048);
        by_hash.arg("EVALSHA").arg(&*self.hash).arg(keys.len());
        for key in keys {
            by_hash.arg(key.as_ref());
        }
        Call { script: self, partition, by_hash }
    }
}

impl Call {
    /// A tuple or list gives one argument for each of its parts.
    pub fn with(mut self, arguments: impl ToRedisArgs) -> Self {
        self.by_hash.arg(arguments);
        self
    }

    /// `None` is sent as empty text.
    pub fn maybe(self, argument: Option<impl ToRedisArgs>) -> Self {
        match argument {
            Some(argument) => self.with(argument),
            None => self.with(""),
        }
    }

    /// A count and the arguments, as `pour` takes them. Each row is one argument, or a tuple of some.
    pub fn poured(self, rows: impl IntoIterator<Item: ToRedisArgs, IntoIter: Clone>) -> Self {
        let rows = rows.into_iter();
        let count: usize = rows.clone().map(|row| row.num_of_args()).sum();
        rows.fold(self.with(count), Call::with)
    }

    /// A count and the inputs, as `admit` takes them.
    pub fn bringing(self, inputs: &[PendingInput]) -> Self {
        let call = self.with(inputs.len());
        inputs.iter().fold(call, |call, PendingInput { dedup_key, input }| call.with_input(dedup_key, input))
    }

    pub fn with_input(self, dedup_key: &DedupKey, input: &str) -> Self {
        match dedup_key {
            DedupKey::Key(key) => self.with((input, "key", key, millis(KEY_LIFETIME))),
            DedupKey::Sequence { sender, number } => self.with((input, "sequence", sender.as_str(), padded(*number))),
        }
    }

    /// One change, as `change_records` takes it.
    pub fn putting(self, record: &Record) -> Self {
        let detail = record.detail.as_ref();
        self.with((record.key.as_str(), records::entry(record), &record.row, detail.is_some())).maybe(detail)
    }

    fn changing(self, changes: &[RecordChange]) -> Self {
        changes.iter().fold(self.with(changes.len()), |call, change| match change {
            RecordChange::Put(record) => call.putting(record),
            RecordChange::Delete(key) => call.with((key.as_str(), "", "", false, "")),
        })
    }

    /// All that `stands` takes.
    pub fn guessing(self, guess: Option<&Guess>) -> Self {
        let Some(Guess { replica, last_commit, envelopes }) = guess else { return self.with("") };
        let call = self.with(("guess", replica.as_str())).maybe(last_commit.map(|id| id.0)).with(envelopes.len());
        envelopes.iter().fold(call, |call, (sender, number)| call.with((sender.as_str(), padded(*number))))
    }

    /// All that `apply` takes.
    pub fn applying(self, commit: &Commit<'_>) -> Self {
        let (hold, length) = match commit.hold {
            Hold::Keep(length) => ("keep", length),
            Hold::ReleaseIfNoInput(length) => ("if_input", length),
            Hold::Release => ("release", Duration::ZERO),
        };
        self.bringing(commit.inputs)
            .with(commit.erase)
            .with(commit.index)
            .poured(commit.events)
            .poured(commit.snapshot.map(|snapshot| ("folded", snapshot.events, "snapshot", &snapshot.state)))
            .poured(effect_fields(commit.effects))
            .poured(commit.done.iter().map(|id| id.0))
            .changing(commit.records)
            .maybe(commit.effects.iter().map(|(id, _)| *id).max().map(padded))
            .maybe(commit.wake_at.map(|at| at.min(END_OF_TIME).0))
            .with((commit.queue.as_str(), hold, millis(length)))
    }

    pub fn by_source(&self) -> Cmd {
        self.evaluating(self.script.source)
    }

    /// In the form that a full Redis takes, for as long as the reserve lasts.
    pub fn using_reserve(&self) -> Cmd {
        let body = self.script.source.split_once('\n').map_or("", |(_, body)| body);
        self.evaluating(&format!("#!lua flags=allow-oom\n{}{body}", include_str!("lua/reserve.lua")))
    }

    fn evaluating(&self, source: &str) -> Cmd {
        let mut command = redis::cmd("EVAL");
        command.arg(source);
        for argument in self.by_hash.args_iter().skip(2) {
            if let Arg::Simple(bytes) = argument {
                command.arg(bytes);
            }
        }
        command
    }
}

/// Padded, so that Lua can compare two as text.
pub fn padded(id: EffectId) -> String {
    format!("{:020}", id.0)
}

pub fn effect_fields(effects: &[(EffectId, String)]) -> impl Iterator<Item = (u64, &str)> + Clone {
    effects.iter().map(|(id, body)| (id.0, body.as_str()))
}
