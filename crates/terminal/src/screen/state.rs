//! All that the screen shows.

use std::time::{Duration, Instant};

use tokio::sync::mpsc;

use super::completion::Choices;
use super::editor::Editor;
use super::transcript::Transcript;

#[derive(Debug, Clone, Default)]
pub struct Child {
    pub number: String,
    pub goal: String,
    pub state: &'static str,
    pub finished: bool,
    pub elapsed: Duration,
    pub activity: String,
}

#[derive(Default)]
pub(super) struct State {
    /// Stays above the first message, since work from an earlier run may report before anybody has read it.
    pub notice: String,
    pub transcript: Transcript,
    pub editor: Editor,
    /// What the input may be completed to.
    pub choices: Choices,
    pub children: Vec<Child>,
    pub roster_is_open: bool,
    /// The number of the child that is picked in the open roster.
    pub watched: Option<String>,
    pub log: String,
    /// Of the conversation, or of the log while the roster is open.
    pub scroll: Scroll,
    pub typing_until: Option<Instant>,
    /// The terminal may have lost what was drawn.
    pub needs_clearing: bool,
    /// `None` once the person has ended the input.
    pub outbox: Option<mpsc::Sender<String>>,
}

impl State {
    pub fn new(outbox: mpsc::Sender<String>) -> Self {
        State { outbox: Some(outbox), ..State::default() }
    }

    /// Returns whether it was taken.
    pub fn send(&mut self, text: &str) -> bool {
        let taken = self.outbox.as_ref().is_some_and(|outbox| outbox.try_send(text.to_owned()).is_ok());
        if taken {
            self.transcript.say(text);
            self.scroll = Scroll::default();
        }
        taken
    }

    /// Takes in a look at the roster, and returns whether things are moving, so that another is due soon.
    pub fn see(&mut self, watched: Option<String>, seen: Option<(Vec<Child>, String)>) -> bool {
        self.typing_until.take_if(|until| *until <= Instant::now());
        let Some((children, log)) = seen else { return true };
        self.children = children;
        if watched == self.watched {
            self.log = log;
        }
        if self.roster_is_open && self.picked().is_none() {
            self.pick_first();
        }
        self.roster_is_open || self.typing_until.is_some() || self.children.iter().any(|child| !child.finished)
    }

    pub fn picked(&self) -> Option<usize> {
        self.children.iter().position(|child| Some(&child.number) == self.watched.as_ref())
    }

    pub fn pick(&mut self, index: usize) {
        if let Some(child) = self.children.get(index).filter(|_| self.picked() != Some(index)) {
            self.watched = Some(child.number.clone());
            self.log = String::new();
            self.scroll = Scroll::default();
        }
    }

    /// The first that runs, or else the latest.
    fn pick_first(&mut self) {
        let running = self.children.iter().position(|child| !child.finished);
        self.pick(running.unwrap_or(self.children.len().saturating_sub(1)));
    }

    pub fn toggle_roster(&mut self) {
        self.roster_is_open = !self.roster_is_open;
        self.watched = None;
        self.scroll = Scroll::default();
        if self.roster_is_open {
            self.pick_first();
        }
    }
}

/// A window on lines that grow at the end. It follows them, unless the person has paged back.
#[derive(Default)]
pub(super) struct Scroll {
    held_at: Option<usize>,
    /// As last drawn.
    top: usize,
    height: usize,
}

impl Scroll {
    /// The first of `lines` to draw.
    pub fn top(&mut self, lines: usize, height: usize) -> usize {
        let last = lines.saturating_sub(height);
        self.held_at.take_if(|top| *top >= last);
        self.top = self.held_at.unwrap_or(last);
        self.height = height;
        self.top
    }

    pub fn is_held(&self) -> bool {
        self.held_at.is_some()
    }

    pub fn page(&mut self, back: bool) {
        let step = self.height.saturating_sub(1).max(1);
        self.top = if back { self.top.saturating_sub(step) } else { self.top + step };
        self.held_at = Some(self.top);
    }
}
