//! What all requests to one endpoint share: a back-off, news of an outage, and a limit on how many run at once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use baton_bot_core::ports::models::ModelError;
use tokio::sync::oneshot;
use tokio::time::Instant;

/// How often an endpoint that is away is tried, for all that wait for it.
const PROBE_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Gate(Mutex<State>);

#[derive(Default)]
struct State {
    limit: Option<usize>,
    running: usize,
    urgent: VecDeque<oneshot::Sender<Slot>>,
    background: VecDeque<oneshot::Sender<Slot>>,
    paused_until: Option<Instant>,
    /// How many children's requests may run since a rate limit. It rises again with each that is accepted.
    ceiling: Option<usize>,
    /// While it is away: when to try it next, and what it last said.
    outage: Option<(Instant, ModelError)>,
}

/// The right to have one request running. Dropping it lets the next in.
pub struct Slot(Option<Arc<Gate>>);

impl Gate {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_limit(self: &Arc<Self>, limit: Option<usize>) {
        self.state().limit = limit;
        self.admit();
    }

    pub async fn enter(self: &Arc<Self>, urgent: bool) -> Slot {
        let (sender, receiver) = oneshot::channel();
        {
            let mut state = self.state();
            let line = if urgent { &mut state.urgent } else { &mut state.background };
            line.push_back(sender);
        }
        self.admit();
        receiver.await.unwrap_or(Slot(None))
    }

    fn admit(self: &Arc<Self>) {
        let mut state = self.state();
        while state.limit.is_none_or(|limit| state.running < limit) {
            let children_may = state.ceiling.is_none_or(|ceiling| state.running < ceiling);
            let next = state.urgent.pop_front().or_else(|| state.background.pop_front_if(|_| children_may));
            let Some(next) = next else { return };
            match next.send(Slot(Some(self.clone()))) {
                Ok(()) => state.running += 1,
                // The waiter has gone, and this slot was never counted.
                Err(mut slot) => slot.0 = None,
            }
        }
    }

    pub fn accepted(self: &Arc<Self>) {
        {
            let mut state = self.state();
            state.outage = None;
            state.ceiling = state.ceiling.map(|ceiling| ceiling + 1);
        }
        self.admit();
    }

    /// A request that ran alone did not cause its rate limit.
    pub fn rate_limited(&self) {
        let mut state = self.state();
        if state.running > 1 {
            state.ceiling = Some(state.running / 2);
        }
    }

    pub fn went_away(&self, error: &ModelError) {
        self.state().outage = Some((Instant::now() + PROBE_INTERVAL, error.clone()));
    }

    /// Lets one request find out whether an outage is over, and gives the others the latest answer.
    pub fn probe(&self) -> Result<(), ModelError> {
        let mut state = self.state();
        let Some((next, error)) = &mut state.outage else { return Ok(()) };
        if Instant::now() < *next {
            return Err(error.clone());
        }
        *next = Instant::now() + PROBE_INTERVAL;
        Ok(())
    }

    pub fn pause(&self, span: Duration) {
        let mut state = self.state();
        state.paused_until = state.paused_until.max(Some(Instant::now() + span));
    }

    /// How much longer the endpoint is to be left alone.
    pub fn pause_left(&self) -> Option<Duration> {
        let left = self.state().paused_until?.saturating_duration_since(Instant::now());
        (!left.is_zero()).then_some(left)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Some(gate) = self.0.take() {
            gate.state().running -= 1;
            gate.admit();
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_person_goes_ahead_of_children_and_a_cancelled_waiter_takes_no_slot() {
        let gate = Arc::new(Gate::default());
        gate.set_limit(Some(1));
        let first = gate.enter(false).now_or_never().unwrap();
        let mut waiters = [false, true, true].map(|urgent| Box::pin(gate.enter(urgent)));
        assert!(waiters.iter_mut().all(|waiter| waiter.now_or_never().is_none()));
        let [mut child, cancelled, person] = waiters;
        drop((cancelled, first));
        assert!((&mut child).now_or_never().is_none());
        drop(person.now_or_never().unwrap());
        assert!(child.now_or_never().is_some());
    }

    #[test]
    fn a_rate_limit_halves_what_children_may_run_until_requests_are_accepted_again() {
        let gate = Arc::new(Gate::default());
        let running = [(); 4].map(|()| gate.enter(false).now_or_never().unwrap());
        gate.rate_limited();
        drop(running);
        let _running = [(); 2].map(|()| gate.enter(false).now_or_never().unwrap());
        let mut third = Box::pin(gate.enter(false));
        assert!((&mut third).now_or_never().is_none());
        assert!(gate.enter(true).now_or_never().is_some(), "a person is not held back");
        gate.accepted();
        assert!(third.now_or_never().is_some());
    }
}
