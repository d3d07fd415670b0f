//! `read_chat`: a model reads further back in the chat that asked, and opens its files.

use jiff::civil;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::json;

use super::listing::Listing;
use crate::base::ids::{EffectId, PlaceId};
use crate::base::text;
use crate::base::time::Time;
use crate::state::session::{CallState, Session, Waiting};
use crate::step::actor::{Context, Step};
use crate::turn::tool::{Begun, Tool, ToolUse};
use crate::turn::window;
use crate::types::incoming::{History, Span};
use crate::types::job::{Fetched, Gathered, Job};
use crate::types::material::Files;
use crate::types::person::Requester;
use crate::types::settings::Voices;
use crate::types::tool::ToolSpec;
use crate::types::transcript::ToolCall;

const MAX_MESSAGES: usize = 200;
/// For the frame and the notes around the messages.
const WRAPPING_BYTES: usize = 400;

pub(crate) struct ReadChatTool;

#[derive(Deserialize)]
struct Arguments {
    since: Option<String>,
    before: Option<String>,
    #[serde(default)]
    channel: bool,
    file: Option<u32>,
}

impl Tool for ReadChatTool {
    fn spec(&self) -> ToolSpec {
        let description = "Read this chat's earlier messages. Times: 2027-01-31 or 2027-01-31T14:00. `channel`: the \
            one around this thread. `file`: open one by its number.";
        let properties = json!({
            "since": {"type": "string"},
            "before": {"type": "string"},
            "channel": {"type": "boolean"},
            "file": {"type": "integer"},
        });
        ToolSpec { read_only: true, ..ToolSpec::new("read_chat", description, properties, &[]) }
    }

    fn is_offered(&self, session: &Session, cx: &Context<'_>) -> bool {
        session.group && cx.chat_options(&session.home).context != Voices::None
    }

    fn begin(&self, session: &mut Step<'_, Session>, tool_use: &ToolUse<'_>) -> Begun {
        let given: Arguments = tool_use.call.arguments()?;
        // Models that fill in every argument give 0.
        if let Some(number) = given.file.filter(|number| *number > 0) {
            return session.open_file(number);
        }
        let zone = session.cx.zone_of(&session.reader());
        let time = |typed: &Option<String>| {
            typed.as_deref().map(str::trim).filter(|typed| !typed.is_empty()).map(|typed| read_time(typed, &zone))
        };
        let after = time(&given.since).transpose()?.map(|since| Time(since.0.saturating_sub(1)));
        let span = Span { after, before: time(&given.before).transpose()?, most: MAX_MESSAGES };
        Ok(CallState::Running(session.effect(Job::ReadChat { place: session.place_to_read(&given), span })))
    }
}

/// With an offset, or else in the person's zone.
pub(crate) fn read_time(typed: &str, zone: &TimeZone) -> Result<Time, String> {
    let local = || zone.to_timestamp(typed.parse::<civil::DateTime>().ok()?).ok();
    let instant = typed.parse::<jiff::Timestamp>().ok().or_else(local);
    instant.map(Time::from).ok_or_else(|| {
        format!("“{}” is no time. Write it as 2027-01-31 or 2027-01-31T14:00, and call again.", text::line(typed, 40))
    })
}

impl Session {
    pub(crate) fn reader(&self) -> Requester {
        self.people().first().cloned().unwrap_or_default()
    }

    fn place_to_read(&self, given: &Arguments) -> PlaceId {
        if given.channel { self.venue().channel() } else { self.venue().clone() }
    }
}

impl Step<'_, Session> {
    fn open_file(&mut self, number: u32) -> Begun {
        // A session that has moved leaves its old chat's files behind.
        let named = self.seen.file(number).filter(|file| file.place.channel() == self.home.channel()).cloned();
        let files =
            named.map(|file| Files { place: file.place, pointed_at: vec![file.attachment], ..Files::default() });
        let effect = files.and_then(|files| self.fetch(files));
        let unknown =
            || format!("There is no file {number}. Call read_chat without `file` to list the messages' files.");
        effect.map(CallState::Running).ok_or_else(unknown)
    }

    /// `room` is the bytes for messages in the model's window.
    pub(crate) fn chat_read(&mut self, effect: EffectId, history: Result<History, String>, room: usize) {
        let Some(call) = self.call_running(effect) else { return self.looked_back(effect, history) };
        let history = history.map_err(|why| format!("The chat cannot be read: {why}. Ask the person to paste it."));
        let answer = history.and_then(|history| self.list_for(&call, history, room));
        self.end_call(call.id, answer);
    }

    fn list_for(&mut self, call: &ToolCall, history: History, room: usize) -> Result<String, String> {
        let mut listing = Listing::new(&self.cx, &self.place_to_read(&call.arguments()?), history);
        for message in &mut listing.messages {
            message.text.extend(message.link.as_ref().map(|link| format!(" ({link})")));
        }
        listing.fit(MAX_MESSAGES, window::result_cap(room).saturating_sub(WRAPPING_BYTES));
        let shown = self.show_listing(&listing, &self.reader());
        Ok(if shown.is_empty() { "No message from that time is known.".into() } else { shown })
    }

    pub(crate) fn gathered(&mut self, effect: EffectId, gathered: Gathered) {
        let Some(call) = self.call_running(effect) else { return self.add_files(effect, gathered) };
        let has_failed = gathered.pointed_at.iter().all(|file| matches!(file, Fetched::Failed { .. }));
        let (notes, images) = self.describe_files(gathered);
        if !images.is_empty() {
            self.queue(Waiting { text: notes.clone(), images, ..Waiting::default() });
        }
        self.end_call(call.id, if has_failed { Err(notes) } else { Ok(notes) });
    }
}
