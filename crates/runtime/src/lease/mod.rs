//! Which actors this process holds, and for how long.

pub mod holder;
pub mod input_buffer;
pub mod local;
pub mod renewer;
pub mod table;
