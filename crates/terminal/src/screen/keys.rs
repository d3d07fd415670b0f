//! What each key does.

use ratatui_termina::termina::Event;
use ratatui_termina::termina::event::{KeyCode, KeyEvent, KeyEventKind, Modifiers};

use super::completion::{Choices, Complete, steering};
use super::editor::Motion;
use super::state::State;

/// The person wants to go at once.
pub struct Leave;

#[derive(Clone, Copy)]
enum Key {
    Plain(KeyCode),
    Control(KeyCode),
    Alt(KeyCode),
}

use Key::{Alt, Control, Plain};
use KeyCode::Char;

impl Key {
    fn of(KeyEvent { code, modifiers, .. }: KeyEvent) -> Key {
        match modifiers {
            _ if modifiers.contains(Modifiers::CONTROL) => Control(code),
            _ if modifiers.contains(Modifiers::ALT) => Alt(code),
            Modifiers::SHIFT if code == KeyCode::Enter => Alt(code),
            _ => Plain(code),
        }
    }

    /// The way that it moves the cursor, or erases in if the flag is set.
    fn motion(self) -> Option<(Motion, bool)> {
        Some(match self {
            Plain(KeyCode::Left) | Control(Char('b')) => (Motion::Left, false),
            Plain(KeyCode::Right) | Control(Char('f')) => (Motion::Right, false),
            Control(KeyCode::Left) | Alt(KeyCode::Left | Char('b')) => (Motion::WordLeft, false),
            Control(KeyCode::Right) | Alt(KeyCode::Right | Char('f')) => (Motion::WordRight, false),
            Plain(KeyCode::Home) | Control(Char('a')) => (Motion::LineStart, false),
            Plain(KeyCode::End) | Control(Char('e')) => (Motion::LineEnd, false),
            Plain(KeyCode::Backspace) | Control(Char('h')) => (Motion::Left, true),
            Plain(KeyCode::Delete) | Control(Char('d')) => (Motion::Right, true),
            Alt(KeyCode::Backspace) | Control(Char('w')) => (Motion::WordLeft, true),
            Control(Char('u')) => (Motion::LineStart, true),
            Control(Char('k')) => (Motion::LineEnd, true),
            _ => return None,
        })
    }
}

impl State {
    pub fn handle(&mut self, event: Event, complete: Complete) -> Option<Leave> {
        let before = self.editor.text().to_owned();
        match event {
            Event::WindowResized(_) => self.needs_clearing = true,
            Event::Paste(text) if !self.roster_is_open => self.editor.insert(&text),
            Event::Key(key) if key.kind != KeyEventKind::Release => match Key::of(key) {
                Control(Char('t')) => self.toggle_roster(),
                Control(Char('l')) => self.needs_clearing = true,
                Plain(code @ (KeyCode::PageUp | KeyCode::PageDown)) => self.scroll.page(code == KeyCode::PageUp),
                key if self.roster_is_open => self.roster_key(key),
                Control(Char('c')) if before.is_empty() => return Some(Leave),
                key => self.input_key(key),
            },
            _ => {}
        }
        let text = self.editor.text();
        let choices = &self.choices;
        let is_stepping = choices.all.len() > 1 && choices.current.is_some_and(|current| choices.all[current] == text);
        if text != before && !is_stepping {
            self.choices = Choices::completing(text, &self.children, complete);
        }
        None
    }

    fn input_key(&mut self, key: Key) {
        match key {
            Plain(KeyCode::Enter) => self.enter(),
            Alt(KeyCode::Enter) | Control(Char('j') | KeyCode::Enter) => self.editor.insert("\n"),
            Plain(KeyCode::Tab) => self.step_through_choices(true),
            Plain(KeyCode::BackTab) if self.choices.current.is_some() => self.step_through_choices(false),
            Plain(KeyCode::Up) | Control(Char('p')) => self.editor.up(),
            Plain(KeyCode::Down) | Control(Char('n')) => self.editor.down(),
            Control(Char('c')) => self.editor.put_away(),
            Control(Char('d')) if self.editor.text().is_empty() => self.outbox = None,
            Plain(Char(typed)) => self.editor.insert(typed.encode_utf8(&mut [0; 4])),
            key => match key.motion() {
                Some((motion, true)) => self.editor.erase(motion),
                Some((motion, false)) => self.editor.go(motion),
                None => {}
            },
        }
    }

    fn enter(&mut self) {
        let text = self.editor.text().trim().to_owned();
        if text.is_empty() || self.send(&text) {
            self.editor.put_away();
        }
    }

    /// A button only fills in its command, so that nothing is approved unseen by a key pressed as it arrives.
    fn step_through_choices(&mut self, forward: bool) {
        if self.editor.text().is_empty() {
            self.choices = Choices::of(self.transcript.buttons().map(|button| format!("/{} ", button.command)));
        }
        if let Some(choice) = self.choices.step(forward) {
            self.editor.replace(choice);
        }
    }

    fn roster_key(&mut self, key: Key) {
        let picked = self.picked().map(|index| (index, self.children[index].clone()));
        match (key, picked) {
            (Plain(KeyCode::Escape | Char('q')) | Control(Char('c' | 'd')), _) => self.toggle_roster(),
            (Plain(KeyCode::Up | Char('k')), Some((index, _))) => self.pick(index.saturating_sub(1)),
            (Plain(KeyCode::Down | Char('j')), Some((index, _))) => self.pick(index + 1),
            (Plain(Char('s')), Some((_, child))) => {
                self.toggle_roster();
                self.editor.put_away();
                self.editor.replace(&steering(&child));
            }
            (Plain(Char('x')), Some((_, child))) if !child.finished => {
                self.send(&format!("/agents stop {}", child.number));
            }
            _ => {}
        }
    }
}
