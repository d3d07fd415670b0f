//! Sends results to the programs that asked for them.

use async_trait::async_trait;

use crate::types::task::Callback;
use crate::types::task_record::{TaskDetail, TaskRecord};

#[async_trait]
pub trait Callbacks: Send + Sync {
    /// One try, which may be a repeat. An error is fit to show in a chat, so it never holds the address.
    async fn call_back(&self, callback: &Callback, task: &TaskRecord, detail: &TaskDetail) -> Result<(), String>;
}
