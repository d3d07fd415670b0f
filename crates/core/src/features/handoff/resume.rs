//! `/resume`: takes up an earlier session, a brief, or a session that is on its way here.

use crate::base::ids::SessionId;
use crate::base::scanner::Scanner;
use crate::base::text;
use crate::base::time::Time;
use crate::features::sessions::SESSION_NAME_LENGTH;
use crate::state::place::Place;
use crate::state::session::Session;
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::brief::Brief;
use crate::types::code::Code;
use crate::types::handoff::{Binding, Resumption};
use crate::types::incoming::Attachment;
use crate::types::inputs::access::AccessInput;
use crate::types::inputs::session::Opening;
use crate::types::job::{BriefSource, Job};
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::ReplyTo;

const LISTED: usize = 8;
const ALREADY_THERE: &str = "You are already in that session.";

pub(crate) struct Resume(Option<String>);

impl Command for Resume {
    const NAME: &str = "resume";
    const SUMMARY: &str = "List earlier sessions and briefs, or take one up";
    const FORMS: &[(&str, &str)] = &[("CODE", "an earlier session, a brief, or a session on its way here")];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(Resume(words.next().map(str::to_lowercase)))
    }

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        place.resume(self.0, invocation.material.attachments, invocation.by)
    }
}

impl Step<'_, Place> {
    fn resume(
        &mut self,
        code: Option<String>,
        attachments: Vec<Attachment>,
        by: Requester,
    ) -> Result<Response, String> {
        let named = |id: &str| code.as_deref() == Some(id);
        if let Some(binding) = self.earlier.iter().find(|binding| named(binding.session.short())).cloned() {
            return Ok(Response::Text(self.go_back_to(binding, &by)));
        }
        if self.session().is_some_and(|session| named(session.short())) {
            return Ok(Response::Text(ALREADY_THERE.into()));
        }
        let kept = self.cx.space.briefs.iter().find(|entry| named(entry.id.as_str()));
        let kept = kept.map(|entry| BriefSource::Kept { session: entry.session.clone(), id: entry.id.clone() });
        match (kept.or(attachments.into_iter().next().map(BriefSource::Attached)), code) {
            (Some(source), _) => drop(self.effect(Job::FindBrief { source, errand: Resumption { by } })),
            (None, Some(name))
                if name.len() == SESSION_NAME_LENGTH && name.bytes().all(|byte| byte.is_ascii_alphanumeric()) =>
            {
                self.effect(Job::FindSession { session: SessionId::begun_in(&self.here, &name), by });
            }
            (None, Some(code)) => {
                self.need_admin_in_group(&by, "move a session here")?;
                self.tell_access(AccessInput::Redeem { code: Code::of(&code), by, place: self.here.clone() });
            }
            (None, None) => return Ok(Response::Text(self.resumable())),
        }
        Ok(Response::Deferred)
    }

    fn go_back_to(&mut self, binding: Binding, by: &Requester) -> String {
        let confirmation =
            format!("Back in session `{}`: {}", binding.session.short(), text::inline(&binding.title, 60));
        self.take_up(binding, Some(by.clone()));
        confirmation
    }

    pub(crate) fn session_found(&mut self, found: Result<Option<Binding>, String>, by: Requester) {
        let answer = match found {
            Ok(Some(binding)) if self.session() == Some(&binding.session) => Ok(ALREADY_THERE.into()),
            Ok(Some(binding)) => Ok(self.go_back_to(binding, &by)),
            Ok(None) => {
                Err("That session is unknown here, or has moved or been erased. `/resume` lists what is here.".into())
            }
            Err(why) => Err(format!("I could not read that session: {}", text::inline(&why, 200))),
        };
        self.answer(&ReplyTo::Person(by.place), answer);
    }

    fn resumable(&self) -> String {
        let zone = &self.cx.settings.time_zone;
        let entry = |id: &str, title: &str, at: Time| {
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
        let has_more = self.earlier.len().max(self.cx.space.briefs.len()) > LISTED;
        let older = if has_more { "Older ones also open by their id. " } else { "" };
        format!("{}{older}To start from a file, attach a brief and write `!resume` with it.", lists.collect::<String>())
    }

    pub(crate) fn brief_found(&mut self, found: Result<Brief, String>, Resumption { by }: Resumption) {
        let post = match found {
            Ok(brief) => {
                let title = text::line(&brief.purpose, 60);
                let confirmation =
                    Post::notice(format!("🆕 New session, from the brief “{}”.", text::inline(&title, 60)));
                self.open_and_bind(
                    Opening { brief: Some((brief, vec![by.clone()])), ..self.opening() },
                    title,
                    Some(by.clone()),
                );
                confirmation
            }
            Err(why) => Post::failure(format!("I could not read that brief: {}", text::inline(&why, 200))),
        };
        self.post(&by.place, post);
    }
}

impl Session {
    /// `None` unless it is a chat that lives where it began.
    pub fn binding_at_birthplace(&self) -> Option<Binding> {
        let title = self.intent.words.first().map(|words| text::line(&words.text, 60)).unwrap_or_default();
        let is_guest = self.side.as_ref().is_some_and(|side| side.guest);
        let lives_there = self.opened && !is_guest && self.home == self.id().birthplace();
        lives_there.then(|| Binding { session: self.id().clone(), title, since: self.touched })
    }
}
