//! One live connection to an MCP server.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::time::Duration;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, ClientRequest, JsonObject, ServerResult, Tool,
};
use rmcp::service::{PeerRequestOptions, RequestHandle, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceError, ServiceExt};

use crate::{McpTransport, Process, Program, Secret, layout, off_thread};

const TOOL_PAGES: usize = 20;
const LAST_WORDS: Duration = Duration::from_secs(1);

type Client = RunningService<RoleClient, ()>;
type Cause = Box<dyn Error + Send + Sync>;

/// Dropping it ends the server's process.
pub struct Connection {
    client: Client,
    pub tools: Vec<Tool>,
    _process: Option<Process>,
}

impl Connection {
    pub async fn open(server: &McpTransport, launcher: Option<&Path>, folder: &Path) -> Result<Self, Cause> {
        let (client, process) = match server {
            McpTransport::Stdio(program) => start(program, launcher, folder).await?,
            McpTransport::Http { url, headers } => (dial(url, headers).await?, None),
        };
        let tools = client.list_all_tools_with_max_pages(TOOL_PAGES).await?.items;
        Ok(Connection { client, tools, _process: process })
    }

    pub fn is_alive(&self) -> bool {
        !self.client.is_transport_closed()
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
    let made = folder.to_owned();
    off_thread(move || layout::make(&made)).await?;
    let mut process = program.start(launcher, folder, None)?;
    let last_words = tokio::spawn(process.last_words());
    let pipes = process.stdout.take().zip(process.stdin.take()).ok_or("it has no pipes")?;
    match ().serve(pipes).await {
        Ok(client) => Ok((client, Some(process))),
        Err(error) => match tokio::time::timeout(LAST_WORDS, last_words).await {
            Ok(Ok(words)) if !words.is_empty() => Err(words.into()),
            _ => Err(error.into()),
        },
    }
}

async fn dial(url: &Secret, headers: &BTreeMap<String, Secret>) -> Result<Client, Cause> {
    let header = |(name, value): (&String, &Secret)| Ok((name.parse()?, value.0.parse()?));
    let headers = headers.iter().map(header).collect::<Result<_, Cause>>()?;
    // This client takes the process's provider. It is an error only if one is installed already.
    #[allow(deprecated, reason = "the other provider needs a C toolchain of its own")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // A redirect would carry the headers to wherever it points.
    let builder = rmcp_reqwest::Client::builder().redirect(rmcp_reqwest::redirect::Policy::none());
    let http = off_thread(move || Ok(builder.build())).await??;
    let config = StreamableHttpClientTransportConfig::with_uri(url.0.as_str()).custom_headers(headers);
    Ok(().serve(StreamableHttpClientTransport::with_client(http, config)).await?)
}
