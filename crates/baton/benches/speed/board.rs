//! Reading the board and one task from a large store, and from one of a tenth its size.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use baton_bot_core::access::Access;
use baton_bot_core::delegation::{Ending, Number};
use baton_bot_core::ids::{AdapterId, ChatId, PlaceId, Queue, ReplicaId, SessionId, TaskId, UserId};
use baton_bot_core::ports::adapter::Person;
use baton_bot_core::ports::records::RecordChange;
use baton_bot_core::ports::store::{Claim, Commit, CommitId, FencingToken, Store};
use baton_bot_core::rights::Requester;
use baton_bot_core::settings::{Platform, Settings};
use baton_bot_core::spending::{SpendingLine, SpendingRecord, Spent};
use baton_bot_core::tasks::{BoardRequest, Caller, Conclusion, Scope, TaskDetail, TaskRecord, Wait};
use baton_bot_core::time::Time;
use baton_bot_runtime::Clock;
use baton_bot_runtime::tasks::TaskReader;
use baton_bot_store::Options;
use baton_bot_store::testing::RedisServer;

use crate::figures::{percentile, show};

const CHATS: u64 = 10_000;
const TASKS_IN_CHAT: u64 = 10;
const CHATS_OF_PERSON: u64 = 10;
const SAMPLES: u64 = 51;
const HOUR: u64 = 3_600_000;
const FIGURES: [&str; 4] = ["an admin's board", "a chat's board", "a person's board", "one task"];

pub async fn at_two_sizes(with_redis: bool) -> Result<()> {
    let chats = std::env::var("BATON_BENCH_CHATS").map_or(Ok(CHATS), |chats| chats.parse())?;
    let small = measure(with_redis, chats / 10).await?;
    let large = measure(with_redis, chats).await?;
    for ((name, large), small) in FIGURES.iter().zip(large).zip(small) {
        show(&format!("{name}, of {} tasks, p50", chats * TASKS_IN_CHAT), large, "ms");
        show("  beside a tenth as many", large / small, "times");
    }
    Ok(())
}

fn member(chat: u64) -> Requester {
    let realm = AdapterId::new("slack");
    let id = format!("U{}", chat / CHATS_OF_PERSON);
    Requester {
        place: PlaceId { adapter: realm.clone(), chat: ChatId::new(format!("C{chat}")), thread: None },
        person: Person { name: format!("Person {id}"), id: UserId { realm, id }, anonymous: false },
        ..Requester::default()
    }
}

fn task_id(chat: u64, nth: u64) -> TaskId {
    TaskId::new(format!("{:012}", chat * TASKS_IN_CHAT + nth))
}

/// Every chat has spent something today. One of its tasks waits, one runs, and the others ended over four days.
fn records_of(chat: u64, now: Time) -> Vec<RecordChange> {
    let owner = member(chat);
    let space = owner.place.space();
    let spent = Spent { steps: 9, microdollars: 40_000, ..Spent::default() };
    let task = |nth: u64| {
        let at = Time(now.0 - nth * 10 * HOUR - chat);
        let ended = (nth >= 2).then_some((Ending::Done, at));
        let goal = "find out why the checkout is slow ".repeat(3);
        let conclusion =
            ended.map(|(ending, at)| Conclusion { ending, at, notes: Vec::new(), result: "word ".repeat(400) });
        let record = TaskRecord {
            session: SessionId::begun_in(&owner.place, &format!("family/{}", task_id(chat, nth))),
            number: Number(vec![nth as u32 + 1]),
            place: owner.place.clone(),
            space: space.clone(),
            group: true,
            owner: owner.clone(),
            goal: goal.clone(),
            waits_for: (nth == 0).then(|| Wait::Answer { question: "Which region?".into() }),
            started: at,
            ended,
            spent,
            ..TaskRecord::default()
        };
        record.to_record(Some(&TaskDetail { goal, conclusion, fingerprint: None }))
    };
    let line =
        SpendingLine { person: owner.person.clone(), model: Default::default(), route: Default::default(), spent };
    let day = SpendingRecord { day: now.day(), space: space.clone(), group: true, chat_name: None, lines: vec![line] };
    (0..TASKS_IN_CHAT).map(task).chain([day.to_record()]).map(RecordChange::Put).collect()
}

async fn fill(store: &dyn Store, chats: u64, now: Time) -> Result<()> {
    let replica = ReplicaId::new("bench");
    let queues = [Queue::any()];
    for chat in 0..chats {
        let actor = member(chat).place.space().actor();
        store.claim(&Claim::new(&actor, &replica, FencingToken(1), Duration::from_secs(60), &queues)).await?;
        let records = &records_of(chat, now);
        store
            .commit(&Commit { records, ..Commit::releasing(&actor, FencingToken(1), CommitId(1), &queues[0]) })
            .await?;
    }
    Ok(())
}

/// The median of each of [`FIGURES`], in milliseconds.
async fn measure(with_redis: bool, chats: u64) -> Result<[f64; 4]> {
    let redis = with_redis.then(RedisServer::start);
    let folder = tempfile::tempdir()?;
    let in_redis = redis.as_ref().map(|redis| Options::Redis(Box::new(redis.options())));
    let store = baton_bot_store::open(&in_redis.unwrap_or(Options::Sqlite(folder.path().join("baton.db")))).await?;
    let now = Clock::system().now();
    fill(&*store, chats, now).await?;

    let admins = (0..chats).map(|chat| member(chat).person.id.id).collect();
    let platforms = [(AdapterId::new("slack"), Platform { admins, ..Platform::default() })].into();
    let settings = &Settings { platforms, ..Settings::default() };
    let reader = TaskReader { store: &*store, settings, access: &Access::default(), now, caller: &Caller::Operator };
    let mut times: [Vec<Duration>; 4] = Default::default();
    for chat in (0..SAMPLES).map(|sample| sample * chats / SAMPLES) {
        for ((scope, group), times) in
            [(Scope::All, false), (Scope::All, true), (Scope::Mine, false)].into_iter().zip(&mut times)
        {
            let request = BoardRequest { scope, page: 1, rows: 6, by: member(chat), group };
            let began = Instant::now();
            let board = reader.board(&request).await?;
            let panels = reader.judge(|cx| cx.board_panels(&board, &request));
            times.push(began.elapsed());
            ensure!(board.sections.len() == 3 && panels.len() > request.rows, "the board is not full");
        }
        let began = Instant::now();
        reader.find(&task_id(chat, 5)).await?;
        times[3].push(began.elapsed());
    }
    Ok(times.map(|times| percentile(&times, 50)))
}
