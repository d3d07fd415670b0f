//! Each profile's MCP servers: started when first needed, and again after they die, hang or forget us.

mod connection;
mod file;
mod login;
mod results;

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
use rmcp::model::{CallToolResult, Tool};
use tokio::sync::Mutex;
use tokio::time::timeout;

use self::connection::{Connection, NeedsLogin};
pub use self::file::Unusable;
pub use self::login::{Login, LoginError};
use crate::{Failure, McpServer, McpTransport, Offer, Options, Secret, Toolbox};

/// Long enough for `npx` or `uvx` to fetch a server.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const TOOLS_PER_SERVER: usize = 128;
const DESCRIPTION_BYTES: usize = 2000;
const RESULT_BYTES: usize = 2_000_000;
const SESSION_LOST: [&str; 5] =
    ["session not found", "valid session", "unknown session", "session expired", "not initialized"];

pub struct Servers(BTreeMap<ProfileName, Vec<Server>>);

struct Server {
    name: String,
    config: McpServer,
    /// Whether its tools that change something wait for approval.
    asks: bool,
    timeout: Duration,
    launcher: Option<PathBuf>,
    data_dir: PathBuf,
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
                data_dir: options.data_dir.clone(),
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
                    offer.missing_servers += 1;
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

    pub async fn call(&self, toolbox: &Toolbox, job: &ToolJob) -> Result<ToolOutput, Failure> {
        for server in self.of(&job.workspace.profile).iter().filter(|server| job.name.starts_with(&server.prefix())) {
            let connection = server.connect().await?;
            if let Some(tool) = connection.tools.iter().find(|tool| server.name_of(tool) == job.name) {
                let output = results::output(toolbox, job, &server.call(connection.clone(), tool, job).await?).await;
                return Ok(ToolOutput { text: text::clip(&server.redact(output.text), RESULT_BYTES).into(), ..output });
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
        match timeout(START_TIMEOUT, Connection::open(&self.config.transport, self.launcher.as_deref(), &self.data_dir))
            .await
        {
            Ok(Ok(connection)) => Ok(current.insert(Arc::new(connection)).clone()),
            Ok(Err(ref cause)) if let Some(refusal) = cause.downcast_ref() => Err(self.needs_login(refusal).await),
            Ok(Err(cause)) => Err(self.failure(format!("it did not start: {cause}"))),
            Err(_) => Err(self.failure("it did not start in time")),
        }
    }

    /// A call that was turned away for its session has had no effect, so it is made once more in a new one.
    async fn call(
        &self,
        mut connection: Arc<Connection>,
        tool: &Tool,
        job: &ToolJob,
    ) -> Result<CallToolResult, Failure> {
        let mut is_repeat = false;
        loop {
            let arguments = job.arguments.as_object().cloned().unwrap_or_default();
            let cause = match timeout(self.timeout, connection.call(tool, arguments)).await {
                Ok(Ok(result)) => return Ok(result),
                // Servers have no common way to say that they have lost a session, so we ask for something else.
                Ok(Err(ServiceError::McpError(refusal))) if connection.has_session().await => {
                    return Err(self.failure(refusal.message));
                }
                Ok(Err(error)) if let Some(refusal) = NeedsLogin::of(&error) => {
                    return Err(self.needs_login(&refusal).await);
                }
                Ok(Err(error)) => error.to_string(),
                Err(_) => format!("no answer within {} s", self.timeout.as_secs()),
            };
            // Calls under way keep the old connection until they end.
            self.connection.lock().await.take_if(|current| Arc::ptr_eq(current, &connection));
            let was_turned_away = SESSION_LOST.iter().any(|words| cause.to_lowercase().contains(words));
            if std::mem::replace(&mut is_repeat, true) || !was_turned_away {
                return Err(
                    self.failure(format!("{cause}. The call may have taken effect; the next one starts it afresh"))
                );
            }
            connection = self.connect().await?;
        }
    }

    async fn needs_login(&self, refusal: &NeedsLogin) -> Failure {
        if let (McpTransport::Http { url, .. }, Some(challenge)) = (&self.config.transport, &refusal.challenge) {
            login::keep_challenge(url, &self.data_dir, challenge.clone()).await;
        }
        self.failure(format!("it needs a login. On the bot's machine, run `baton mcp login {}`", self.name))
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
            McpTransport::Stdio { program, .. } => program.redact(text),
            McpTransport::Http { url, headers, .. } => {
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
