//! Building blocks that know nothing of chats or agents.

pub mod encoding;
pub mod ids;
mod json_path;
pub mod record;
pub(crate) mod scanner;
pub mod secrets;
pub mod text;
pub mod time;
