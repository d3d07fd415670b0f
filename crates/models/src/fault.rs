//! Why an attempt failed, and what to do about it.

use std::error::Error;
use std::time::Duration;

use baton_bot_core::ports::models::{Failure, ModelError};
use reqwest::header::HeaderMap;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::remedies::UNFIT;

const MAX_QUOTED_CHARS: usize = 300;

const OVERFLOW: &[&str] = &[
    "prompt is too long",
    "prompt too long",
    "context_length_exceeded",
    "context_window_exceeded",
    "exceeds the context",
    "exceed context limit",
    "input token count",
    "maximum context length",
    "exceeds the available context size",
    "request_too_large",
    "greater than the context length",
    "maximum prompt length",
    "model token limit",
    "context window exceeds",
    "input is too long",
    "maximum model length",
    "too_many_prompt_tokens",
    "reduce the length of the messages",
];
const NO_CREDIT: &[&str] = &["insufficient_quota", "credit balance", "insufficient credits"];
/// Parts of the codes with which OpenAI fails a response that no retry mends.
const BAD_INPUT_CODES: &[&str] = &["invalid_", "image", "_policy", "data_residency"];
const CENSORED: &[&str] = &["_policy", "content policy", "content_filter", "safety", "moderation"];
const TOO_LARGE: &str = "the request is more than the account may send in a minute";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// The endpoint is down or busy, so everyone backs off.
    Down,
    /// This reply broke off.
    Broken,
    /// A time-out ran out. Another try costs as long again.
    Stalled,
    Overflow,
    Account,
    Refused,
}

#[derive(Debug)]
pub struct Fault {
    pub kind: Kind,
    pub retry_after: Option<Duration>,
    summary: &'static str,
    status: Option<u16>,
    /// The provider's own words.
    words: String,
    /// All that it said, in lower case.
    evidence: String,
    /// The input tokens for a minute, where that is the limit that was reached.
    quota: Option<u64>,
}

impl Fault {
    pub fn new(kind: Kind, summary: &'static str, words: impl Into<String>) -> Self {
        Fault {
            kind,
            retry_after: None,
            summary,
            status: None,
            words: words.into(),
            evidence: String::new(),
            quota: None,
        }
    }

