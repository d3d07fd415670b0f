//! One model on one server: requests, with their retries.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::models::{ModelError, Reply, Request, Unwatched, Watcher};
use baton_bot_core::time::spoken;
use baton_bot_core::transcript::Message;
use reqwest::multipart::{Form, Part};
use reqwest::{RequestBuilder, Url};
use secrecy::ExposeSecret;

use crate::dialect;
use crate::draft::Draft;
use crate::exchange::{self, Http};
use crate::fault::{Fault, Kind};
use crate::gate::{Gate, Slot};
use crate::history::Prompt;
use crate::options::ModelOptions;
use crate::remedies::{Quirks, Remedies};

const FIRST_BACK_OFF: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const LONGEST_IMPATIENT_WAIT: Duration = Duration::from_secs(2);
/// A shorter history fills no window.
const LONG_HISTORY_BYTES: usize = 6_000;
/// The least that OpenAI takes.
const TRIAL_OUTPUT_TOKENS: u64 = 16;

pub struct Endpoint {
    pub options: ModelOptions,
    pub gate: Arc<Gate>,
    http: Arc<Http>,
    completions: Url,
    quirks: Mutex<Quirks>,
    searches: bool,
}

impl Endpoint {
    pub fn new(options: ModelOptions, gate: Arc<Gate>, http: Arc<Http>) -> Self {
        let completions = options.url(&dialect::of(options.provider).path(&options.id));
        Endpoint { options, gate, http, completions, quirks: Mutex::default(), searches: false }
    }

    pub fn for_searches(self) -> Self {
        Endpoint { searches: true, ..self }
    }

    fn quirks(&self) -> MutexGuard<'_, Quirks> {
        self.quirks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn complete(&self, request: &Request, watcher: &dyn Watcher) -> Result<Reply, ModelError> {
        if request.after_outage {
            self.gate.probe()?;
        }
        let impatient = request.impatient || request.after_outage;
        let mut attempts = Attempts { endpoint: self, urgent: request.urgent, impatient, failed: 0 };
        let mut remedies = Remedies { quirks: *self.quirks(), ..Remedies::default() };
        loop {
            let slot = attempts.begin().await?;
            let fault = match self.complete_once(request, remedies, watcher).await {
                Ok(reply) => {
                    let mut known = self.quirks();
                    *known = known.and(remedies.quirks);
                    return Ok(reply);
                }
                Err(fault) => fault,
            };
            let cause = self.report(&fault);
            let next = match remedies.after(&fault) {
                Some(next) => Ok(next),
                None => self.examine(request, remedies, fault).await,
            };
            match next {
                Ok(next) => {
                    tracing::warn!("asking {} again in another way, since {cause}", request.model);
                    remedies = next;
                }
                Err(fault) => attempts.back_off(&fault, slot).await?,
            }
            watcher.restart();
        }
    }

    /// Finds out why a long request was refused: first it goes without images and reasoning, and then a short one is
    /// tried. Only if that passes is the length to blame, since compacting a conversation cannot be undone.
    async fn examine(&self, request: &Request, remedies: Remedies, fault: Fault) -> Result<Remedies, Fault> {
        if !fault.is_unexplained() {
            return Err(fault);
        }
        let prompt = Prompt::new(request, &self.options, remedies);
        if prompt.history_bytes() < LONG_HISTORY_BYTES {
            return Err(fault);
        }
        if prompt.is_rich() {
            return Ok(Remedies { drop_images: true, drop_reasoning: true, ..remedies });
        }
        let short = Request { messages: vec![Message::user("Say OK.")], ..request.clone() };
        let briefly = Remedies { output_tokens: Some(TRIAL_OUTPUT_TOKENS), ..remedies };
        match self.complete_once(&short, briefly, &Unwatched).await {
            Ok(_) => Err(fault.as_overflow("it refuses this conversation, and takes a shorter one")),
            Err(_) => Err(fault),
        }
    }

    async fn complete_once(
        &self,
        request: &Request,
        remedies: Remedies,
        watcher: &dyn Watcher,
    ) -> Result<Reply, Fault> {
        let dialect = dialect::of(self.options.provider);
        let prompt = Prompt { searches: self.searches, ..Prompt::new(request, &self.options, remedies) };
        let post = dialect.write(&prompt, self.post(self.completions.clone()).await?);
        let post = post.headers(self.options.tuning.headers.clone());
        let mut draft = Draft::new(watcher);
        let streamed =
            exchange::stream(post, self.options.timeouts, dialect, &mut draft, || self.gate.accepted()).await;
        streamed.map_err(|fault| fault.for_request_of(|| prompt.estimated_tokens()))?;
        draft.finish(&request.model, &prompt)
    }

