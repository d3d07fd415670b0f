//! Unguessable bytes, or for a simulation repeatable ones.

use std::sync::Mutex;

use crate::shared::lock;

/// Every commit draws some, so the operating system is asked for this many at a time.
const BATCH: usize = 1024;

pub(crate) struct Randomness(Mutex<Source>);

enum Source {
    System { unused: Vec<u8> },
    Seeded(fastrand::Rng),
}

impl Randomness {
    pub fn new(seed: Option<u64>) -> Self {
        let system = Source::System { unused: Vec::new() };
        Randomness(Mutex::new(seed.map_or(system, |seed| Source::Seeded(fastrand::Rng::with_seed(seed)))))
    }

    pub fn bytes<const N: usize>(&self) -> [u8; N] {
        let mut bytes = [0; N];
        match &mut *lock(&self.0) {
            Source::Seeded(seeded) => seeded.fill(&mut bytes),
            Source::System { unused } => {
                if unused.len() < N {
                    unused.resize(BATCH.max(N), 0);
                    getrandom::fill(unused).expect("leases and codes need the operating system's randomness");
                }
                let rest = unused.len() - N;
                bytes.copy_from_slice(&unused[rest..]);
                unused.truncate(rest);
            }
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_bytes_are_given_twice_across_batches() {
        let randomness = Randomness::new(None);
        assert_eq!(BTreeSet::from_iter((0..1000).map(|_| randomness.bytes::<24>())).len(), 1000);
    }
}
