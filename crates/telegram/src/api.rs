//! Calls the Bot API with teloxide's payloads. Its `Bot` is not used to send them: that sleeps 10 s after a 5xx, and
//! drops the status that tells a refusal from an outage.

use std::time::Duration;

use baton_bot_core::ids::ChatId;
use baton_bot_core::ports::adapter::{File, Rejected, SendError};
use baton_bot_wire::retry::Setback;
use baton_bot_wire::{http, rejected};
use reqwest::multipart::{Form, Part};
use reqwest::{Client, RequestBuilder, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use teloxide_core::payloads::{GetFile, GetMe, SendDocument, SendMessage};
use teloxide_core::requests::Payload;
use teloxide_core::types::FileId;

use crate::Options;

#[derive(Clone)]
pub struct Api {
    client: Client,
    origin: String,
    token: SecretString,
}

#[derive(Debug)]
pub enum Error {
    /// Telegram's own refusal, with its description.
    Said(StatusCode, String),
    Other(SendError),
}

/// The bot. teloxide's `Me` is older than topics in direct chats.
#[derive(Clone, Deserialize)]
pub struct Me {
    pub id: u64,
    pub username: String,
    #[serde(default)]
    pub can_join_groups: bool,
    #[serde(default)]
    pub can_read_all_group_messages: bool,
    #[serde(default)]
    pub has_topics_enabled: bool,
}

#[derive(Deserialize)]
struct Answer<T> {
    result: Option<T>,
    #[serde(default)]
    description: String,
    #[serde(default)]
    parameters: Advice,
}

#[derive(Default, Deserialize)]
struct Advice {
    retry_after: Option<u32>,
    migrate_to_chat_id: Option<i64>,
}

impl Api {
    pub fn new(options: &Options) -> Self {
        let origin = http::origin(options.api_url.as_deref(), "https://api.telegram.org");
        Api { client: http::client(), origin, token: options.token.clone() }
    }

    /// `T` names only what the caller needs, so a change elsewhere in the answer cannot fail a call that worked.
    pub async fn call<T: DeserializeOwned>(&self, payload: &(impl Payload + Serialize)) -> Result<T, Error> {
        self.call_within(payload, http::ANSWER_WITHIN).await
    }

    pub async fn call_within<T: DeserializeOwned, P: Payload + Serialize>(
        &self,
        payload: &P,
        limit: Duration,
    ) -> Result<T, Error> {
        answer(self.post(P::NAME).json(payload).timeout(limit)).await
    }

    pub async fn me(&self) -> Result<Me, Error> {
        self.call(&GetMe::new()).await
    }

    /// Sends `file`, with `message` as its caption.
    pub async fn upload<T: DeserializeOwned>(&self, message: &SendMessage, file: &File) -> Result<T, Error> {
        let mut form = Form::new().part("document", Part::bytes(file.bytes.clone()).file_name(file.name.clone()));
        for (name, value) in serde_json::json!(message).as_object().into_iter().flatten() {
            let name = if name == "text" { "caption" } else { name };
            form = form.text(name.to_owned(), value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
        answer(self.post(SendDocument::NAME).multipart(form).timeout(http::TRANSFER_WITHIN)).await
    }

    pub async fn download(&self, id: &str, max_bytes: u64) -> Result<Vec<u8>, SendError> {
        let file: teloxide_core::types::File = self.call(&GetFile::new(FileId(id.to_owned()))).await?;
        let url = format!("{}/file/bot{}/{}", self.origin, self.token.expose_secret(), file.path);
        http::download(self.client.get(url), max_bytes).await
    }

    fn post(&self, method: &str) -> RequestBuilder {
        self.client.post(format!("{}/bot{}/{method}", self.origin, self.token.expose_secret()))
    }
}

async fn answer<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Error> {
    let broken = |error| Error::Other(http::transport_error(error));
    let response = request.send().await.map_err(broken)?;
    let status = response.status();
    let Ok(answer) = serde_json::from_slice::<Answer<T>>(&response.bytes().await.map_err(broken)?) else {
        return Err(Error::Other(http::status_error(status, "with an answer that is not Telegram's")));
    };
    match (answer.result, answer.parameters) {
        (Some(result), _) => Ok(result),
        (_, Advice { retry_after: Some(seconds), .. }) => {
            Err(Error::Other(SendError::RateLimited(Duration::from_secs(seconds.into()))))
        }
        (_, Advice { migrate_to_chat_id: Some(chat), .. }) => {
            Err(Error::Other(SendError::Moved(ChatId::new(chat.to_string()))))
        }
        _ => Err(Error::Said(status, answer.description)),
    }
}

impl Error {
    /// Telegram has no error codes, only wording.
    pub fn says(&self, phrases: &[&str]) -> bool {
        matches!(self, Error::Said(_, said) if phrases.iter().any(|phrase| said.to_lowercase().contains(phrase)))
    }

    /// A token of the wrong shape gets a 404.
    pub fn bad_token(&self) -> Option<Rejected> {
        matches!(self, Error::Said(StatusCode::UNAUTHORIZED | StatusCode::NOT_FOUND, _)).then(|| {
            rejected("Telegram rejected the bot token", "Send /token to @BotFather, and put its answer in `token`.")
        })
    }

    pub fn is_another_poller(&self) -> bool {
        self.says(&["terminated by other getupdates"])
    }

    pub fn classify(&self) -> SendError {
        match self {
            _ if self.says(&["thread not found", "topic_closed", "topic_deleted"]) => SendError::ThreadClosed,
            Error::Said(status, said) => http::status_error(*status, said),
            Error::Other(error) => error.clone(),
        }
    }
}

impl From<Error> for SendError {
    fn from(error: Error) -> Self {
        error.classify()
    }
}

impl Setback for Error {
    fn passing(&self) -> Option<SendError> {
        self.classify().passing().filter(|_| self.bad_token().is_none())
    }
}