    /// Through OpenAI's `audio/transcriptions`, which local speech servers offer too.
    pub async fn transcribe(&self, audio: &File) -> Result<String, ModelError> {
        let mut attempts = Attempts { endpoint: self, urgent: true, impatient: false, failed: 0 };
        loop {
            let slot = attempts.begin().await?;
            match self.transcribe_once(audio).await {
                Ok(text) => return Ok(text),
                Err(fault) => attempts.back_off(&fault, slot).await?,
            }
        }
    }

    async fn transcribe_once(&self, audio: &File) -> Result<String, Fault> {
        let file = Part::bytes(audio.bytes.clone()).file_name(format!("audio.{}", audio_format(audio)));
        let form = Form::new().text("model", self.options.id.clone()).part("file", file);
        let post =
            self.post(self.options.url("audio/transcriptions")).await?.headers(self.options.tuning.headers.clone());
        let reply = exchange::fetch(post.multipart(form), self.options.timeouts).await?;
        let text =
            reply["text"].as_str().ok_or_else(|| Fault::new(Kind::Refused, "the reply holds no transcript", ""))?;
        Ok(text.trim().to_owned())
    }

    async fn post(&self, url: Url) -> Result<RequestBuilder, Fault> {
        let post = self.http.client(&self.options).await?.post(url);
        Ok(match &self.options.api_key {
            Some(key) => dialect::of(self.options.provider).authorize(post, key.expose_secret()),
            None => post,
        })
    }

    fn report(&self, fault: &Fault) -> ModelError {
        fault.report(self.options.api_key.as_ref())
    }
}

/// Providers tell the format by this. Voice notes are Ogg unless they say otherwise.
pub fn audio_format(audio: &File) -> &'static str {
    let name = audio.name.to_lowercase();
    ["flac", "m4a", "mp3", "mp4", "wav", "webm"].into_iter().find(|format| name.ends_with(format)).unwrap_or("ogg")
}

/// Paces the attempts at one request.
struct Attempts<'a> {
    endpoint: &'a Endpoint,
    urgent: bool,
    impatient: bool,
    failed: u32,
}

impl Attempts<'_> {
    fn longest_wait(&self) -> Duration {
        if self.impatient { LONGEST_IMPATIENT_WAIT } else { LONGEST_WAIT }
    }

    async fn begin(&self) -> Result<Slot, ModelError> {
        let gate = &self.endpoint.gate;
        loop {
            let slot = gate.enter(self.urgent).await;
            let Some(wait) = gate.pause_left() else { return Ok(slot) };
            drop(slot);
            if wait > self.longest_wait() {
                let words = format!("it is left alone for another {}", spoken(wait));
                return Err(self.endpoint.report(&Fault::new(Kind::Down, "it is busy or down", words)));
            }
            // Children come back a little later than people, and not all at once.
            let stagger = if self.urgent { 0 } else { fastrand::u64(10..100) };
            tokio::time::sleep(wait + Duration::from_millis(stagger)).await;
        }
    }

    /// Waits for the next attempt, or gives up.
    async fn back_off(&mut self, fault: &Fault, slot: Slot) -> Result<(), ModelError> {
        let retries = match fault.kind {
            Kind::Overflow | Kind::Account | Kind::Refused => 0,
            Kind::Stalled => u32::from(!self.impatient),
            _ if self.impatient => 1,
            Kind::Down if fault.retry_after.is_some() => 8,
            Kind::Down | Kind::Broken => 4,
        };
        let doubled = (FIRST_BACK_OFF * 2u32.pow(self.failed)).mul_f64(0.75 + fastrand::f64() / 4.0);
        let wait = fault.retry_after.unwrap_or(doubled);
        let again = self.failed < retries && wait <= self.longest_wait();
        if fault.kind == Kind::Down && (again || fault.retry_after.is_some()) {
            self.endpoint.gate.pause(wait.min(LONGEST_WAIT));
        }
        if fault.is_rate_limit() {
            self.endpoint.gate.rate_limited();
        }
        drop(slot);
        let error = self.endpoint.report(fault);
        if !again {
            if matches!(fault.kind, Kind::Down | Kind::Account) {
                self.endpoint.gate.went_away(&error);
            }
            return Err(error);
        }
        self.failed += 1;
        tracing::info!(model = self.endpoint.options.id, cause = error.cause, ?wait, "retrying");
        tokio::time::sleep(wait).await;
        Ok(())
    }
}
