//! The shared connection: made anew after a failure or a fail-over, and used only while the store's format is ours.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ports::store::StoreError;
use baton_bot_core::record::FORMAT;
use parking_lot::Mutex;
use redis::{Cmd, ErrorKind, FromRedisValue, RedisError, RedisResult, ServerErrorKind, Value};
use tokio::sync::OnceCell;
use tokio::time::Instant;

use super::dial::{Connection, Dialer};
use super::keys::{Keys, Partition};
use super::replies;
use super::scripts::{self, Call};
use crate::format::{check_readable, check_writable};

/// What the format key holds until an import has ended.
pub const IMPORTING: &str = "importing";
const WAIT_MILLISECONDS: u32 = 1000;
/// In a cluster no script can see the format key, so it is read again when this long has passed.
const FORMAT_TRUSTED_FOR: Duration = Duration::from_secs(1);

/// Redis counts as full for this long after it has refused a write.
const FULL_FOR: Duration = Duration::from_secs(2);
/// `SET KEY 1`, as a full Redis takes it.
const MARK: &str = "#!lua flags=allow-oom\nreturn redis.call('SET', KEYS[1], 1)";

/// Callers share one attempt to connect, and its failure.
type Attempt = Arc<OnceCell<Result<Connection, StoreError>>>;

pub struct Link {
    pub dialer: Dialer,
    pub keys: Keys,
    wait_for_replicas: u32,
    attempt: Mutex<Attempt>,
    /// When the store was last found to have our format.
    format_checked: Mutex<Option<Instant>>,
    found_full: Mutex<Option<Instant>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    /// A write that may be lost, and so waits for no replica.
    Renew,
    Write,
    /// Part of a migration or an import, and so made whatever the format.
    Maintain,
}

impl Link {
    /// Records the format in a new store, and refuses a newer one.
    pub async fn open(dialer: Dialer, keys: Keys, wait_for_replicas: u32) -> Result<Self, StoreError> {
        let link = Link {
            dialer,
            keys,
            wait_for_replicas,
            attempt: Mutex::default(),
            format_checked: Mutex::default(),
            found_full: Mutex::default(),
        };
        match link.format().await {
            // Another import may follow. All other calls are refused.
            Ok(_) | Err(StoreError::UnfinishedImport) => Ok(link),
            Err(error) => Err(error),
        }
    }

    pub async fn command<T: FromRedisValue>(
        &self,
        at: Partition,
        command: &Cmd,
        access: Access,
    ) -> Result<T, StoreError> {
        self.check_format(access).await?;
        self.using(async |connection| self.send(connection, at, command, access).await).await
    }

    pub async fn script<T: FromRedisValue>(&self, call: &Call, access: Access) -> Result<T, StoreError> {
        self.check_format(access).await?;
        self.using(async |connection| self.run(connection, call, access).await).await
    }

    async fn run(&self, connection: &mut Connection, call: &Call, access: Access) -> RedisResult<Value> {
        let failed_with = |answer: &RedisResult<Value>, code| answer.as_ref().is_err_and(|e| e.code() == Some(code));
        let mut answer = self.send(connection, call.partition, &call.by_hash, access).await;
        // A restart or fail-over empties the script cache, and sending the source fills it again.
        if failed_with(&answer, "NOSCRIPT") {
            answer = Box::pin(self.send(connection, call.partition, &call.by_source(), access)).await;
        }
        // Erasing takes writes too: the command, its approval and its answer.
        if failed_with(&answer, "OOM") && access != Access::Maintain {
            *self.found_full.lock() = Some(Instant::now());
            answer = Box::pin(self.send(connection, call.partition, &call.using_reserve(), access)).await;
        }
        answer
    }

    pub fn is_full(&self) -> bool {
        self.found_full.lock().is_some_and(|at| at.elapsed() < FULL_FOR)
    }

    /// Counts none where the ACL forbids asking.
    pub async fn subscribers(&self, channel: &str) -> Result<u64, StoreError> {
        let count =
            async |connection: &mut Connection| Ok(Value::Int(connection.subscribers(channel).await?.cast_signed()));
        match self.using(count).await {
            Err(StoreError::Broken(_)) => Ok(0),
            counted => counted,
        }
    }

    /// Asks the store for its format, which is one that we can read.
    pub async fn format(&self) -> Result<u32, StoreError> {
        let found = self.read_format().await;
        *self.format_checked.lock() = (found == Ok(FORMAT)).then(Instant::now);
        found
    }

    pub async fn set_format(&self, value: impl redis::ToSingleRedisArg) -> Result<(), StoreError> {
        *self.format_checked.lock() = None;
        self.on_format_key(&Cmd::set(self.keys.format(), value)).await
    }

    pub async fn raise_format(&self, from: u32) -> Result<(), StoreError> {
        let call = scripts::RAISE.call(Partition::FIRST, &[self.keys.format()]).with(from);
        self.on_format_key(&call.by_source()).await
    }

