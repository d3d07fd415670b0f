//! One request, with the rights of its token or hook as they are now.

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use baton_bot_core::access::Access;
use baton_bot_core::actor::Context;
use baton_bot_core::ids::{PlaceId, RequestId, TaskId, digest};
use baton_bot_core::place::Place;
use baton_bot_core::ports::adapter::Person;
use baton_bot_core::ports::store::KEY_LIFETIME;
use baton_bot_core::programs::{Ask, HookTerms, ProgramRequest, Receipt, ReturnAddress};
use baton_bot_core::rights::{AccessLevel, Requester};
use baton_bot_core::space::Space;
use baton_bot_core::tasks::{Caller, TaskError};
use baton_bot_core::text;
use baton_bot_core::time::Time;
use baton_bot_runtime::door::{Door, WholeTask, promptly};
use baton_bot_runtime::inspect;
use baton_bot_runtime::tasks::TaskReader;
use tokio::sync::SemaphorePermit;

use crate::problem::Problem;
use crate::setup::{Api, Grant, MAX_WAITING, Setup};
use crate::signature::Digest;
use crate::views::{Task, chat_of};

/// How long a stored request waits to be carried out, before it is answered with 202.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);
pub(crate) const KEY_HEADER: &str = "Idempotency-Key";
pub(crate) const MAX_KEY_BYTES: usize = 255;
pub(crate) const MAX_WAIT_SECONDS: u32 = 600;

#[derive(Clone)]
pub struct Call {
    pub(crate) api: Arc<Api>,
    pub(crate) setup: Arc<Setup>,
    pub(crate) access: Arc<Access>,
    pub(crate) grant: Grant,
    pub(crate) person: Person,
    pub(crate) caller: Caller,
    /// What it proved itself with. The command line on the store has none.
    token: Option<String>,
    pub(crate) key: Option<String>,
    /// Of the operation and its arguments.
    pub(crate) fingerprint: String,
}

pub(crate) fn random_key() -> Result<String, Problem> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(Problem::internal)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

impl Call {
    pub(crate) async fn by_token(api: &Arc<Api>, given: Option<&str>) -> Result<Call, Problem> {
        let setup = api.setup.current();
        let given = given.map(|given| Digest::of(given.as_bytes()));
        // All are compared, wherever the right one stands.
        let tokens = setup.options.tokens.iter().zip(&setup.digests);
        let found = tokens.filter(|(_, digest)| given.as_ref().is_some_and(|given| given.is_same(digest)));
        let Some(token) = found.fold(None, |first, (token, _)| first.or(Some(token))) else {
            let detail = "Send a token of the config as `Authorization: Bearer TOKEN`.";
            return Err(Problem::new(StatusCode::UNAUTHORIZED, detail).at("Authorization"));
        };
        Ok(Call { token: Some(token.secret.clone()), ..Call::by_grant(api, &token.grant).await? })
    }

    /// It reaches nothing yet.
    async fn new(api: &Arc<Api>, grant: &Grant) -> Result<Call, Problem> {
        let access = api.door.access().await?;
        let paired = access.members.iter().map(|member| &member.who.person).find(|person| person.id == grant.user);
        let name = access.people.name_of(&grant.user).or(paired.map(|person| &*person.name)).unwrap_or(&grant.name);
        Ok(Call {
            api: api.clone(),
            setup: api.setup.current(),
            person: Person { id: grant.user.clone(), name: name.into(), anonymous: false },
            access: access.clone(),
            grant: grant.clone(),
            caller: Caller::Chat(PlaceId::default()),
            token: None,
            key: None,
            fingerprint: String::new(),
        })
    }

    pub(crate) async fn by_operator(api: &Arc<Api>, grant: &Grant) -> Result<Call, Problem> {
        Ok(Call { caller: Caller::Operator, ..Call::new(api, grant).await? })
    }

    pub(crate) async fn by_grant(api: &Arc<Api>, grant: &Grant) -> Result<Call, Problem> {
        let mut call = Call::new(api, grant).await?;
        let places = Vec::from_iter(call.places().filter(|place| call.is_let_in(place)));
        let first = places.first().ok_or_else(|| Problem::forbidden(format!("{} is not let in.", grant.user)))?;
        // A caller sees all of the direct chat that it speaks in, so it speaks in none unless only that lets it in.
        let nowhere = PlaceId { chat: Default::default(), ..first.clone() };
        let who = call.requester(if call.is_let_in(&nowhere) { &nowhere } else { first });
        call.caller =
            Caller::Token { who, chats: places.iter().map(|place| call.access.origin(place).space()).collect() };
        Ok(call)
    }

    /// After a long wait, in which its token may have ended.
    pub(crate) async fn renewed(&self) -> Result<Call, Problem> {
        match &self.token {
            Some(token) => Call::by_token(&self.api, Some(token)).await,
            None => Call::by_grant(&self.api, &self.grant).await,
        }
    }

    /// It came from the command line on the bot's own machine.
    pub(crate) fn is_local(&self) -> bool {
        self.token.is_none()
    }

    pub(crate) fn door(&self) -> &Door {
        &self.api.door
    }

    pub(crate) fn now(&self) -> Time {
        self.door().clock.now()
    }

    pub(crate) fn judge<T>(&self, ask: impl FnOnce(Context<'_>) -> T) -> T {
        let space = &Space::default();
        ask(Context { now: self.now(), settings: &self.setup.settings, access: &self.access, space, children_here: 0 })
    }

    pub(crate) fn reader(&self) -> TaskReader<'_> {
        let (store, settings) = (&*self.door().store, &self.setup.settings);
        TaskReader { store, settings, access: &self.access, now: self.now(), caller: &self.caller }
    }

