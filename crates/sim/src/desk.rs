//! Models, outside agents and the shell. Each request waits on the desk until the test answers it.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use baton_bot_core::ids::{ModelName, SessionId};
use baton_bot_core::job::{SchemaCheck, Verdict};
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::agents::{AgentError, AgentNews, Agents, Deed, DeedKind, Host, Prompt};
use baton_bot_core::ports::models::{ModelError, Models, Reply, Request, Watcher};
use baton_bot_core::ports::tools::{ToolJob, ToolOutput, Tools};
use baton_bot_core::spending::Spent;
use baton_bot_core::transcript::{Image, Message};
use tokio::sync::mpsc;

use crate::disk::Disk;
use crate::lock;

pub struct Desk {
    disk: Arc<Disk>,
    calls: Mutex<Vec<Call>>,
}

#[derive(Clone)]
pub struct Call {
    pub ask: Arc<Ask>,
    answers: mpsc::UnboundedSender<Answer>,
}

pub enum Ask {
    Model(Request),
    Agent(Prompt),
    Shell(ToolJob),
}

pub enum Answer {
    /// More text, with the reply still open.
    Streams(String),
    /// An outside agent wants leave for this, and then ends its turn by saying whether it had it.
    NeedsLeave(String),
    Whole(Result<Reply, ModelError>),
}

impl Call {
    /// It has been neither answered nor dropped.
    pub fn is_open(&self) -> bool {
        !self.answers.is_closed()
    }

    pub fn answer(&self, answer: Answer) {
        self.answers.send(answer).ok();
    }
}

impl Desk {
    pub fn new(disk: Arc<Disk>) -> Self {
        Desk { disk, calls: Mutex::default() }
    }

    /// All that were ever made, in order.
    pub fn calls(&self) -> Vec<Call> {
        lock(&self.calls).clone()
    }

    fn ask(&self, ask: Ask) -> mpsc::UnboundedReceiver<Answer> {
        let (answers, answered) = mpsc::unbounded_channel();
        lock(&self.calls).push(Call { ask: Arc::new(ask), answers });
        answered
    }
}

/// Panics where a real provider would answer 400.
pub(crate) fn check_pairing(messages: &[Message]) {
    let mut unanswered = Vec::new();
    assert!(matches!(messages.first(), Some(Message::User { .. })), "a history must begin with the user");
    assert!(!matches!(messages.last(), Some(Message::Assistant(_))), "a history must not end with the assistant");
    for message in messages {
        match message {
            Message::Tool(result) => assert_eq!(unanswered.pop(), Some(result.call), "a result answers no call"),
            _ => assert!(unanswered.is_empty(), "a call was split from its result"),
        }
        if let Message::Assistant(said) = message {
            unanswered.extend(said.calls.iter().rev().map(|call| call.id));
        }
    }
    assert!(unanswered.is_empty(), "a call has no result");
}

#[async_trait]
impl Models for Desk {
    async fn complete(&self, request: &Request, watcher: &dyn Watcher) -> Result<Reply, ModelError> {
        check_pairing(&request.messages);
        let mut answers = self.ask(Ask::Model(request.clone()));
        loop {
            match answers.recv().await {
                Some(Answer::Whole(reply)) => return reply,
                Some(Answer::Streams(more)) => watcher.text(&more),
                _ => panic!("a model can only stream or answer"),
            }
        }
    }

    /// The test's voice notes are text already.
    async fn transcribe(&self, _: &ModelName, audio: File) -> Result<String, ModelError> {
        Ok(String::from_utf8_lossy(&audio.bytes).into_owned())
    }
}

/// An outside agent goes on after its own calls, which are `edit PATH`, `run COMMAND` and `spend DOLLARS`.
async fn tell_of_step(Reply { message, .. }: Reply, host: &dyn Host) {
    if !message.text.is_empty() {
        host.tell(AgentNews::Said(message.text)).await;
    }
    for call in message.calls {
        let deed = |kind| AgentNews::Did(Deed { kind, subject: call.arguments.clone(), failure: None });
        let news = match (call.name.as_str(), call.arguments.parse::<u64>()) {
            ("spend", Ok(dollars)) => AgentNews::Spent(Spent { microdollars: dollars * 1_000_000, ..Spent::default() }),
            ("edit", _) => deed(DeedKind::Edit),
            _ => deed(DeedKind::Run),
        };
        host.tell(news).await;
    }
}

#[async_trait]
impl Agents for Desk {
    async fn prompt(&self, prompt: &Prompt, host: &dyn Host) -> Result<Reply, AgentError> {
        let mut answers = self.ask(Ask::Agent(prompt.clone()));
        loop {
            match answers.recv().await.expect("the desk keeps every sender") {
                Answer::Whole(Ok(mut reply)) if let Some(call) = reply.message.calls.first().cloned() => {
                    match prompt.tools.iter().find(|tool| tool.name == call.name) {
                        // It answers with what the tool gave.
                        Some(tool) if tool.read_only => {
                            reply.message.calls.clear();
                            reply.message.text = host.call(call).await.unwrap_or_else(|why| why);
                            return Ok(reply);
                        }
                        Some(_) => return Ok(reply),
                        None => tell_of_step(reply, host).await,
                    }
                }
                Answer::Whole(reply) => return reply.map_err(|error| AgentError(error.cause)),
                Answer::Streams(activity) => host.activity(&activity),
                Answer::NeedsLeave(what) => {
                    let mut reply = Reply::default();
                    reply.message.text = format!("leave given: {}", host.permit(&what).await);
                    return Ok(reply);
                }
            }
        }
    }

    async fn release(&self, _: &SessionId) {}
}

#[async_trait]
impl Tools for Desk {
    async fn run(&self, job: &ToolJob) -> ToolOutput {
        let text = |name: &str| job.arguments[name].as_str().unwrap_or_default();
        match job.name.as_str() {
            "read_file" if text("path").ends_with(".png") => {
                let image = Image { path: text("path").into(), media_type: "image/png".into(), bytes: Vec::new() };
                ToolOutput { image: Some(image), ..ToolOutput::success("a picture") }
            }
            "read_file" => self
                .disk
                .file(&job.workspace, text("path"))
                .map_or(ToolOutput::failure("no such file"), ToolOutput::success),
            "write_file" => {
                self.disk.put(&job.workspace, text("path"), text("content"));
                ToolOutput::success("written")
            }
            _ => match self.ask(Ask::Shell(job.clone())).recv().await {
                Some(Answer::Whole(Ok(reply))) => ToolOutput::success(reply.message.text),
                Some(Answer::Whole(Err(error))) => ToolOutput::failure(error.cause),
                _ => panic!("a command can only succeed or fail"),
            },
        }
    }

    async fn check_schemas(&self, check: &SchemaCheck) -> Verdict {
        // The real limits are tested with the real job.
        if check.answer.as_deref() == Some("endless") {
            return Verdict::Unchecked("it takes too long".into());
        }
        check.run().map_or_else(Verdict::Invalid, |()| Verdict::Valid)
    }

    async fn release(&self, _: &SessionId) {}
}
