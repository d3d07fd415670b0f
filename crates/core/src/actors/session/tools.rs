//! The table of the tools that the core provides, and which tools a session is offered.

use std::sync::LazyLock;

use crate::features::chat::send_file::SendFileTool;
use crate::features::delegation::ask_person::AskPersonTool;
use crate::features::delegation::tool::DelegateTool;
use crate::features::delegation::wait::WaitTool;
use crate::features::handoff::tool::HandoffTool;
use crate::features::memory::notebook::NotebookTool;
use crate::features::schedules::ScheduleTool;
use crate::features::search::tool::RecallTool;
use crate::features::seeing::read_chat::ReadChatTool;
use crate::state::session::Session;
use crate::step::actor::Context;
use crate::step::rights::AccessLevel;
use crate::turn::calls::Offered;
use crate::turn::tool::Tool;
use crate::types::tool::ToolSpec;

const TOOLS: &[&dyn Tool] = &[
    &DelegateTool,
    &HandoffTool,
    &RecallTool,
    &ReadChatTool,
    &NotebookTool,
    &ScheduleTool,
    &SendFileTool,
    &AskPersonTool,
    &WaitTool,
];

static SPECS: LazyLock<Vec<ToolSpec>> = LazyLock::new(|| TOOLS.iter().map(|tool| tool.spec()).collect());

impl Session {
    /// In a fixed order, so that the prompt's prefix stays the same.
    pub(super) fn offered_tools(&self, cx: &Context<'_>) -> Vec<Offered> {
        let builtins = TOOLS.iter().zip(SPECS.iter()).filter(|(tool, _)| tool.is_offered(self, cx));
        let builtins =
            builtins.map(|(tool, spec)| Offered { spec: tool.tailor(spec.clone(), self, cx), builtin: Some(*tool) });
        let trusted = cx.least_access_level(self.people()) == AccessLevel::Trusted;
        let own = self.agent.tools(cx.settings).filter(|spec| trusted || !spec.trusted_only);
        let allowed = own.map(|spec| Offered { spec, builtin: None });
        builtins.chain(allowed).filter(|tool| tool.spec.read_only || self.trial().is_none()).collect()
    }

    pub(super) fn offered_specs(&self, cx: &Context<'_>) -> Vec<ToolSpec> {
        self.offered_tools(cx).into_iter().map(|tool| tool.spec).collect()
    }
}
