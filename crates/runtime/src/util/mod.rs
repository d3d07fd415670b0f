//! Small handles that know nothing of actors.

pub mod alarm;
pub mod backoff;
pub mod clock;
pub mod metrics;
pub mod private;
pub mod random;
pub mod series;
pub mod services;
pub mod tasks;
