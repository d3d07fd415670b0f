//! The four actors. Each sends its inputs to the features that they concern, and so joins those features.

pub mod access;
pub mod command;
mod deciding;
pub mod place;
pub mod session;
pub mod space;
