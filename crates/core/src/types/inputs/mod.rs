//! What each actor can be told. An inbox stores these.

pub mod access;
pub mod place;
pub mod session;
pub mod space;
