//! One agent's process, and the task that speaks the protocol with it.

use std::io;
use std::path::Path;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    CancelNotification, ContentBlock, ImageContent, PromptRequest, RequestPermissionOutcome, RequestPermissionRequest,
    RequestPermissionResponse, SessionNotification, SessionUpdate, StopReason, TextContent,
};
use agent_client_protocol::{
    Client, Error, Lines, UntypedMessage, is_incoming_transport_closed, on_receive_notification, on_receive_request,
};
use base64::prelude::{BASE64_STANDARD, Engine};
use baton_bot_core::ports::agents::Prompt;
use baton_bot_core::ports::workspaces::Workspace;
use baton_bot_tools::{Process, Toolbox};
use futures::{SinkExt, TryStreamExt};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::codec::{FramedRead, FramedWrite, LinesCodec};

use crate::AgentOptions;
use crate::mcp::ToolServer;
use crate::meter::Meter;
use crate::opening::{Opened, Surroundings, open};
use crate::turn::Event;

/// Long enough for `npx` to fetch an agent.
const START_TIMEOUT: Duration = Duration::from_secs(120);
/// How long an agent has to stop a cancelled turn before it is killed.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(5);
const IDLE_TIMEOUT: Duration = Duration::from_secs(3600);
const LAST_WORDS: Duration = Duration::from_secs(1);
const MESSAGE_BYTES: usize = 16_000_000;
const QUEUED_EVENTS: usize = 64;

pub type Connection = ConnectionTo<agent_client_protocol::Agent>;
/// Where the events of the turn under way go.
pub type CurrentTurn = watch::Sender<Option<mpsc::Sender<Event>>>;

/// Dropping it kills the process.
pub struct Agent {
    workspace: Workspace,
    pub meter: Arc<Meter>,
    session: Arc<OnceLock<String>>,
    turns: mpsc::UnboundedSender<Turn>,
    task: JoinHandle<()>,
}

struct Turn {
    prompt: Prompt,
    events: mpsc::Sender<Event>,
}

/// What the agent's task works with.
struct Setup {
    options: AgentOptions,
    meter: Arc<Meter>,
    /// Set with its first prompt.
    session: Arc<OnceLock<String>>,
}

impl Agent {
    pub fn start(toolbox: Arc<Toolbox>, options: AgentOptions, workspace: Workspace) -> Agent {
        let (turns, queue) = mpsc::unbounded_channel();
        let setup = Setup { options, meter: Arc::default(), session: Arc::default() };
        let (meter, session) = (setup.meter.clone(), setup.session.clone());
        Agent {
            workspace: workspace.clone(),
            meter,
            session,
            turns,
            task: tokio::spawn(run(toolbox, setup, workspace, queue)),
        }
    }

    pub fn is_alive(&self) -> bool {
        !self.turns.is_closed()
    }

    /// One that others have worked after would know too little, and expect no briefing.
    pub fn fits(&self, prompt: &Prompt) -> bool {
        self.workspace == prompt.workspace && self.session.get().is_none_or(|own| prompt.memory.as_ref() == Some(own))
    }

    /// Dropping the receiver cancels the turn.
    pub fn ask(&self, prompt: &Prompt) -> mpsc::Receiver<Event> {
        let (events, receiver) = mpsc::channel(QUEUED_EVENTS);
        let _ = self.turns.send(Turn { prompt: prompt.clone(), events });
        receiver
    }

    pub fn stop(&self) {
        self.task.abort();
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.stop();
    }
}

async fn run(toolbox: Arc<Toolbox>, setup: Setup, workspace: Workspace, mut turns: mpsc::UnboundedReceiver<Turn>) {
    let Some(first) = turns.recv().await else { return };
    let current = watch::Sender::new(Some(first.events.clone()));
    let _ = first.events.send(Event::Taken).await;
    let started = async {
        Ok::<_, io::Error>((ToolServer::bind(&toolbox)?, toolbox.start(&setup.options.program, &workspace).await?))
    };
    let cause = match started.await {
        Ok((tools, (mut process, folder))) => {
            let last_words = tokio::spawn(process.last_words());
            let serving = tools.serve(first.prompt.tools.clone(), current.clone());
            let surroundings = Surroundings { folder, tools: tools.entry.clone() };
            let outcome = tokio::select! {
                outcome = converse(&mut process, &setup, surroundings, first, &mut turns, &current) => outcome,
                never = serving => match never {},
            };
            drop((process, turns));
            match outcome {
                Ok(()) => return,
                Err(error) => match timeout(LAST_WORDS, last_words).await {
                    Ok(Ok(words)) if !words.is_empty() => format!("{} ({words})", describe(&error)),
                    _ => describe(&error),
                },
            }
        }
        Err(error) => format!("the agent could not be started: {error}"),
    };
    tell(&current, Event::Ended(Err(cause))).await;
}

/// Passes an event to the turn under way, if there is one.
pub async fn tell(current: &CurrentTurn, event: Event) {
    let events = current.borrow().clone();
    if let Some(events) = events {
        let _ = events.send(event).await;
    }
}

