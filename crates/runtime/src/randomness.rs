//! Unguessable bytes, or for a simulation repeatable ones.

use std::sync::Mutex;

use crate::shared::lock;

pub(crate) enum Randomness {
    System,
    Seeded(Mutex<fastrand::Rng>),
}

impl Randomness {
    pub fn new(seed: Option<u64>) -> Self {
        seed.map_or(Randomness::System, |seed| Randomness::Seeded(Mutex::new(fastrand::Rng::with_seed(seed))))
    }

    pub fn bytes<const N: usize>(&self) -> [u8; N] {
        let mut bytes = [0; N];
        match self {
            Randomness::Seeded(generator) => lock(generator).fill(&mut bytes),
            Randomness::System => {
                getrandom::fill(&mut bytes).expect("leases and codes need the operating system's randomness");
            }
        }
        bytes
    }
}
