//! Makes a brief beside whatever else the session is doing: look at git, ask each author in turn, lay it out, deliver it.

use serde::{Deserialize, Serialize};

use super::Event;
use super::state::{Background, Session};
use crate::actor::{Context, Step};
use crate::brief::compose::{Facts, MAX_ROOM, compose};
use crate::brief::draft::{self, Draft, Material};
use crate::brief::{Brief, Order, OrderChange};
use crate::effect::{Effect, Reply, ReplyTo};
use crate::ids::{BriefId, EffectId, ModelName, ProfileName, digest};
use crate::job::{Job, JobResult};
use crate::place::SpawnRequest;
use crate::ports::workspaces::GitFacts;
use crate::rights::Requester;
use crate::space::{self, BriefEntry};
use crate::spending::Spent;
use crate::transcript::Message;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Briefing {
    pub(super) id: BriefId,
    pub(super) purpose: String,
    pub(super) destination: Destination,
    pub(super) people: Vec<Requester>,
    pub(super) asker: Option<ReplyTo>,
    /// What it is waiting for.
    pub(super) effect: EffectId,
    pub(super) stage: Stage,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Destination {
    /// It takes the place of older messages in this session's own context.
    Window,
    File {
        path: String,
        warning: String,
    },
    Agent(ProfileName),
    /// Back to the session that sent this one its brief.
    Sender,
    Standing,
    Children(SpawnRequest),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    Looking,
    /// `authors` begins with the one that is writing. `orders` and `offered` are what it was shown.
    Drafting {
        git: Option<GitFacts>,
        authors: Vec<ModelName>,
        orders: Vec<Order>,
        offered: u64,
    },
    Saving {
        text: String,
    },
}

impl Session {
    pub(super) fn briefing_of(&self, effect: EffectId) -> Option<&Briefing> {
        self.briefings.iter().find(|briefing| briefing.effect == effect)
    }

    pub(super) fn orders(&self, cx: &Context<'_>) -> Vec<Order> {
        self.intent.orders_in_force(&cx.space.orders)
    }

    pub(super) fn lay_out(
        &self,
        cx: &Context<'_>,
        purpose: &str,
        header: Vec<(&'static str, String)>,
        git: Option<&GitFacts>,
        room: usize,
    ) -> String {
        let (notebook, zone) = (&cx.space.notebook, &cx.settings.time_zone);
        let skills = cx.settings.profiles.get(&self.agent.profile).into_iter().flat_map(|profile| &profile.skills);
        let results = self
            .context
            .iter()
            .filter_map(|message| if let Message::Tool(result) = message { Some(&*result.text) } else { None });
        let background = if let Background::Ready(text) = &self.background { Some(text.as_str()) } else { None };
        let facts = Facts {
            purpose,
            header: [("Generated", cx.now.stamp(zone))].into_iter().chain(header).collect(),
            intent: &self.intent,
            orders: &self.orders(cx),
            prose: &self.prose,
            deeds: &self.deeds,
            git,
            running: self.running.iter().map(|(number, goal)| format!("{number}: {goal}")).collect(),
            cards: notebook.open_cards(),
            memories: notebook.hot_memories(),
            log: notebook.log_of_day(cx.now, zone),
            checkpoints: self.checkpoints.clone(),
            skills: skills.map(|skill| skill.name.clone()).collect(),
            sources: results.chain(background).collect(),
        };
        compose(&facts, room)
    }

    /// The agent that has done the work so far. During a takeover that is the outgoing one.
    fn outgoing(&self) -> &crate::delegation::Agent {
        self.trial().and_then(|trial| trial.undo.as_ref()).map_or(&self.agent, |(agent, ..)| agent)
    }
}

impl Step<'_, Session> {
    pub(super) fn begin_briefing(
        &mut self,
        purpose: String,
        destination: Destination,
        people: Vec<Requester>,
        asker: Option<ReplyTo>,
    ) {
        let (id, effect) = (BriefId::new(self.random(6)), self.effect(Job::LookAtGit { workspace: self.workspace() }));
        self.emit(Event::Briefing(Briefing { id, purpose, destination, people, asker, effect, stage: Stage::Looking }));
    }

    /// Drops those that only the turn was waiting for.
    pub(super) fn abandon_briefings(&mut self) {
        for briefing in self.briefings.clone() {
            if matches!(briefing.destination, Destination::Window | Destination::Children(_)) {
                self.cancel(briefing.effect);
                self.emit(Event::BriefingEnded(briefing.id));
            }
        }
    }

    pub(super) fn continue_briefing(&mut self, effect: EffectId, reply: Reply) {
        let Some(briefing) = self.briefing_of(effect).cloned() else { return };
        match (briefing.stage.clone(), reply) {
            (Stage::Looking, Reply::Job(JobResult::Git(git))) => {
                let authors = self.authors(&briefing.destination);
                self.ask_author(briefing, git, authors);
            }
            (Stage::Drafting { git, authors, orders, offered }, Reply::Model { result: Ok(reply), took, .. }) => {
                let price = authors.first().and_then(|model| self.cx.settings.models.get(model)?.price);
                let mut draft = draft::read(&reply.message.text, &self.intent, &orders, offered).unwrap_or_default();
                if reply.truncated {
                    draft.sifted = 0;
                }
                self.take_draft(draft, Spent::step(took, reply.usage, price));
                self.finish_brief(briefing, git.as_ref());
            }
            (Stage::Drafting { git, authors, .. }, _) => {
                self.ask_author(briefing, git, authors.into_iter().skip(1).collect())
            }
            (Stage::Saving { text }, Reply::Job(JobResult::Text(result))) => self.brief_saved(briefing, text, result),
            (Stage::Looking | Stage::Saving { .. }, _) => {}
        }
    }

    /// The outgoing model, then the receiver. With none left, the journal alone writes the brief.
    fn authors(&self, destination: &Destination) -> Vec<ModelName> {
        let settings = self.cx.settings;
        let receiver = match destination {
            Destination::Agent(profile) => settings.profiles.get(profile).map(|profile| profile.model.clone()),
            Destination::Children(commission) => commission.tasks.first().map(|task| task.agent.model.clone()),
            _ => Some(self.next_fallback(settings).unwrap_or_else(|| self.agent.model.clone())),
        };
        let mut authors: Vec<_> = [self.outgoing().model.clone()].into_iter().chain(receiver).collect();
        authors.dedup();
        authors.retain(|_| !self.context.is_empty());
        authors
    }

    fn ask_author(&mut self, briefing: Briefing, git: Option<GitFacts>, authors: Vec<ModelName>) {
        let Some(model) = authors.first().cloned() else { return self.finish_brief(briefing, git.as_ref()) };
        let orders = self.orders(&self.cx);
        let material =
            Material { purpose: &briefing.purpose, intent: &self.intent, orders: &orders, context: &self.context };
        let room =
            self.window_bytes(&self.cx, &model).min(self.window.learned_room.map_or(usize::MAX, |room| room + 4_000));
        let (text, offered) = draft::request(&material, room);
        let effect = self.effect(Effect::Consult { model, system: draft::SYSTEM.into(), text });
        self.emit(Event::Briefing(Briefing {
            effect,
            stage: Stage::Drafting { git, authors, orders, offered },
            ..briefing
        }));
    }

    pub(super) fn take_draft(&mut self, draft: Draft, spent: Spent) {
        // What a person tells a child is for that task alone.
        let lasting =
            |orders: &[Order]| orders.iter().filter(|order| order.lasting && self.child.is_none()).cloned().collect();
        let change = OrderChange { add: lasting(&draft.orders.add), remove: lasting(&draft.orders.remove) };
        if !change.is_empty() {
            self.tell_space(&self.space.clone(), space::Input::Orders(change));
        }
        self.emit(Event::Drafted { draft, spent });
    }

    fn finish_brief(&mut self, briefing: Briefing, git: Option<&GitFacts>) {
        let (settings, room) = (self.cx.settings, self.room_now(&self.cx));
        let (to, room) = match &briefing.destination {
            Destination::Window => (self.agent.describe(settings), room * 2 / 5),
            Destination::File { .. } | Destination::Standing => ("whoever continues".into(), MAX_ROOM),
            Destination::Agent(profile) => {
                let window =
                    settings.profiles.get(profile).map_or(MAX_ROOM, |to| self.window_bytes(&self.cx, &to.model) / 4);
                (format!("profile {profile}"), window)
            }
            Destination::Sender => ("the session that sent this one".into(), MAX_ROOM / 2),
            Destination::Children(_) => ("a child".into(), MAX_ROOM / 2),
        };
        let (id, purpose, from) = (briefing.id.clone(), briefing.purpose.clone(), self.outgoing().describe(settings));
        let header = vec![("From", from.clone()), ("To", to.clone()), ("Brief", id.to_string())];
        let text = self.lay_out(&self.cx, &purpose, header, git, room);
        let session = self.id().clone();
        let entry = BriefEntry {
            id: id.clone(),
            session: session.clone(),
            purpose: crate::secrets::scrub(&crate::text::line(&purpose, 200)),
            from,
            to,
            at: self.cx.now,
            digest: digest(&text),
        };
        let purpose = entry.purpose.clone();
        self.tell_space(&self.space.clone(), space::Input::Briefed(entry));
        let lineage = [session].into_iter().chain(self.lineage.clone()).collect();
        let brief = Brief { id, purpose, text, intent: self.intent.clone(), prose: self.prose.clone(), lineage };
        self.emit(Event::Briefed(brief.clone()));
        self.emit(Event::BriefingEnded(briefing.id.clone()));
        self.deliver(briefing, brief);
    }
}
