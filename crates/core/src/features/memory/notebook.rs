//! Task cards, memories and a daily log, which people and models keep together.

use serde::Deserialize;
use serde_json::json;

use crate::base::scanner::Scanner;
use crate::base::text;
use crate::features::memory::cards::PRIORITIES;
use crate::state::notebook::{Note, NoteKind, NotebookChange};
use crate::state::place::Place;
use crate::state::session::{CallState, Session};
use crate::state::space::{Space, SpaceEvent};
use crate::step::actor::{Context, Step};
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::turn::tool::{Begun, Tool, ToolUse};
use crate::types::inputs::space::SpaceInput;
use crate::types::note::{CardState, NoteAction, Plan, Priority, Writers};
use crate::types::person::Requester;
use crate::types::reply_to::Answer;
use crate::types::schema::Schema;
use crate::types::tool::ToolSpec;

const MAX_NOTES: usize = 200;
const MAX_NOTE_CHARS: usize = 500;

const STATES: [&str; 4] = ["planned", "in_progress", "done", "blocked"];
const ACTIONS: [&str; 7] = ["show", "card", "remember", "remember_warm", "log", "remove", "order"];

pub(crate) struct Notes(NoteAction);

impl Command for Notes {
    const NAME: &str = "notes";
    const SUMMARY: &str = "Show the notebook: cards, memories and today's log";
    const FORMS: &[(&str, &str)] = &[
        ("card [N] [STATE] [TITLE]", "add or change a card: planned, doing, done or blocked"),
        ("card [N] [STATE] for=PERSON priority=high", "also `me` or `nobody`, and `normal` or `low`"),
        ("remember [warm] TEXT", "keep a memory"),
        ("log TEXT", "add to today's log"),
        ("remove N", "remove a card or memory"),
    ];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(Notes(if words.keyword("card") {
            NoteAction::Card {
                number: words.number().ok(),
                state: words.take(CardState::named),
                title: words.rest().into(),
                plan: Plan::default(),
            }
        } else if words.keyword("remember") {
            NoteAction::Remember { warm: words.keyword("warm"), text: words.required("Remember what?")? }
        } else if words.keyword("log") {
            NoteAction::Log(words.required("Log what?")?)
        } else if words.keyword("remove") {
            NoteAction::Remove(words.number()?)
        } else {
            NoteAction::Show
        }))
    }

    fn run(mut self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        if let NoteAction::Card { title, plan, .. } = &mut self.0 {
            *plan = place.cx.read_plan(title, &invocation.mentions, &invocation.by)?;
        }
        let asker = invocation.asker();
        let writers = Writers { people: vec![invocation.by], in_group: place.group };
        place.tell_space(&place.space_id(), SpaceInput::Note { action: self.0, asker, writers });
        Ok(Response::Deferred)
    }
}

pub(crate) struct NotebookTool;

#[derive(Deserialize)]
struct Arguments {
    action: String,
    #[serde(default)]
    text: String,
    number: Option<u32>,
    state: Option<String>,
    assignee: Option<String>,
    priority: Option<String>,
}

impl Tool for NotebookTool {
    fn spec(&self) -> ToolSpec {
        let description = "Notes that outlive this session. card: add a task card, or change card `number`. remember: a \
            fact for every new session. order: record a person's standing order, quoted word for word; `number` is one \
            that it replaces.";
        let properties = json!({
            "action": {"type": "string", "enum": ACTIONS},
            "text": {"type": "string"},
            "number": {"type": "integer"},
            "state": {"type": "string", "enum": STATES},
            "assignee": {"type": "string"},
            "priority": {"type": "string", "enum": PRIORITIES},
        });
        ToolSpec::new("notebook", description, properties, &["action"])
    }

    fn is_offered(&self, _: &Session, _: &Context<'_>) -> bool {
        true
    }

    /// A child only reads it.
    fn tailor(&self, spec: ToolSpec, session: &Session, _: &Context<'_>) -> ToolSpec {
        if session.child.is_none() {
            return spec;
        }
        let parameters = Schema::new(&json!({"type": "object", "properties": {}}));
        ToolSpec {
            description: "Read this chat's task cards, memories and log.".into(),
            parameters,
            read_only: true,
            ..spec
        }
    }

    fn begin(&self, session: &mut Step<'_, Session>, tool_use: &ToolUse<'_>) -> Begun {
        if session.child.is_some() {
            return Ok(session.ask_notebook(NoteAction::Show, tool_use));
        }
        let Arguments { action, text, number, state, assignee, priority } = tool_use.call.arguments()?;
        let state = state
            .map(|name| CardState::named(&name).ok_or_else(|| text::unknown("state", &name, STATES)))
            .transpose()?;
        let action = match action.as_str() {
            "order" => return session.record_order(&text, number).map(|text| tool_use.ended(text)),
            "card" => {
                let by = session.people().first().cloned().unwrap_or_default();
                let assignee = assignee.filter(|name| !name.is_empty());
                let assignee = assignee.map(|name| session.cx.find_assignee(&name, &[], &by).map(|(found, _)| found));
                let priority = priority.as_deref().map(Priority::named).transpose()?;
                NoteAction::Card {
                    number,
                    state,
                    title: text,
                    plan: Plan { assignee: assignee.transpose()?, priority },
                }
            }
            "remember" | "remember_warm" => NoteAction::Remember { warm: action != "remember", text },
            "log" => NoteAction::Log(text),
            "remove" => {
                NoteAction::Remove(number.ok_or("Removing needs `number`. The action `show` lists the numbers.")?)
            }
            "show" => NoteAction::Show,
            other => return Err(text::unknown("action", other, ACTIONS)),
        };
        Ok(session.ask_notebook(action, tool_use))
    }
}

