//! Sends a task that has ended to its callback, under the same address rules as `web_fetch`.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::delegation::Callback;
use baton_bot_core::ports::callbacks::Callbacks;
use baton_bot_core::tasks::{TaskDetail, TaskRecord};
use baton_bot_runtime::Clock;
use baton_bot_wire::{http, tls};
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use serde_json::json;
use url::Url;

use crate::setup::{Setup, SetupHandle};
use crate::signature::standard_signature;
use crate::views::{Task, rfc3339};

const ANSWER_WITHIN: Duration = Duration::from_secs(20);

fn client(setup: &Setup) -> reqwest::Result<&reqwest::Client> {
    if let Some(client) = setup.client.get() {
        return Ok(client);
    }
    // A proxy would resolve names itself, past the guard.
    let builder = reqwest::Client::builder().no_proxy().dns_resolver(Arc::new(setup.guard.clone()));
    let client =
        builder.use_preconfigured_tls(tls::config()).redirect(Policy::none()).timeout(ANSWER_WITHIN).build()?;
    Ok(setup.client.get_or_init(|| client))
}

#[async_trait]
impl Callbacks for SetupHandle {
    async fn call_back(&self, callback: &Callback, task: &TaskRecord, detail: &TaskDetail) -> Result<(), String> {
        let setup = self.current();
        let token = setup.options.tokens.iter().find(|token| token.grant.name == callback.token);
        let token = token.ok_or("its token is no longer in the config")?;
        let url =
            Url::parse(&callback.url).ok().filter(|url| setup.guard.admits(url)).ok_or("its address is not public")?;

        let (now, ended) = (Clock::system().now(), task.changed());
        let data = Task::of(task, Some(detail), now);
        let body = json!({"type": "task.ended", "timestamp": rfc3339(ended), "data": data}).to_string();
        let (id, timestamp) = (format!("msg_{}_{}", task.id(), ended.0), (now.0 / 1000).to_string());
        let failed = |error: reqwest::Error| http::with_causes(&error.without_url());
        let request = client(&setup).map_err(failed)?.post(url).header(CONTENT_TYPE, "application/json");
        let request = request
            .header("webhook-signature", standard_signature(&token.callback_key, &id, &timestamp, body.as_bytes()))
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp);
        let status = request.body(body).send().await.map_err(failed)?.status();
        if status.is_success() { Ok(()) } else { Err(format!("it answered {status}")) }
    }
}
