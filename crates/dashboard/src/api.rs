//! What the page asks for. Each request reads a bounded number of actors, and changes one only by a letter.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use baton_bot_core::access::Access;
use baton_bot_core::actor::Actor;
use baton_bot_core::command::AgentsAction;
use baton_bot_core::ids::{ActorId, BriefId, PlaceId, SessionId};
use baton_bot_core::place::{Child, Place};

use baton_bot_core::ports::store::StoreError;
use baton_bot_core::session::Session;
use baton_bot_core::space::Space;
use baton_bot_runtime::inspect::{self, LoadError};
use baton_bot_runtime::{Clock, TellError};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Bot, probes, views};

/// The page asks for places ten times as often as for spaces.
const MAX_PLACES: usize = 200;
const MAX_SPACES: usize = 2_000;
const LOG_TAIL_BYTES: u64 = 64_000;
const MAX_BODY_BYTES: usize = 64_000;

type Of = State<Arc<Bot>>;
type Answer = Result<Json<Value>, Refusal>;

pub fn routes(bot: Bot) -> Router {
    Router::new()
        .route("/api/health", get(async |bot: Of| Json(probes::troubles(&bot.runtime.health()))))
        .route("/api/places", get(places))
        .route("/api/session", get(session))
        .route("/api/child", get(child))
        .route("/api/steer", post(steer))
        .route("/api/stop", post(stop))
        .route("/api/handoffs", get(handoffs))
        .route("/api/brief", get(brief))
        .route("/api/cost", get(cost))
        .route("/api/dead-letters", get(dead_letters))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(Arc::new(bot))
}

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("That {0} is no longer kept.")]
    Gone(&'static str),
    #[error("That child has finished.")]
    Finished,
    #[error("A steer needs some text.")]
    Empty,
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Tell(#[from] TellError),
    #[error("The log cannot be read: {0}")]
    Log(#[from] std::io::Error),
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self {
            Refusal::Gone(_) => StatusCode::NOT_FOUND,
            Refusal::Finished => StatusCode::CONFLICT,
            Refusal::Empty => StatusCode::BAD_REQUEST,
            Refusal::Load(_) | Refusal::Store(_) | Refusal::Tell(_) | Refusal::Log(_) => {
                StatusCode::SERVICE_UNAVAILABLE
            }
        };
        (status, self.to_string()).into_response()
    }
}

#[derive(Deserialize)]
struct Search {
    /// Part of a chat's id.
    #[serde(default)]
    filter: String,
}

#[derive(Deserialize)]
struct WhichChild {
    place: String,
    id: String,
}

#[derive(Deserialize)]
struct WhichSession {
    session: SessionId,
}

#[derive(Deserialize)]
struct WhichBrief {
    session: SessionId,
    id: BriefId,
}

#[derive(Deserialize)]
struct Steer {
    #[serde(flatten)]
    which: WhichChild,
    text: String,
}

impl Bot {
    /// Shows the first `max` actors that match, and says how many more do.
    async fn list<A: Actor>(&self, prefix: &str, search: &Search, max: usize, show: fn(Vec<A>) -> Value) -> Answer {
        let mut ids = self.store.actors(prefix).await?;
        ids.retain(|id| id.as_str().strip_prefix(prefix).is_some_and(|name| name.contains(search.filter.trim())));
        let unread = ids.split_off(max.min(ids.len())).len();
        let actors = inspect::read_each(&*self.store, ids).await?.into_iter().map(|(_, actor)| actor).collect();
        Ok(Json(json!({ "items": show(actors), "unread": unread })))
    }

    async fn find(&self, which: &WhichChild) -> Result<(PlaceId, Child), Refusal> {
        let place: Place = inspect::read(&*self.store, &ActorId::new(format!("place/{}", which.place))).await?;
        let child = place.roster.children.into_iter().find(|child| child.session.short() == which.id);
        Ok((place.here, child.ok_or(Refusal::Gone("child"))?))
    }

    async fn direct(&self, which: &WhichChild, action: impl FnOnce(&Child) -> AgentsAction) -> Answer {
        let (place, child) = self.find(which).await?;
        if !child.is_unfinished() {
            return Err(Refusal::Finished);
        }
        self.runtime.tell(&child.operators_envelope(&place, action(&child))).await?;
        Ok(Json(Value::Null))
    }
}

async fn places(bot: Of, search: Query<Search>) -> Answer {
    bot.list("place/", &search, MAX_PLACES, |places| views::places(places, Clock::system().now())).await
}

async fn handoffs(bot: Of, search: Query<Search>) -> Answer {
    bot.list::<Space>("space/any/", &search, MAX_SPACES, views::handoffs).await
}

async fn cost(bot: Of, search: Query<Search>) -> Answer {
    bot.list::<Space>("space/any/", &search, MAX_SPACES, views::cost).await
}

async fn dead_letters(bot: Of, search: Query<Search>) -> Answer {
    let access: Access = inspect::read(&*bot.store, &ActorId::access()).await?;
    Ok(Json(json!({ "items": views::dead_letters(&access, search.filter.trim()), "unread": 0 })))
}

async fn session(bot: Of, which: Query<WhichSession>) -> Answer {
    let session: Session = inspect::read(&*bot.store, &which.session.actor()).await?;
    let (agent, spent) = (&session.agent, session.spent.summary());
    Ok(Json(
        json!({ "profile": agent.profile, "model": agent.model, "spent": spent, "log": inspect::summary(&session.context) }),
    ))
}

async fn child(bot: Of, which: Query<WhichChild>) -> Answer {
    let (place, child) = bot.find(&which).await?;
    let log = match inspect::log_tail(&bot.data_dir, &child, LOG_TAIL_BYTES).await? {
        Some(log) => log,
        None => inspect::summary(&inspect::read::<Session>(&*bot.store, &child.session.actor()).await?.context),
    };
    Ok(Json(json!({ "child": views::child(&place, &child, Clock::system().now()), "log": log })))
}

async fn steer(bot: Of, Json(Steer { which, text }): Json<Steer>) -> Answer {
    if text.trim().is_empty() {
        return Err(Refusal::Empty);
    }
    bot.direct(&which, |child| AgentsAction::steer(child.number.clone(), text, false)).await
}

async fn stop(bot: Of, which: Json<WhichChild>) -> Answer {
    bot.direct(&which, |child| AgentsAction::Stop(Some(child.number.clone()))).await
}

async fn brief(bot: Of, which: Query<WhichBrief>) -> Answer {
    let brief = inspect::brief(&*bot.store, &which.session, &which.id).await?.ok_or(Refusal::Gone("brief"))?;
    let lineage: Vec<_> = brief.lineage.iter().rev().map(SessionId::short).collect();
    Ok(Json(json!({ "purpose": brief.purpose, "lineage": lineage, "text": brief.text })))
}