impl Step<'_, Session> {
    fn ask_notebook(&mut self, action: NoteAction, tool_use: &ToolUse<'_>) -> CallState {
        let asker = tool_use.asker(self);
        let writers = Writers { people: self.people().to_vec(), in_group: self.group };
        self.tell_space(&self.space.clone(), SpaceInput::Note { action, asker, writers });
        CallState::Pending(String::new())
    }
}

impl Step<'_, Space> {
    pub(crate) fn note(&mut self, action: NoteAction, writers: &Writers) -> Answer {
        match action {
            NoteAction::Show => Ok(self.show_notebook()),
            NoteAction::Card { number: None, state, title, plan } => {
                self.add(NoteKind::Card(state.unwrap_or(CardState::Planned)), &title, plan, writers)
            }
            NoteAction::Card { number: Some(number), state, title, plan } => {
                let old = self.find(number)?;
                // Anyone may move a card. New words, or a memory turned into a card, take the old note away.
                if !title.is_empty() || !matches!(old.kind, NoteKind::Card(_)) {
                    self.may_remove(&old, writers)?;
                }
                let text = if title.is_empty() { old.text } else { checked(&title)? };
                if state == Some(CardState::Done) {
                    // A finished card is a milestone.
                    self.rewrite_file(None);
                }
                let kind = state.map_or(old.kind, NoteKind::Card);
                Ok(self.put(Note { number, kind, text, plan: plan.over(old.plan), ..old }))
            }
            NoteAction::Remember { warm, text } => {
                self.add(if warm { NoteKind::WarmMemory } else { NoteKind::HotMemory }, &text, Plan::default(), writers)
            }
            NoteAction::Log(line) => {
                self.emit(SpaceEvent::Noted(NotebookChange::Logged(self.cx.now, checked(&line)?)));
                Ok("Logged.".into())
            }
            NoteAction::Remove(number) => {
                let gone = self.find(number)?;
                self.may_remove(&gone, writers)?;
                self.emit(SpaceEvent::Noted(NotebookChange::Removed(number)));
                self.rewrite_file(None);
                Ok(format!("Removed {}", text::inline(&gone.line(), 80)))
            }
        }
    }

    fn find(&self, number: u32) -> Result<Note, String> {
        let found = self.notebook.notes.iter().find(|note| note.number == number);
        found.cloned().ok_or_else(|| format!("There is no note {number}. `/notes` lists them."))
    }

    fn may_remove(&self, note: &Note, writers: &Writers) -> Result<(), String> {
        let may = |who: &Requester| Some(who.user()) == note.author.as_ref() || self.cx.is_admin(who);
        if !writers.in_group || writers.people.iter().all(may) {
            Ok(())
        } else {
            Err("Only its author or an admin can remove or reword a note.".into())
        }
    }

    fn add(&mut self, kind: NoteKind, text: &str, plan: Plan, writers: &Writers) -> Answer {
        if self.notebook.notes.len() >= MAX_NOTES {
            return Err(format!("The notebook is full, at {MAX_NOTES} cards and memories. Remove some first."));
        }
        let author = writers.people.first().map(|who| who.user().clone());
        Ok(self.put(Note {
            number: self.notebook.last_number + 1,
            kind,
            text: checked(text)?,
            author,
            plan,
            task: None,
        }))
    }

    fn put(&mut self, note: Note) -> String {
        let confirmation = format!("Noted {}", text::inline(&note.line(), 140));
        self.emit(SpaceEvent::Noted(NotebookChange::Put(note)));
        confirmation
    }

    fn show_notebook(&self) -> String {
        let book = &self.notebook;
        let sections = [
            ("Cards", book.lines(|kind| matches!(kind, NoteKind::Card(_)))),
            ("Memories", book.lines(|kind| !matches!(kind, NoteKind::Card(_)))),
            (
                "Memories from your other devices",
                self.cx.space.notebook.linked.iter().map(|it| it.text.clone()).collect(),
            ),
            ("Today", book.log_of_day(self.cx.now, &self.cx.settings.time_zone)),
        ];
        let shown = sections.iter().filter(|(_, lines)| !lines.is_empty()).map(|(title, lines)| {
            let bullets: String = lines.iter().map(|line| format!("\n- {}", text::inline(line, 600))).collect();
            format!("**{title}**{bullets}")
        });
        let shown = shown.collect::<Vec<_>>().join("\n\n");
        if shown.is_empty() { "The notebook is empty. `/help notes` shows how to fill it.".into() } else { shown }
    }
}

fn checked(note: &str) -> Result<String, String> {
    match note.trim().chars().count() {
        0 => Err("A note needs some text.".into()),
        1..=MAX_NOTE_CHARS => Ok(text::line(note, MAX_NOTE_CHARS)),
        _ => Err(format!("A note holds at most {MAX_NOTE_CHARS} characters. Put more in a file, and name that.")),
    }
}