    pub(crate) fn requester(&self, place: &PlaceId) -> Requester {
        Requester { person: self.person.clone(), place: place.clone(), ..Requester::default() }
    }

    fn is_let_in(&self, place: &PlaceId) -> bool {
        self.judge(|cx| cx.access_level(&self.requester(place))) != AccessLevel::Stranger
    }

    fn places(&self) -> impl Iterator<Item = PlaceId> {
        self.grant.chats.iter().map(|chat| self.door().place(&self.grant.user.realm, chat))
    }

    /// The chat that a request names, or else the first.
    pub(crate) fn place(&self, chat: Option<&str>) -> Result<PlaceId, Problem> {
        let found = self.places().find(|place| chat.is_none_or(|chat| chat.trim() == chat_of(place)));
        let choices = || text::choices(self.places().take(10).map(|place| chat_of(&place)));
        let place =
            found.ok_or_else(|| Problem::forbidden(format!("This token reaches only {}.", choices())).at("chat"))?;
        match self.is_let_in(&place) {
            true => Ok(place),
            false => Err(Problem::forbidden(format!("{} is not let in there.", self.grant.user)).at("chat")),
        }
    }

    /// For reading what a chat holds. Says whether it is a group.
    pub(crate) async fn check_readable(&self, place: &PlaceId) -> Result<bool, Problem> {
        if self.door().is_group(place).await == Some(true) {
            return Ok(true);
        }
        let state: Place = promptly(inspect::read(&*self.door().store, &place.actor())).await?;
        match state.is_anothers(&self.grant.user) {
            true => Err(Problem::forbidden("That is another person's direct chat.").at("chat")),
            false => Ok(state.is_group()),
        }
    }

    pub(crate) fn visible(&self, found: Option<WholeTask>) -> Result<WholeTask, Problem> {
        Ok(found.filter(|(task, _)| self.judge(|cx| cx.may_see(&self.caller, task))).ok_or(TaskError::NotFound)?)
    }

    pub(crate) fn show(&self, (task, detail): &WholeTask) -> Task {
        Task::of(task, Some(detail), self.now())
    }

    pub(crate) fn check_text(&self, field: &str, text: &str) -> Result<(), Problem> {
        let most = self.setup.settings.limits.message_chars;
        if text.trim().is_empty() {
            Err(Problem::invalid(field, "It is empty."))
        } else if text.chars().count() > most {
            Err(Problem::invalid(field, format!("It is over the limit of {most} characters.")))
        } else {
            Ok(())
        }
    }

    /// Holds one of the places for long waits.
    pub(crate) fn begin_wait(&self, seconds: u32) -> Result<(Duration, SemaphorePermit<'_>), Problem> {
        if seconds > MAX_WAIT_SECONDS {
            return Err(Problem::invalid("wait", format!("A wait is at most {MAX_WAIT_SECONDS} seconds.")));
        }
        let busy =
            |_| Problem::new(StatusCode::TOO_MANY_REQUESTS, format!("{MAX_WAITING} requests are waiting already."));
        Ok((Duration::from_secs(seconds.into()), self.api.waiting.try_acquire().map_err(busy)?))
    }

    /// No two tokens share one.
    pub(crate) fn id_of(&self, key: &str) -> RequestId {
        RequestId::new(&digest(&format!("{}\n{}\n{key}", self.grant.name, self.grant.user))[..32])
    }

    pub(crate) fn request_id(&self) -> Result<RequestId, Problem> {
        Ok(self.id_of(&self.key.clone().map_or_else(random_key, Ok)?))
    }

    /// Each place drops repeats by itself, so no two may be given one id.
    pub(crate) fn task_id(request: &RequestId, place: &PlaceId) -> TaskId {
        TaskId::derived_from(&format!("{request} {place}"))
    }

    pub(crate) fn check_repeat(&self, fingerprint: &str) -> Result<(), Problem> {
        match fingerprint == self.fingerprint {
            true => Ok(()),
            false => Err(Problem::invalid(KEY_HEADER, "That key was used for another request.")),
        }
    }

    pub(crate) async fn store(&self, address: ReturnAddress, hook: Option<HookTerms>, ask: Ask) -> Result<(), Problem> {
        let group = self.door().is_group(&address.place).await;
        let by = self.requester(&address.place);
        let request = ProgramRequest { address, by, group, via: self.grant.name.clone(), hook, ask };
        self.door().submit(self.setup.redactor.all(request).map_err(Problem::internal)?).await?;
        Ok(())
    }

    /// The answer that an earlier request with this key got, if there was one.
    pub(crate) async fn was_answered(&self, id: &RequestId) -> Result<bool, Problem> {
        if self.key.is_none() {
            return Ok(false);
        }
        self.accept(self.door().receipt(id, Duration::ZERO).await?)
    }

    /// Has a place do something. Returns false if the request is stored, and has yet to be carried out.
    pub(crate) async fn ask(&self, id: &RequestId, place: &PlaceId, ask: Ask) -> Result<bool, Problem> {
        if self.was_answered(id).await? {
            return Ok(true);
        }
        let awaited_until = self.now() + PATIENCE;
        let kept_until = awaited_until + if self.key.is_some() { KEY_LIFETIME } else { PATIENCE };
        let fingerprint = self.fingerprint.clone();
        let address = ReturnAddress { place: place.clone(), id: id.clone(), fingerprint, awaited_until, kept_until };
        self.store(address, None, ask).await?;
        // It is stored, so a store that goes away now is no failure.
        self.accept(self.door().receipt(id, PATIENCE).await.unwrap_or_default())
    }

    fn accept(&self, receipt: Option<Receipt>) -> Result<bool, Problem> {
        let Some(Receipt { fingerprint, answer }) = receipt else { return Ok(false) };
        self.check_repeat(&fingerprint)?;
        answer?;
        Ok(true)
    }
}
