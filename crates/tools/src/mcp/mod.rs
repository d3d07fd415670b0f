//! Each profile's MCP servers: started when first needed, and again after they die or hang.

mod connection;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::{ProfileName, digest};
use baton_bot_core::ports::tools::{ToolJob, ToolOutput, ToolSpec};
use baton_bot_core::schema::Schema;
use baton_bot_core::secrets::names_a_secret;
use baton_bot_core::text;
use futures::future::join_all;
use rmcp::ServiceError;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents, Tool};
use tokio::sync::Mutex;
use tokio::time::timeout;

use self::connection::Connection;
use crate::{Failure, McpServer, McpTransport, Offer, Options, Secret};

/// Long enough for `npx` or `uvx` to fetch a server.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const TOOLS_PER_SERVER: usize = 128;
const DESCRIPTION_BYTES: usize = 2000;
const RESULT_BYTES: usize = 2_000_000;

pub struct Servers(BTreeMap<ProfileName, Vec<Server>>);

struct Server {
    name: String,
    config: McpServer,
    /// Whether its tools that change something wait for approval.
    asks: bool,
    timeout: Duration,
    launcher: Option<PathBuf>,
    /// Not a workspace, where a model could plant what `npx` or `python` would load.
    folder: PathBuf,
    connection: Mutex<Option<Arc<Connection>>>,
}

impl Servers {
    pub fn new(options: &Options) -> Self {
        let profiles = options.profiles.iter().map(|(profile_name, profile)| {
            let servers = profile.mcp.iter().map(|(name, config)| Server {
                name: name.clone(),
                config: config.clone(),
                // No sandbox holds a server.
                asks: profile.approval.asks(false),
                timeout: profile.timeout,
                launcher: options.launcher.clone(),
                folder: options.data_dir.join("mcp"),
                connection: Mutex::default(),
            });
            (profile_name.clone(), servers.collect())
        });
        Servers(profiles.collect())
    }

    fn of(&self, profile: &ProfileName) -> &[Server] {
        self.0.get(profile).map_or(&[], Vec::as_slice)
    }

    pub async fn offer(&self, profile: &ProfileName, offer: &mut Offer) {
        let servers = self.of(profile);
        for (server, connection) in servers.iter().zip(join_all(servers.iter().map(Server::connect)).await) {
            let connection = match connection {
                Ok(connection) => connection,
                Err(failure) => {
                    offer.warnings.push(failure.0);
                    continue;
                }
            };
            for name in &server.config.allow_tools {
                if !connection.tools.iter().any(|tool| tool.name == *name) {
                    offer.warnings.push(server.failure(format!("it has no tool {name} to allow")).0);
                }
            }
            let mut specs = Vec::from_iter(connection.tools.iter().map(|tool| server.spec(tool)));
            specs.sort_by(|a, b| a.name.cmp(&b.name));
            specs.dedup_by(|a, b| a.name == b.name);
            if specs.len() > TOOLS_PER_SERVER {
                offer.warnings.push(server.failure(format!("only {TOOLS_PER_SERVER} of its tools are offered")).0);
            }
            offer.tools.extend(specs.into_iter().take(TOOLS_PER_SERVER));
        }
    }

    pub async fn call(&self, job: &ToolJob) -> Result<ToolOutput, Failure> {
        for server in self.of(&job.workspace.profile).iter().filter(|server| job.name.starts_with(&server.prefix())) {
            let connection = server.connect().await?;
            if let Some(tool) = connection.tools.iter().find(|tool| server.name_of(tool) == job.name) {
                return server.call(&connection, tool, job).await;
            }
        }
        Err(Failure(format!("there is no tool {}. Use one of those that you were offered", job.name)))
    }
}

