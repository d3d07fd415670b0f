//! Runs a tool call.

use std::sync::Arc;

use baton_bot_core::effect::Reply;
use baton_bot_core::ports::tools::{ToolJob, ToolOutput};
use tokio::time::Instant;

use crate::util::metrics::Metrics;
use crate::util::services::ServicesHandle;

const CUT_OFF: &str = "Baton restarted while this call was running, so it was cut off. It may have had all, some or none \
of its effect. Check before you repeat it.";

pub(crate) struct ToolCalls {
    pub services: ServicesHandle,
    pub metrics: Arc<Metrics>,
}

impl ToolCalls {
    pub async fn run(self: Arc<Self>, job: ToolJob, cut_off: bool) -> Reply {
        let began = Instant::now();
        self.metrics.tool_calls.add();
        let output = if cut_off { ToolOutput::failure(CUT_OFF) } else { self.services.current().tools.run(&job).await };
        self.metrics.tool_time.observe(&job.name, began.elapsed());
        Reply::Tool { output, took: began.elapsed() }
    }
}
