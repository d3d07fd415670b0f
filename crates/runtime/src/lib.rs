//! Drives actors and carries out their effects. It holds no product rule.
//!
//! Each module imports only those before it: `util`, `store`, `search`, `tasks`, `sessions`, `board`, `lease`, `mail`,
//! `effects`, `actor`, `roles`, `ingress`, `inspect`, `backfill`, `door`, `wiring`, `runtime`.
//! Start with `actor::driver`, the loop that every actor with work runs in.
//!
//! Internal to Baton: this crate has no stable API.

mod actor;
mod backfill;
mod board;
pub mod door;
mod effects;
mod ingress;
pub mod inspect;
#[cfg(test)]
mod layers;
mod lease;
mod mail;
mod roles;
mod runtime;
pub mod search;
pub mod sessions;
mod store;
pub mod tasks;
mod util;
mod wiring;

pub use crate::backfill::Backfill;
pub use crate::effects::live_logs::log_path;
pub use crate::effects::settled::Settled;
pub use crate::runtime::{Runtime, TellError};
pub use crate::store::quarantine;
pub use crate::util::clock::Clock;
pub use crate::util::metrics::Health;
pub use crate::util::private::{make_private_folder, private_file};
pub use crate::util::series::{Family, Sample};
pub use crate::util::services::Services;
pub use crate::util::tasks::Halted;
pub use crate::wiring::{Parts, Role, SNAPSHOT_AFTER_BYTES};
