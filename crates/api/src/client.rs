//! Calls an operation, on a store that this process has open or over HTTP. The caller need not know which.

use std::sync::Arc;
use std::time::Duration;

use axum::http::{Method, StatusCode};
use baton_bot_wire::http;
use serde_json::Value;
use url::Url;

use crate::call::{Call, KEY_HEADER, MAX_WAIT_SECONDS, random_key};
use crate::operation::{Operation, Outcome, perform};
use crate::problem::Problem;
use crate::setup::{Api, Grant};

/// Before each further try.
const PAUSE_SECONDS: [u64; 3] = [1, 2, 4];

pub enum Client {
    Local {
        api: Arc<Api>,
        grant: Grant,
    },
    /// For a task of any chat. The grant names its owner, and no chats.
    Operator {
        api: Arc<Api>,
        grant: Grant,
    },
    Remote {
        http: reqwest::Client,
        url: Url,
        token: String,
    },
}

impl Client {
    pub fn remote(url: Url, token: String) -> Client {
        Client::Remote { http: http::client(), url, token }
    }

    /// Tries again after a failure that may pass, under `key` or one of its own, so that nothing is done twice.
    pub async fn call<O: Operation + Clone>(
        &self,
        operation: O,
        key: Option<&str>,
    ) -> Result<Outcome<O::Output>, Problem> {
        let key = key.map_or_else(random_key, |key| Ok(key.into()))?;
        let mut pauses = PAUSE_SECONDS.into_iter();
        loop {
            match (self.try_once(operation.clone(), &key).await, pauses.next()) {
                (Err(problem), Some(pause)) if problem.passes() => tokio::time::sleep(Duration::from_secs(pause)).await,
                (outcome, _) => return outcome,
            }
        }
    }

    async fn try_once<O: Operation>(&self, operation: O, key: &str) -> Result<Outcome<O::Output>, Problem> {
        let mut call = match self {
            Client::Local { api, grant } => Call::by_grant(api, grant).await?,
            Client::Operator { api, grant } => Call::by_operator(api, grant).await?,
            Client::Remote { http, url, token } => return Self::send(http, url, token, operation, key).await,
        };
        call.key = Some(key.into());
        perform(call, operation).await
    }

    async fn send<O: Operation>(
        client: &reqwest::Client,
        base: &Url,
        token: &str,
        operation: O,
        key: &str,
    ) -> Result<Outcome<O::Output>, Problem> {
        let Ok(Value::Object(mut fields)) = serde_json::to_value(operation) else {
            return Err(Problem::internal("an operation is no object"));
        };
        fields.retain(|_, value| !value.is_null());
        let id = fields.remove("id").unwrap_or_default();
        let mut url = base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            let parts = O::PATH.split('/').skip(1);
            path.pop_if_empty()
                .extend(parts.map(|part| if part == "{id}" { id.as_str().unwrap_or_default() } else { part }));
        }
        let request = client.request(O::METHOD, url).bearer_auth(token);
        let request = if O::METHOD == Method::GET {
            request.query(&fields)
        } else {
            request.header(KEY_HEADER, key).json(&fields)
        };

        let failed = |error: reqwest::Error| {
            let status = if error.is_builder() { StatusCode::BAD_REQUEST } else { StatusCode::BAD_GATEWAY };
            Problem::new(status, format!("Baton's API cannot be reached: {}", http::with_causes(&error.without_url())))
        };
        let patience = Duration::from_secs(MAX_WAIT_SECONDS.into()) + http::ANSWER_WITHIN;
        let response = request.timeout(patience).send().await.map_err(failed)?;
        let (status, body) = (response.status(), response.bytes().await.map_err(failed)?);
        let foreign =
            |_| Problem::new(status, format!("The answer, {status}, is not from Baton's API. Check its address."));
        if !status.is_success() {
            return Err(serde_json::from_slice(&body).unwrap_or_else(foreign));
        }
        Ok(Outcome { value: serde_json::from_slice(&body).map_err(foreign)?, is_done: status == StatusCode::OK })
    }
}
