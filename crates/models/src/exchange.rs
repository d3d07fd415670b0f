//! One attempt over HTTP.

use std::time::Duration;

use baton_bot_core::time::spoken;
use reqwest::{Client, RequestBuilder, Response};
use serde_json::Value;
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout_at};

use crate::dialect::Dialect;
use crate::draft::{Draft, Ending};
use crate::fault::{Fault, Kind};
use crate::options::{ModelOptions, Timeouts};

/// A whole stream, with its framing.
const MAX_STREAM_BYTES: usize = 128_000_000;
/// One event, or a body that is not a stream.
const MAX_EVENT_BYTES: usize = 4_000_000;
/// Other chats get the thread after this much of a stream that comes faster than it is read.
const SLICE_BYTES: usize = 8_192;
const END_WITHIN: Duration = Duration::from_secs(2);

/// The client for one server. It is built on first use, since loading root certificates is slow.
#[derive(Default)]
pub struct Http(OnceCell<Client>);

impl Http {
    pub async fn client(&self, options: &ModelOptions) -> Result<&Client, Fault> {
        let build = || async {
            let builder = Client::builder()
                .user_agent(concat!("baton/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(options.timeouts.connect)
                // A redirect would take the key to a host that it was not set for.
                .redirect(reqwest::redirect::Policy::none())
                // `Attempts` retries, so the request need not be copied for that.
                .retry(reqwest::retry::never().max_retries_per_request(0))
                .tls_built_in_root_certs(options.base_url.scheme() == "https");
            let built = tokio::task::spawn_blocking(|| builder.build()).await;
            built.map_err(|_| Fault::new(Kind::Broken, "Baton is stopping", ""))?.map_err(Fault::from_transport)
        };
        self.0.get_or_try_init(build).await
    }
}

/// Fails once `span` has passed since it was made.
#[derive(Clone, Copy)]
struct Deadline {
    at: Instant,
    span: Duration,
}

impl Deadline {
    fn after(span: Duration) -> Self {
        Deadline { at: Instant::now() + span, span }
    }

    async fn meet<T>(self, work: impl Future<Output = reqwest::Result<T>>) -> Result<T, Fault> {
        let late = |_| Fault::new(Kind::Stalled, "it stalled", format!("nothing came for {}", spoken(self.span)));
        timeout_at(self.at, work).await.map_err(late)?.map_err(Fault::from_transport)
    }
}

async fn send(request: RequestBuilder, deadline: Deadline) -> Result<Response, Fault> {
    let mut response = deadline.meet(request.send()).await?;
    if response.status().is_success() {
        return Ok(response);
    }
    let body = read_body(&mut response, deadline).await.unwrap_or_default();
    Err(Fault::from_response(response.status().as_u16(), response.headers(), &String::from_utf8_lossy(&body)))
}

async fn read_body(response: &mut Response, deadline: Deadline) -> Result<Vec<u8>, Fault> {
    let mut body = Vec::new();
    while let Some(chunk) = deadline.meet(response.chunk()).await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_EVENT_BYTES {
            return Err(too_large());
        }
    }
    Ok(body)
}

/// A request whose reply is one JSON document.
pub async fn fetch(request: RequestBuilder, timeouts: Timeouts) -> Result<Value, Fault> {
    let deadline = Deadline::after(timeouts.first_byte);
    parse(&read_body(&mut send(request, deadline).await?, deadline).await?)
}

/// Reads a reply into `draft`, until the stream ends or the draft is full.
pub async fn stream(
    request: RequestBuilder,
    timeouts: Timeouts,
    dialect: &dyn Dialect,
    draft: &mut Draft<'_>,
    accepted: impl FnOnce(),
) -> Result<(), Fault> {
    let mut deadline = Deadline::after(timeouts.first_byte);
    let mut response = send(request, deadline).await?;
    accepted();
    let mut events = Events::default();
    while !(events.said_done || events.ended || draft.is_full()) {
        let chunk = match deadline.meet(response.chunk()).await {
            Ok(chunk) => chunk,
            // Only the usage can be missing, which is not worth paying for the reply again.
            Err(_) if draft.ending.is_some() => break,
            Err(fault) => return Err(fault),
        };
        let progress = draft.progress();
        let slices = chunk.iter().flat_map(|chunk| chunk.chunks(SLICE_BYTES)).map(Some);
        for slice in Vec::from_iter(slices.chain(chunk.is_none().then_some(None))) {
            for event in events.feed(slice)? {
                dialect.read(&event, draft)?;
            }
            if slice.is_some_and(|slice| slice.len() == SLICE_BYTES) {
                tokio::task::yield_now().await;
            }
        }
        // Keep-alives and empty events are no progress.
        if draft.progress() > progress {
            deadline = Deadline::after(if draft.has_begun() { timeouts.stall } else { timeouts.first_byte });
        }
    }
    if events.said_done {
        // Some servers never give a reason for finishing.
        draft.ending = draft.ending.or(draft.has_begun().then_some(Ending::Complete));
        // The body's end may come a moment later. Unless it is read, the next request pays for a new connection.
        tokio::spawn(async move { read_body(&mut response, Deadline::after(END_WITHIN)).await });
    }
    Ok(())
}

/// Finds the JSON documents in server-sent events, in JSON Lines, or in a plain body: servers label all three wrongly.
#[derive(Default)]
struct Events {
    line: Vec<u8>,
    /// Lines that were no document by themselves.
    loose: Vec<u8>,
    bytes: usize,
    said_done: bool,
    ended: bool,
}

impl Events {
    /// `None` is the end of the body.
    fn feed(&mut self, chunk: Option<&[u8]>) -> Result<Vec<Value>, Fault> {
        let mut events = Vec::new();
        for piece in chunk.unwrap_or(b"\n").split_inclusive(|byte| *byte == b'\n') {
            self.bytes += piece.len();
            self.line.extend_from_slice(piece);
            if self.bytes > MAX_STREAM_BYTES || self.line.len() + self.loose.len() > MAX_EVENT_BYTES {
                return Err(too_large());
            }
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                events.extend(self.read_line(line.trim_ascii())?);
            }
        }
        if chunk.is_none() {
            self.ended = true;
            if !self.loose.is_empty() {
                events.push(parse(&self.loose)?);
            }
        }
        Ok(events)
    }

    fn read_line(&mut self, line: &[u8]) -> Result<Option<Value>, Fault> {
        match line.strip_prefix(b"data:").map(<[u8]>::trim_ascii) {
            Some(b"[DONE]") => self.said_done = true,
            Some(b"") => {}
            Some(data) => return parse(data).map(Some),
            // llama.cpp has a field of its own for them.
            None if let Some(error) = line.strip_prefix(b"error:") => {
                return Err(Fault::from_event(&serde_json::json!({"error": parse(error)?})));
            }
            None if [":", "event:", "id:", "retry:"].iter().any(|field| line.starts_with(field.as_bytes())) => {}
            None if self.loose.is_empty() && line.starts_with(b"{") && line.ends_with(b"}") => {
                return parse(line).map(Some);
            }
            None => self.loose.extend_from_slice(line),
        }
        Ok(None)
    }
}

fn parse(document: &[u8]) -> Result<Value, Fault> {
    let Ok(value) = serde_json::from_slice::<Value>(document) else {
        return Err(Fault::new(Kind::Broken, "the reply could not be read", String::from_utf8_lossy(document)));
    };
    if value["error"].is_null() { Ok(value) } else { Err(Fault::from_event(&value)) }
}

fn too_large() -> Fault {
    Fault::new(Kind::Refused, "the reply is too large", "")
}
