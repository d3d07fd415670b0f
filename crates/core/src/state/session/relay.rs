//! What a session keeps of its outside agent's work, and of the agents that passed the work on.

use serde::{Deserialize, Serialize};

use crate::base::ids::ModelName;
use crate::base::text;
use crate::base::time::Time;
use crate::state::session::{Session, Window};
use crate::types::agent::Agent;
use crate::types::outside::{AgentNews, DeedKind};
use crate::types::transcript::{Assistant, Message};

/// Of what an agent says between two prompts.
const SAID_BYTES: usize = 20_000;

/// An agent that could not go on.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Leg {
    pub(crate) agent: Agent,
    /// The models that failed under it.
    pub(crate) models: Vec<ModelName>,
    pub(crate) ended: Time,
    /// When it is worth another try.
    pub(crate) back_at: Option<Time>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum RelayEvent {
    Told(AgentNews),
    Passed {
        from: Leg,
        to: Agent,
    },
    /// This agent is its own from now on.
    Settled(Agent),
}

impl Session {
    pub(super) fn fold_relay(&mut self, event: RelayEvent) {
        match event {
            RelayEvent::Told(AgentNews::Remembers(id)) => self.agent_memory = Some(id),
            RelayEvent::Told(AgentNews::Said(words)) => match self.context.last_mut() {
                Some(Message::Assistant(said)) => {
                    said.text = text::end(&format!("{}\n\n{words}", said.text), SAID_BYTES).into();
                }
                _ => self.context.push(Message::Assistant(Assistant { text: words, ..Assistant::default() })),
            },
            RelayEvent::Told(AgentNews::Did(deed)) => {
                self.as_child(|child| child.work.has_acted |= deed.kind != DeedKind::Read);
                self.turn.iter_mut().for_each(|turn| turn.outage = None);
                self.deeds.record_deed(deed);
            }
            RelayEvent::Told(AgentNews::Spent(spent)) => self.spend(spent),
            RelayEvent::Passed { from, to } => {
                self.legs.iter_mut().filter(|leg| leg.agent == to).for_each(|leg| leg.back_at = None);
                self.legs.push(from);
                self.pass_to(to);
            }
            RelayEvent::Settled(agent) => {
                self.legs.clear();
                self.pass_to(agent);
            }
        }
    }

    fn pass_to(&mut self, agent: Agent) {
        self.leave_fallback();
        self.as_child(|child| {
            child.workspace.profile = agent.profile.clone();
            child.workspace.folder_of = agent.folder_of.clone();
            // An outside agent need not tell all that it does.
            child.work.has_acted = true;
        });
        self.agent = agent;
        self.agent_memory = None;
        self.window = Window { brief_at: self.window.brief_at, ..Window::default() };
    }
}
