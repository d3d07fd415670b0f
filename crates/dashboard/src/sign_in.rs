//! A link is exchanged for a key, once. The store holds only the digests of both, so a key outlasts a restart.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use baton_bot_core::access::{Access, Code, Input, SignIn, SignInKind};
use baton_bot_core::effect::Envelope;
use baton_bot_core::tasks::Caller;
use baton_bot_runtime::Clock;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::visit::{Answer, Bot, Refusal, Visit};

const LINK_LIFETIME: Duration = Duration::from_secs(86_400);
/// A view of the access list may be a second old.
const FOR_A_VIEW: Duration = Duration::from_millis(1_500);
const FOR_A_STEP: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
struct Link {
    link: String,
}

pub fn routes() -> Router<Arc<Bot>> {
    Router::new().route("/sign-in", post(sign_in)).route("/sign-out", post(sign_out))
}

pub async fn operators_link(bot: &Bot) -> Result<String, Refusal> {
    let secret = new_secret()?;
    let (code, expires) = (Code::of(&secret), Clock::system().now() + LINK_LIFETIME);
    let link = SignIn { code: code.clone(), kind: SignInKind::Link, caller: Caller::Operator, expires };
    bot.runtime.tell(&Envelope::Access(Input::OfferSignIn { link, offer: None })).await?;
    // A gateway's link begins to work once a worker runs.
    wait_until(bot, FOR_A_STEP, |access| bot.holder(access, &code, SignInKind::Link).is_some()).await?;
    Ok(secret)
}

async fn sign_in(State(bot): State<Arc<Bot>>, Json(Link { link }): Json<Link>) -> Answer {
    let used = || Refusal::SignIn("That link has been used, or is too old.");
    let link = Code::of(&link);
    let is_unused = |access: &Access| bot.holder(access, &link, SignInKind::Link).is_some();
    if !is_unused(&*wait_until(&bot, FOR_A_VIEW, is_unused).await?) {
        return Err(used());
    }
    let secret = new_secret()?;
    let key = Code::of(&secret);
    bot.runtime.tell(&Envelope::Access(Input::SignIn { link: link.clone(), key: key.clone() })).await?;
    let access = wait_until(&bot, FOR_A_STEP, |access| !is_unused(access)).await?;
    // While the link still stands the exchange is on its way, and the key will work when it is done.
    let is_ours = is_unused(&access) || bot.holder(&access, &key, SignInKind::Key).is_some();
    if is_ours { Ok(Json(json!({ "key": secret }))) } else { Err(used()) }
}

async fn sign_out(visit: Visit) -> Answer {
    visit.bot.runtime.tell(&Envelope::Access(Input::SignOut(visit.key.clone()))).await?;
    Ok(Json(Value::Null))
}

/// After `patience` it gives the access list as it is.
async fn wait_until(bot: &Bot, patience: Duration, holds: impl Fn(&Access) -> bool) -> Result<Arc<Access>, Refusal> {
    let deadline = Instant::now() + patience;
    loop {
        let access = bot.runtime.access().await?;
        if holds(&access) || deadline <= Instant::now() {
            return Ok(access);
        }
        sleep(Duration::from_millis(50)).await;
    }
}

fn new_secret() -> Result<String, getrandom::Error> {
    Ok(format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?))
}
