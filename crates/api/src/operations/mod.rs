//! All that a program can ask. Names and fields are stable.

mod chat;
mod commits;
mod laptop;
mod notes;
mod search;
mod tasks;

pub use self::chat::{AskPerson, GetAnswer, PostBrief, PostMessage, RaiseEvent};
pub use self::commits::{Code, FindCommits, MAX_PACK_BYTES};
pub use self::laptop::{HandBack, PullTask, Pulled, PushSession};
pub use self::notes::{GetNotes, WriteNote};
pub use self::search::Search;
pub use self::tasks::{AcceptTask, Delegate, GetTask, ListTasks, SteerTask, StopTask};
