//! Makes a brief beside whatever else the session is doing: search for its purpose, look at git, ask each author in turn, lay it out, deliver it.

use super::brief::compose::{Facts, MAX_ROOM, compose};
use super::brief::draft::{self, Material};
use crate::base::ids::{BriefId, EffectId, ModelName, digest};
use crate::base::{secrets, text};
use crate::state::session::briefing::{Briefing, Destination, Stage};
use crate::state::session::events::SessionEvent;
use crate::state::session::{Background, Session};
use crate::step::actor::{Context, Step};
use crate::types::agent::Agent;
use crate::types::brief::{Brief, BriefEntry};
use crate::types::effect::{Effect, Reply};
use crate::types::inputs::space::SpaceInput;
use crate::types::job::{Job, JobResult};
use crate::types::model::ModelError;
use crate::types::person::Requester;
use crate::types::reply_to::ReplyTo;
use crate::types::spending::Spent;
use crate::types::transcript::Message;
use crate::types::workspace::GitFacts;

impl Session {
    pub(crate) fn briefing_of(&self, effect: EffectId) -> Option<&Briefing> {
        self.briefings.iter().find(|briefing| briefing.effect == effect)
    }

    /// What the model may have copied a file from. A failure's words are a finding.
    pub(crate) fn sources(&self) -> Vec<&str> {
        let results = self.context.iter().filter_map(|message| match message {
            Message::Tool(result) if !result.failed => Some(result.text.as_str()),
            _ => None,
        });
        let background = if let Background::Ready(text) = &self.background { Some(text.as_str()) } else { None };
        results.chain(background).collect()
    }

    fn lay_out(
        &self,
        cx: &Context<'_>,
        purpose: &str,
        header: Vec<(&'static str, String)>,
        git: Option<&GitFacts>,
        passages: &[(String, String)],
        room: usize,
    ) -> String {
        let notebook = &cx.space.notebook;
        let zone = &cx.settings.time_zone;
        let skills = cx.settings.profiles.get(&self.agent.profile).into_iter().flat_map(|profile| &profile.skills);
        let facts = Facts {
            purpose,
            header: [("Generated", cx.now.stamp(zone))].into_iter().chain(header).collect(),
            intent: &self.intent,
            orders: &self.orders(cx.space),
            prose: &self.prose,
            activity: &self.deeds,
            git,
            passages,
            running: self.running.iter().map(|(number, goal)| format!("{number}: {goal}")).collect(),
            cards: notebook.open_cards(),
            memories: notebook.hot_memories(),
            log: notebook.log_of_day(cx.now, zone),
            checkpoints: self.checkpoints.clone(),
            skills: skills.map(|skill| skill.name.clone()).collect(),
            sources: self.sources(),
        };
        compose(&facts, room)
    }

    /// For an outside agent that joins a conversation which has a past.
    pub(crate) fn brief_for_newcomer(&self, cx: &Context<'_>) -> String {
        self.lay_out(cx, "continue this conversation", Vec::new(), None, &[], MAX_ROOM)
    }

    /// The agent that has done the work so far. During a takeover that is the outgoing one.
    fn outgoing(&self) -> &Agent {
        self.trial().and_then(|trial| trial.undo.as_ref()).map_or(&self.agent, |(agent, ..)| agent)
    }
}

impl Step<'_, Session> {
    pub(crate) fn begin_briefing(
        &mut self,
        purpose: String,
        destination: Destination,
        people: Vec<Requester>,
        asker: Option<ReplyTo>,
    ) {
        let id = BriefId::new(self.random(6));
        let (effect, stage) = match destination {
            // Their purposes name no subject.
            Destination::Window | Destination::Standing => (self.look_at_git(), Stage::Looking),
            _ => (self.look_for_purpose(&purpose), Stage::Recalling),
        };
        let passages = Vec::new();
        self.emit(SessionEvent::Briefing(Briefing {
            id,
            purpose,
            destination,
            people,
            asker,
            passages,
            effect,
            stage,
        }));
    }

    fn look_at_git(&mut self) -> EffectId {
        self.effect(Job::LookAtGit { workspace: self.workspace() })
    }

    /// An error is the turn's own: its older messages stay until a model can sum them up.
    pub(crate) fn continue_briefing(&mut self, effect: EffectId, reply: Reply, room: usize) -> Result<(), ModelError> {
        let Some(briefing) = self.briefing_of(effect).cloned() else { return Ok(()) };
        match (briefing.stage.clone(), reply) {
            (Stage::Recalling, Reply::Job(JobResult::Recalled { found, .. })) => {
                let passages = self.passages_for_brief(found.unwrap_or_default().hits);
                let effect = self.look_at_git();
                self.emit(SessionEvent::Briefing(Briefing { passages, effect, stage: Stage::Looking, ..briefing }));
            }
            (Stage::Looking, Reply::Job(JobResult::Git(git))) => {
                let authors = self.authors(&briefing.destination);
                self.ask_author(briefing, git, authors, room);
            }
            (Stage::Drafting { git, authors, orders, offered }, Reply::Model { result: Ok(reply), took, .. }) => {
                let price = authors.first().and_then(|model| self.cx.settings.models.get(model)?.price);
                let mut draft = draft::read(&reply.message.text, &self.intent, &orders, offered).unwrap_or_default();
                if reply.truncated {
                    draft.sifted = 0;
                }
                self.take_draft(draft, Spent::step(took, &reply, price));
                self.finish_brief(briefing, git.as_ref(), room);
            }
            (Stage::Drafting { authors, .. }, Reply::Model { result: Err(error), .. })
                if error.passes() && self.is_worth_waiting_for(&briefing, &authors) =>
            {
                self.emit(SessionEvent::BriefingEnded(briefing.id));
                return Err(error);
            }
            (Stage::Drafting { git, authors, .. }, _) => {
                let mut others = Vec::from_iter(authors.iter().skip(1).cloned());
                // A deploy has renamed its authors, which is no reason to do without one.
                if others.is_empty() && !authors.iter().any(|author| self.cx.settings.models.contains_key(author)) {
                    others.push(Agent::initial(self.cx.settings).model);
                }
                self.ask_author(briefing, git, others, room)
            }
            (Stage::Saving { text }, Reply::Job(JobResult::BriefWritten(result))) => {
                self.brief_saved(briefing, text, result)
            }
            (Stage::Recalling | Stage::Looking | Stage::Saving { .. }, _) => {}
        }
        Ok(())
    }

