//! Task records, and acting on a task by its id.

use baton_bot_core::access::Access;
use baton_bot_core::ids::{ActorId, SpaceId, TaskId, UserId};
use baton_bot_core::ports::adapter::Person;
use baton_bot_core::rights::Requester;
use baton_bot_core::tasks::{Caller, TaskAction, TaskError, TaskFilter, TaskRecord, TaskState};
use baton_bot_runtime::tasks::{ReadError, TaskReader};
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::Chat;

static NOBODY_PAIRED: std::sync::LazyLock<Access> = std::sync::LazyLock::new(Access::default);

fn person(name: &str, chat: &str) -> Requester {
    let place = ActorId::new(format!("place/gram/{chat}")).place().unwrap();
    let id = UserId { realm: place.adapter.clone(), id: name.into() };
    Requester { person: Person { id, name: name.into(), anonymous: false }, place, ..Requester::default() }
}

fn reader<'a>(chat: &'a Chat, caller: &'a Caller) -> TaskReader<'a> {
    let stage = &chat.stage;
    TaskReader {
        store: &stage.store,
        settings: &stage.settings,
        access: &NOBODY_PAIRED,
        now: stage.clock.now(),
        caller,
    }
}

/// Latest first, read two at a time.
async fn listed(chat: &Chat, caller: &Caller, filter: &TaskFilter) -> Vec<TaskRecord> {
    let mut all = Vec::new();
    let mut after = None;
    loop {
        let page = reader(chat, caller).list(filter, after, 2).await.unwrap();
        all.extend(page.items);
        after = page.next;
        if after.is_none() {
            return all;
        }
    }
}

async fn goals(chat: &Chat, caller: &Caller, filter: TaskFilter) -> String {
    Vec::from_iter(listed(chat, caller, &filter).await.into_iter().map(|task| task.goal)).join(" ")
}

pub async fn record_of(chat: &Chat, goal: &str) -> TaskRecord {
    let all = listed(chat, &Caller::Operator, &TaskFilter::default()).await;
    all.into_iter().find(|task| task.goal == goal).unwrap()
}

const FIVE_TASKS: &str = "
    bob in team: /delegate one
    cat in team: /delegate two
    bob in team2: /delegate three
    bob: /delegate four
    ana: /delegate five
    child one: The first result.
    -- crash
";

#[test]
fn tasks_are_listed_by_state_chat_and_owner_a_page_at_a_time() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play(FIVE_TASKS).await;
        let any = TaskFilter::default;
        let bobs = || Some(vec![person("bob", "bob").person.id]);
        for (filter, expected) in [
            (any(), "one five four three two"),
            (TaskFilter { state: Some(TaskState::Done), ..any() }, "one"),
            (TaskFilter { chats: Some(vec![SpaceId::new("gram_team")]), ..any() }, "one two"),
            (TaskFilter { people: bobs(), ..any() }, "one four three"),
            (TaskFilter { people: bobs(), state: Some(TaskState::Running), ..any() }, "four three"),
            (TaskFilter { group: Some(false), ..any() }, "five four"),
        ] {
            assert_eq!(goals(&chat, &Caller::Operator, filter).await, expected);
        }
    });
}

#[test]
fn each_caller_sees_only_what_their_rights_reach() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play(FIVE_TASKS).await;
        let token = Caller::Token { who: person("bob", "team"), chats: vec![SpaceId::new("gram_team")] };
        for (caller, expected) in [
            (Caller::Person(person("ana", "ana")), "one five three two"),
            (Caller::Person(person("bob", "bob")), "one four three"),
            (Caller::Person(person("cat", "team")), "one two"),
            (Caller::Person(person("eve", "eve")), ""),
            (Caller::Chat(person("ana", "team2").place), "three"),
            (token.clone(), "one two"),
        ] {
            assert_eq!(goals(&chat, &caller, TaskFilter::default()).await, expected, "{caller:?}");
        }
        for (id, expected) in [
            (record_of(&chat, "two").await.id(), TaskError::Forbidden("2".into())),
            (record_of(&chat, "four").await.id(), TaskError::NotFound),
            (TaskId::new("000000000000"), TaskError::NotFound),
        ] {
            let refusal = reader(&chat, &token).authorize(&id, TaskAction::Stop).await.unwrap_err();
            assert!(matches!(&refusal, ReadError::Task(error) if *error == expected), "{refusal}");
        }
    });
}

#[test]
fn a_task_is_steered_stopped_and_read_by_its_id_and_its_chat_is_told() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play(FIVE_TASKS).await;
        let one = record_of(&chat, "one").await.id();
        let two = record_of(&chat, "two").await.id();
        let four = record_of(&chat, "four").await.id();
        chat.play(&format!(
            "
            bob: /agents result {one}
            posted in bob: ✅ Result of 1…The first result.
            ana: /agents steer {two} use decimals
            posted in ana: Steer queued: {two}
            posted in team: ana steered 2 from elsewhere: use decimals
            bob in team: /agents stop {two}
            posted in team: Only the person who asked
            ana: /agents stop {two}
            posted in team: @cat ⏹ 2…ana stopped it
            ana: /agents log {four}
            posted in ana: There is no task with that id that you can see
            ana: /agents log 000000000000
            posted in ana: There is no task with that id that you can see
            child four: For Bob alone.
            posted in bob: For Bob alone.
            bob in team: /agents result {four}
            posted in bob: Result of 1…For Bob alone.
            posted in team: goes to your direct chat
        "
        ))
        .await;
    });
}

#[test]
fn a_record_follows_a_move_and_goes_with_its_session() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play(
            "ana: /delegate travel\nana: /handoff to=slack\nposted: /resume $CODE\nana in slack.ana: /resume $CODE",
        )
        .await;
        let task = record_of(&chat, "travel").await;
        assert_eq!((task.place.to_string(), task.owner.user().to_string()), ("slack/ana".into(), "slack:ana".into()));

        chat.play(
            "ana in slack.ana: /forget\nana in slack.ana: /approve\n-- wait 5s\nbob: /delegate age\nchild age: Old.",
        )
        .await;
        assert_eq!(goals(&chat, &Caller::Operator, TaskFilter::default()).await, "age");
        chat.play("-- down 366d\n-- wait 5s\n-- down 4d\n-- wait 5s").await;
        assert_eq!(goals(&chat, &Caller::Operator, TaskFilter::default()).await, "");
    });
}
