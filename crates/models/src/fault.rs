//! Why an attempt failed, and what to do about it.

use std::error::Error;
use std::time::Duration;

use baton_bot_core::ports::models::{Failure, ModelError};
use reqwest::header::HeaderMap;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::history::Without;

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
];
const NO_CREDIT: &[&str] = &["insufficient_quota", "credit balance", "insufficient credits"];
/// Parts of the codes with which OpenAI fails a response that no retry mends.
const BAD_INPUT_CODES: &[&str] = &["invalid_", "image", "_policy", "data_residency"];
const TEMPLATE: &[&str] = &["jinja", "must alternate", "single tool-call", "unexpected role", "chat template"];
const NO_TOOLS: &[&str] = &["does not support tools", "support tool use", "--enable-auto-tool-choice", "--jinja flag"];
const IMAGES: &[&str] = &["image", "vision", "multimodal", "multi-modal"];
const REASONING: &[&str] = &["signature", "thinking", "reasoning", "encrypted", "different conversation"];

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
}

impl Fault {
    pub fn new(kind: Kind, summary: &'static str, words: impl Into<String>) -> Self {
        Fault { kind, retry_after: None, summary, status: None, words: words.into(), evidence: String::new() }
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
            Some(403) => (Kind::Account, "the key may not use it"),
            _ if status == Some(402) || says(NO_CREDIT) => (Kind::Account, "the account has no credit"),
            Some(429) => (Kind::Down, "it is rate limited"),
            _ if status == Some(413) || says(OVERFLOW) => (Kind::Overflow, "the conversation does not fit its window"),
            Some(404) => (Kind::Refused, "the model or its address was not found"),
            // llama.cpp reports these as a 500, which no retry mends.
            _ if says(TEMPLATE) || says(NO_TOOLS) || says(&["image input"]) => {
                (Kind::Refused, "the request was refused")
            }
            None | Some(408 | 409 | 500..) => (Kind::Down, "its server failed"),
            Some(_) => (Kind::Refused, "the request was refused"),
        };
        let places = [&body["error"]["message"], &body["error"], &body["message"], &body["detail"], body];
        let words = places.into_iter().find_map(Value::as_str).map_or_else(|| body.to_string(), str::to_owned);
        // Gemini says when to come back in the body.
        let details = body["error"]["details"].as_array().into_iter().flatten();
        let retry_after =
            details.filter_map(|detail| seconds(detail["retryDelay"].as_str()?.trim_end_matches('s'))).next();
        Fault { kind, retry_after, summary, status, words, evidence }
    }

    pub fn is_rate_limit(&self) -> bool {
        self.kind == Kind::Down && self.status == Some(429)
    }

    /// What to leave out so that a refused request may pass, if there is anything left to try.
    pub fn remedy(&self, before: Without) -> Option<Without> {
        let says = |phrases| self.kind == Kind::Refused && mentions(&self.evidence, phrases);
        let after = Without {
            images: before.images || says(IMAGES),
            reasoning: before.reasoning || says(REASONING),
            tool_turns: before.tool_turns || says(TEMPLATE),
            tools: before.tools || says(NO_TOOLS),
        };
        (after != before).then_some(after)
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
