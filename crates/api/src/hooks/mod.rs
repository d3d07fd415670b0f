//! Hooks. A delivery is proven, then read, then stored, and only then answered. It waits for nothing else.

mod payloads;
pub mod redelivery;
pub mod when;

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode};
use baton_bot_core::delegation::Commission;
use baton_bot_core::ids::{PlaceId, RequestId, Term};
use baton_bot_core::ports::adapter::{Attachment, Quote};
use baton_bot_core::ports::records::Listing;
use baton_bot_core::programs::{Ask, HookTerms, NewTask, ReturnAddress};
use baton_bot_core::record;
use baton_bot_core::tasks::{Caller, TaskRecord};
use baton_bot_core::time::Time;
use baton_bot_runtime::door::promptly;
use futures::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use serde_json::Value;

use self::payloads::{Bearing, Delivery};
use crate::call::Call;
use crate::problem::Problem;
use crate::setup::{Api, Hook, HookKind};
use crate::signature::{bearer, header, is_from_github, is_same, is_standard};

/// Of one group of alerts.
const AT_ONCE: usize = 16;
/// Several repositories can have a branch of one name.
const MAX_NAMESAKES: usize = 20;

/// What senders show in their logs.
#[derive(Serialize)]
pub(crate) struct Taken {
    /// Repeats among them start nothing.
    stored: usize,
    /// Those that `when` left out, and those with nothing to do.
    ignored: usize,
}

pub(crate) async fn take(api: &Arc<Api>, hook: &Hook, headers: &HeaderMap, body: &[u8]) -> Result<Taken, Problem> {
    let (is_proven, proof) = match hook.kind {
        HookKind::GitHub => (is_from_github(&hook.key, headers, body), "X-Hub-Signature-256"),
        HookKind::Standard => (is_standard(&hook.key, headers, body, api.door.clock.now()), "webhook-signature"),
        HookKind::Alertmanager => {
            (bearer(headers).is_some_and(|given| is_same(given.as_bytes(), &hook.key)), "Authorization")
        }
    };
    if !is_proven {
        return Err(
            Problem::new(StatusCode::UNAUTHORIZED, "It is missing, out of date, or from another secret.").at(proof)
        );
    }
    api.throttle.take(format!("hook {}", hook.grant.name), api.setup.current().options.requests_per_second)?;
    let deliveries = read(hook.kind, headers, body)?;
    let call = Call::by_grant(api, &hook.grant).await?;
    let intake = Intake { hook, place: call.place(None)?, call };
    let taking = Vec::from_iter(deliveries.into_iter().map(|delivery| intake.take(delivery)));
    let taken: Vec<bool> = stream::iter(taking).buffered(AT_ONCE).try_collect().await?;
    let stored = taken.iter().filter(|is_stored| **is_stored).count();
    Ok(Taken { stored, ignored: taken.len() - stored })
}

fn read(kind: HookKind, headers: &HeaderMap, body: &[u8]) -> Result<Vec<Delivery>, Problem> {
    let bad = |detail: String| Problem::new(StatusCode::BAD_REQUEST, detail);
    let needed = |name: &str| header(headers, name).ok_or_else(|| bad("That header is missing.".into()).at(name));
    // A form is what GitHub sends by default.
    let form = body.starts_with(b"payload=").then(|| url::form_urlencoded::parse(body).next()).flatten();
    let json = form.as_ref().map_or(body, |(_, json)| json.as_bytes());
    let payload: Value =
        serde_json::from_slice(json).map_err(|error| bad(format!("The body is not JSON: {error}.")))?;
    Ok(match kind {
        HookKind::GitHub => match header(headers, "X-GitHub-Event").unwrap_or_default() {
            "ping" => Vec::new(),
            event => vec![payloads::github(needed("X-GitHub-Delivery")?, event, payload)],
        },
        HookKind::Standard => vec![payloads::standard(needed("webhook-id")?, payload)],
        HookKind::Alertmanager => {
            let lacking =
                || Problem::invalid("alerts", "It must be a list, each with a `fingerprint` and a `startsAt`.");
            payloads::alerts(payload).ok_or_else(lacking)?
        }
    })
}

