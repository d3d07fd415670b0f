//! A provider's own search of the web. It is a request of its own, so the conversation stays neutral between providers.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::models::{ModelError, Request, Unwatched, WebSearcher};
use baton_bot_core::spending::Spent;
use baton_bot_core::transcript::Message;

use crate::endpoint::Endpoint;
use crate::options::ModelOptions;

const SYSTEM: &str = "Search the web for the query. Report what the pages say about it, with dates and figures, in \
                      under 300 words. Add nothing from memory, and ask no questions.";

pub struct ProviderSearch {
    name: ModelName,
    endpoint: Endpoint,
}

impl ProviderSearch {
    pub fn new(name: ModelName, options: ModelOptions) -> Self {
        ProviderSearch { name, endpoint: Endpoint::new(options, Arc::default(), Arc::default()).for_searches() }
    }
}

impl fmt::Debug for ProviderSearch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.endpoint.options.fmt(f)
    }
}

#[async_trait]
impl WebSearcher for ProviderSearch {
    async fn search(&self, query: &str) -> Result<(String, Spent), ModelError> {
        let request = Request {
            model: self.name.clone(),
            system: SYSTEM.into(),
            tools: Vec::new(),
            messages: vec![Message::user(query)],
            cache_key: String::new(),
            urgent: false,
            impatient: false,
            after_outage: false,
        };
        let reply = self.endpoint.complete(&request, &Unwatched).await?;
        let cost = Spent { steps: 0, ..Spent::step(Duration::ZERO, &reply, self.endpoint.options.info.price) };
        Ok((reply.message.text, cost))
    }
}
