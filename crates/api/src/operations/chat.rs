//! Messages, briefs, events and questions.

use axum::http::{Method, StatusCode};
use baton_bot_core::brief::{Brief, MAX_BRIEF_BYTES};
use baton_bot_core::ports::adapter::File;
use baton_bot_core::programs::{Ask, NewTask, Occurrence};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tasks::start;
use crate::call::{Call, random_key};
use crate::operation::{Operation, Outcome};
use crate::problem::Problem;
use crate::views::{Task, chat_of};

const MAX_QUESTION_CHARS: usize = 3_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Sent {
    pub chat: String,
    /// The task that a brief with a `target` has started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<Task>,
}

pub(super) async fn send(call: &Call, chat: Option<&str>, ask: Ask) -> Result<Outcome<Sent>, Problem> {
    let place = call.place(chat)?;
    let is_done = call.ask(&call.request_id()?, &place, ask).await?;
    Ok(Outcome { value: Sent { chat: chat_of(&place), task: None }, is_done })
}

/// Post a message in the chat, under the token's name. It pings nobody, and starts no turn.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PostMessage {
    /// Markdown.
    #[schemars(length(min = 1))]
    pub text: String,
    /// Such as `slack:C0123`. The default is the token's first.
    pub chat: Option<String>,
}

impl Operation for PostMessage {
    const NAME: &'static str = "post_message";
    const METHOD: Method = Method::POST;
    const PATH: &'static str = "/v1/messages";

    type Output = Sent;

    async fn run(self, call: &Call) -> Result<Outcome<Sent>, Problem> {
        call.check_text("text", &self.text)?;
        send(call, self.chat.as_deref(), Ask::Post(self.text)).await
    }
}

/// Hand work over with a brief. With `target` it starts a task. Without, it is posted as a file for a person to resume.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PostBrief {
    /// Markdown that begins `# Handoff: PURPOSE`.
    #[schemars(length(min = 1))]
    pub text: String,
    /// Such as `slack:C0123`. The default is the token's first.
    pub chat: Option<String>,
    /// The profile that is to take it up, such as `default`.
    pub target: Option<String>,
}

impl Operation for PostBrief {
    const NAME: &'static str = "post_brief";
    const METHOD: Method = Method::POST;
    const PATH: &'static str = "/v1/briefs";

    type Output = Sent;

    async fn run(self, call: &Call) -> Result<Outcome<Sent>, Problem> {
        if self.text.len() as u64 > MAX_BRIEF_BYTES {
            return Err(Problem::invalid("text", format!("A brief is at most {MAX_BRIEF_BYTES} bytes.")));
        }
        let file = File { name: "Go on with this work".into(), bytes: self.text.into() };
        let brief = Brief::imported(file).map_err(|why| Problem::invalid("text", format!("It is no brief: {why}.")))?;
        let Some(target) = self.target else { return send(call, self.chat.as_deref(), Ask::Offer(brief)).await };
        let place = call.place(self.chat.as_deref())?;
        let goal = if brief.purpose.is_empty() { "Go on with this work".into() } else { brief.purpose.clone() };
        let task = NewTask { goal, brief: Some((brief, target)), ..NewTask::default() };
        let Outcome { value, is_done } = start(call, &place, task).await?;
        Ok(Outcome { value: Sent { chat: chat_of(&place), task: Some(value) }, is_done })
    }
}

/// Wake the tasks of the chat's team that wait for this event, or that are running and come to wait for it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RaiseEvent {
    #[schemars(regex(pattern = r"^[A-Za-z0-9_.:/-]{1,100}$"))]
    pub name: String,
    /// Text or any JSON, up to 8,000 bytes.
    #[serde(default)]
    pub data: Value,
    /// Such as `slack:C0123`. The default is the token's first.
    pub chat: Option<String>,
}

impl Operation for RaiseEvent {
    const NAME: &'static str = "raise_event";
    const METHOD: Method = Method::POST;
    const PATH: &'static str = "/v1/events";

    type Output = Sent;

    async fn run(self, call: &Call) -> Result<Outcome<Sent>, Problem> {
        Occurrence::check_name(&self.name).map_err(|why| Problem::invalid("name", why))?;
        let data = match self.data {
            Value::Null => String::new(),
            Value::String(text) => text,
            json => json.to_string(),
        };
        if data.len() > Occurrence::MAX_DATA_BYTES {
            return Err(Problem::invalid(
                "data",
                format!("It is over the limit of {} bytes.", Occurrence::MAX_DATA_BYTES),
            ));
        }
        send(call, self.chat.as_deref(), Ask::Raise { name: self.name, data }).await
    }
}

/// Put a question to the people in the chat. `get_answer` gives the first reply, for two days.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskPerson {
    #[schemars(length(min = 1, max = 3000))]
    pub question: String,
    /// Such as `slack:C0123`. The default is the token's first.
    pub chat: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub id: String,
    /// `NAME: WORDS`. Null until someone has replied.
    pub answer: Option<String>,
}

impl Operation for AskPerson {
    const NAME: &'static str = "ask_person";
    const METHOD: Method = Method::POST;
    const PATH: &'static str = "/v1/questions";

    type Output = Question;

    async fn run(self, call: &Call) -> Result<Outcome<Question>, Problem> {
        call.check_text("question", &self.question)?;
        if self.question.chars().count() > MAX_QUESTION_CHARS {
            return Err(Problem::invalid(
                "question",
                format!("It is over the limit of {MAX_QUESTION_CHARS} characters."),
            ));
        }
        let place = call.place(self.chat.as_deref())?;
        // The request's id follows from the question's and the token's, so no other token can read the answer.
        let id = call.key.as_deref().map_or_else(random_key, |key| Ok(call.id_of(key).to_string()))?;
        let mut keyed = call.clone();
        keyed.key = Some(id.clone());
        let is_done = keyed.ask(&call.id_of(&id), &place, Ask::Question(self.question)).await?;
        Ok(Outcome { value: Question { id, answer: None }, is_done })
    }
}

/// Read the answer to a question.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetAnswer {
    pub id: String,
    /// Seconds to wait for one.
    #[schemars(range(max = 600))]
    pub wait: Option<u32>,
}

impl Operation for GetAnswer {
    const NAME: &'static str = "get_answer";
    const METHOD: Method = Method::GET;
    const PATH: &'static str = "/v1/questions/{id}";

    type Output = Question;

    async fn run(self, call: &Call) -> Result<Outcome<Question>, Problem> {
        let (patience, _permit) = call.begin_wait(self.wait.unwrap_or_default())?;
        let question = call.id_of(&self.id);
        let is_open = call.door().receipt(&question, Default::default()).await?.is_some();
        let patience = if is_open { patience } else { Default::default() };
        let answer =
            call.door().receipt(&question.of_answer(), patience).await?.and_then(|receipt| receipt.answer.ok());
        if !is_open && answer.is_none() {
            return Err(Problem::new(StatusCode::NOT_FOUND, "This token has no such question open.").at("id"));
        }
        call.renewed().await?;
        Ok(Outcome::done(Question { id: self.id, answer }))
    }
}
