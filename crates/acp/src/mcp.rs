//! Baton's own tools, as an MCP server for one agent. It listens in a folder that only Baton's user can enter.

use std::convert::Infallible;
use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;

use agent_client_protocol::v1::schema::{self, McpServer, McpServerStdio, ToolKind};
use baton_bot_core::ports::tools::ToolSpec;
use baton_bot_core::transcript::{CallId, ToolCall};
use baton_bot_tools::Toolbox;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value};
use tempfile::TempDir;
use tokio::net::UnixListener;
use tokio::sync::oneshot;

use crate::agent::{CurrentTurn, tell};
use crate::turn::Event;

const NAME: &str = "baton";
const MAX_ARGUMENT_BYTES: usize = 100_000;

pub struct ToolServer {
    /// What the agent is told to start.
    pub entry: McpServer,
    listener: UnixListener,
    _folder: TempDir,
}

#[derive(Clone)]
struct Tools {
    specs: Vec<ToolSpec>,
    current: CurrentTurn,
}

impl ToolServer {
    pub fn bind(toolbox: &Toolbox) -> io::Result<ToolServer> {
        let folder = tempfile::Builder::new().prefix("baton-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        let socket = folder.path().join("mcp");
        let (program, arguments) = toolbox.bridge_to(&socket)?;
        let entry = McpServer::Stdio(McpServerStdio::new(NAME, program).args(arguments));
        Ok(ToolServer { entry, listener: UnixListener::bind(socket)?, _folder: folder })
    }

    pub async fn serve(&self, specs: Vec<ToolSpec>, current: CurrentTurn) -> Infallible {
        let tools = Tools { specs, current };
        let mut connections = tokio::task::JoinSet::new();
        while let Ok((stream, _)) = self.listener.accept().await {
            let tools = tools.clone();
            connections.spawn(async move { tools.serve(stream).await.ok()?.waiting().await.ok() });
        }
        std::future::pending().await
    }
}

/// By the title that Claude Code gives it. A command is of another kind, whatever it is called.
pub fn is_ours(call: &schema::ToolCall, specs: &[ToolSpec]) -> bool {
    call.kind == ToolKind::Other && specs.iter().any(|spec| call.title == format!("{NAME}: {}", spec.name))
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |spec: &ToolSpec| {
            let schema: Map<String, Value> = serde_json::from_str(spec.parameters.json()).unwrap_or_default();
            // None changes a file, so none needs an approval.
            Tool::new(spec.name.clone(), spec.description.to_string(), schema)
                .annotate(ToolAnnotations::new().read_only(true))
        };
        Ok(ListToolsResult::with_all_items(self.specs.iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Value::Object(request.arguments.unwrap_or_default()).to_string();
        if arguments.len() > MAX_ARGUMENT_BYTES {
            return Err(ErrorData::invalid_params("The arguments are too long.", None));
        }
        let (answer, answered) = oneshot::channel();
        tell(&self.current, Event::Call(ToolCall { id: CallId(0), name: request.name.into(), arguments }, answer))
            .await;
        let result = match answered.await.unwrap_or_else(|_| Err("Your turn has ended.".into())) {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(why) => CallToolResult::error(vec![ContentBlock::text(why)]),
        };
        Ok(result.into())
    }
}

#[test]
fn a_command_does_not_pass_for_a_tool_of_ours() {
    let specs = [ToolSpec { name: "recall".into(), ..ToolSpec::default() }];
    let call = |title: &str, kind| schema::ToolCall::new("t", title).kind(kind);
    assert!(is_ours(&call("baton: recall", ToolKind::Other), &specs));
    assert!(!is_ours(&call("baton: recall", ToolKind::Execute), &specs));
    assert!(!is_ours(&call("baton: recall_all", ToolKind::Other), &specs));
}
