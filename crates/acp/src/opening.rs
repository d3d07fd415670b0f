//! From an agent's first message to a session that takes prompts.

use std::path::PathBuf;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AuthenticateRequest, InitializeRequest, LoadSessionRequest, McpServer, NewSessionRequest, SessionId,
    SessionModeState, SetSessionModeRequest,
};
use agent_client_protocol::{Error, ErrorCode, UntypedMessage};
use baton_bot_tools::Program;
use serde_json::Value;

use crate::AgentOptions;
use crate::agent::{Connection, fault};

/// Agents start in modes that decide for themselves. In these they ask, so that the profile's `approval` decides.
const ASKING_MODES: [&str; 2] = ["default", "read-only"];

/// What a session is opened with.
pub struct Surroundings {
    pub folder: PathBuf,
    pub tools: McpServer,
}

pub struct Opened {
    pub session: SessionId,
    /// It has its own memory of the work so far.
    pub is_briefed: bool,
    pub takes_images: bool,
}

pub async fn open(
    connection: &Connection,
    options: &AgentOptions,
    surroundings: &Surroundings,
    memory: Option<&String>,
) -> Result<Opened, Error> {
    // The typed answer drops the variables that a way of signing in names.
    let greeting = UntypedMessage::new("initialize", InitializeRequest::new(ProtocolVersion::V1))?;
    let about = connection.send_request(greeting).block_task().await?;
    if about["protocolVersion"] != 1 {
        return Err(fault("it does not speak version 1 of the protocol"));
    }
    let abilities = &about["agentCapabilities"];
    let memory = memory.filter(|_| abilities["loadSession"] == true);
    let (session, modes, is_briefed) = match load_or_begin(connection, surroundings, memory).await {
        Err(error) if error.code == ErrorCode::AUTH_REQUIRED => {
            let way = way_with_key(&about["authMethods"], &options.program);
            let way = way.ok_or_else(|| fault("it is not signed in. Sign it in, or give it a key in `env`"))?;
            connection.send_request(AuthenticateRequest::new(way)).block_task().await?;
            load_or_begin(connection, surroundings, memory).await?
        }
        opened => opened?,
    };
    let offered = modes.map(|modes| modes.available_modes).unwrap_or_default();
    let asking = offered.iter().map(|mode| mode.id.to_string()).find(|mode| ASKING_MODES.contains(&mode.as_str()));
    if let Some(mode) = options.mode.clone().or(asking) {
        let chosen =
            connection.send_request(SetSessionModeRequest::new(session.clone(), mode.clone())).block_task().await;
        chosen.map_err(|error| fault(&format!("it refuses the mode {mode} ({})", error.message)))?;
    }
    Ok(Opened { session, is_briefed, takes_images: abilities["promptCapabilities"]["image"] == true })
}

async fn load_or_begin(
    connection: &Connection,
    Surroundings { folder, tools }: &Surroundings,
    memory: Option<&String>,
) -> Result<(SessionId, Option<SessionModeState>, bool), Error> {
    if let Some(id) = memory.cloned().map(SessionId::new)
        && let Ok(loaded) = connection
            .send_request(LoadSessionRequest::new(id.clone(), folder).mcp_servers(vec![tools.clone()]))
            .block_task()
            .await
    {
        return Ok((id, loaded.modes, true));
    }
    let begun =
        connection.send_request(NewSessionRequest::new(folder).mcp_servers(vec![tools.clone()])).block_task().await?;
    Ok((begun.session_id, begun.modes, false))
}

/// The other ways open a browser, and nobody sits at this machine.
fn way_with_key(ways: &Value, program: &Program) -> Option<String> {
    ways.as_array()?.iter().find_map(|way| {
        let id = way["id"].as_str()?;
        let named = way["vars"].as_array().into_iter().flatten().filter_map(|variable| variable["name"].as_str());
        // `gemini-api-key` takes GEMINI_API_KEY, and `api-key` any such.
        let implied = Some(id.to_uppercase().replace('-', "_")).filter(|name| name.ends_with("API_KEY"));
        let mut wanted = named.map(str::to_owned).chain(implied);
        wanted.any(|name| program.env.keys().any(|given| given.ends_with(&name))).then(|| id.to_owned())
    })
}

#[test]
fn an_agent_is_signed_in_only_with_a_key_that_it_was_given() {
    let ways = serde_json::json!([
        {"id": "chatgpt"},
        {"id": "gemini-api-key"},
        {"id": "token", "vars": [{"name": "A_TOKEN"}]},
        {"id": "api-key"},
    ]);
    for (variable, way) in [
        ("GEMINI_API_KEY", Some("gemini-api-key")),
        ("A_TOKEN", Some("token")),
        ("OPENAI_API_KEY", Some("api-key")),
        ("HOME", None),
    ] {
        let env = [(variable.into(), baton_bot_tools::Secret("made-up".into()))].into();
        assert_eq!(way_with_key(&ways, &Program { env, ..Program::default() }).as_deref(), way);
    }
}
