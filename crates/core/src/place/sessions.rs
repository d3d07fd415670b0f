//! Which session a place is bound to: new ones, earlier ones, and ones that start from a brief.

use super::inputs::{Resumption, Sending, ThreadPurpose};
use super::state::{Binding, Event, Place};
use crate::access::{self, Code};
use crate::actor::Step;
use crate::brief::Brief;
use crate::delegation::Agent;
use crate::effect::Answer;
use crate::ids::SessionId;
use crate::job::{BriefSource, Job};
use crate::ports::adapter::Attachment;
use crate::post::Post;
use crate::rights::Requester;
use crate::session::{self, Opening, Rehoming, Role};
use crate::text;

const LISTED: usize = 8;

/// Where a session lives that was sent a brief.
#[derive(PartialEq)]
pub(super) enum Lodging {
    OwnThread,
    /// Beside its sender, as no thread could be opened.
    Guest,
}

impl Step<'_, Place> {
    /// The current session, opened if there is none. The first topic that it is asked for becomes its title.
    pub(super) fn session_about(&mut self, topic: &str) -> SessionId {
        let title = text::line(topic, 60);
        match &self.current {
            Some(Binding { session, title: old, .. }) => {
                let session = session.clone();
                if old.is_empty() && !title.is_empty() {
                    self.emit(Event::Titled(title));
                }
                session
            }
            None => self.open_and_bind(self.opening(), title),
        }
    }

    pub(super) fn opening(&self) -> Opening {
        Opening {
            home: self.here.clone(),
            group: self.group,
            space: self.space_id(),
            agent: Agent::initial(self.cx.settings),
            backend: self.cx.space.backend.unwrap_or(self.cx.settings.delegation.backend),
            role: Role::Chat,
            brief: None,
        }
    }

    fn open(&mut self, opening: Opening) -> SessionId {
        let name = self.random(10);
        let session = SessionId::begun_in(&self.here, &name);
        self.tell_session(&session, session::Input::Open(opening));
        session
    }

    fn open_and_bind(&mut self, opening: Opening, title: String) -> SessionId {
        let session = self.open(opening);
        self.bind(Some(Binding { session: session.clone(), title, since: self.cx.now }));
        session
    }

    pub(super) fn bind(&mut self, binding: Option<Binding>) {
        if let Some(old) = self.session().cloned() {
            self.tell_session(&old, session::Input::Shelve);
        }
        self.emit(Event::Bound(binding));
    }

    pub(super) fn new_session(&mut self) -> String {
        self.bind(None);
        match self.roster.unfinished().count() {
            0 => "🆕 New session. `/resume` brings back an earlier one.".into(),
            running => format!("🆕 New session. {} will still report here.", text::count(running, "child", "children")),
        }
    }

    pub(super) fn resume(&mut self, code: Option<&str>, attachments: Vec<Attachment>, by: Requester) -> Answer {
        let code = code.map(str::to_lowercase);
        let named = |id: &str| code.as_deref() == Some(id);
        if let Some(binding) = self.earlier.iter().find(|binding| named(binding.session.short())).cloned() {
            let (session, title) = (binding.session.clone(), text::inline(&binding.title, 60));
            self.bind(Some(binding));
            let (home, group, space) = (self.here.clone(), self.group, self.space_id());
            self.tell_session(
                &session,
                session::Input::Rehome(Rehoming { home, group, space, person: None, renumbered: Vec::new() }),
            );
            return Ok(format!("Back in session `{}`: {title}", session.short()));
        }
        if self.session().is_some_and(|session| named(session.short())) {
            return Ok("You are already in that session.".into());
        }
        let kept = self.cx.space.briefs.iter().find(|entry| named(entry.id.as_str()));
        let kept = kept.map(|entry| BriefSource::Kept { session: entry.session.clone(), id: entry.id.clone() });
        match (kept.or(attachments.into_iter().next().map(BriefSource::Attached)), code) {
            (Some(source), _) => drop(self.effect(Job::FindBrief { source, errand: Resumption { by } })),
            (None, Some(code)) => {
                self.need_admin_in_group(&by, "move a session here")?;
                self.tell_access(access::Input::Redeem { code: Code::of(&code), by, place: self.here.clone() });
            }
            (None, None) => return Ok(self.resumable()),
        }
        Ok(String::new())
    }

    fn resumable(&self) -> String {
        let zone = &self.cx.settings.time_zone;
        let entry = |id: &str, title: &str, at: crate::time::Time| {
            format!("\n- `/resume {id}` {} · {}", text::inline(title, 60), at.stamp(zone))
        };
        let sessions: String =
            self.earlier.iter().take(LISTED).map(|old| entry(old.session.short(), &old.title, old.since)).collect();
        let briefs = self.cx.space.briefs.iter().rev().take(LISTED);
        let briefs: String = briefs.map(|brief| entry(brief.id.as_str(), &brief.purpose, brief.at)).collect();
        let lists = [("Earlier sessions", sessions), ("Briefs, each for a fresh session", briefs)];
        let lists = lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(title, list)| format!("**{title}**{list}\n\n"));
        format!("{}To start from a file, attach a brief and write `!resume` with it.", lists.collect::<String>())
    }

    pub(super) fn brief_found(&mut self, found: Result<Brief, String>, Resumption { by }: Resumption) {
        let post = match found {
            Ok(brief) => {
                let title = text::line(&brief.purpose, 60);
                let confirmation =
                    Post::notice(format!("🆕 New session, from the brief “{}”.", text::inline(&title, 60)));
                self.open_and_bind(Opening { brief: Some((brief, vec![by.clone()])), ..self.opening() }, title);
                confirmation
            }
            Err(why) => Post::failure(format!("I could not read that brief: {}", text::inline(&why, 200))),
        };
        self.post(&by.place, post);
    }

    pub(super) fn send_brief(&mut self, sending: Sending) {
        let title = text::line(&format!("{}: {}", sending.agent.profile, sending.brief.purpose), 80);
        self.effect(Job::OpenThread {
            chat: self.here.channel(),
            under: None,
            title,
            errand: ThreadPurpose::Send(sending),
        });
    }

    pub(super) fn open_side_session(&mut self, sending: Sending, lodging: Lodging) {
        let guest = lodging == Lodging::Guest;
        let Sending { sender, agent, backend, brief, mut people, asker, receipt, group } = sending;
        let (profile, title) = (text::inline(agent.profile.as_str(), 60), text::line(&brief.purpose, 60));
        if let Some(asker) = asker {
            let there = if guest {
                "It answers here; reply to its messages to talk to it."
            } else {
                "It answers in a thread of its own."
            };
            self.answer(
                &asker,
                Ok(format!("📨 Sent a brief to {profile}, {receipt} {there} `/handoff back` returns what it learns.")),
            );
        }
        people.iter_mut().for_each(|who| who.place = self.here.clone());
        let opening = Opening {
            agent,
            backend,
            group,
            role: Role::Side { sender, guest },
            brief: Some((brief, people)),
            ..self.opening()
        };
        if guest {
            let session = self.open(opening);
            self.emit(Event::Guest(Some(session)));
        } else {
            self.open_and_bind(opening, title);
        }
    }
}
