//! Plays a recorded conversation, whose words must not be read as script lines.

use std::sync::Arc;

use baton_bot_core::ids::{MessageId, UserId};
use baton_bot_core::ports::adapter::{Body, Incoming, Person, Said};
use baton_bot_core::ports::models::{Failure, ModelError, Reply, Request};
use baton_bot_core::ports::store::Store;
use baton_bot_core::transcript::Assistant;
use baton_bot_store::{Archive, ManagedStore, MemoryStore};

use super::people::place;
use super::{Chat, SETTLE};
use crate::desk::{Answer, Ask, Call};
use crate::stage::Stage;

/// The model that writes briefs and picks orders. `None` is a failure.
pub type Author<'a> = &'a dyn Fn(&Request) -> Option<String>;

impl Chat {
    /// Ana says this, and the request that it leads to is returned.
    pub async fn say(&mut self, text: &str, author: Author<'_>) -> Request {
        self.events += 1;
        let key = self.events.to_string();
        let place = place("ana");
        let said = Said { id: MessageId::new(&key), text: text.into(), ..Said::default() };
        let id = UserId { realm: place.adapter.clone(), id: "ana".into() };
        self.stage.platform(&place.adapter).deliver(Incoming {
            key,
            place,
            group: false,
            from: Person { id, name: "ana".into(), anonymous: false },
            under_ours: None,
            written: None,
            surroundings: Default::default(),
            body: Body::Message(said),
        });
        self.next_request(author).await
    }

    /// Has `author` answer until the chat's own model is asked.
    pub async fn next_request(&self, author: Author<'_>) -> Request {
        loop {
            tokio::time::sleep(SETTLE).await;
            let call = self.open_call();
            let Ask::Model(request) = &*call.ask else { panic!("a model should have been asked") };
            if !request.tools.is_empty() {
                return request.clone();
            }
            let failure = ModelError { kind: Failure::Refused, cause: "there is no author".into() };
            let answer = author(request).map(|text| Assistant { text, ..Assistant::default() });
            call.answer(Answer::Whole(answer.map(reply).ok_or(failure)));
        }
    }

    pub async fn answer(&self, message: Assistant) {
        self.open_call().answer(Answer::Whole(Ok(reply(message))));
        tokio::time::sleep(SETTLE).await;
    }

    fn open_call(&self) -> Call {
        self.stage.desk.calls().into_iter().rfind(Call::is_open).expect("an open request")
    }

    /// Another bot, on an import of all that this one has stored.
    pub async fn imported(&self) -> Chat {
        self.start_on(self.stage_with_import().await).await
    }

    /// The same with the indexes, which an import has to build again.
    pub async fn copy(&self) -> Chat {
        let stage = self.stage_with_import().await;
        let source = &self.stage.store;
        let sessions = source.actors("session/").await.expect("a store in memory");
        for (session, index) in sessions.iter().zip(source.indexes(&sessions).await.expect("a store in memory")) {
            let last_commit = source.dump(session).await.expect("a store in memory").stamp;
            stage.store.reindex(session, last_commit, &index).await.expect("a store in memory");
        }
        self.start_on(stage).await
    }

    async fn stage_with_import(&self) -> Stage {
        let source = &self.stage.store;
        let mut archive = Archive::default();
        for actor in source.actors("").await.expect("a store in memory") {
            archive.actors.push(source.dump(&actor).await.expect("a store in memory"));
        }
        let clock = self.stage.clock.clone();
        let now = Arc::clone(&clock.0);
        let stage = Stage { store: MemoryStore::new(move || now()), clock, ..Stage::new(self.stage.settings.clone()) };
        stage.store.restore(archive).await.expect("an empty store");
        stage
    }

    async fn start_on(&self, stage: Stage) -> Chat {
        let mut copy = Chat { events: self.events, ..Chat::on(stage) };
        copy.restart(Default::default()).await;
        tokio::time::sleep(SETTLE).await;
        copy
    }
}

fn reply(message: Assistant) -> Reply {
    Reply { message, ..Reply::default() }
}
