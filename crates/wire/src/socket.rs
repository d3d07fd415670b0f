//! A WebSocket that carries text. It lives in its caller's task, so dropping the caller closes it.

use baton_bot_core::ports::adapter::SendError;
use futures::{SinkExt, StreamExt};
use reqwest::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use reqwest::{StatusCode, Upgraded};
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Message, Utf8Bytes};

use crate::http::{self, ANSWER_WITHIN};

pub struct Socket(WebSocketStream<Upgraded>);

pub enum Frame {
    Text(Utf8Bytes),
    /// Anything else that shows the other end to be there.
    Pulse,
    Closed(Option<u16>),
}

impl Socket {
    /// It begins as a request of the HTTP client, and so takes the same proxy and trusts the same roots.
    pub async fn open(url: &str) -> Result<Socket, SendError> {
        let failed = |error: reqwest::Error| SendError::Failed(http::with_causes(&error.without_url()));
        let key = generate_key();
        let request = http::client()
            .get(url.strip_prefix("ws").map_or(url.to_owned(), |rest| format!("http{rest}")))
            .header(CONNECTION, "Upgrade")
            .header(UPGRADE, "websocket")
            .header(SEC_WEBSOCKET_VERSION, "13")
            .header(SEC_WEBSOCKET_KEY, &key);
        let response = request.send().await.map_err(failed)?;
        let accepted = response.headers().get(SEC_WEBSOCKET_ACCEPT);
        let is_ours = accepted.is_some_and(|accepted| *accepted == derive_accept_key(key.as_bytes()));
        if response.status() != StatusCode::SWITCHING_PROTOCOLS || !is_ours {
            return Err(SendError::Failed(format!("the socket was not accepted: {}", response.status())));
        }
        let stream = response.upgrade().await.map_err(failed)?;
        let config = WebSocketConfig::default().read_buffer_size(16 << 10).max_frame_size(Some(64 << 20));
        Ok(Socket(WebSocketStream::from_raw_socket(stream, Role::Client, Some(config)).await))
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Frame {
        match self.0.next().await {
            Some(Ok(Message::Text(text))) => Frame::Text(text),
            Some(Ok(Message::Close(frame))) => Frame::Closed(frame.map(|frame| frame.code.into())),
            Some(Ok(_)) => Frame::Pulse,
            Some(Err(_)) | None => Frame::Closed(None),
        }
    }

    pub async fn say(&mut self, text: String) -> Result<(), SendError> {
        self.send(Message::text(text)).await
    }

    pub async fn ping(&mut self) -> Result<(), SendError> {
        self.send(Message::Ping(Vec::new().into())).await
    }

    async fn send(&mut self, message: Message) -> Result<(), SendError> {
        match timeout(ANSWER_WITHIN, self.0.send(message)).await {
            Ok(sent) => sent.map_err(|error| SendError::Failed(error.to_string())),
            Err(_) => Err(SendError::Failed("the socket takes nothing".into())),
        }
    }
}
