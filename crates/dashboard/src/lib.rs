//! What an operator reaches over HTTP: probes and metrics for machines, and a dashboard for people.
//!
//! Internal to Baton: this crate has no stable API.

mod api;
mod guard;
mod probes;
mod views;

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::get;
use baton_bot_core::ports::store::Store;
use baton_bot_runtime::Runtime;
use baton_bot_wire::server;
use tokio::task::JoinHandle;

/// Address, type and text. None of these holds any data, so they need no token.
const PAGE: [(&str, &str, &str); 5] = [
    ("/", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("../page/style.css")),
    ("/main.js", "text/javascript; charset=utf-8", include_str!("../page/main.js")),
    ("/parts.js", "text/javascript; charset=utf-8", include_str!("../page/parts.js")),
    ("/tabs.js", "text/javascript; charset=utf-8", include_str!("../page/tabs.js")),
];

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("nothing can listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    #[error("the dashboard listens only on loopback, such as 127.0.0.1, and not on {0}. Reach it through `ssh -L`")]
    NotLoopback(SocketAddr),
    #[error("the dashboard's token needs the operating system's randomness: {0}")]
    Randomness(getrandom::Error),
}

/// The bot that a dashboard shows.
pub struct Bot {
    pub runtime: Arc<Runtime>,
    pub store: Arc<dyn Store>,
    pub data_dir: PathBuf,
}

/// Takes connections until it is dropped.
pub struct Server {
    /// Where to find it. A dashboard's holds its token.
    pub url: String,
    task: JoinHandle<Infallible>,
}

impl Server {
    /// `/healthz`, `/readyz` and `/metrics`.
    pub async fn probes(address: SocketAddr, runtime: Arc<Runtime>) -> Result<Server, ServeError> {
        Server::start(address, probes::routes(runtime)).await
    }

    pub async fn dashboard(address: SocketAddr, bot: Bot) -> Result<Server, ServeError> {
        if !address.ip().is_loopback() {
            return Err(ServeError::NotLoopback(address));
        }
        let token = guard::new_token().map_err(ServeError::Randomness)?;
        let mut routes = api::routes(bot).route_layer(from_fn_with_state(token.clone(), guard::need_token));
        for (path, kind, text) in PAGE {
            routes = routes.route(path, get(([(CONTENT_TYPE, kind)], text)));
        }
        let mut server = Server::start(address, routes.layer(from_fn(guard::own_site_only))).await?;
        // A browser sends a fragment to no server, so it is in no request line and no referrer.
        server.url = format!("{}#token={token}", server.url);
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
