//! The shared connection: made anew after a failure, and never used before the store's format is checked.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use baton_bot_core::ports::store::StoreError;
use redis::{Cmd, ErrorKind, FromRedisValue, RedisError, RedisResult, ServerErrorKind, Value};
use tokio::sync::OnceCell;

use super::dial::{Connection, Dialer};
use super::keys::{Keys, Partition};
use super::replies;
use super::scripts::Call;
use crate::{FORMAT, check_format};

const WAIT_MILLISECONDS: u32 = 1000;

/// Callers share one attempt to connect, and its failure.
type Attempt = Arc<OnceCell<Result<Connection, StoreError>>>;

pub struct Link {
    pub dialer: Dialer,
    pub keys: Keys,
    wait_for_replicas: u32,
    attempt: Mutex<Attempt>,
}

/// Whether a call waits for replicas, where that is turned on.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    ForReplicas,
    No,
}

impl Link {
    pub async fn open(dialer: Dialer, keys: Keys, wait_for_replicas: u32) -> Result<Self, StoreError> {
        let mut link = Link { dialer, keys, wait_for_replicas, attempt: Mutex::default() };
        link.attempt = Mutex::new(Arc::new(OnceCell::from(Ok(link.connect().await?))));
        Ok(link)
    }

    pub async fn command<T: FromRedisValue>(&self, at: Partition, command: &Cmd, wait: Wait) -> Result<T, StoreError> {
        self.using(async |connection| self.send(connection, at, command, wait).await).await
    }

    pub async fn script<T: FromRedisValue>(&self, call: &Call, wait: Wait) -> Result<T, StoreError> {
        self.using(async |connection| match self.send(connection, call.partition, &call.by_hash, wait).await {
            // A restart or fail-over empties the script cache, and sending the source fills it again.
            Err(error) if error.code() == Some("NOSCRIPT") => {
                self.send(connection, call.partition, &call.by_source(), wait).await
            }
            answer => answer,
        })
        .await
    }

    async fn using<T: FromRedisValue>(
        &self,
        call: impl AsyncFnOnce(&mut Connection) -> RedisResult<Value>,
    ) -> Result<T, StoreError> {
        let attempt = self.attempt().clone();
        let connection = attempt.get_or_init(|| Box::pin(self.connect())).await.clone();
        let answer = call(&mut connection.inspect_err(|_| self.abandon(&attempt))?).await.map_err(|error| {
            // The cluster client mends its own connections.
            let demoted = matches!(error.code(), Some("READONLY" | "MASTERDOWN" | "UNBLOCKED"));
            if !self.dialer.is_cluster() && (error.code().is_none() || demoted) {
                self.abandon(&attempt);
            }
            classify(error)
        })?;
        replies::parse(answer)
    }

    async fn send(&self, connection: &mut Connection, at: Partition, command: &Cmd, wait: Wait) -> RedisResult<Value> {
        if wait == Wait::No || self.wait_for_replicas == 0 {
            return connection.send(self.keys.start(at), command).await;
        }
        // WAIT covers only this connection's writes, and a repeated call makes none: the marker stands in for them.
        let (mut commands, marker) = (redis::pipe(), self.keys.shared(at, "waited"));
        commands.add_command(command.clone()).set(&marker, 1);
        commands.cmd("WAIT").arg(self.wait_for_replicas).arg(WAIT_MILLISECONDS);
        match <[Value; 3]>::try_from(connection.send_all(&marker, commands).await?) {
            Ok([answer, _, Value::Int(replicas)]) if replicas >= self.wait_for_replicas.into() => Ok(answer),
            _ => Err((ErrorKind::Client, "too few replicas confirmed the write").into()),
        }
    }

    async fn connect(&self) -> Result<Connection, StoreError> {
        let mut connection = self.dialer.dial(None).await.map_err(classify)?;
        let key = self.keys.format();
        let mut found = connection.send(&key, &Cmd::get(&key)).await.map_err(classify)?;
        if found == Value::Nil {
            found = connection.send(&key, Cmd::set(&key, FORMAT).arg("NX").arg("GET")).await.map_err(classify)?;
        }
        let found: Option<u32> =
            redis::from_redis_value(found).map_err(|_| StoreError::Broken(format!("the key {key} is not Baton's")))?;
        check_format(found.unwrap_or(FORMAT)).map(|()| connection)
    }

    fn attempt(&self) -> MutexGuard<'_, Attempt> {
        self.attempt.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn abandon(&self, failed: &Attempt) {
        let mut current = self.attempt();
        if Arc::ptr_eq(&current, failed) {
            *current = Attempt::default();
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
