//! The operations as MCP tools. It keeps no session, so any replica can answer any request.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::http::Method;
use axum::response::Response;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use crate::call::Call;
use crate::operation::{Arguments, OPERATIONS, Spec};

const INSTRUCTIONS: &str = "Baton is the team's chat bot. `delegate` hands it a job that goes on without you, and returns \
    an id at once. `get_task` with `wait` fetches the result: keep each wait under a minute, and call again.";

struct Tools(Call);

pub(crate) async fn answer(call: Call, request: Request) -> Response {
    // Checking the host keeps out pages that a browser was lured to. The token does that here, under any name.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let service =
        StreamableHttpService::new(move || Ok(Tools(call.clone())), Arc::new(NeverSessionManager::default()), config);
    service.handle(request).await.map(Body::new)
}

fn offered() -> impl Iterator<Item = &'static Spec> {
    OPERATIONS.iter().filter(|spec| !spec.carries_code)
}

fn tool(spec: &Spec) -> Tool {
    let (description, schema) = spec.describe();
    Tool::new(spec.name, description, schema).annotate(ToolAnnotations::new().read_only(spec.method == Method::GET))
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("baton", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(offered().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let spec = offered().find(|spec| spec.name == request.name);
        let spec = spec.ok_or_else(|| ErrorData::invalid_params("There is no such tool.", None))?;
        let running = (spec.run)(self.0.clone(), Arguments::Json(request.arguments.unwrap_or_default().into()));
        let result = match context.ct.run_until_cancelled(running).await {
            Some(Ok((_, answer))) => CallToolResult::structured(answer),
            Some(Err(problem)) => CallToolResult::error(vec![ContentBlock::text(problem.to_string())]),
            None => CallToolResult::error(vec![ContentBlock::text("The call was cancelled.")]),
        };
        Ok(result.into())
    }
}
