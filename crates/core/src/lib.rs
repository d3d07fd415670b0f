//! The rules of chat, delegation and handoff, as pure state machines.
//!
//! Each folder uses only those before it: `base`, `types`, `ports`, `state`, `step`, `turn`, `features`, `actors`.
//! Start with [`actor`], then the four actors: [`place`], [`session`], [`space`] and [`access`].
//!
//! Internal to Baton: this crate has no stable API.

#![expect(clippy::large_enum_variant, reason = "inputs, events and effects live for one step, so boxing buys nothing")]

mod actors;
mod base;
mod features;
#[cfg(test)]
mod layout;
pub mod ports;
mod state;
mod step;
#[cfg(test)]
mod stored_schema;
mod turn;
mod types;

pub use actors::{access, command, place, session, space};
pub use base::{encoding, ids, record, secrets, text, time};
pub use features::handoff::files as session_files;
pub use features::handoff::{brief, picking};
pub use features::history;
pub use features::memory::standing;
pub use features::search;
pub use step::{actor, rights};
pub use turn::reply::SILENCE;

/// What programs ask of a chat, and what they can read of its notebook.
pub mod programs {
    pub use crate::state::notebook::{Note, NoteKind};
    pub use crate::types::note::{CardState, NoteAction, Plan};
    pub use crate::types::occurrence::Occurrence;
    pub use crate::types::program::{Ask, HookTerms, NewTask, ProgramRequest, Receipt, Refusal};
    pub use crate::types::reply_to::ReturnAddress;
}

/// Tasks as everyone outside their chat sees them, and what can be asked about them.
pub mod tasks {
    pub use crate::types::approval::Choice;
    pub use crate::types::board::{
        Board, BoardQuery, BoardRequest, BoardSection, Cost, Count, DirectChats, Scope, WaitingChat,
    };
    pub use crate::types::task_record::{
        ChangeRecord, Conclusion, Offer, Stage, TaskDetail, TaskRecord, TaskState, Wait,
    };
    pub use crate::types::task_request::{Caller, TaskAction, TaskError, TaskFilter};
}

pub use types::{
    agent, change, check, effect, intent, job, material, post, review, schema, settings, spending, task as delegation,
    transcript,
};
