//! Requests as programs make them.

use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::delegation::Commission;
use baton_bot_core::ids::{PlaceId, RequestId, TaskId, UserId};
use baton_bot_core::ports::adapter::Person;
use baton_bot_core::programs::{Ask, NewTask, ProgramRequest, ReturnAddress};
use baton_bot_core::rights::Requester;
use baton_bot_runtime::door::Door;

use crate::stage::Stage;

impl Stage {
    /// That of another process than any replica.
    pub fn door(&self) -> Door {
        Door::outside(Arc::new(self.store.another_process()), Vec::new(), self.clock.clone())
    }

    /// From the token `ci`, with this person's rights. Its answer is awaited for ten seconds.
    pub fn request(&self, key: &str, name: &str, place: &PlaceId, ask: Ask) -> ProgramRequest {
        let id = UserId { realm: place.adapter.clone(), id: name.into() };
        let person = Person { id, name: name.into(), anonymous: false };
        let awaited_until = self.clock.now() + Duration::from_secs(10);
        ProgramRequest {
            address: ReturnAddress {
                place: place.clone(),
                id: RequestId::new(key),
                fingerprint: String::new(),
                awaited_until,
                kept_until: awaited_until,
            },
            by: Requester { person, place: place.clone(), ..Requester::default() },
            group: Some(place.chat.as_str().starts_with("team")),
            via: "ci".into(),
            hook: None,
            ask,
        }
    }
}

/// Its id follows from its goal.
pub fn new_task(goal: &str) -> NewTask {
    let commission = Commission { id: TaskId::derived_from(goal), ..Commission::default() };
    NewTask { commission, goal: goal.into(), ..NewTask::default() }
}
