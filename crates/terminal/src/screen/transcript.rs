//! The messages on the screen.

use std::collections::VecDeque;

use baton_bot_core::ids::MessageId;
use baton_bot_core::ports::adapter::Button;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::markdown;

/// Older ones leave the screen, and stay in the store.
const MAX_MESSAGES: usize = 1000;

#[derive(Default)]
pub struct Transcript(VecDeque<Message>);

struct Message {
    /// `None`: the person wrote it.
    id: Option<MessageId>,
    text: String,
    buttons: Vec<Button>,
    /// Laid out for this width.
    lines: Option<(usize, Vec<Line<'static>>)>,
}

impl Transcript {
    pub fn say(&mut self, text: &str) {
        self.push(Message { id: None, text: text.to_owned(), buttons: Vec::new(), lines: None });
    }

    pub fn post(&mut self, id: MessageId, text: String, buttons: Vec<Button>) {
        self.push(Message { id: Some(id), text, buttons, lines: None });
    }

    fn push(&mut self, message: Message) {
        self.0.drain(..(self.0.len() + 1).saturating_sub(MAX_MESSAGES));
        self.0.push_back(message);
    }

    pub fn edit(&mut self, id: &MessageId, text: String, buttons: Vec<Button>) -> Option<()> {
        let message = self.0.iter_mut().rfind(|message| message.id.as_ref() == Some(id))?;
        message.text = text;
        message.buttons = buttons;
        message.lines = None;
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The latest message's first.
    pub fn buttons(&self) -> impl Iterator<Item = &Button> {
        self.0.iter().rev().flat_map(|message| &message.buttons)
    }

    pub fn lines(&mut self, width: usize) -> Vec<&Line<'static>> {
        for message in self.0.iter_mut().filter(|message| message.lines.as_ref().is_none_or(|(old, _)| *old != width)) {
            message.lines = Some((width, message.lay_out(width)));
        }
        self.0.iter().flat_map(|message| &message.lines).flat_map(|(_, lines)| lines).collect()
    }

    pub fn summary(&self) -> String {
        let quoted =
            |message: &Message| format!("{}{}\n\n", if message.id.is_some() { "" } else { "> " }, message.text);
        self.0.iter().map(quoted).collect()
    }
}

impl Message {
    fn lay_out(&self, width: usize) -> Vec<Line<'static>> {
        let mut lines = match self.id {
            Some(_) => markdown::lines(&self.text, width),
            None => markdown::wrap(&[Span::styled(&self.text, Style::new().bold())], &"› ".cyan(), width),
        };
        if !self.buttons.is_empty() {
            // A label stays in one piece.
            let label = |button: &Button| format!("[{}] ", button.label.replace(' ', "\u{a0}")).cyan();
            lines.extend(markdown::wrap(&Vec::from_iter(self.buttons.iter().map(label)), &Span::raw(""), width));
        }
        lines.push(Line::default());
        lines
    }
}