    /// A handoff needs no model. A compaction does, and so does the step that would follow it.
    fn is_worth_waiting_for(&self, briefing: &Briefing, authors: &[ModelName]) -> bool {
        let is_compaction = matches!(briefing.destination, Destination::Window) && self.turn.is_some();
        is_compaction && authors.len() == 1 && !self.awaits_receiver()
    }

    /// The outgoing model, then the receiver. With none left, the journal alone writes the brief.
    fn authors(&self, destination: &Destination) -> Vec<ModelName> {
        let settings = self.cx.settings;
        let receiver = match destination {
            Destination::Agent(profile) => settings.profiles.get(profile).map(|profile| profile.model.clone()),
            Destination::Children(spawn) => spawn.tasks.first().map(|task| task.agent.model.clone()),
            _ => Some(self.next_fallback(&self.cx).map_or_else(|| self.agent.model.clone(), |next| next.model)),
        };
        let mut authors: Vec<_> = [self.outgoing().model.clone()].into_iter().chain(receiver).collect();
        authors.dedup();
        authors.retain(|_| !self.context.is_empty() && self.within_day_budget().is_ok());
        authors
    }

    pub(super) fn authors_room(&self, model: &ModelName) -> usize {
        self.window_bytes(&self.cx, model).min(self.window.learned_room.map_or(usize::MAX, |room| room + 4_000))
    }

    fn ask_author(&mut self, briefing: Briefing, git: Option<GitFacts>, authors: Vec<ModelName>, room: usize) {
        let Some(model) = authors.first().cloned() else { return self.finish_brief(briefing, git.as_ref(), room) };
        let orders = self.orders(self.cx.space);
        let material =
            Material { purpose: &briefing.purpose, intent: &self.intent, orders: &orders, context: &self.context };
        let (text, offered) = draft::request(&material, self.authors_room(&model));
        let patient = self.is_worth_waiting_for(&briefing, &authors);
        let effect = self.effect(Effect::Consult { model, system: draft::SYSTEM.into(), text, patient });
        self.emit(SessionEvent::Briefing(Briefing {
            effect,
            stage: Stage::Drafting { git, authors, orders, offered },
            ..briefing
        }));
    }

    fn finish_brief(&mut self, briefing: Briefing, git: Option<&GitFacts>, room: usize) {
        let settings = self.cx.settings;
        let (to, brief_room) = match &briefing.destination {
            Destination::Window => (self.agent.describe(settings), room * 2 / 5),
            Destination::File { .. } | Destination::Standing => ("whoever continues".into(), MAX_ROOM),
            Destination::Agent(profile) => {
                let window =
                    settings.profiles.get(profile).map_or(MAX_ROOM, |to| self.window_bytes(&self.cx, &to.model) / 4);
                (format!("profile {profile}"), window)
            }
            Destination::Colleague(person) => (person.name.clone(), MAX_ROOM),
            Destination::Sender => ("the session that sent this one".into(), MAX_ROOM / 2),
            Destination::Children(_) | Destination::RunningChild(_) => ("a child".into(), MAX_ROOM / 2),
        };
        let id = briefing.id.clone();
        let purpose = briefing.purpose.clone();
        let from = self.outgoing().describe(settings);
        let header = vec![("From", from.clone()), ("To", to.clone()), ("Brief", id.to_string())];
        let text = self.lay_out(&self.cx, &purpose, header, git, &briefing.passages, brief_room);
        let session = self.id().clone();
        let entry = BriefEntry {
            id: id.clone(),
            session: session.clone(),
            purpose: secrets::scrub(&text::line(&purpose, 200)),
            from,
            to,
            at: self.cx.now,
            digest: digest(&text),
        };
        let purpose = entry.purpose.clone();
        self.tell_space(&self.space.clone(), SpaceInput::Briefed(entry));
        let lineage = [session].into_iter().chain(self.lineage.clone()).collect();
        let provenance = self.provenance.of_writing(&text);
        let intent = self.intent.handed_on();
        let brief = Brief {
            id,
            purpose,
            text,
            intent,
            prose: self.prose.clone(),
            lineage,
            provenance,
            commit: self.pushed_commit.clone(),
        };
        self.emit(SessionEvent::Briefed(brief.clone()));
        self.emit(SessionEvent::BriefingEnded(briefing.id.clone()));
        self.deliver(briefing, brief, room);
    }
}
