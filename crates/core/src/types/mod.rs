//! Plain values: the settings, what people and models say, and what actors send each other.

pub mod agent;
pub mod approval;
pub mod brief;
pub mod code;
pub mod effect;
pub mod handoff;
pub mod incoming;
pub mod inputs;
pub mod intent;
pub mod job;
pub mod material;
pub mod model;
pub mod note;
pub mod person;
pub mod post;
pub mod provenance;
pub mod reply_to;
pub mod roster;
pub mod schedule;
pub mod schema;
pub mod settings;
pub mod spending;
pub mod task;
pub mod tool;
pub mod transcript;
pub mod workspace;
