//! Unguessable bytes, or for a simulation repeatable ones.

use baton_bot_core::ports::store::{CommitId, FencingToken};
use parking_lot::Mutex;

pub(crate) enum Random {
    System,
    Seeded(Mutex<fastrand::Rng>),
}

impl Random {
    pub fn new(seed: Option<u64>) -> Self {
        seed.map_or(Random::System, |seed| Random::Seeded(Mutex::new(fastrand::Rng::with_seed(seed))))
    }

    pub fn bytes<const N: usize>(&self) -> [u8; N] {
        let mut bytes = [0; N];
        match self {
            Random::Seeded(generator) => generator.lock().fill(&mut bytes),
            Random::System => {
                getrandom::fill(&mut bytes).expect("leases and codes need the operating system's randomness");
            }
        }
        bytes
    }

    pub fn number(&self) -> u64 {
        u64::from_le_bytes(self.bytes())
    }

    pub fn token(&self) -> FencingToken {
        FencingToken(self.number())
    }

    pub fn commit_id(&self) -> CommitId {
        CommitId(self.number())
    }
}