    pub fn from_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let parsed = serde_json::from_str(body).unwrap_or_else(|_| Value::from(body));
        let fault = Self::classify(Some(status), &parsed);
        Fault { retry_after: retry_after(headers).or(fault.retry_after), ..fault }
    }

    /// An error inside a 200.
    pub fn from_event(event: &Value) -> Self {
        let error = &event["error"];
        let status = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let is_our_fault = error["code"].as_str().is_some_and(|code| mentions(code, BAD_INPUT_CODES));
        let named = match error["type"].as_str() {
            _ if is_our_fault => Some(400),
            Some("invalid_request_error") => Some(400),
            Some("rate_limit_error") => Some(429),
            _ => None,
        };
        Self::classify(status.filter(|code| (400..600).contains(code)).or(named), event)
    }

    pub fn from_transport(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let mut root: &dyn Error = &error;
        while let Some(deeper) = root.source() {
            root = deeper;
        }
        let words = root.to_string();
        if error.is_builder() {
            Fault::new(Kind::Refused, "its key or address cannot be sent", words)
        } else if words.contains("certificate") {
            Fault::new(Kind::Refused, "its server is not trusted", words)
        } else if error.is_connect() {
            Fault::new(Kind::Down, "its server could not be reached", words)
        } else {
            Fault::new(Kind::Broken, "the reply broke off", words)
        }
    }

    fn classify(status: Option<u16>, body: &Value) -> Self {
        let body = body.get(0).unwrap_or(body);
        let evidence = body.to_string().to_lowercase();
        let says = |phrases| mentions(&evidence, phrases);
        let (kind, summary) = match status {
            Some(300..=399) => (Kind::Refused, "its server redirects, which is never followed: correct base_url"),
            Some(401) => (Kind::Account, "the key was refused"),
            // Gemini and xAI say so with a 400.
            Some(400) if says(&["api key not valid", "incorrect api key"]) => (Kind::Account, "the key was refused"),
            Some(403) => (Kind::Account, "the key may not use it"),
            _ if status == Some(402) || says(NO_CREDIT) => (Kind::Account, "the account has no credit"),
            // No wait mends this one.
            Some(429) if says(&["request too large"]) => (Kind::Overflow, TOO_LARGE),
            // Groq checks a call's arguments itself, and another sample may pass.
            _ if says(&["tool_use_failed"]) => (Kind::Broken, "the model made a malformed call"),
            Some(429) => (Kind::Down, "it is rate limited"),
            _ if status == Some(413) || says(OVERFLOW) => (Kind::Overflow, "the conversation does not fit its window"),
            Some(404) => (Kind::Refused, "the model or its address was not found"),
            // llama.cpp reports these as a 500, which no retry mends.
            _ if UNFIT.into_iter().any(says) => (Kind::Refused, "the request was refused"),
            None | Some(408 | 409 | 500..) => (Kind::Down, "its server failed"),
            Some(_) => (Kind::Refused, "the request was refused"),
        };
        // Gemini says in the body when to come back, and which quota is used up.
        let details = || body["error"]["details"].as_array().into_iter().flatten();
        let retry_after = details().find_map(|detail| seconds(detail["retryDelay"].as_str()?.trim_end_matches('s')));
        let quota = details().filter_map(|detail| detail["violations"].as_array()).flatten().find_map(input_quota);
        Fault { kind, retry_after, summary, status, words: words_of(body), evidence, quota }
    }

    /// A request that alone is over a minute's quota will never pass. Dense text has more tokens than estimated.
    pub fn for_request_of(self, estimated_tokens: impl FnOnce() -> u64) -> Self {
        match self.quota {
            Some(quota) if estimated_tokens() / 3 * 4 > quota => self.as_overflow(TOO_LARGE),
            _ => self,
        }
    }

    pub fn as_overflow(&self, summary: &'static str) -> Self {
        Fault { status: self.status, ..Fault::new(Kind::Overflow, summary, &self.words) }
    }

    pub fn is_refusal_with(&self, phrases: &[&str]) -> bool {
        self.kind == Kind::Refused && mentions(&self.evidence, phrases)
    }

    /// It may be about the request's size, in words that are not in [`OVERFLOW`].
    pub fn is_unexplained(&self) -> bool {
        self.kind == Kind::Refused && matches!(self.status, Some(400 | 422)) && !self.is_refusal_with(CENSORED)
    }

    /// The longest reply that OpenRouter's balance would pay for.
    pub fn affordable_tokens(&self) -> Option<u64> {
        let (_, rest) = self.evidence.split_once("can only afford ").filter(|_| self.kind == Kind::Account)?;
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    }

    pub fn is_rate_limit(&self) -> bool {
        self.kind == Kind::Down && self.status == Some(429)
    }

    /// Some providers quote the key that they refuse.
    pub fn report(&self, key: Option<&SecretString>) -> ModelError {
        let key = key.map(ExposeSecret::expose_secret).filter(|key| !key.is_empty());
        let words = key.map_or_else(|| self.words.clone(), |key| self.words.replace(key, "[key]"));
        let words: String =
            words.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_QUOTED_CHARS).collect();
        let details: Vec<_> = self.status.iter().map(u16::to_string).chain([words]).filter(|d| !d.is_empty()).collect();
        let cause = match details.join(": ").as_str() {
            "" => self.summary.to_owned(),
            details => format!("{} ({details})", self.summary),
        };
        let kind = match self.kind {
            Kind::Down => Failure::Away,
            Kind::Broken | Kind::Stalled => Failure::Unavailable,
            Kind::Account => Failure::Account,
            Kind::Overflow => Failure::Overflow,
            Kind::Refused => Failure::Refused,
        };
        ModelError { kind, cause }
    }
}

/// OpenRouter's own message is generic, and the cause is what its upstream said.
fn words_of(body: &Value) -> String {
    let places = [&body["error"]["message"], &body["error"], &body["message"], &body["detail"], body];
    let words = places.into_iter().find_map(Value::as_str).map_or_else(|| body.to_string(), str::to_owned);
    let upstream = &body["error"]["metadata"];
    let cause = match &upstream["raw"] {
        Value::Null => return words,
        Value::String(raw) => serde_json::from_str(raw).map_or_else(|_| raw.clone(), |raw| words_of(&raw)),
        raw => words_of(raw),
    };
    format!("{}: {cause}", upstream["provider_name"].as_str().unwrap_or(&words))
}

fn input_quota(violation: &Value) -> Option<u64> {
    violation["quotaId"].as_str().filter(|id| id.contains("InputToken") && id.contains("PerMinute"))?;
    violation["quotaValue"].as_str()?.parse().ok().filter(|tokens| *tokens > 0)
}

fn mentions(evidence: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| evidence.contains(phrase))
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

/// Seconds, or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(reqwest::header::RETRY_AFTER)?.to_str().ok()?;
    seconds(text).or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        date.duration_since(jiff::Timestamp::now()).try_into().ok()
    })
}
