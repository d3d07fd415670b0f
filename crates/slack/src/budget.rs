//! Slack limits each method for the whole workspace. Drafts, cards and catching up may use this much of it.

use baton_bot_wire::Allowance;

/// Each of these three has a limit of 50.
pub const EDITS: Allowance = Allowance { method: "chat.update", per_minute: 30 };
pub const CHANNEL_READS: Allowance = Allowance { method: "conversations.history", per_minute: 20 };
pub const THREAD_READS: Allowance = Allowance { method: "conversations.replies", per_minute: 20 };
/// Of 20. As many may be stopped.
pub const NEW_STREAMS: Allowance = Allowance { method: "chat.startStream", per_minute: 10 };
/// Of 100.
pub const APPENDS: Allowance = Allowance { method: "chat.appendStream", per_minute: 80 };
