//! How a request that was refused is changed so that it may pass.

use crate::fault::Fault;

const TEMPLATE: &[&str] = &["jinja", "must alternate", "single tool-call", "unexpected role", "chat template"];
const NO_TOOLS: &[&str] = &["does not support tools", "support tool use", "--enable-auto-tool-choice", "--jinja flag"];
const NO_SIGHT: &[&str] = &["image input", "not support image", "not support vision", "not a multimodal"];
const IMAGES: &[&str] = &["image", "vision", "multimodal", "multi-modal"];
const REASONING: &[&str] = &["signature", "thinking", "reasoning", "encrypted", "different conversation"];
const LACKING: &[&str] = &["passed back", "missing", "required"];
/// What tells of a request that the server cannot take, whatever its status.
pub const UNFIT: [&[&str]; 3] = [TEMPLATE, NO_TOOLS, NO_SIGHT];
/// A shorter reply is of no use.
const LEAST_OUTPUT_TOKENS: u64 = 1_000;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Remedies {
    pub quirks: Quirks,
    /// One of this history's images, or its reasoning, was refused.
    pub drop_images: bool,
    pub drop_reasoning: bool,
    /// A lower limit than the model's own.
    pub output_tokens: Option<u64>,
}

/// What holds for every request to an endpoint, and so is remembered once it has worked.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Quirks {
    pub no_tools: bool,
    pub no_images: bool,
    /// Past calls and results become text.
    pub tool_turns_as_text: bool,
    /// Every past reply needs reasoning, even one that another model wrote.
    pub pad_reasoning: bool,
}

impl Quirks {
    pub fn and(self, more: Quirks) -> Quirks {
        Quirks {
            no_tools: self.no_tools || more.no_tools,
            no_images: self.no_images || more.no_images,
            tool_turns_as_text: self.tool_turns_as_text || more.tool_turns_as_text,
            pad_reasoning: self.pad_reasoning || more.pad_reasoning,
        }
    }
}

impl Remedies {
    /// What to try after `fault`, if anything is left.
    pub fn after(self, fault: &Fault) -> Option<Remedies> {
        let says = |phrases| fault.is_refusal_with(phrases);
        let wants_reasoning = says(&["reasoning_content"]) && says(LACKING);
        let quirks = Quirks {
            no_tools: says(NO_TOOLS),
            no_images: says(NO_SIGHT),
            tool_turns_as_text: says(TEMPLATE),
            pad_reasoning: wants_reasoning,
        };
        // Some is left for the other requests that the same balance pays for.
        let affordable = fault.affordable_tokens().map(|tokens| tokens / 10 * 9);
        let next = Remedies {
            quirks: self.quirks.and(quirks),
            drop_images: self.drop_images || says(IMAGES),
            drop_reasoning: self.drop_reasoning || (says(REASONING) && !wants_reasoning),
            output_tokens: self.output_tokens.or(affordable.filter(|tokens| *tokens >= LEAST_OUTPUT_TOKENS)),
        };
        (next != self).then_some(next)
    }

    pub fn shows_images(self) -> bool {
        !self.drop_images && !self.quirks.no_images
    }
}