struct Intake<'a> {
    hook: &'a Hook,
    call: Call,
    place: PlaceId,
}

impl Intake<'_> {
    /// Says whether anything was stored.
    async fn take(&self, delivery: Delivery) -> Result<bool, Problem> {
        let Delivery { key, summary, payload, facts, bearing, .. } = &delivery;
        let is_wanted = self.hook.when.iter().all(|condition| condition.holds(&[facts, payload]));
        let task = self.task_concerned(bearing).await?;
        if let Some(task) = &task {
            let reopens = matches!(bearing, Bearing::Feedback { .. });
            let remark = Ask::Remark { session: task.session.clone(), text: summary.clone(), reopens };
            self.store(&delivery, self.id("remark", key), &task.place, remark).await?;
        } else if is_wanted && !matches!(bearing, Bearing::Resolves(_)) {
            self.start_task(&delivery).await?;
        }
        if is_wanted {
            let event = Ask::Raise { name: self.hook.grant.name.clone(), data: summary.clone() };
            self.store(&delivery, self.id("event", key), &self.place, event).await?;
        }
        Ok(is_wanted || task.is_some())
    }

    /// A header cannot hold a line break, so no token's key gives one of these.
    fn id(&self, purpose: &str, key: &str) -> RequestId {
        self.call.id_of(&format!("hook {purpose}\n{key}"))
    }

    async fn start_task(&self, delivery: &Delivery) -> Result<(), Problem> {
        let Some(goal) = self.hook.goal.clone() else { return Ok(()) };
        let request = self.id("task", &delivery.key);
        let id = Call::task_id(&request, &self.place);
        // An alert can fire for longer than its place remembers a key.
        if self.call.door().task(&id).await?.is_some() {
            return Ok(());
        }
        let payload = Quote {
            author: format!("the hook {}", self.hook.grant.name),
            text: delivery.summary.clone(),
            attachments: vec![Attachment::inline(
                &format!("payload-{id}.json"),
                "application/json",
                &payloads::as_file(&delivery.payload),
            )],
            ..Quote::default()
        };
        let task = NewTask {
            commission: Commission { id, ..Commission::default() },
            goal,
            route: self.hook.route.clone(),
            check: self.hook.check.clone(),
            payload: Some(payload),
            ..NewTask::default()
        };
        self.store(delivery, request, &self.place, Ask::Start(task)).await
    }

    async fn task_concerned(&self, bearing: &Bearing) -> Result<Option<TaskRecord>, Problem> {
        let door = self.call.door();
        let found = match bearing {
            Bearing::None => Vec::new(),
            Bearing::Resolves(key) => Vec::from_iter(
                door.task(&Call::task_id(&self.id("task", key), &self.place)).await?.map(|(task, _)| task),
            ),
            Bearing::Feedback { address_or_branch, repository } => {
                let terms = vec![Term::of_pull_request(address_or_branch)];
                let rows = promptly(door.store.records(&Listing { terms, limit: MAX_NAMESAKES, ..Listing::default() }))
                    .await?;
                let is_there = |task: &TaskRecord| {
                    let address = task.change.as_ref().and_then(|change| change.pull_request.as_ref());
                    address.is_some_and(|address| address.starts_with(&format!("{repository}/")))
                };
                rows.iter().filter_map(|row| record::decode(&row.row).ok()).filter(is_there).collect()
            }
        };
        let team = Caller::Chat(self.place.clone());
        Ok(found.into_iter().find(|task| self.call.judge(|cx| cx.may_see(&team, task))))
    }

    /// Nobody waits for the answer, so a refusal goes to the chat.
    async fn store(&self, delivery: &Delivery, id: RequestId, place: &PlaceId, ask: Ask) -> Result<(), Problem> {
        let never = Time::default();
        let address = ReturnAddress {
            place: place.clone(),
            id,
            fingerprint: String::new(),
            awaited_until: never,
            kept_until: never,
        };
        let terms = HookTerms { limit: self.hook.limit, headline: delivery.headline.clone() };
        self.call.store(address, Some(terms), ask).await
    }
}
