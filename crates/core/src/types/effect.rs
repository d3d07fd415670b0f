//! What a step asks the runtime to do, and what comes back.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::ids::{ActorId, BatchId, ChatId, MessageId, ModelName, PlaceId, SessionId, SpaceId};
use crate::base::record;
use crate::types::inputs::access::AccessInput;
use crate::types::inputs::place::PlaceInput;
use crate::types::inputs::session::SessionInput;
use crate::types::inputs::space::SpaceInput;
use crate::types::job::{Job, JobResult};
use crate::types::model::{ModelError, ModelReply};
use crate::types::post::{Kind, Post, Preview};
use crate::types::tool::{ToolJob, ToolOutput};
use crate::types::transcript::CallId;

pub use crate::types::reply_to::{Answer, ReplyTo};

/// Recorded by a commit, and carried out after it at least once.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Letter(Envelope),
    /// Only a place posts, and its posts go out in order.
    Post(Post),
    /// The next step of the session's turn. The request is projected from its state, so it is never stored twice.
    Think,
    /// A turn of the session's outside agent. After a crash, its session decides on another.
    Prompt,
    /// A request outside any turn, with no tools.
    Consult {
        model: ModelName,
        system: String,
        text: String,
        /// No other model is left to ask, and the answer is worth the usual retries.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        patient: bool,
    },
    Tool {
        job: ToolJob,
        repeatable: bool,
    },
    Chore(Job),
}

impl From<Job> for Effect {
    fn from(job: Job) -> Self {
        Effect::Chore(job)
    }
}

/// An input for another actor. One sender's envelopes arrive in order, once each.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Envelope {
    Place(PlaceId, PlaceInput),
    Session(SessionId, SessionInput),
    Space(SpaceId, SpaceInput),
    Access(AccessInput),
}

impl Envelope {
    /// The receiver, and the record for its inbox.
    pub fn seal(&self) -> (ActorId, String) {
        match self {
            Envelope::Place(id, input) => (id.actor(), record::encode(input)),
            Envelope::Session(id, input) => (id.actor(), record::encode(input)),
            Envelope::Space(id, input) => (id.actor(), record::encode(input)),
            Envelope::Access(input) => (ActorId::access(), record::encode(input)),
        }
    }

    pub fn opens_a_session(&self) -> bool {
        matches!(self, Envelope::Session(_, SessionInput::Open(_)))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Reply {
    Posted {
        kind: Kind,
        author: Option<SessionId>,
        outcome: Delivery,
    },
    /// `draft` is the message that showed the text as it came.
    Model {
        result: Result<ModelReply, ModelError>,
        took: Duration,
        draft: Option<Preview>,
    },
    Tool {
        output: ToolOutput,
        took: Duration,
    },
    Job(JobResult),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Delivery {
    Sent {
        messages: Vec<MessageId>,
        moved_to: Option<ChatId>,
    },
    /// No retry can deliver it.
    Dead {
        post: Post,
        why: String,
    },
}

/// Worth doing, but never stored: a crash may lose it.
#[derive(Debug, Clone)]
pub enum Hint {
    /// Bring a status card up to date.
    Card {
        place: PlaceId,
        message: MessageId,
        post: Post,
    },
    /// Show that this message was heard.
    Seen {
        place: PlaceId,
        message: MessageId,
    },
    Manifest {
        batch: BatchId,
        json: String,
    },
    /// Text for a child's live log.
    Log {
        batch: BatchId,
        session: SessionId,
        line: String,
    },
    /// The session has ended, so its processes can go.
    Release(SessionId),
    /// The answer to an outside agent's request or call.
    ForAgent {
        request: CallId,
        answer: Answer,
    },
}