impl Server {
    async fn connect(&self) -> Result<Arc<Connection>, Failure> {
        let mut current = self.connection.lock().await;
        if let Some(alive) = current.as_ref().filter(|connection| connection.is_alive()) {
            return Ok(alive.clone());
        }
        match timeout(START_TIMEOUT, Connection::open(&self.config.transport, self.launcher.as_deref(), &self.folder))
            .await
        {
            Ok(Ok(connection)) => Ok(current.insert(Arc::new(connection)).clone()),
            Ok(Err(cause)) => Err(self.failure(format!("it did not start: {cause}"))),
            Err(_) => Err(self.failure("it did not start in time")),
        }
    }

    async fn call(&self, connection: &Arc<Connection>, tool: &Tool, job: &ToolJob) -> Result<ToolOutput, Failure> {
        let arguments = job.arguments.as_object().cloned().unwrap_or_default();
        let cause = match timeout(self.timeout, connection.call(tool, arguments)).await {
            Ok(Ok(result)) => {
                let text = text::clip(&self.redact(text_of(&result)), RESULT_BYTES).into_owned();
                return Ok(ToolOutput { text, failed: result.is_error == Some(true), ..ToolOutput::default() });
            }
            Ok(Err(ServiceError::McpError(refusal))) => return Err(self.failure(refusal.message)),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("no answer within {} s", self.timeout.as_secs()),
        };
        // Calls under way keep the old connection until they end.
        self.connection.lock().await.take_if(|current| Arc::ptr_eq(current, connection));
        Err(self.failure(format!("{cause}. The call may have taken effect; the next one starts it afresh")))
    }

    fn prefix(&self) -> String {
        format!("mcp_{:.20}_", plain(&self.name))
    }

    /// A name that every provider accepts. One that had to be changed, or could be another server's, gets a checksum.
    fn name_of(&self, tool: &Tool) -> String {
        let name = self.prefix() + &plain(&tool.name);
        if name.len() <= 64 && name == format!("mcp_{}_{}", self.name, tool.name) && !self.name.contains('_') {
            return name;
        }
        format!("{name:.57}_{:.6}", digest(&format!("{}/{}", self.name, tool.name)))
    }

    fn spec(&self, tool: &Tool) -> ToolSpec {
        let description = tool.description.as_deref().unwrap_or_default();
        let read_only = tool
            .annotations
            .as_ref()
            .is_some_and(|hints| hints.read_only_hint == Some(true) && hints.destructive_hint != Some(true));
        ToolSpec {
            name: self.name_of(tool),
            description: text::clip(&self.redact(description.to_owned()), DESCRIPTION_BYTES).into(),
            parameters: Schema::new(&(*tool.input_schema).clone().into()),
            read_only,
            trusted_only: true,
            needs_approval: self.asks && !read_only && !self.config.allow_tools.contains(&*tool.name),
            // It may read mail as well as files.
            shows_files: true,
            shows_pages: true,
            fetches: false,
        }
    }

    fn failure(&self, cause: impl Display) -> Failure {
        Failure(format!("MCP server {}: {}", self.name, self.redact(cause.to_string())))
    }

    fn redact(&self, text: String) -> String {
        match &self.config.transport {
            McpTransport::Stdio(program) => program.redact(text),
            McpTransport::Http { url, headers } => {
                let as_sent = url::Url::parse(&url.0).ok().map(|url| Secret(url.into()));
                let keys = headers.iter().filter(|(name, _)| names_a_secret(name)).map(|(_, value)| value);
                as_sent.iter().chain([url]).chain(keys).fold(text, |text, secret| secret.redact(text))
            }
        }
    }
}

fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

fn text_of(result: &CallToolResult) -> String {
    let part = |block: &ContentBlock| match block {
        ContentBlock::Text(content) => content.text.clone(),
        ContentBlock::ResourceLink(link) => link.uri.clone(),
        ContentBlock::Resource(embedded) => match &embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => text.clone(),
            _ => "[a file that is not text]".into(),
        },
        _ => "[a picture or sound, which cannot be shown]".into(),
    };
    match &result.structured_content {
        Some(structured) if result.content.is_empty() => structured.to_string(),
        _ => Vec::from_iter(result.content.iter().map(part)).join("\n"),
    }
}
