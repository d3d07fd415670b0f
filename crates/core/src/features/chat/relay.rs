//! When an agent cannot go on, a fallback of another profile does, in the same folder and from the journal alone.

use std::time::Duration;

use super::usage_limits::limit_end;
use crate::base::ids::ModelName;
use crate::base::text;
use crate::base::time::Time;
use crate::state::session::events::SessionEvent;
use crate::state::session::relay::{Leg, RelayEvent};
use crate::state::session::{Outage, Session};
use crate::step::actor::{Context, Step};
use crate::types::agent::Agent;
use crate::types::inputs::place::SessionUpdate;
use crate::types::model::ModelError;
use crate::types::post::Post;
use crate::types::settings::{Fallback, Settings};

/// The longest that any plan's limit lasts, and a day.
const LONGEST_WAIT: Duration = Duration::from_secs(8 * 86_400);
/// Agents name the minute only.
const MARGIN: Duration = Duration::from_secs(60);
const LISTED_FILES: usize = 10;
pub(crate) const IN_DOUBT: &str = "The last action may or may not have happened, so look before you repeat it.";

impl Agent {
    /// For words that a parent's model may read, which is never shown models.
    fn label(&self, settings: &Settings) -> String {
        if self.is_outside(settings) { self.profile.to_string() } else { format!("profile {}", self.profile) }
    }

    /// What its spending is booked under.
    pub(crate) fn worker(&self, settings: &Settings) -> ModelName {
        if self.is_outside(settings) { ModelName::new(self.profile.as_str()) } else { self.model.clone() }
    }
}

impl Session {
    fn own_agent(&self) -> &Agent {
        self.legs.first().map_or(&self.agent, |leg| &leg.agent)
    }

    /// The first that has not been tried: of its own profile's, and for a child then of those of all children.
    pub(crate) fn next_fallback(&self, cx: &Context<'_>) -> Option<Agent> {
        let of_children = cx.settings.delegation.fallbacks.iter().filter(|_| self.child.is_some());
        let own = &cx.settings.profiles.get(&self.own_agent().profile)?.fallbacks;
        own.iter().chain(of_children).filter_map(|fallback| self.untried(fallback, cx.settings)).find_map(|agent| {
            if agent.profile == self.agent.profile {
                return Some(agent);
            }
            agent.succeeding(&self.agent, cx.settings).ok().filter(|agent| cx.may_use(agent, self.people()).is_ok())
        })
    }

    fn untried(&self, fallback: &Fallback, settings: &Settings) -> Option<Agent> {
        match fallback {
            Fallback::Profile(name) => {
                let mut tried = self.legs.iter().map(|leg| &leg.agent).chain([&self.agent]);
                Agent::of(name, settings).filter(|_| !tried.any(|agent| agent.profile == *name))
            }
            Fallback::Model(model) => {
                let mut tried = self.legs.iter().flat_map(|leg| leg.models.clone()).chain(self.tried_models(settings));
                // A model needs a profile whose tools are ours to run.
                let mut bases = [self.own_agent().clone(), Agent::initial(settings)].into_iter();
                let base = bases.find(|base| !base.is_outside(settings))?;
                (!tried.any(|tried| tried == *model)).then(|| base.on(model.clone()))
            }
        }
    }

    fn tried_models(&self, settings: &Settings) -> Vec<ModelName> {
        let current = (!self.agent.is_outside(settings)).then(|| self.agent.model.clone());
        self.failed_models().iter().cloned().chain(current).collect()
    }
}

