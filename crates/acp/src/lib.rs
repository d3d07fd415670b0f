//! Outside agents that speak the Agent Client Protocol.
//!
//! Internal to Baton: this crate has no stable API.

mod agent;
mod calls;
mod mcp;
mod meter;
mod opening;
#[cfg(test)]
mod tests;
mod turn;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use baton_bot_core::ids::{ProfileName, SessionId};
use baton_bot_core::ports::agents::{AgentError, Agents, Host, Prompt};
use baton_bot_core::ports::models::Reply;
use baton_bot_core::ports::workspaces::Workspace;
use baton_bot_tools::{Program, Toolbox};

use crate::agent::Agent;
use crate::turn::Event;

/// Each is a process of its own, often a large one.
const MOST_AGENTS: usize = 64;

#[derive(Debug, Clone, Default)]
pub struct AgentOptions {
    pub program: Program,
    /// One of the agent's own modes, such as `acceptEdits`.
    pub mode: Option<String>,
}

/// Starts the agent and has it open a session, with no prompt.
pub async fn try_start(toolbox: Arc<Toolbox>, options: &AgentOptions, workspace: Workspace) -> Result<(), String> {
    let agent = Agent::start(toolbox, options.clone(), workspace);
    let mut events = agent.ask(&Prompt::default());
    loop {
        match events.recv().await {
            Some(Event::Ended(outcome)) => return outcome.map(drop).map_err(|why| options.program.redact(why)),
            Some(_) => {}
            None => return Err("the agent exits as soon as it has started".into()),
        }
    }
}

/// Keeps one agent process for each session that has lately used one.
pub struct OutsideAgents {
    toolbox: Arc<Toolbox>,
    programs: BTreeMap<ProfileName, AgentOptions>,
    running: Mutex<HashMap<SessionId, Arc<Agent>>>,
}

impl OutsideAgents {
    /// The toolbox must know these profiles too, as it finds their workspaces.
    pub fn new(toolbox: Arc<Toolbox>, programs: BTreeMap<ProfileName, AgentOptions>) -> Self {
        OutsideAgents { toolbox, programs, running: Mutex::default() }
    }

    fn running(&self) -> MutexGuard<'_, HashMap<SessionId, Arc<Agent>>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn agent(&self, prompt: &Prompt, options: &AgentOptions) -> Result<Arc<Agent>, AgentError> {
        let mut running = self.running();
        running.retain(|session, agent| agent.is_alive() && (*session != prompt.session || agent.fits(prompt)));
        if running.len() >= MOST_AGENTS && !running.contains_key(&prompt.session) {
            // One that is between turns can make way: it is briefed again when next needed.
            let idle = running.extract_if(|_, agent| Arc::strong_count(agent) == 1).next();
            idle.ok_or_else(|| AgentError(format!("{MOST_AGENTS} outside agents are at work already")))?;
        }
        let start = || Arc::new(Agent::start(self.toolbox.clone(), options.clone(), prompt.workspace.clone()));
        Ok(running.entry(prompt.session.clone()).or_insert_with(start).clone())
    }
}

#[async_trait]
impl Agents for OutsideAgents {
    async fn prompt(&self, prompt: &Prompt, host: &dyn Host) -> Result<Reply, AgentError> {
        let profile = &prompt.workspace.profile;
        let options =
            self.programs.get(profile).ok_or_else(|| AgentError(format!("{profile} is not an outside agent")))?;
        // An agent may end just as it is asked. A prompt that never reached it is safe to give to a new one.
        for _ in 0..2 {
            let agent = self.agent(prompt, options)?;
            let following = turn::follow(agent.ask(prompt), host, &options.program, &agent.meter, &prompt.tools);
            if let Some(outcome) = following.await {
                // Whoever goes on in its folder must have that to themselves.
                return outcome
                    .inspect_err(|_| agent.stop())
                    .map_err(|cause| AgentError(options.program.redact(cause)));
            }
            self.release(&prompt.session).await;
        }
        Err(AgentError("the agent exits as soon as it has started".into()))
    }

    async fn release(&self, session: &SessionId) {
        if let Some(agent) = self.running().remove(session) {
            agent.stop();
        }
    }
}
