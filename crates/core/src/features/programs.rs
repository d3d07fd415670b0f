//! A place does what a program asks, with one person's rights, and bounds what a hook brings.

use std::collections::BTreeSet;

use crate::base::ids::{RequestId, SessionId};
use crate::base::{text, time};
use crate::ports::store::KEY_LIFETIME;
use crate::state::place::{Place, PlaceEvent};
use crate::state::programs::{HookPeriod, ProgramsChange};
use crate::step::actor::Step;
use crate::step::rights::AccessLevel;
use crate::types::brief::Brief;
use crate::types::inputs::session::SessionInput;
use crate::types::inputs::space::SpaceInput;
use crate::types::job::STANDING_FILE;
use crate::types::note::Writers;
use crate::types::occurrence::Occurrence;
use crate::types::person::Requester;
use crate::types::post::{Enclosure, Post};
use crate::types::program::{Ask, HOOK_PERIOD, HookTerms, ProgramRequest};
use crate::types::reply_to::{ReplyTo, ReturnAddress};

/// A question's message is known by an author of this name and its id, which no session has.
const QUESTION: &str = "question-";
const MAX_REMARK_BYTES: usize = 1_500;

impl Step<'_, Place> {
    pub(crate) fn take_request(&mut self, request: ProgramRequest) {
        let ProgramRequest { address, mut by, group, via, hook, ask } = request;
        by.place = self.here.clone();
        if self.cx.access_level(&by) == AccessLevel::Stranger {
            return self.give_receipt(&address, Err("Its person is no longer let in.".to_owned().into()));
        }
        if self.is_anothers(by.user()) {
            // Its owner is not to hear of it.
            let unheard = ReturnAddress { awaited_until: address.kept_until.max(self.cx.now + HOOK_PERIOD), ..address };
            return self.give_receipt(&unheard, Err("That is another person's direct chat.".to_owned().into()));
        }
        let group = group.unwrap_or(self.group || self.touched.is_none());
        self.emit(PlaceEvent::Reached { group, at: self.cx.now });
        if hook.as_ref().is_some_and(|terms| !matches!(ask, Ask::Raise { .. }) && !self.is_under_limit(&via, terms)) {
            return;
        }
        let sender = format!("**{}**", text::inline(&via, 60));
        let headline = hook.map(|terms| format!("🪝 {sender}: {}", text::inline(&terms.headline, 200)));
        let asker = ReplyTo::Program(address.clone());
        let mut outcome = Ok(());
        match ask {
            Ask::Start(task) => {
                headline.into_iter().for_each(|headline| self.send(Post { quiet: true, ..Post::notice(headline) }));
                let session = self.session_about(&task.goal);
                return self.tell_session(&session, SessionInput::Commission { task, by, address });
            }
            Ask::Note(action) => {
                let writers = Writers { people: vec![by], in_group: self.group };
                return self.tell_space(&self.space_id(), SpaceInput::Note { action, asker, writers });
            }
            Ask::Act { session, action } => outcome = self.act_for_program(&session, action, by, &asker),
            Ask::Post(words) => self.send(Post::notice(format!("📨 {sender}:\n\n{words}"))),
            Ask::Offer(brief) => self.post_brief(&sender, brief),
            Ask::Push(pushed) => self.take_push(pushed),
            Ask::Question(question) => self.post_question(&sender, &question, &address.id, by),
            Ask::Raise { name, data } => self.raise_in_team(name, data),
            Ask::Remark { session, text, reopens } => {
                self.post_remark(session, headline.unwrap_or(sender), text, reopens)
            }
        }
        self.give_receipt(&address, outcome.map(|()| String::new()).map_err(Into::into));
    }

    fn post_brief(&mut self, sender: &str, brief: Brief) {
        let purpose = text::inline(&brief.purpose, 200);
        let text = format!(
            "📨 {sender} sent a brief: {purpose}\n\nTo start a session from it, send me the file with `/resume`."
        );
        let file = Some(Enclosure::Text { name: STANDING_FILE.into(), text: brief.text });
        self.send(Post { file, ..Post::notice(text) });
    }

    fn post_question(&mut self, sender: &str, question: &str, id: &RequestId, by: Requester) {
        let text = format!("❓ {sender} asks: {}\n\nReply to this to answer.", text::inline(question, usize::MAX));
        let author = Some(SessionId::begun_in(&self.here, &format!("{QUESTION}{id}")));
        self.send(Post { author, mention: self.group.then_some(by.person), wants_reply: true, ..Post::notice(text) });
    }

    /// Takes a reply to a message of `author`, and says whether that was a program's question.
    pub(crate) fn answers_question(&mut self, author: &SessionId, from: &Requester, words: &str) -> bool {
        let Some(id) = author.short().strip_prefix(QUESTION).map(RequestId::new) else { return false };
        let post = if self.programs.has_receipt(&id.of_answer()) {
            Post::failure("That question has its answer already.")
        } else if !self.programs.has_receipt(&id) {
            Post::failure("That question is no longer open.")
        } else if words.trim().is_empty() {
            Post::failure("Only words are passed on. Reply to the question with some.")
        } else {
            let address = ReturnAddress {
                place: self.here.clone(),
                id: id.of_answer(),
                fingerprint: String::new(),
                awaited_until: self.cx.now,
                kept_until: self.cx.now + KEY_LIFETIME,
            };
            self.give_receipt(&address, Ok(format!("{}: {words}", text::line(&from.person.name, 60))));
            Post { quiet: true, ..Post::notice("Passed on.") }
        };
        self.post(&from.place, post);
        true
    }

    fn raise_in_team(&mut self, name: String, data: String) {
        let own = self.space_id();
        let team = if self.group { self.cx.team_of(&self.here) } else { vec![own.clone()] };
        for space in BTreeSet::from_iter(team) {
            let event =
                Occurrence { name: name.clone(), data: data.clone(), at: self.cx.now, is_from_team: space != own };
            self.tell_space(&space, SpaceInput::Raise(event));
        }
    }

    fn post_remark(&mut self, session: SessionId, headline: String, words: String, reopens: bool) {
        let child = self.roster.by_session(&session);
        let thread = child.and_then(|child| self.roster.batch(&child.batch)?.thread.clone());
        let name = child.map_or(session.task().to_string(), |child| child.number.to_string());
        let mention = child.filter(|_| reopens && self.group).map(|child| child.requester.person.clone());
        let send_back = format!("agents steer {} --reopen See to the feedback.", session.task());
        let choices = (reopens && child.is_some()).then(|| ("Send back".to_owned(), send_back));
        let mut text = format!("{headline}\nAbout task **{name}**.");
        if reopens {
            text += &format!("\n{}", text::block(&text::clip(&words, MAX_REMARK_BYTES)));
            self.tell_session(&session, SessionInput::Feedback(words));
        }
        let post = Post { author: Some(session), mention, quiet: !reopens, ..Post::notice(text).with_choices(choices) };
        self.post(&thread.unwrap_or_else(|| self.here.clone()), post);
    }

    /// Counts a hook's delivery against its limit.
    fn is_under_limit(&mut self, hook: &str, terms: &HookTerms) -> bool {
        self.end_hook_periods();
        let period = self.programs.periods.iter().find(|period| period.hook == hook).cloned().unwrap_or_default();
        let is_within = period.taken < terms.limit;
        if !is_within && period.held == 0 {
            self.send(Post::notice(format!(
                "🪝 **{}** has reached its limit of {} in {}. I hold back the rest, and will say how many.",
                text::inline(hook, 60),
                terms.limit,
                time::spoken(HOOK_PERIOD)
            )));
        }
        let held = (!is_within).then(|| text::line(&terms.headline, 100));
        let ends = self.cx.now + HOOK_PERIOD;
        self.emit(PlaceEvent::Programs(ProgramsChange::Delivered { hook: hook.into(), ends, held }));
        is_within
    }

    pub(crate) fn end_hook_periods(&mut self) {
        let ended = self.programs.periods.iter().filter(|period| period.ends <= self.cx.now);
        for HookPeriod { hook, held, named, .. } in Vec::from_iter(ended.cloned()) {
            if held > 0 {
                let named =
                    String::from_iter(named.iter().map(|headline| format!("\n- {}", text::inline(headline, 100))));
                let hook = text::inline(&hook, 60);
                self.send(Post::notice(format!("🪝 **{hook}**: I held back {held}, beginning with:{named}")));
            }
            self.emit(PlaceEvent::Programs(ProgramsChange::PeriodEnded(hook)));
        }
    }
}
