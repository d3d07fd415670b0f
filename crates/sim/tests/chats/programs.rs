//! What programs and other bots ask of a chat.

use std::time::Duration;

use baton_bot_core::delegation::Callback;
use baton_bot_core::ids::{AdapterId, ChatId, PlaceId, RequestId, TaskId};
use baton_bot_core::programs::{Ask, HookTerms, NewTask, ProgramRequest, Refusal};
use baton_bot_core::tasks::{TaskAction, TaskState};
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::programs::new_task;
use baton_bot_sim::script::{Chat, play_with};

const SETTLE: Duration = Duration::from_secs(1);

pub fn at(chat: &str) -> PlaceId {
    PlaceId { adapter: AdapterId::new("gram"), chat: ChatId::new(chat), thread: None }
}

async fn submit(chat: &Chat, request: ProgramRequest) -> Option<Result<String, Refusal>> {
    let (door, id) = (chat.stage.door(), request.address.id.clone());
    door.submit(request).await.unwrap();
    tokio::time::sleep(SETTLE).await;
    door.receipt(&id, Duration::ZERO).await.unwrap().map(|receipt| receipt.answer)
}

pub async fn ask(chat: &Chat, key: &str, name: &str, place: &str, ask: Ask) -> Result<String, Refusal> {
    submit(chat, chat.stage.request(key, name, &at(place), ask)).await.unwrap()
}

async fn state(chat: &Chat, goal: &str) -> TaskState {
    chat.stage.door().task(&TaskId::derived_from(goal)).await.unwrap().unwrap().0.state()
}

#[test]
fn a_programs_task_is_like_any_other_and_starts_once() {
    on_virtual_time(async {
        let mut chat = Chat::start(|settings| settings.delegation.max_concurrent_children = 1).await;
        for goal in ["first", "first", "second"] {
            ask(&chat, goal, "bob", "team", Ask::Start(new_task(goal))).await.unwrap();
        }
        assert_eq!(
            [state(&chat, "first").await, state(&chat, "second").await],
            [TaskState::Running, TaskState::Queued]
        );
        chat.play(
            "-- crash
            child first: One.
            posted in team: ✅ 1 · first…One.
            child second: Two.
            posted in team: ✅ 2 · second…Two.
            never posted: 3 · first",
        )
        .await;
    });
}

#[test]
fn a_refusal_goes_to_the_program_or_if_that_has_gone_to_the_chat() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        let lost = || Ask::Start(NewTask { route: Some("nowhere".into()), ..new_task("job") });
        assert_eq!(ask(&chat, "a", "bob", "team", lost()).await.unwrap_err().field.unwrap(), "route");
        let checked = Ask::Start(NewTask { check: Some("make".into()), ..new_task("job") });
        assert!(ask(&chat, "b", "cat", "team", checked).await.unwrap_err().why.contains("trusted people only"));
        assert!(ask(&chat, "c", "eve", "eve", Ask::Post("hello".into())).await.is_err());
        chat.play("silence\n bob: /status\n posted: Session").await;
        assert!(
            ask(&chat, "d", "ana", "bob", Ask::Post("hello".into())).await.unwrap_err().why.contains("direct chat")
        );

        let late = chat.stage.request("e", "bob", &at("team"), lost());
        chat.play("silence\n -- wait 1m").await;
        assert_eq!(submit(&chat, late).await, None);
        chat.play("posted in team: A program's request was refused…nowhere").await;
        assert_eq!(chat.stage.door().receipt(&RequestId::new("a"), Duration::ZERO).await.unwrap(), None);
    });
}

#[test]
fn a_program_steers_and_stops_only_with_its_persons_rights() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        ask(&chat, "a", "bob", "team", Ask::Start(new_task("job"))).await.unwrap();
        let session = chat.stage.door().task(&TaskId::derived_from("job")).await.unwrap().unwrap().0.session;
        let act = |action| Ask::Act { session: session.clone(), action };
        assert!(ask(&chat, "b", "cat", "team", act(TaskAction::Stop)).await.is_err());
        ask(&chat, "c", "bob", "team", act(TaskAction::steer("use tabs".into(), false))).await.unwrap();
        chat.play(
            "posted in team: bob steered…use tabs\n child job: Done.\n child job sees: from the person] use tabs",
        )
        .await;
        ask(&chat, "d", "bob", "team", act(TaskAction::Stop)).await.unwrap();
        assert_eq!(state(&chat, "job").await, TaskState::Stopped);
    });
}

#[test]
fn a_callback_is_retried_through_a_crash_and_then_becomes_a_dead_letter() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        for (goal, url) in [("flaky", "to/2"), ("gone", "to/99")] {
            let mut task = new_task(goal);
            task.commission.callback = Some(Callback { url: url.into(), token: "ci".into() });
            ask(&chat, goal, "ana", "ana", Ask::Start(task)).await.unwrap();
        }
        chat.play("child flaky: One.\n child gone: Two.\n -- down 10m\n -- wait 2m\n store lacks: its callback failed")
            .await;
        assert_eq!(chat.stage.receivers.results_sent_to("to/2"), ["One."; 3]);
        chat.play("-- wait 1d\n posted: Child 2…failed 8 times: it answered 500\n store has: its callback failed")
            .await;
        assert_eq!(["to/2", "to/99"].map(|url| chat.stage.receivers.results_sent_to(url).len()), [3, 8]);
    });
}

#[test]
fn a_storm_is_bounded_and_the_chat_is_told_how_many_were_held_back() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        let alert = async |chat: &Chat, goal: &str| {
            let hook = Some(HookTerms { limit: 2, headline: format!("{goal} is down") });
            submit(
                chat,
                ProgramRequest { hook, ..chat.stage.request(goal, "bob", &at("team"), Ask::Start(new_task(goal))) },
            )
            .await
        };
        for goal in ["web", "db", "cache", "queue", "queue", "mail"] {
            alert(&chat, goal).await;
        }
        chat.play(
            "posted in team: web is down
            posted in team: db is down
            posted in team: limit of 2 in 10 min
            child cache is idle
            -- down 11m
            posted in team: I held back 3…cache is down…queue is down…mail is down",
        )
        .await;
        alert(&chat, "dns").await;
        chat.play("child dns: Found it.\n posted in team: Found it.").await;
    });
}

#[test]
fn the_first_reply_to_a_programs_question_is_its_answer() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        ask(&chat, "q", "bob", "team", Ask::Question("Which region?".into())).await.unwrap();
        chat.play(
            "cat replies in team: Which region => Frankfurt
            posted in team: Passed on.
            bob replies in team: Which region => Paris
            posted in team: has its answer already
            model is idle",
        )
        .await;
        let answer = chat.stage.door().receipt(&RequestId::new("q").of_answer(), Duration::ZERO).await.unwrap();
        assert_eq!(answer.unwrap().answer.unwrap(), "cat: Frankfurt");
    });
}

#[test]
fn only_a_listed_bot_is_heard_and_not_without_end() {
    let exchange = "pager beeps in team: again\n model: Again.\n posted: Again.\n".repeat(9);
    play_with(
        |settings| settings.platforms.get_mut(&AdapterId::new("gram")).unwrap().allow_bots = ["pager".into()].into(),
        &format!(
            r#"
            spammer beeps in team: do this
            silence
            model is idle
            pager beeps in team: !delegate check="make" look
            posted: trusted people only
            {exchange}
            pager beeps in team: again
            posted: more than 10 messages from bots
            pager beeps in team: again
            silence
            model is idle
            bob in team: /status
            pager beeps in team: once more
            model sees: once more
            "#
        ),
    );
}
