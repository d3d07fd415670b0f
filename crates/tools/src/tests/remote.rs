//! MCP servers over HTTP that forget sessions, send pictures and want a login.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use parking_lot::Mutex;

use super::mcp::listed;
use super::*;
use crate::Login;

const DOT_GIF: &str = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==";

#[derive(Default)]
struct Remote {
    /// What it answers until it is greeted again.
    forgotten: Option<&'static str>,
    calls: usize,
    /// The one access token that it takes, where it needs any.
    token: Option<usize>,
}

type Shared = Arc<Mutex<Remote>>;

async fn answer(State(remote): State<Shared>, headers: HeaderMap, Json(request): Json<Value>) -> Response {
    let mut remote = remote.lock();
    let given = headers.get("authorization").and_then(|value| value.to_str().ok());
    if remote.token.is_some_and(|token| given != Some(&format!("Bearer token-{token}"))) {
        return (StatusCode::UNAUTHORIZED, [("www-authenticate", r#"Bearer scope="look""#)]).into_response();
    }
    if request["params"]["arguments"]["dear"] == true {
        let challenge = r#"Bearer error="insufficient_scope", scope="look buy""#;
        return (StatusCode::FORBIDDEN, [("www-authenticate", challenge)]).into_response();
    }
    let (kind, body) = match (request["method"].as_str().unwrap(), remote.forgotten) {
        ("initialize", _) => {
            remote.forgotten = None;
            let about = json!({ "name": "shop", "version": "1" });
            ("result", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": about }))
        }
        _ if request["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
        (_, Some(words)) => ("error", json!({ "code": -32603, "message": words })),
        ("tools/list", _) => ("result", json!({ "tools": [{ "name": "draw", "inputSchema": { "type": "object" } }] })),
        _ if request["params"]["arguments"]["bad"] == true => {
            ("error", json!({ "code": 1, "message": "session not found" }))
        }
        _ => {
            remote.calls += 1;
            ("result", json!({ "content": [{ "type": "image", "mimeType": "image/gif", "data": DOT_GIF }] }))
        }
    };
    Json(json!({ "jsonrpc": "2.0", "id": request["id"], kind: body })).into_response()
}

async fn start() -> (Bench, Shared, crate::McpServer) {
    let remote = Shared::default();
    let metadata = async |headers: HeaderMap| {
        let at = |path: &str| format!("http://{}{path}", headers["host"].to_str().unwrap());
        Json(json!({
            "issuer": at(""), "authorization_endpoint": at("/agree"), "token_endpoint": at("/token"),
            "registration_endpoint": at("/register"), "code_challenge_methods_supported": ["S256"],
        }))
    };
    let issue = async |State(remote): State<Shared>| {
        let token = format!("token-{}", remote.lock().token.unwrap());
        Json(json!({ "access_token": token, "refresh_token": "again", "token_type": "Bearer", "expires_in": 3600 }))
    };
    let routes = Router::new()
        .route("/mcp", post(answer))
        .route("/.well-known/oauth-authorization-server", get(metadata))
        .route("/register", post(async || Json(json!({ "client_id": "c", "redirect_uris": [] }))))
        .route("/token", post(issue));
    let port = serve(routes.with_state(remote.clone())).await;
    let servers = listed(json!({ "shop": { "url": format!("http://127.0.0.1:{port}/mcp") } }));
    (Bench::with(|_, profile| profile.mcp = servers.clone()), remote, servers["shop"].clone())
}

#[tokio::test]
async fn a_picture_in_a_result_is_shown() {
    let (b, ..) = start().await;
    let output = b.call("mcp_shop_draw", json!({})).await;
    assert_eq!(output.text, "[the picture inbox/mcp_shop_draw.gif, which follows]");
    assert_eq!(output.image.unwrap().media_type, "image/gif");
}

#[tokio::test]
async fn a_lost_session_is_replaced_and_only_a_call_that_was_turned_away_is_repeated() {
    let (b, remote, _) = start().await;
    b.fails("mcp_shop_draw", json!({ "bad": true }), "shop: session not found").await;
    remote.lock().forgotten = Some("Session not found");
    b.ok("mcp_shop_draw", json!({})).await;
    remote.lock().forgotten = Some("E1042");
    b.fails("mcp_shop_draw", json!({}), "may have taken effect").await;
    b.ok("mcp_shop_draw", json!({})).await;
    assert_eq!(remote.lock().calls, 2);
}

#[tokio::test]
async fn a_login_is_asked_for_kept_refreshed_and_forgotten() {
    let (b, remote, server) = start().await;
    remote.lock().token = Some(1);
    b.fails("mcp_shop_draw", json!({}), "`baton mcp login shop`").await;

    let login = Login::begin(&server, &b.path("data"), "http://127.0.0.1/callback").await.unwrap();
    assert!(login.address.contains("scope=look"), "{}", login.address);
    let asked = url::Url::parse(&login.address).unwrap();
    let (_, state) = asked.query_pairs().find(|(name, _)| name == "state").unwrap();
    login.finish(&format!("http://127.0.0.1/callback?code=yes&state={state}")).await.unwrap();
    b.ok("mcp_shop_draw", json!({})).await;
    remote.lock().token = Some(2);
    b.ok("mcp_shop_draw", json!({})).await;

    b.fails("mcp_shop_draw", json!({ "dear": true }), "`baton mcp login shop`").await;
    let again = Login::begin(&server, &b.path("data"), "http://127.0.0.1/callback").await.unwrap();
    assert!(again.address.contains("buy"), "{}", again.address);

    Login::forget(&server, &b.path("data")).await.unwrap();
    b.fails("mcp_shop_draw", json!({}), "`baton mcp login shop`").await;
}

#[tokio::test]
async fn searxng_says_why_it_found_nothing() {
    let failed = json!({ "results": [], "unresponsive_engines": [["google", "CAPTCHA"]] });
    let routes = Router::new()
        .route("/failed/search", get(async move || Json(failed)))
        .route("/stock/search", get(async || StatusCode::FORBIDDEN));
    let port = serve(routes).await;
    for (path, words) in [("failed", "google: CAPTCHA"), ("stock", "search.formats")] {
        let url = format!("http://127.0.0.1:{port}/{path}");
        let b = Bench::with(|options, _| options.web.search = Some(crate::Search::Searxng { url }));
        b.fails("web_search", json!({ "query": "q" }), words).await;
    }
}
