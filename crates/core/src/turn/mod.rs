//! A turn: ask the model, run its calls, and ask again until it has answered.
//!
//! Nothing here asks whether the session is a chat or a child. A step ends in a [`reply::StepOutcome`], and the
//! session's role decides what that means.

mod budget;
pub mod calls;
pub mod life_cycle;
pub mod reply;
pub mod tool;
mod waiting;
pub mod window;
