//! `/resume`: takes up an earlier session, a brief, or a session that is on its way here.

use crate::base::ids::{PlaceId, SessionId};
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
use crate::types::code::{Code, Ticket};
use crate::types::handoff::{Binding, Resumption, SessionSearch};
use crate::types::incoming::Attachment;
use crate::types::inputs::access::AccessInput;
use crate::types::inputs::session::Opening;
use crate::types::job::{BriefSource, Job};
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::reply_to::ReplyTo;
use crate::types::settings::Presence;

const LISTED: usize = 8;
const ALREADY_THERE: &str = "You are already in that session.";

pub(crate) struct Resume(Option<String>);

impl Command for Resume {
    const NAME: &str = "resume";
    const SUMMARY: &str = "Go back to an earlier conversation, from any of your devices";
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
        let kept = kept.or_else(|| self.cx.given_brief(code.as_deref()?, &by));
        match (kept.or(attachments.into_iter().next().map(BriefSource::Attached)), code) {
            (Some(source), _) => drop(self.effect(Job::FindBrief { source, errand: Resumption { by } })),
            (None, Some(name))
                if name.len() == SESSION_NAME_LENGTH && name.bytes().all(|byte| byte.is_ascii_alphanumeric()) =>
            {
                self.search_sessions(SessionSearch { by, name: Some(name) })
            }
            (None, Some(code)) => {
                self.need_admin_in_group(&by, "move a session here")?;
                self.tell_access(AccessInput::Redeem { code: Code::of(&code), by, place: self.here.clone() });
            }
            (None, None) => self.search_sessions(SessionSearch { by, name: None }),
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

    /// A direct chat also looks on its person's other devices.
    fn search_sessions(&mut self, search: SessionSearch) {
        let link = self.cx.access.link_of(search.by.user()).filter(|_| !self.group);
        let accounts = Vec::from_iter(self.cx.other_accounts(&search.by).chain([&search.by]));
        let is_theirs = |place: &&PlaceId| accounts.iter().any(|account| account.place.space() == place.space());
        let places = link.into_iter().flat_map(|link| &link.places).filter(is_theirs);
        match Vec::from_iter(places.filter(|place| **place != self.here).cloned()) {
            places if places.is_empty() => self.sessions_listed(Ok(Vec::new()), search),
            places => drop(self.effect(Job::ListSessions { places, search })),
        }
    }

    pub(crate) fn sessions_listed(&mut self, found: Result<Vec<(PlaceId, Binding)>, String>, search: SessionSearch) {
        let SessionSearch { by, name } = search;
        let elsewhere = match found {
            Ok(elsewhere) => elsewhere,
            Err(why) => return self.session_found(Err(why), by),
        };
        let Some(name) = name else { return self.post(&by.place, self.resumable(elsewhere, &by)) };
        match elsewhere.into_iter().find(|(_, binding)| binding.session.short() == name) {
            Some((from, binding)) => self.fetch(from, binding.session, by),
            None => drop(self.effect(Job::FindSession { session: SessionId::begun_in(&self.here, &name), by })),
        }
    }

    fn fetch(&mut self, from: PlaceId, session: SessionId, by: Requester) {
        let Some(owner) = self.cx.access.link_of(by.user()).and_then(|link| link.account_in(&from)) else {
            return self.session_found(Ok(None), by);
        };
        // With no other process up, the request waits, and the person should know why.
        if self.cx.settings.presence(&self.here.adapter) == Presence::Open {
            self.post(&by.place, Post::notice("Fetching it. That needs `baton run` to be up."));
        }
        self.call_over(Ticket { code: Code::of(""), session, owner, from, expires: self.cx.now }, by);
    }

    fn resumable(&self, elsewhere: Vec<(PlaceId, Binding)>, by: &Requester) -> Post {
        let zone = &self.cx.zone_of(by);
        let entry = |id: &str, title: &str, at: Time| {
            format!("\n- `/resume {id}` {} · {}", text::inline(title, 60), at.stamp(zone))
        };
        let mut all = Vec::from_iter(self.earlier.iter().map(|old| (self.here.clone(), old.clone())));
        if !elsewhere.is_empty() {
            all.extend(elsewhere);
            all.sort_by_key(|(_, binding)| std::cmp::Reverse(binding.since));
        }
        let session_entry = |(place, old): &(PlaceId, Binding)| {
            let device = if *place == self.here { String::new() } else { format!(" · {}", place.adapter.platform()) };
            entry(old.session.short(), &old.title, old.since) + &device
        };
        let sessions: String = all.iter().take(LISTED).map(session_entry).collect();
        let titled = all.iter().take(LISTED).map(|(_, old)| old).filter(|old| !old.title.is_empty());
        let choices = titled.map(|old| (text::line(&old.title, 24), format!("resume {}", old.session.short())));
        let briefs = self.cx.space.briefs.iter().rev().take(LISTED);
        let briefs: String = briefs.map(|brief| entry(brief.id.as_str(), &brief.purpose, brief.at)).collect();
        let lists = [("Earlier sessions", sessions), ("Briefs, each for a fresh session", briefs)];
        let lists = lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(title, list)| format!("**{title}**{list}\n\n"));
        let has_more = all.len().max(self.cx.space.briefs.len()) > LISTED;
        let older = if has_more { "Older ones also open by their id. " } else { "" };
        let lists: String = lists.collect();
        Post::notice(format!("{lists}{older}To start from a file, attach a brief, or a Claude Code or Codex session, and write `!resume` with it."))
            .with_choices(choices)
    }

    pub(crate) fn brief_found(&mut self, found: Result<Brief, String>, Resumption { by }: Resumption) {
        let post = match found {
            Ok(brief) => {
                let title = text::line(&brief.purpose, 60);
                let code = brief
                    .commit
                    .as_ref()
                    .map_or("", |_| " Tasks that it starts have the pushed code in their worktrees.");
                let confirmation =
                    Post::notice(format!("🆕 New session, from the brief “{}”.{code}", text::inline(&title, 60)));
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
