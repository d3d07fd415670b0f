//! What an operator reaches over HTTP: probes and metrics for machines, and a dashboard for people.
//!
//! Internal to Baton: this crate has no stable API.

mod guard;
mod markdown;
mod probes;
mod sign_in;
mod views;
mod visit;

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{from_fn, map_response};
use axum::response::Redirect;
use axum::routing::get;
use baton_bot_core::ports::store::Store;
use baton_bot_runtime::Runtime;
use baton_bot_wire::server;
use tokio::task::JoinHandle;

use crate::visit::Bot;

const MAX_BODY_BYTES: usize = 64_000;
const SCRIPT: &str = "text/javascript; charset=utf-8";

/// Name, type and text. None of these holds any data, so they need no key.
const PAGE: [(&str, &str, &str); 11] = [
    ("", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("style.css", "text/css; charset=utf-8", include_str!("../page/style.css")),
    ("main.js", SCRIPT, include_str!("../page/main.js")),
    ("server.js", SCRIPT, include_str!("../page/server.js")),
    ("parts.js", SCRIPT, include_str!("../page/parts.js")),
    ("board.js", SCRIPT, include_str!("../page/board.js")),
    ("task.js", SCRIPT, include_str!("../page/task.js")),
    ("sessions.js", SCRIPT, include_str!("../page/sessions.js")),
    ("cost.js", SCRIPT, include_str!("../page/cost.js")),
    ("troubles.js", SCRIPT, include_str!("../page/troubles.js")),
    ("vendor/preact.js", SCRIPT, include_str!("../page/vendor/preact.js")),
];

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("nothing can listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    #[error("the dashboard listens only on loopback, such as 127.0.0.1, and not on {0}. Reach it through `ssh -L`")]
    NotLoopback(SocketAddr),
    #[error("the dashboard's link could not be made: {0}")]
    Link(String),
}

/// The dashboard under `/dashboard/`, for an address that others can reach. The operator cannot sign in there.
pub fn for_people(runtime: Arc<Runtime>, store: Arc<dyn Store>) -> Router {
    routes("/dashboard", Arc::new(Bot { runtime, store, admits_operator: false }))
        .route("/dashboard", get(async || Redirect::permanent("dashboard/")))
}

fn routes(base: &str, bot: Arc<Bot>) -> Router {
    let api = views::routes().merge(sign_in::routes()).layer(from_fn(visit::in_time)).with_state(bot);
    let mut routes = Router::new().nest(&format!("{base}/api"), api);
    for (name, kind, text) in PAGE {
        routes = routes.route(&format!("{base}/{name}"), get(([(CONTENT_TYPE, kind)], text)));
    }
    routes.layer(DefaultBodyLimit::max(MAX_BODY_BYTES)).layer(map_response(guard::add_policy))
}

/// Takes connections until it is dropped.
pub struct Server {
    /// Where to find it. A dashboard's signs the operator in, once.
    pub url: String,
    task: JoinHandle<Infallible>,
}

impl Server {
    /// `/healthz`, `/readyz` and `/metrics`.
    pub async fn probes(address: SocketAddr, runtime: Arc<Runtime>) -> Result<Server, ServeError> {
        Server::start(address, probes::routes(runtime)).await
    }

    pub async fn dashboard(
        address: SocketAddr,
        runtime: Arc<Runtime>,
        store: Arc<dyn Store>,
    ) -> Result<Server, ServeError> {
        if !address.ip().is_loopback() {
            return Err(ServeError::NotLoopback(address));
        }
        let bot = Arc::new(Bot { runtime, store, admits_operator: true });
        let mut server = Server::start(address, routes("", bot.clone()).layer(from_fn(guard::loopback_only))).await?;
        let link = sign_in::operators_link(&bot).await.map_err(|refusal| ServeError::Link(refusal.to_string()))?;
        // A browser sends a fragment to no server, so it is in no request line and no referrer.
        server.url = format!("{}#link={link}", server.url);
        Ok(server)
    }

    async fn start(address: SocketAddr, routes: Router) -> Result<Server, ServeError> {
        let failed = |error| ServeError::Listen(address, error);
        let server = server::Server::bind(address).await.map_err(failed)?;
        let url = format!("http://{}/", server.address().map_err(failed)?);
        Ok(Server { url, task: tokio::spawn(server.serve(routes)) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}
