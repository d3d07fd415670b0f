//! The programs that results are sent to. One whose address ends in a number fails so many times first.

use std::sync::Mutex;

use async_trait::async_trait;
use baton_bot_core::delegation::Callback;
use baton_bot_core::ports::callbacks::Callbacks;
use baton_bot_core::tasks::{TaskDetail, TaskRecord};

use crate::lock;

#[derive(Default)]
pub struct Receivers {
    /// The address and the result of each try.
    tries: Mutex<Vec<(String, String)>>,
}

impl Receivers {
    pub fn results_sent_to(&self, url: &str) -> Vec<String> {
        lock(&self.tries).iter().filter(|(to, _)| to == url).map(|(_, result)| result.clone()).collect()
    }
}

#[async_trait]
impl Callbacks for Receivers {
    async fn call_back(&self, callback: &Callback, _: &TaskRecord, detail: &TaskDetail) -> Result<(), String> {
        let result = detail.conclusion.as_ref().map(|conclusion| conclusion.result.clone()).unwrap_or_default();
        lock(&self.tries).push((callback.url.clone(), result));
        let failures = callback.url.rsplit('/').next().and_then(|last| last.parse().ok()).unwrap_or(0);
        if self.results_sent_to(&callback.url).len() > failures { Ok(()) } else { Err("it answered 500".into()) }
    }
}
