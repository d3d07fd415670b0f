//! What outlasts a window or a session: the notebook, standing orders, the standing file, and the search of journals.

pub mod notebook;
pub mod orders;
pub mod recall;
pub mod search;
pub mod standing;
