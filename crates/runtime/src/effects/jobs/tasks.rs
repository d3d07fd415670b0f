//! Reads the task records for a chat.

use baton_bot_core::access::Access;
use baton_bot_core::ids::TaskId;
use baton_bot_core::rights::Requester;
use baton_bot_core::settings::Settings;
use baton_bot_core::tasks::{Board, BoardRequest, Caller, TaskDetail, TaskRecord};

use super::handles::{Jobs, error_text};
use crate::board::with_links;
use crate::tasks::TaskReader;

pub(super) async fn find_task(jobs: &Jobs, id: &TaskId, by: &Requester) -> Result<(TaskRecord, TaskDetail), String> {
    let services = jobs.services.current();
    let access = jobs.views.access().await.map_err(error_text)?;
    let caller = &Caller::Person(by.clone());
    let reader = reader(jobs, &services.settings, &access, caller);
    reader.find(id).await.map_err(error_text)
}

pub(super) async fn read_board(jobs: &Jobs, request: &BoardRequest) -> Result<Board, String> {
    let services = jobs.services.current();
    let access = jobs.views.access().await.map_err(error_text)?;
    let caller = &Caller::Person(request.by.clone());
    let reader = reader(jobs, &services.settings, &access, caller);
    Ok(with_links(reader.board(request).await.map_err(error_text)?, &jobs.adapters).await)
}

fn reader<'a>(jobs: &'a Jobs, settings: &'a Settings, access: &'a Access, caller: &'a Caller) -> TaskReader<'a> {
    TaskReader { store: &*jobs.store, settings, access, now: jobs.clock.now(), caller }
}
