//! What a step asks the runtime to do, and what comes back.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::actor::{Actor, Step};
use crate::ids::{ActorId, BatchId, ChatId, MessageId, ModelName, PlaceId, SessionId, SpaceId};
use crate::job::{Job, JobResult};
use crate::ports::models::{self, ModelError};
use crate::ports::tools::{ToolJob, ToolOutput};
use crate::post::{Kind, Post, Preview};
use crate::transcript::CallId;
use crate::{access, place, record, session, space};

/// Recorded by a commit, and carried out after it at least once.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Letter(Envelope),
    /// Only a place posts, and its posts go out in order.
    Post(Post),
    /// The next step of the session's turn. The request is projected from its state, so it is never stored twice.
    Think,
    /// A turn of the session's outside agent. It is never repeated.
    Prompt,
    /// A request outside any turn, with no tools.
    Consult {
        model: ModelName,
        system: String,
        text: String,
    },
    Tool {
        job: ToolJob,
        repeatable: bool,
    },
    Chore(Job),
}

impl From<Job> for Effect {
    fn from(chore: Job) -> Self {
        Effect::Chore(chore)
    }
}

/// An input for another actor. One sender's letters arrive in order, once each.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Envelope {
    Place(PlaceId, place::Input),
    Session(SessionId, session::Input),
    Space(SpaceId, space::Input),
    Access(access::Input),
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
        result: Result<models::Reply, ModelError>,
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
    /// The person's answer to an outside agent's request.
    Permit {
        request: CallId,
        granted: bool,
    },
}

/// Who waits for the answer to a request: people and models ask for the same things in the same way.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplyTo {
    Person(PlaceId),
    Call(SessionId, CallId),
}

/// Markdown for an [`ReplyTo`]: what was done, or why not.
pub type Answer = Result<String, String>;

impl<A: Actor> Step<'_, A> {
    pub(crate) fn tell_place(&mut self, place: &PlaceId, input: place::Input) {
        self.effect(Effect::Letter(Envelope::Place(place.clone(), input)));
    }

    pub(crate) fn tell_session(&mut self, session: &SessionId, input: session::Input) {
        self.effect(Effect::Letter(Envelope::Session(session.clone(), input)));
    }

    pub(crate) fn tell_space(&mut self, space: &SpaceId, input: space::Input) {
        self.effect(Effect::Letter(Envelope::Space(space.clone(), input)));
    }

    pub(crate) fn tell_access(&mut self, input: access::Input) {
        self.effect(Effect::Letter(Envelope::Access(input)));
    }

    pub(crate) fn post(&mut self, place: &PlaceId, post: Post) {
        if *self.id == place.actor() {
            self.effect(Effect::Post(post));
        } else {
            self.tell_place(place, place::Input::Post(post));
        }
    }

    pub(crate) fn answer(&mut self, asker: &ReplyTo, answer: Answer) {
        match asker {
            ReplyTo::Person(place) => self.post(place, answer.map_or_else(Post::failure, Post::notice)),
            ReplyTo::Call(session, call) => {
                self.tell_session(session, session::Input::Answered { call: *call, answer })
            }
        }
    }
}