async fn converse(
    process: &mut Process,
    setup: &Setup,
    surroundings: Surroundings,
    first: Turn,
    turns: &mut mpsc::UnboundedReceiver<Turn>,
    current: &CurrentTurn,
) -> Result<(), Error> {
    let (stdin, stdout) = process.stdin.take().zip(process.stdout.take()).ok_or_else(Error::internal_error)?;
    let outgoing = SinkExt::<String>::sink_map_err(FramedWrite::new(stdin, LinesCodec::new()), io::Error::other);
    let incoming = FramedRead::new(stdout, LinesCodec::new_with_max_length(MESSAGE_BYTES)).map_err(io::Error::other);
    let (updates, requests) = (current.clone(), current.clone());
    let meter = setup.meter.clone();
    Client
        .v1()
        .on_receive_notification(
            async move |notification: SessionNotification, _| {
                if let SessionUpdate::UsageUpdate(usage) = &notification.update {
                    usage.cost.iter().for_each(|cost| meter.note_cost(cost));
                }
                tell(&updates, Event::Update(Box::new(notification.update))).await;
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: RequestPermissionRequest, responder, connection: Connection| {
                let (answer, outcome) = oneshot::channel();
                tell(&requests, Event::Permission(Box::new(request), answer)).await;
                // A person may take long, and other messages must flow meanwhile.
                connection.spawn(async move {
                    let outcome = outcome.await.unwrap_or(RequestPermissionOutcome::Cancelled);
                    responder.respond(RequestPermissionResponse::new(outcome))
                })
            },
            on_receive_request!(),
        )
        .connect_with(Lines::new(outgoing, incoming), async |connection: Connection| {
            let opening = open(&connection, &setup.options, &surroundings, first.prompt.memory.as_ref());
            let mut opened = tokio::select! {
                opened = timeout(START_TIMEOUT, opening) => opened.map_err(|_| fault("it did not start in time"))??,
                () = first.events.closed() => return Ok(()),
            };
            // What a loaded session cost before has been counted.
            setup.meter.take();
            let mut turn = first;
            loop {
                take_turn(&connection, setup, &mut opened, &surroundings.folder, turn).await?;
                current.send_replace(None);
                let next = tokio::select! {
                    biased;
                    () = connection.incoming_closed() => None,
                    next = timeout(IDLE_TIMEOUT, turns.recv()) => next.ok().flatten(),
                };
                let Some(next) = next else { return Ok(()) };
                turn = next;
                current.send_replace(Some(turn.events.clone()));
                let _ = turn.events.send(Event::Taken).await;
            }
        })
        .await
}

/// An error ends the agent: only a turn that it finished or stopped leaves it in a known state.
async fn take_turn(
    connection: &Connection,
    setup: &Setup,
    opened: &mut Opened,
    folder: &Path,
    Turn { prompt, events }: Turn,
) -> Result<(), Error> {
    if events.is_closed() || prompt.text.is_empty() && prompt.briefing.is_empty() {
        drop(events.send(Event::Ended(Ok(StopReason::EndTurn))).await);
        return Ok(());
    }
    let session = setup.session.get_or_init(|| opened.session.to_string());
    drop(events.send(Event::Prompted(session.clone(), folder.into())).await);
    // The typed answer has no `usage` yet.
    let request =
        UntypedMessage::new("session/prompt", PromptRequest::new(opened.session.clone(), content(&prompt, opened)))?;
    opened.is_briefed = true;
    let mut response = pin!(connection.send_request(request).block_task());
    let response = tokio::select! {
        response = &mut response => response?,
        () = events.closed() => {
            connection.send_notification(CancelNotification::new(opened.session.clone()))?;
            timeout(CANCEL_TIMEOUT, response).await.map_err(|_| fault("it did not stop"))??
        }
    };
    setup.meter.note_tokens(&response["usage"]);
    let reason = serde_json::from_value(response["stopReason"].clone()).unwrap_or(StopReason::Cancelled);
    drop(events.send(Event::Ended(Ok(reason))).await);
    Ok(())
}

fn content(prompt: &Prompt, opened: &Opened) -> Vec<ContentBlock> {
    let briefing = if opened.is_briefed { "" } else { &prompt.briefing };
    let text = if prompt.text.is_empty() { "Go on." } else { &prompt.text };
    let images = prompt.images.iter().filter(|image| opened.takes_images && !image.bytes.is_empty());
    let images = images.map(|image| ImageContent::new(BASE64_STANDARD.encode(&image.bytes), &image.media_type));
    let text = TextContent::new(format!("{briefing}\n\n{text}").trim_start());
    images.map(ContentBlock::Image).chain([ContentBlock::Text(text)]).collect()
}

pub fn fault(cause: &str) -> Error {
    let mut error = Error::internal_error();
    cause.clone_into(&mut error.message);
    error
}

fn describe(error: &Error) -> String {
    match &error.data {
        _ if is_incoming_transport_closed(error) => "the agent exited before it had finished".into(),
        Some(data) if let Some(words) = data["message"].as_str() => format!("the agent failed: {words:.600}"),
        Some(data) => format!("the agent failed: {:.300}: {:.300}", error.message, data.to_string()),
        None => format!("the agent failed: {:.300}", error.message),
    }
}
