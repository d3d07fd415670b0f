//! What outlasts a window or a session: the notebook, standing orders and the standing file.

pub mod cards;
pub mod notebook;
pub mod orders;
pub mod standing;
