//! One request of a signed-in browser, and the ways in which it can be refused.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::{FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use baton_bot_core::access::{Access, Code, SignInKind};
use baton_bot_core::ports::store::{Store, StoreError};
use baton_bot_core::tasks::{Caller, TaskError};
use baton_bot_runtime::inspect::LoadError;
use baton_bot_runtime::tasks::{ReadError, TaskReader};
use baton_bot_runtime::{Clock, Runtime, Services, TellError};
use serde_json::Value;

use crate::guard;

const PATIENCE: Duration = Duration::from_secs(20);

pub type Answer = Result<Json<Value>, Refusal>;

pub struct Bot {
    pub runtime: Arc<Runtime>,
    pub store: Arc<dyn Store>,
    /// Only where it listens on loopback.
    pub admits_operator: bool,
}

pub struct Visit {
    pub bot: Arc<Bot>,
    pub services: Arc<Services>,
    pub access: Arc<Access>,
    pub caller: Caller,
    pub key: Code,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    SignIn(&'static str),
    #[error("That {0} is no longer kept, or is not yours to see.")]
    NotFound(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Unavailable(String),
}

impl Bot {
    /// Whose link or key this is, if it is good here.
    pub fn holder(&self, access: &Access, code: &Code, kind: SignInKind) -> Option<Caller> {
        let caller = access.signed_in(code, kind, Clock::system().now())?;
        (self.admits_operator || *caller != Caller::Operator).then(|| caller.clone())
    }
}

impl Visit {
    /// Every read and every action goes through this, and so through the core's rights.
    pub fn reader(&self) -> TaskReader<'_> {
        let Visit { bot, services, access, caller, .. } = self;
        TaskReader { store: &*bot.store, settings: &services.settings, access, now: Clock::system().now(), caller }
    }
}

impl FromRequestParts<Arc<Bot>> for Visit {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, bot: &Arc<Bot>) -> Result<Self, Refusal> {
        let signed_out = || Refusal::SignIn("This browser is not signed in.");
        let shown = guard::text(&head.headers, header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
        let key = Code::of(shown.ok_or_else(signed_out)?);
        let access = bot.runtime.access().await?;
        let caller = bot.holder(&access, &key, SignInKind::Key).ok_or_else(signed_out)?;
        let visit = Visit { bot: bot.clone(), services: bot.runtime.services(), access, caller, key };
        let is_let_in = visit.reader().judge(|cx| cx.is_let_in(&visit.caller));
        if is_let_in { Ok(visit) } else { Err(signed_out()) }
    }
}

/// The page is told that the store is away, rather than left waiting.
pub async fn in_time(request: Request, next: Next) -> Response {
    let late = |_| Refusal::Unavailable("Baton did not finish that in time.".into()).into_response();
    tokio::time::timeout(PATIENCE, next.run(request)).await.unwrap_or_else(late)
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self {
            Refusal::SignIn(_) => StatusCode::UNAUTHORIZED,
            Refusal::NotFound(_) => StatusCode::NOT_FOUND,
            Refusal::Forbidden(_) => StatusCode::FORBIDDEN,
            Refusal::Invalid(_) => StatusCode::BAD_REQUEST,
            Refusal::Conflict(_) => StatusCode::CONFLICT,
            Refusal::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, self.to_string()).into_response()
    }
}

macro_rules! unavailable {
    ($($error:ty),*) => {$(
        impl From<$error> for Refusal {
            fn from(error: $error) -> Self {
                Refusal::Unavailable(error.to_string())
            }
        }
    )*};
}

unavailable!(StoreError, LoadError, TellError, getrandom::Error, tokio::task::JoinError);

impl From<TaskError> for Refusal {
    fn from(error: TaskError) -> Self {
        match error {
            TaskError::NotFound => Refusal::NotFound("task"),
            forbidden => Refusal::Forbidden(forbidden.to_string()),
        }
    }
}

impl From<ReadError> for Refusal {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Task(error) => error.into(),
            ReadError::Store(error) => error.into(),
        }
    }
}
