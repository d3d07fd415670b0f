//! Dead letters and quarantine. They hold words from every chat, so they are for the operator alone.

use axum::Json;
use baton_bot_core::access::{DeadLetter, Input};
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::ActorId;
use baton_bot_core::tasks::Caller;
use baton_bot_runtime::quarantine::{self, Quarantined, ReleaseError};
use serde_json::{Value, json};

use super::Id;
use crate::visit::{Answer, Refusal, Visit};

const MAX_QUARANTINED: usize = 200;

fn check_operator(visit: &Visit) -> Result<(), Refusal> {
    let refusal = || Refusal::Forbidden("This is for the operator, on `baton run --dashboard`.".into());
    if visit.caller == Caller::Operator { Ok(()) } else { Err(refusal()) }
}

fn find<'a>(visit: &'a Visit, id: &str) -> Result<&'a DeadLetter, Refusal> {
    check_operator(visit)?;
    visit.access.dead_letters.iter().find(|letter| letter.id() == id).ok_or(Refusal::NotFound("dead letter"))
}

pub(super) async fn list(visit: Visit) -> Answer {
    check_operator(&visit)?;
    let set_aside = quarantine::list(&*visit.bot.store).await?;
    let letter = |letter: &DeadLetter| {
        let DeadLetter { place, why, text, at, again } = letter;
        json!({ "id": letter.id(), "chat": place.space(), "why": why, "text": text, "at": at, "can_resend": again.is_some() })
    };
    let actor = |Quarantined { actor, cause }: &Quarantined| json!({ "id": actor, "cause": cause });
    Ok(Json(json!({
        "letters": Value::from_iter(visit.access.dead_letters.iter().rev().map(letter)),
        "quarantined": Value::from_iter(set_aside.iter().take(MAX_QUARANTINED).map(actor)),
        "unlisted": set_aside.len().saturating_sub(MAX_QUARANTINED),
    })))
}

pub(super) async fn send_again(visit: Visit, which: Json<Id<String>>) -> Answer {
    match visit.bot.runtime.send_again(find(&visit, &which.id)?).await? {
        true => Ok(Json(Value::Null)),
        false => Err(Refusal::Conflict("Too little of it was kept to send it again.".into())),
    }
}

pub(super) async fn drop_letter(visit: Visit, which: Json<Id<String>>) -> Answer {
    let id = find(&visit, &which.id)?.id();
    visit.bot.runtime.tell(&Envelope::Access(Input::DropDeadLetter(id))).await?;
    Ok(Json(Value::Null))
}

pub(super) async fn release(visit: Visit, which: Json<Id<ActorId>>) -> Answer {
    check_operator(&visit)?;
    match quarantine::release(&*visit.bot.store, &which.id).await {
        Ok(()) => Ok(Json(Value::Null)),
        Err(ReleaseError::Store(error)) => Err(error.into()),
        Err(stays) => Err(Refusal::Conflict(format!("Not released: {stays}"))),
    }
}
