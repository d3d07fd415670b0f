//! The routes. A request is refused as early as it can be: for its token, then its rate, then its size.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Json, Router};
use baton_bot_wire::server::Server;
use futures::StreamExt;
use serde_json::{Map, Value};

use crate::call::{Call, KEY_HEADER, MAX_KEY_BYTES};
use crate::operation::{Arguments, OPERATIONS, Spec};
use crate::problem::Problem;
use crate::setup::{Api, MAX_WAITING};
use crate::signature::{bearer, header};
use crate::{hooks, mcp, openapi};

const MAX_BODY_BYTES: usize = 1_000_000;
const MAX_BODY_BYTES_WITH_CODE: usize = 10_000_000;

/// `pages` are served beside the API's own routes.
pub async fn serve(server: Server, api: Arc<Api>, pages: Router) -> Infallible {
    let mut routes = Router::new()
        .route("/v1/openapi.json", get(async || Json(openapi::document())))
        .route("/hooks/{name}", post(hook))
        .route("/mcp", any(mcp));
    for spec in &OPERATIONS {
        let handler = move |State(api): State<Arc<Api>>, request: Request| operate(api, spec, request);
        routes = routes.route(spec.path, if spec.method == Method::GET { get(handler) } else { post(handler) });
    }
    let routes = routes
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "There is no such route. /v1/openapi.json lists them."))
        .method_not_allowed_fallback(async || Problem::new(StatusCode::METHOD_NOT_ALLOWED, "See the header Allow."));
    server.with_connections(2 * MAX_WAITING).serve(routes.with_state(api).merge(pages)).await
}

async fn admit(api: &Arc<Api>, headers: &HeaderMap) -> Result<Call, Problem> {
    let call = Call::by_token(api, bearer(headers)).await?;
    api.throttle.take(format!("token {}", call.grant.name), call.setup.options.requests_per_second)?;
    Ok(call)
}

async fn read_body(head: &Parts, body: Body, most: usize) -> Result<Vec<u8>, Problem> {
    let check = |bytes: usize| match bytes <= most {
        true => Ok(()),
        false => Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("A body is at most {most} bytes."))),
    };
    check(header(&head.headers, "content-length").and_then(|length| length.parse().ok()).unwrap_or_default())?;
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        let chunk =
            chunk.map_err(|_| Problem::new(StatusCode::REQUEST_TIMEOUT, "The body did not come whole and in time."))?;
        check(bytes.len() + chunk.len())?;
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

async fn operate(api: Arc<Api>, spec: &'static Spec, request: Request) -> Result<Response, Problem> {
    let (head, body) = request.into_parts();
    let mut call = admit(&api, &head.headers).await?;
    let id = spec.path.split('/').zip(head.uri.path().split('/')).find(|(name, _)| *name == "{id}").map(|(_, id)| id);
    let arguments = if spec.method == Method::GET {
        let id = id.map(|id| url::form_urlencoded::Serializer::new(String::new()).append_pair("id", id).finish());
        Arguments::Query(format!("{}&{}", id.unwrap_or_default(), head.uri.query().unwrap_or_default()))
    } else {
        call.key = read_key(&head.headers)?;
        let most = if spec.carries_code { MAX_BODY_BYTES_WITH_CODE } else { MAX_BODY_BYTES };
        let mut fields = read_object(&read_body(&head, body, most).await?)?;
        if id.is_some_and(|id| fields.insert("id".into(), id.into()).is_some()) {
            return Err(Problem::invalid("id", "It belongs in the path."));
        }
        Arguments::Json(fields.into())
    };
    let (status, answer) = (spec.run)(call, arguments).await?;
    Ok((status, Json(answer)).into_response())
}

fn read_key(headers: &HeaderMap) -> Result<Option<String>, Problem> {
    let Some(given) = headers.get(KEY_HEADER) else { return Ok(None) };
    // An empty one is a variable that was not set, and would let repeats through unnoticed.
    let key = given.to_str().ok().filter(|key| (1..=MAX_KEY_BYTES).contains(&key.len()));
    let wrong = || Problem::invalid(KEY_HEADER, format!("It is 1 to {MAX_KEY_BYTES} ASCII characters."));
    Ok(Some(key.ok_or_else(wrong)?.into()))
}

fn read_object(body: &[u8]) -> Result<Map<String, Value>, Problem> {
    match body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii() {
        [] => Ok(Map::new()),
        json => serde_json::from_slice(json)
            .map_err(|error| Problem::new(StatusCode::BAD_REQUEST, format!("The body is no JSON object: {error}."))),
    }
}

async fn hook(State(api): State<Arc<Api>>, request: Request) -> Result<Response, Problem> {
    let (head, body) = request.into_parts();
    let setup = api.setup.current();
    let name = head.uri.path().strip_prefix("/hooks/");
    let hook = setup.options.hooks.iter().find(|hook| Some(&*hook.grant.name) == name);
    let hook = hook.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "The config has no hook of that name."))?;
    let taken = hooks::take(&api, hook, &head.headers, &read_body(&head, body, MAX_BODY_BYTES).await?).await?;
    Ok((StatusCode::ACCEPTED, Json(taken)).into_response())
}

async fn mcp(State(api): State<Arc<Api>>, request: Request) -> Result<Response, Problem> {
    let (head, body) = request.into_parts();
    let call = admit(&api, &head.headers).await?;
    let body = read_body(&head, body, MAX_BODY_BYTES).await?;
    Ok(mcp::answer(call, Request::from_parts(head, Body::from(body))).await)
}
