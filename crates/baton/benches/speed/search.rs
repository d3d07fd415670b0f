//! `/recall` over 100,000 messages, in one session and in many.

use std::time::{Duration, Instant};

use anyhow::Result;
use baton_bot_core::ids::{AdapterId, ChatId, PlaceId, Queue, ReplicaId, SessionId};
use baton_bot_core::ports::records::{Record, RecordChange};
use baton_bot_core::ports::store::{Claim, Commit, CommitId, FencingToken, Store};
use baton_bot_core::search::SessionRecord;
use baton_bot_core::search::index::Indexer;
use baton_bot_core::time::Time;
use baton_bot_core::{record, session};
use fastrand::Rng;
use serde_json::json;

use crate::figures::{milliseconds, percentile, show};
use crate::site::Site;
use crate::stand_ins::Chat;

const MESSAGES: usize = 100_000;
const WORDS_IN_A_MESSAGE: usize = 25;
const VOCABULARY: f64 = 50_000.0;
const SEARCHES: usize = 20;

/// As in a language, a word's frequency falls with its rank.
fn words(dice: &mut Rng, count: usize) -> String {
    let mut word = || {
        let mut letters = Rng::with_seed(VOCABULARY.powf(dice.f64()) as u64);
        String::from_iter((0..letters.usize(3..9)).map(|_| letters.lowercase()))
    };
    Vec::from_iter((0..count).map(|_| word())).join(" ")
}

#[derive(Default)]
struct Written {
    text_bytes: usize,
    index_bytes: usize,
    indexing: Duration,
}

impl Written {
    async fn add_session(&mut self, store: &dyn Store, session: &SessionId, messages: &[String]) -> Result<()> {
        let person = json!({"id": {"realm": "telegram", "id": "1"}, "name": "Ana"});
        let mut indexer = Indexer::resume(0, Time(1));
        let mut events = Vec::new();
        for text in messages {
            let typed = json!({"text": "", "author": person, "authority": true, "number": 0, "sifted": false});
            let event: session::Event = serde_json::from_value(json!({"queued": {"text": text, "typed": typed}}))?;
            let began = Instant::now();
            indexer.add(&event);
            self.indexing += began.elapsed();
            self.text_bytes += text.len();
            events.push(record::encode(&event));
        }
        let index = indexer.finish();
        self.index_bytes += index.len();

        let home = session.birthplace();
        let space = home.space();
        let terms = vec![SessionRecord::term(Some(&space))];
        let title = messages[0].chars().take(80).collect();
        let listed = SessionRecord {
            session: session.clone(),
            home,
            space,
            group: false,
            chat_name: None,
            title,
            author: String::new(),
            handed_from: None,
            touched: Time(1),
        };
        let at = Time(self.text_bytes as u64);
        let listing =
            Record { key: SessionRecord::key(session), at, terms, row: record::encode(&listed), detail: None };
        let actor = session.actor();
        let queues = [actor.first_queue()];
        let token = FencingToken(1);
        store.claim(&Claim::new(&actor, &ReplicaId::new("bench"), token, Duration::from_secs(60), &queues)).await?;
        // It has no snapshot, so no bot should take it up.
        let unserved = Queue::new("bench");
        let blank = Commit::releasing(&actor, token, CommitId(1), &unserved);
        store
            .commit(&Commit { events: &events, index: &index, records: &[RecordChange::Put(listing)], ..blank })
            .await?;
        Ok(())
    }
}

pub async fn many_messages(site: &Site) -> Result<()> {
    let (_bot, _) = site.start().await?;
    let store = site.store().await?;
    let mut dice = Rng::with_seed(1);
    let messages = Vec::from_iter((0..MESSAGES).map(|_| words(&mut dice, WORDS_IN_A_MESSAGE)));
    for (person, sessions) in [(1, 1), (2, 2_000)] {
        let chat = ChatId::new(person.to_string());
        let place = PlaceId { adapter: AdapterId::new("telegram"), chat, thread: None };
        let mut written = Written::default();
        for (nth, part) in messages.chunks(MESSAGES / sessions).enumerate() {
            written.add_session(&*store, &SessionId::begun_in(&place, &format!("s{nth}")), part).await?;
        }
        let stand_ins = &site.stand_ins;
        let (asker, other) = (Chat::Direct(person), Chat::Direct(3));
        let mut times = Vec::new();
        let mut beside = Vec::new();
        for _ in 0..SEARCHES {
            let command = format!("/recall {}", words(&mut dice, 4));
            let search = stand_ins.time(asker, "Ana", || stand_ins.say(asker, &command));
            let status = stand_ins.time(other, "children", || stand_ins.say(other, "/agents"));
            let (search, status) = futures::try_join!(search, status)?;
            times.push(search);
            beside.push(status);
        }
        show(&format!("/recall, {MESSAGES} messages in {sessions} sessions, p50"), percentile(&times, 50), "ms");
        show("  another chat's command meanwhile, slowest", percentile(&beside, 99), "ms");
        show("  the index, for each byte of text", written.index_bytes as f64 / written.text_bytes as f64, "bytes");
        show("  indexing a message", milliseconds(written.indexing) / MESSAGES as f64, "ms");
    }
    Ok(())
}
