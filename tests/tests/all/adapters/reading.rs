//! What each platform's reader makes of live messages and edits.

use baton_bot_core::ports::adapter::Body;
use baton_bot_core::time::Time;

use super::bench::{ANA, Bench, TEAM};

on_every_platform! {
    a_groups_message_has_its_time_link_and_chat_name,
    a_message_to_a_colleague_says_so_in_a_group_only,
    each_edit_is_an_event_and_no_other_change_is,
    direct_messages_cost_no_request_each,
}

async fn a_groups_message_has_its_time_link_and_chat_name(mut bench: Bench) {
    bench.start().await;
    let second = Time::of_seconds(jiff::Timestamp::now().as_second());
    let id = bench.platform.say(TEAM, "hello");
    let event = bench.next().await;
    let name = if bench.platform.name() == "telegram" { "Team" } else { "#team" };
    assert_eq!((event.surroundings.chat_name.as_deref(), event.surroundings.to_hear_all), (Some(name), None));
    assert!(event.written >= second);
    let Body::Message(said) = event.body else { panic!() };
    assert!(said.link.unwrap().ends_with(&id.replace('.', "")));
}

async fn a_message_to_a_colleague_says_so_in_a_group_only(mut bench: Bench) {
    bench.start().await;
    for (place, to_another) in [(TEAM, true), (ANA, false)] {
        bench.platform.say_to(place, 2, "after lunch?");
        let said = bench.next_said().await;
        assert_eq!((&*said.text, said.to_another), ("@User2 after lunch?", to_another));
    }
}

async fn each_edit_is_an_event_and_no_other_change_is(mut bench: Bench) {
    bench.start().await;
    let ours = bench.send(TEAM, "working").await.unwrap();
    bench.adapter.edit(&ours, &bench.draft(TEAM, "done").outgoing()).await.unwrap();
    let id = bench.platform.say(TEAM, "at 2");
    for text in ["at 3", "at 4"] {
        bench.platform.touch(&id);
        bench.platform.edit(&id, text);
        bench.platform.repeat();
    }
    bench.platform.touch(&id);
    bench.platform.say(TEAM, "the end");

    let written = bench.next().await.written;
    for text in ["at 3", "at 4"] {
        let event = bench.next().await;
        let Body::Edited(said) = event.body else { panic!("{event:?}") };
        assert_eq!((event.place, said.id.as_str(), &*said.text), (bench.place(TEAM), &*id, text));
        assert_eq!(event.written, written);
    }
    assert_eq!(bench.next_said().await.text, "the end");
}

async fn direct_messages_cost_no_request_each(mut bench: Bench) {
    bench.start().await;
    for number in 0..10 {
        bench.platform.say(ANA, &number.to_string());
        assert_eq!(bench.next().await.surroundings.chat_name, None);
    }
    let names = bench.board().call_names();
    let times = |name: &String| names.iter().filter(|other| *other == name).count();
    assert!(names.iter().all(|name| name == "getupdates" || times(name) <= 2), "{names:?}");
}
