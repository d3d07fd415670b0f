//! Talking: what a session hears, what it starts from, how its turns end, and the commands that show and stop it.

mod answering;
mod background;
pub mod fallback;
mod hearing;
pub mod model;
pub mod relay;
pub mod retry;
pub mod send_file;
pub mod status;
pub mod stop;
mod usage_limits;