impl Step<'_, Session> {
    fn limit_end(&self, error: &ModelError) -> Option<Time> {
        let settings = self.cx.settings;
        let end = limit_end(&error.cause, self.cx.now, &settings.time_zone)?;
        self.agent.is_outside(settings).then(|| end + MARGIN)
    }

    pub(crate) fn relay(&mut self, to: Agent, error: &ModelError) {
        let settings = self.cx.settings;
        let cause = text::line(error.cause.trim_end_matches('.'), 200);
        let name = |agent: &Agent| text::inline(&agent.describe(settings), 120);
        let notice = format!("🔁 {} stopped: {}. {} goes on.", name(&self.agent), text::inline(&cause, 200), name(&to));
        self.say(Post { quiet: true, ..Post::notice(notice) });
        self.pass_on(to, error);
    }

    fn pass_on(&mut self, to: Agent, error: &ModelError) {
        let passes = error.passes() || self.own_failure.as_ref().is_some_and(|own| own.passes);
        let back_at = self.limit_end(error).or(passes.then_some(self.cx.now));
        let models = self.tried_models(self.cx.settings);
        self.leave_fallback();
        self.introduce(&to, &text::line(error.cause.trim_end_matches('.'), 200));
        let from = Leg { agent: self.agent.clone(), models, ended: self.cx.now, back_at };
        self.emit(SessionEvent::Relay(RelayEvent::Passed { from, to }));
    }

    /// Tells the next agent where the work stands, and a child's result who did which part.
    pub(crate) fn introduce(&mut self, next: &Agent, cause: &str) {
        let settings = self.cx.settings;
        let (from, to) = (self.agent.label(settings), next.label(settings));
        self.log(format!("{from} stopped ({cause}); {to} goes on"));
        if self.child.is_some() {
            let others = |others| format!("{others} more");
            let changed = match text::fitting(self.deeds.changed.clone(), LISTED_FILES, |_| 1, others) {
                files if files.is_empty() => String::new(),
                files => format!(" Changed until then: {}.", files.join(", ")),
            };
            self.emit(SessionEvent::Remarked(format!("First {from}, then {to} ({cause}).{changed}")));
        }
        let deeds = &self.deeds;
        let lists = [
            ("Files changed", &deeds.changed),
            ("Succeeded", &deeds.succeeded),
            ("Failed when last run", &deeds.failed),
        ];
        let lists = lists.iter().filter(|(_, list)| !list.is_empty());
        let lists = String::from_iter(lists.map(|(title, list)| format!("\n{title}:\n- {}", list.join("\n- "))));
        let record = self.frame("where the work stands", &format!("Why it stopped: {cause}{lists}"));
        self.emit(SessionEvent::Noted(format!(
            "[You take over from {from}, in the same folder and with its edits. {IN_DOUBT} Finish what was asked, and \
             give the whole answer.]\n{record}"
        )));
    }

    /// With no fallback left, a child waits for the agent that is back first. Returns false if none is known to be.
    pub(crate) fn wait_for_limit(&mut self, error: &ModelError) -> bool {
        let now = self.cx.now;
        let since = self.outage().map_or(now, |outage| outage.since);
        let own = self.limit_end(error).map(|at| (at, None));
        let earlier = self.legs.iter().filter(|leg| leg.agent != self.agent);
        let earlier = earlier.filter_map(|leg| Some((leg.back_at?, Some(leg.agent.clone()))));
        let first = own.into_iter().chain(earlier).min_by_key(|(at, _)| *at);
        let can_wait = !error.passes() && !self.cx.is_one_shot(&self.home);
        let Some((next_try, agent)) = first.filter(|(at, _)| can_wait && *at < since + LONGEST_WAIT) else {
            return false;
        };
        match agent {
            Some(agent) => self.pass_on(agent, error),
            None => self.emit(SessionEvent::Noted(format!("[Your usage limit has ended. {IN_DOUBT} Go on.]"))),
        }
        if next_try > now {
            let zone = self.cx.zone_of(&self.people().first().cloned().unwrap_or_default());
            let notice = format!(
                "⏸ {} has reached its usage limit. Its work waits, and goes on by itself at {}.",
                self.agent_name(),
                next_try.stamp(&zone)
            );
            self.update_home(SessionUpdate::Paused(notice));
            self.emit(SessionEvent::Awaiting(Outage { since, next_try }));
        }
        true
    }

    /// For a new turn, once the last failure is `after` ago.
    pub(crate) fn return_to_own_agent(&mut self, after: Duration) {
        let now = self.cx.now;
        let is_back = |leg: &Leg| leg.ended + after <= now && leg.back_at.is_none_or(|at| at <= now);
        if self.legs.first().is_some_and(is_back) {
            self.emit(SessionEvent::Relay(RelayEvent::Settled(self.own_agent().clone())));
        }
    }
}