    async fn read_format(&self) -> Result<u32, StoreError> {
        let key = self.keys.format();
        let mut found: Option<String> = self.on_format_key(&Cmd::get(&key)).await?;
        if found.is_none() {
            found = self.on_format_key(Cmd::set(&key, FORMAT).arg("NX").arg("GET")).await?;
        }
        let format = match found.as_deref() {
            None => FORMAT,
            Some(IMPORTING) => return Err(StoreError::UnfinishedImport),
            Some(text) => text.parse().map_err(|_| StoreError::Broken(format!("the key {key} is not Baton's")))?,
        };
        check_readable(format).map(|()| format)
    }

    /// The format key lies in no partition's slot.
    async fn on_format_key<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, StoreError> {
        self.using(async |connection| connection.send(&self.keys.format(), command).await).await
    }

    async fn check_format(&self, access: Access) -> Result<(), StoreError> {
        if access == Access::Maintain {
            return Ok(());
        }
        if let Some(checked) = &mut *self.format_checked.lock() {
            if checked.elapsed() < FORMAT_TRUSTED_FOR {
                return Ok(());
            }
            // One call asks, and those beside it go on.
            *checked = Instant::now();
        }
        let found = Box::pin(self.format()).await?;
        if access == Access::Read { Ok(()) } else { check_writable(found) }
    }

    async fn using<T: FromRedisValue>(
        &self,
        call: impl AsyncFnOnce(&mut Connection) -> RedisResult<Value>,
    ) -> Result<T, StoreError> {
        let (attempt, mut connection) = self.connection().await?;
        let answer = call(&mut connection).await.map_err(|error| {
            // The cluster client mends its own connections.
            let demoted = matches!(error.code(), Some("READONLY" | "MASTERDOWN" | "UNBLOCKED"));
            if !self.dialer.is_cluster() && (error.code().is_none() || demoted) {
                self.abandon(&attempt);
            }
            classify(error)
        })?;
        // The old primary confirms writes that its successor will never see.
        if self.dialer.is_replaced(&connection).await.map_err(classify)? {
            self.abandon(&attempt);
            return Err(StoreError::Unavailable("Sentinel has replaced the primary".into()));
        }
        replies::parse(answer)
    }

    async fn connection(&self) -> Result<(Attempt, Connection), StoreError> {
        loop {
            let attempt = self.attempt.lock().clone();
            let dial = || Box::pin(async { self.dialer.dial(None).await.map_err(classify) });
            let connection = attempt.get_or_init(dial).await.clone().inspect_err(|_| self.abandon(&attempt))?;
            if !self.dialer.is_replaced(&connection).await.map_err(classify)? {
                return Ok((attempt, connection));
            }
            self.abandon(&attempt);
        }
    }

    async fn send(
        &self,
        connection: &mut Connection,
        at: Partition,
        command: &Cmd,
        access: Access,
    ) -> RedisResult<Value> {
        if matches!(access, Access::Read | Access::Renew) || self.wait_for_replicas == 0 {
            return connection.send(self.keys.start(at), command).await;
        }
        // WAIT covers only this connection's writes, and a repeated call makes none: the marker stands in for them.
        let marker = self.keys.shared(at, "waited");
        let mut commands = redis::pipe();
        commands.add_command(command.clone());
        if self.is_full() {
            commands.cmd("EVAL").arg(MARK).arg(1).arg(&marker);
        } else {
            commands.set(&marker, 1);
        }
        commands.cmd("WAIT").arg(self.wait_for_replicas).arg(WAIT_MILLISECONDS);
        match <[Value; 3]>::try_from(connection.send_all(&marker, commands).await?) {
            Ok([answer, _, Value::Int(replicas)]) if replicas >= self.wait_for_replicas.into() => Ok(answer),
            _ => Err((ErrorKind::Client, "too few replicas confirmed the write").into()),
        }
    }

    fn abandon(&self, failed: &Attempt) {
        let mut current = self.attempt.lock();
        if Arc::ptr_eq(&current, failed) {
            *current = Attempt::default();
            *self.format_checked.lock() = None;
        }
    }
}

fn classify(error: RedisError) -> StoreError {
    use ServerErrorKind::{CrossSlot, Moved, NoPerm, ResponseError};
    let text = error.to_string();
    let lasting = match error.kind() {
        ErrorKind::AuthenticationFailed | ErrorKind::InvalidClientConfig | ErrorKind::Server(NoPerm | CrossSlot) => {
            true
        }
        ErrorKind::Server(ResponseError) => !text.contains("max number of clients"),
        ErrorKind::Server(Moved) => return StoreError::Unavailable(format!("{text} (is this Redis a cluster?)")),
        _ => matches!(error.code(), Some("NOAUTH" | "WRONGPASS" | "WRONGTYPE")),
    };
    if lasting { StoreError::Broken(text) } else { StoreError::Unavailable(text) }
}
