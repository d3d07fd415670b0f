//! One live connection to an MCP server.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::time::Duration;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig, ClientRequest,
    Implementation, JsonObject, ProtocolVersion, ServerResult, Tool,
};
use rmcp::service::{PeerRequestOptions, RequestHandle, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::auth::AuthClient;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceError, ServiceExt};

use super::login;
use crate::{McpTransport, OAuthClient, Process, Program, Secret, layout, off_thread};

const TOOL_PAGES: usize = 20;
const PROBE_WITHIN: Duration = Duration::from_secs(10);
const LAST_WORDS: Duration = Duration::from_secs(1);

type Client = RunningService<RoleClient, ClientConfig>;
type Cause = Box<dyn Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
#[error("it needs a login")]
pub struct NeedsLogin {
    /// The server's `WWW-Authenticate`, which says where to log in, and for which scopes.
    pub challenge: Option<String>,
}

impl NeedsLogin {
    pub fn of(error: &ServiceError) -> Option<Self> {
        let challenge = error.auth_challenge().map(str::to_owned);
        (error.is_authorization_required() || challenge.is_some()).then_some(NeedsLogin { challenge })
    }
}

/// Dropping it ends the server's process.
pub struct Connection {
    client: Client,
    pub tools: Vec<Tool>,
    _process: Option<Process>,
}

impl Connection {
    pub async fn open(server: &McpTransport, launcher: Option<&Path>, data_dir: &Path) -> Result<Self, Cause> {
        let (client, process) = match server {
            McpTransport::Stdio { program, folder: Some(folder) } => start(program, launcher, folder).await?,
            McpTransport::Stdio { program, folder: None } => {
                // Not a workspace, where a model could plant what `npx` or `python` would load.
                let folder = data_dir.join("mcp");
                let made = folder.clone();
                off_thread(move || layout::make(&made)).await?;
                start(program, launcher, &folder).await?
            }
            McpTransport::Http { url, headers, oauth } => (dial(url, headers, oauth, data_dir).await?, None),
        };
        let listed = client.list_all_tools_with_max_pages(TOOL_PAGES).await;
        let tools =
            listed.map_err(|error| NeedsLogin::of(&error).map_or_else(|| Cause::from(error), Cause::from))?.items;
        Ok(Connection { client, tools, _process: process })
    }

    pub fn is_alive(&self) -> bool {
        !self.client.is_transport_closed()
    }

    /// Whether the server still knows us. Some answer a ping whether they do or not.
    pub async fn has_session(&self) -> bool {
        matches!(tokio::time::timeout(PROBE_WITHIN, self.client.list_tools(None)).await, Ok(Ok(_)))
    }

    /// Dropping the future tells the server to give up.
    pub async fn call(&self, tool: &Tool, arguments: JsonObject) -> Result<CallToolResult, ServiceError> {
        let call = CallToolRequest::new(CallToolRequestParams::new(tool.name.clone()).with_arguments(arguments));
        let request = self
            .client
            .send_cancellable_request(ClientRequest::CallToolRequest(call), PeerRequestOptions::no_options());
        let mut pending = Pending(None);
        let answer = (&mut pending.0.insert(request.await?).rx).await;
        pending.0 = None;
        match answer.map_err(|_| ServiceError::TransportClosed)?? {
            ServerResult::CallToolResult(result) => Ok(result),
            _ => Err(ServiceError::UnexpectedResponse),
        }
    }
}

struct Pending(Option<RequestHandle<RoleClient>>);

impl Drop for Pending {
    fn drop(&mut self) {
        if let (Some(request), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(request.cancel(None));
        }
    }
}

async fn start(program: &Program, launcher: Option<&Path>, folder: &Path) -> Result<(Client, Option<Process>), Cause> {
    let mut process = program.start(launcher, folder, None)?;
    let last_words = tokio::spawn(process.last_words());
    let pipes = process.stdout.take().zip(process.stdin.take()).ok_or("it has no pipes")?;
    match introduction().serve(pipes).await {
        Ok(client) => Ok((client, Some(process))),
        Err(error) => match tokio::time::timeout(LAST_WORDS, last_words).await {
            Ok(Ok(words)) if !words.is_empty() => Err(words.into()),
            _ => Err(error.into()),
        },
    }
}

async fn dial(
    url: &Secret,
    headers: &BTreeMap<String, Secret>,
    oauth: &OAuthClient,
    data_dir: &Path,
) -> Result<Client, Cause> {
    let header = |(name, value): (&String, &Secret)| Ok((name.parse()?, value.0.parse()?));
    let headers = headers.iter().map(header).collect::<Result<_, Cause>>()?;
    install_tls();
    // A redirect would carry the headers to wherever it points.
    let builder = rmcp_reqwest::Client::builder().redirect(rmcp_reqwest::redirect::Policy::none());
    let http = off_thread(move || Ok(builder.build())).await??;
    let config = StreamableHttpClientTransportConfig::with_uri(url.0.as_str()).custom_headers(headers);
    let served = match login::resume(url, oauth, data_dir).await? {
        Some(tokens) => {
            introduction()
                .serve(StreamableHttpClientTransport::with_client(AuthClient::new(http, tokens), config))
                .await
        }
        None => introduction().serve(StreamableHttpClientTransport::with_client(http, config)).await,
    };
    served.map_err(|error| match error.auth_challenge().map(str::to_owned) {
        None if !error.is_authorization_required() => error.into(),
        challenge => NeedsLogin { challenge }.into(),
    })
}

/// The SDK would name a version of the protocol that has no handshake.
fn introduction() -> ClientConfig {
    ClientConfig::new(ClientCapabilities::default(), Implementation::new("baton", env!("CARGO_PKG_VERSION")))
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
}

/// The SDK's client takes the process's provider. It is an error only if one is installed already.
pub fn install_tls() {
    #[allow(deprecated, reason = "the other provider needs a C toolchain of its own")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
