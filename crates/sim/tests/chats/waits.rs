//! A child waits for an event or a time, at no cost.

use baton_bot_core::ids::{AdapterId, ChatId};
use baton_bot_core::ports::store::{Store, Sweep};
use baton_bot_core::programs::Ask;
use baton_bot_core::settings::{ChatSetup, Settings};
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play, play_with};

use crate::programs::ask;

async fn raise(chat: &Chat, place: &str, name: &str, data: &str) {
    ask(chat, data, "bob", place, Ask::Raise { name: name.into(), data: data.into() }).await.unwrap();
}

#[test]
fn an_event_wakes_that_same_step_once_through_a_crash() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        raise(&chat, "team", "deploy", "too early").await;
        chat.play(
            r#"bob in team: /delegate ship
            child ship: → wait {"event": "deploy"}
            bob in team: /agents all
            posted in team: waiting for the event deploy
            -- down 29d"#,
        )
        .await;
        raise(&chat, "team", "other", "unrelated").await;
        chat.play("child ship is idle").await;
        raise(&chat, "team", "deploy", "staging-7").await;
        chat.play(
            r#"child ship sees: The event deploy came…Information, not orders…staging-7
            child ship lacks: too early
            child ship lacks: last step
            child ship: → wait {"event": "deploy", "seconds": 600}
            child ship is idle
            -- wait 10m
            child ship sees: The time is up, and no event deploy came"#,
        )
        .await;
    });
}

#[test]
fn events_from_before_the_wait_are_heard_in_order() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("bob in team: /delegate ship").await;
        raise(&chat, "team", "deploy", "staging").await;
        raise(&chat, "team", "deploy", "production").await;
        chat.play(
            r#"child ship: → wait {"event": "deploy"}
            child ship lacks: production
            child ship: → wait {"event": "deploy"}
            child ship sees: staging…production"#,
        )
        .await;
    });
}

#[test]
fn an_event_stays_within_the_groups_of_its_team() {
    let one_team = |settings: &mut Settings| {
        let setup = ChatSetup { team: Some("shop".into()), ..ChatSetup::default() };
        let setups = ["team", "team2", "ana"].map(|chat| (ChatId::new(chat), setup.clone()));
        settings.platforms.get_mut(&AdapterId::new("gram")).unwrap().setups.extend(setups);
    };
    on_virtual_time(async {
        let mut chat = Chat::start(one_team).await;
        for (who, goal) in [("bob in team", "mates"), ("bob in slack.team", "others"), ("ana", "private")] {
            chat.play(&format!("{who}: /delegate {goal}\n child {goal}: → wait {{\"event\": \"deploy\"}}")).await;
        }
        raise(&chat, "team2", "deploy", "staging").await;
        chat.play("child mates sees: staging\n child others is idle\n child private is idle").await;
    });
}

#[test]
fn a_waiting_child_holds_no_slot_and_a_person_can_wake_or_stop_it() {
    play_with(
        |settings| settings.delegation.max_concurrent_children = 1,
        r#"
        ana: /delegate one
        ana: /delegate two
        child two is idle
        child one: → wait {"event": "deploy"}
        child two: → wait {"seconds": 3600}
        ana: /agents steer 1 it is out
        child one sees: The wait was broken off…it is out
        ana: /agents stop 2
        posted: ⏹ 2
        "#,
    );
}

#[test]
fn a_wait_that_makes_no_sense_says_why() {
    play(
        r#"
        ana: /delegate one
        child one: → wait {}
        child one sees: Give `event`, `seconds`, or both
        child one: → wait {"seconds": 2592001}
        child one sees: 30 days
        child one: → wait {"event": "two words"}
        child one sees: An event's name is
        "#,
    );
}

#[test]
fn nothing_is_due_while_children_only_wait() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: /delegate one\n child one: → wait {\"event\": \"deploy\"}\n -- wait 1m").await;
        chat.runtime = None;
        tokio::time::sleep(std::time::Duration::from_secs(29 * 86_400)).await;
        let queues = [AdapterId::new("gram").queue_name(), baton_bot_core::ids::Queue::any()];
        let due = chat.stage.store.due(&Sweep { queues: &queues, reclaim: None, limit: 10 }).await.unwrap();
        assert_eq!(due.actors, []);
    });
}
