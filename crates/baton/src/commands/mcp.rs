//! `baton mcp`: logs in to servers that need OAuth.

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use axum::http::Uri;
use baton_bot_tools::{Login, McpServer};
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use crate::config::{Config, suggestion};
use crate::data_dir;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Log in to a remote server in a browser. All who may use that server then act as you there
    Login {
        name: String,
        /// The port on 127.0.0.1 that the browser returns to, for a client that is registered with one [default: any]
        #[arg(long, value_name = "PORT")]
        port: Option<u16>,
    },
    /// Forget a login
    Logout { name: String },
}

pub async fn run(action: Action, config: &Config) -> Result<()> {
    data_dir::prepare(&config.data_dir)?;
    match action {
        Action::Login { name, port } => log_in(&name, port.unwrap_or(0), config).await,
        Action::Logout { name } => {
            Login::forget(server(&name, config)?, &config.data_dir).await?;
            println!("Baton has no login to {name} any more.");
            Ok(())
        }
    }
}

fn server<'a>(name: &str, config: &'a Config) -> Result<&'a McpServer> {
    let in_use = || config.tools.profiles.values().flat_map(|profile| &profile.mcp);
    let found = in_use().find(|(known, _)| *known == name).map(|(_, server)| server);
    found.with_context(|| {
        format!("no profile's `mcp` names {name}. {}", suggestion(name, in_use().map(|(name, _)| name)))
    })
}

async fn log_in(name: &str, port: u16, config: &Config) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.context("cannot listen for the browser")?;
    let origin = format!("http://{}", listener.local_addr()?);
    let login = Login::begin(server(name, config)?, &config.data_dir, &format!("{origin}/callback")).await;
    let login = login.with_context(|| format!("cannot log in to {name}"))?;
    println!("Open this address, and agree:\n\n{}\n", login.address);
    println!("A browser on another machine ends on a page that does not load. Paste that page's address here.");

    let (sender, mut returns) = mpsc::unbounded_channel();
    let typed = sender.clone();
    // Not a task: the runtime would wait for the read before it exits.
    std::thread::spawn(move || {
        let line = std::io::stdin().lines().map_while(Result::ok).find(|line| !line.trim().is_empty());
        line.map(|line| typed.send(line.trim().to_owned()))
    });
    let page = async move |uri: Uri| {
        sender.send(format!("{origin}{uri}")).ok();
        "You can close this page. The terminal says whether the login worked."
    };
    tokio::spawn(axum::serve(listener, axum::Router::new().route("/callback", axum::routing::get(page))).into_future());
    let returned = returns.recv().await.context("the browser did not return")?;
    login.finish(&returned).await.with_context(|| format!("the login to {name} failed"))?;
    println!("Logged in to {name}. A running bot has its tools within five minutes, or at once after SIGHUP.");
    Ok(())
}
