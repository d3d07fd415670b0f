//! `/handoff to=PERSON`: a brief for a person to read. Its place then offers them the tasks.

use crate::base::{secrets, text};
use crate::state::place::Place;
use crate::state::session::Session;
use crate::step::actor::{Context, Step};
use crate::step::command::Invocation;
use crate::step::sending::Response;
use crate::types::brief::Brief;
use crate::types::handoff::Handoff;
use crate::types::inputs::place::SessionUpdate;
use crate::types::inputs::session::Directive;
use crate::types::job::{BriefSource, STANDING_FILE};
use crate::types::person::{Person, Requester};
use crate::types::post::{Enclosure, Post};
use crate::types::task_record::Offer;
use crate::types::task_request::Caller;

/// Of each part of the note. The attached brief has all of it.
const PART_CHARS: usize = 600;
const LISTED: usize = 5;

impl Step<'_, Place> {
    /// `words` begin with the person, and go on with the purpose.
    pub(super) fn hand_to_person(&mut self, words: &str, invocation: Invocation) -> Result<Response, String> {
        let (to, purpose) = self.cx.find_person(words, &invocation.mentions, &self.here).map_err(|why| {
            let name = words.split_whitespace().next().unwrap_or_default();
            format!(
                "{}\n\nOr is it a person? {why}",
                text::unknown("platform", name, self.cx.settings.platforms.keys())
            )
        })?;
        self.check_colleague(&to)?;
        if to.id == *invocation.by.user() {
            return Err("That is you. Name a colleague.".into());
        }
        let purpose = if purpose.is_empty() { "take over this work" } else { purpose };
        Ok(self.direct(invocation.by, Directive::Handoff(Handoff::Colleague { to, purpose: purpose.into() })))
    }
}

impl Step<'_, Session> {
    pub(super) fn deliver_to_colleague(&mut self, to: Person, from: Requester, brief: Brief) {
        let note = Post::notice(secrets::scrub(&self.note_for(&to, &brief)));
        let file = Some(Enclosure::Text { name: STANDING_FILE.into(), text: brief.text });
        self.update_home(SessionUpdate::Post(Post { file, ..note }));
        self.update_home(SessionUpdate::HandOver(Offer {
            from,
            to: Some(to),
            note: brief.purpose,
            expires: self.cx.now + Offer::LIFETIME,
            brief: Some((self.id().clone(), brief.id)),
        }));
    }

    /// The model's own words where it wrote any, and beside them what the journal knows.
    fn note_for(&self, to: &Person, brief: &Brief) -> String {
        let [goal, progress, worked, failed, next] = &brief.prose;
        let goals = self.intent.goals.iter().map(|goal| format!("{} ({})", goal.text, goal.state.word()));
        let orders =
            self.orders(self.cx.space).into_iter().map(|order| format!("{}: {}", order.author.name, order.text));
        let reports = self.deeds.reports.iter().cloned();
        let parts = [
            ("Where it stands", [goal, progress].map(String::as_str), Vec::from_iter(goals.chain(reports))),
            ("What was decided and learned", [worked, failed].map(String::as_str), Vec::from_iter(orders)),
            ("What comes next", [next.as_str(), ""], self.cx.space.notebook.open_cards()),
        ];
        let mut note = format!("📄 A brief for {}", text::inline(&to.name, 60));
        for (title, prose, facts) in parts {
            let prose = prose.iter().filter(|words| !words.trim().is_empty());
            let prose = prose.map(|words| format!("\n{}", text::inline(words, PART_CHARS)));
            let bullets =
                Vec::from_iter(facts.iter().take(LISTED).map(|fact| format!("\n- {}", text::inline(fact, 160))));
            let others = (facts.len() > LISTED).then(|| format!("\n- {} more", facts.len() - LISTED));
            let body = String::from_iter(prose.chain(bullets).chain(others));
            note.extend((!body.is_empty()).then(|| format!("\n\n**{title}**{body}")));
        }
        note
    }
}

impl Context<'_> {
    /// The brief with this id, if this person has taken it from a colleague.
    pub(super) fn given_brief(&self, id: &str, by: &Requester) -> Option<BriefSource> {
        let accounts = self.accounts_of(&Caller::Person(by.clone()));
        let mut given = self.access.people.given_briefs.iter();
        let given = given.find(|given| given.id.as_str() == id && accounts.contains(&given.to))?;
        Some(BriefSource::Kept { session: given.session.clone(), id: given.id.clone() })
    }
}
