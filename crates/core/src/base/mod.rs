//! Building blocks that know nothing of chats or agents.

pub mod ids;
pub mod record;
pub mod secrets;
pub mod text;
pub mod time;
