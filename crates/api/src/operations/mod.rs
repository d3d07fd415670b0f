//! All that a program can ask. Names and fields are stable.

mod chat;
mod notes;
mod search;
mod tasks;

pub use self::chat::{AskPerson, GetAnswer, PostBrief, PostMessage, RaiseEvent};
pub use self::notes::{GetNotes, WriteNote};
pub use self::search::Search;
pub use self::tasks::{AcceptTask, Delegate, GetTask, ListTasks, SteerTask, StopTask};
