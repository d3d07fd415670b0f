//! Work that goes on in the background, and always reports back.
//!
//! A parent session words its tasks (`command`, `tool`, `parent`) and picks their routes (`routing`). Its place starts
//! them as a `batch`, shows them (`display`) and lets people manage them (`agents`). Each is a session of its own
//! (`child`), which may put a question to a person (`ask_person`) and may owe JSON (`output_schema`).
//! It keeps its task's record (`recording`), by which other chats reach it (`by_id`). A task passes to another person
//! in its place (`giving`) and then in its session (`ownership`). It may go on with another agent
//! (`continuing`), or on a person's own machine (`laptop`).

pub mod agents;
pub mod agents_command;
pub mod ask_person;
mod batch;
mod by_id;
mod callback;
mod change;
pub mod check;
mod child;
pub mod command;
mod commission;
mod continuing;
mod display;
mod followers;
mod giving;
mod laptop;
mod outage;
mod output_schema;
mod ownership;
mod parent;
mod recording;
mod review;
pub mod routing;
mod sent;
pub mod steering;
mod tick;
pub mod tool;
pub mod wait;
