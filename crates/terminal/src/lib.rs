//! The terminal as a chat platform.
//!
//! Internal to Baton: this crate has no stable API.

mod files;
mod lines;
mod screen;
mod seat;
mod shown;

pub use lines::{Format, Input, Lines};
pub use screen::{Child, Roster, Screen, Tty};
pub use seat::{Seat, platform, platform_id};
pub use shown::Shown;
