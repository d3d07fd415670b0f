//! Decides what fits a model's window. A full window is a handoff to oneself.

use super::Event;
use super::briefing::Destination;
use super::state::{Session, Wakes};
use crate::actor::{Context, Step};
use crate::ids::ModelName;
use crate::ports::tools::ToolSpec;
use crate::text;
use crate::transcript::Message;

/// Fewer than prose has, since code and other scripts are denser.
const BYTES_PER_TOKEN: usize = 3;
const IMAGE_BYTES: usize = 4_000;
const MIN_ROOM: usize = 2_500;
/// The most reports that wait unread while nobody talks.
const MAX_UNREAD: usize = 50;

pub(super) fn result_cap(room: usize) -> usize {
    room / 4
}

impl Session {
    /// What a request may take: three quarters of the window, which leaves the rest for the answer.
    pub(super) fn window_bytes(&self, cx: &Context<'_>, model: &ModelName) -> usize {
        let tokens = cx.settings.models.get(model).map_or(32_000, |model| model.context_tokens);
        usize::try_from(tokens).unwrap_or(usize::MAX).saturating_mul(BYTES_PER_TOKEN) / 4 * 3
    }

    /// What is left for messages.
    pub(super) fn room(&self, cx: &Context<'_>, system: &str, tools: &[ToolSpec]) -> usize {
        let described = |tool: &ToolSpec| tool.name.len() + tool.description.len() + tool.parameters.json().len();
        let overhead = system.len() + tools.iter().map(described).sum::<usize>();
        let room = self.window_bytes(cx, &self.agent.model).saturating_sub(overhead);
        room.min(self.window.learned_room.unwrap_or(usize::MAX)).max(MIN_ROOM)
    }

    pub(super) fn room_now(&self, cx: &Context<'_>) -> usize {
        self.room(cx, &self.system_prompt(cx), &self.offered_tools(cx))
    }

    /// No one message may crowd out all others. The journal keeps it whole.
    fn cap(&self, index: usize, room: usize) -> usize {
        match self.context[index] {
            Message::User { .. } if self.window.brief_at != Some(index) => room / 2,
            Message::Tool(_) => result_cap(room),
            _ => usize::MAX,
        }
    }

    pub(super) fn fitted(&self, index: usize, room: usize) -> Message {
        let mut message = self.context[index].clone();
        if let Message::User { text, .. } | Message::Tool(crate::transcript::ToolResult { text, .. }) = &mut message
            && text.len() > self.cap(index, room)
        {
            *text = text::clip(text, self.cap(index, room)).into();
        }
        message
    }

    pub(super) fn size_from(&self, start: usize, room: usize) -> usize {
        (start..self.context.len()).map(|index| self.size(index, room)).sum()
    }

    fn size(&self, index: usize, room: usize) -> usize {
        let cap = self.cap(index, room);
        30 + match &self.context[index] {
            Message::User { text, images } => text.len().min(cap) + images.len() * IMAGE_BYTES,
            Message::Assistant(said) => {
                said.text.len() + said.calls.iter().map(|call| 60 + call.arguments.len()).sum::<usize>()
            }
            Message::Tool(result) => result.text.len().min(cap),
        }
    }

    /// How many of the latest messages stay beside a brief. They never begin with a result that has lost its call.
    pub(super) fn tail_length(&self, room: usize) -> usize {
        let first = self.window.brief_at.map_or(1, |at| at + 1);
        let (mut size, mut kept) = (0, 0);
        for index in (first..self.context.len()).rev() {
            size += self.size(index, room);
            // The very latest message or step may take more than its share, since the work goes on from it.
            if size > if kept == 0 { room * 11 / 20 } else { room * 3 / 10 } {
                break;
            }
            if !matches!(self.context[index], Message::Tool(_)) {
                kept = self.context.len() - index;
            }
        }
        kept
    }

    pub(super) fn is_shrinking(&self) -> bool {
        self.briefings.iter().any(|briefing| matches!(briefing.destination, Destination::Window))
    }
}

impl Step<'_, Session> {
    pub(super) fn needs_shrinking(&self) -> bool {
        let room = self.room_now(&self.cx);
        self.context.len() > self.window.shrunk_to && self.size_from(0, room) > room
    }

    pub(super) fn shrink(&mut self) {
        self.begin_briefing("continue this work in a fresh window".into(), Destination::Window, Vec::new(), None);
    }

    pub(super) fn room_after_overflow(&self) -> usize {
        self.size_from(0, self.room_now(&self.cx)) * 2 / 3
    }

    /// Keeps a session that only collects results, as from a schedule, within its window.
    pub(super) fn file_unread(&mut self) {
        if self.waiting.len() > MAX_UNREAD
            && self.waiting.iter().all(|waiting| waiting.wakes == Wakes::No)
            && !self.is_shrinking()
        {
            self.emit(Event::Read(self.waiting.len()));
            if self.needs_shrinking() {
                self.shrink();
            }
        }
    }
}
