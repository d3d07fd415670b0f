//! The time of day, which a simulation replaces.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use baton_bot_core::time::Time;

#[derive(Clone)]
pub struct Clock(pub Arc<dyn Fn() -> Time + Send + Sync>);

impl Clock {
    pub fn system() -> Self {
        Clock(Arc::new(|| Time::default() + SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()))
    }

    pub fn now(&self) -> Time {
        (self.0)()
    }
}
