use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ids::UserId;
use baton_bot_core::ports::adapter::{Adapter, Button, File, Outgoing, Person, REPEAT_MARK, SendError};
use baton_bot_tests::{Fault, telegram};

use super::bench::{self, ANA, Bench, TEAM, THREAD, skip};

on_every_platform! {
    a_message_lands_in_its_place_and_pings_only_its_mention,
    an_edit_replaces_text_and_buttons,
    a_file_goes_up_with_its_caption,
    it_opens_threads_and_direct_chats,
    a_rate_limit_says_how_long,
    a_lost_reply_makes_no_unmarked_repeat,
    a_doubt_about_an_unsent_message_does_not_lose_it,
}

fn person(bench: &Bench, user: u32) -> Person {
    let id = UserId { realm: bench.adapter.id().platform(), id: bench.platform.user_id(user) };
    Person { id, name: "<b>@everyone".into(), anonymous: false }
}

async fn a_message_lands_in_its_place_and_pings_only_its_mention(bench: Bench) {
    let other = bench.platform.user_id(2);
    let text = format!("@everyone @here <!channel> <@{other}> @someone /new [x](tg://user?id={other}) DONE");
    let (draft, ana) = (bench.draft(THREAD, &text), person(&bench, 1));
    bench.adapter.show_typing(&draft.place).await;
    let id = bench.adapter.send(&Outgoing { mention: Some(&ana), ..draft.outgoing() }).await.unwrap();
    let post = bench.platform.expect(THREAD, "DONE").await;
    assert_eq!((post.id, post.pings), (id.to_string(), vec![ana.id.id]));
}

async fn an_edit_replaces_text_and_buttons(bench: Bench) {
    let row = |child| vec![Button { label: format!("Stop {child}"), command: format!("agents stop {child}") }];
    let buttons: Vec<_> = (1..=8).map(row).collect();
    let id =
        bench.adapter.send(&Outgoing { buttons: &buttons, ..bench.draft(ANA, "running").outgoing() }).await.unwrap();
    assert_eq!(bench.platform.posts(ANA)[0].buttons.len(), 8);
    for _ in 0..2 {
        bench.adapter.edit(&id, &bench.draft(ANA, "**done**").outgoing()).await.unwrap();
    }
    assert_eq!(bench.texts(), ["done"]);
    assert_eq!(bench.platform.posts(ANA)[0].buttons, []);
}

async fn a_file_goes_up_with_its_caption(bench: Bench) {
    let file = File { name: "HANDOFF.md".into(), bytes: b"# Handoff".into() };
    bench.adapter.send(&Outgoing { file: Some(&file), ..bench.draft(THREAD, "the *brief*").outgoing() }).await.unwrap();
    assert_eq!(bench.platform.expect(THREAD, "the brief").await.files, [(file.name, file.bytes)]);
}

async fn it_opens_threads_and_direct_chats(bench: Bench) {
    let asked = baton_bot_core::ids::MessageId::new(bench.platform.say(TEAM, "a question"));
    for under in [Some(&asked), None] {
        let title = format!("@everyone\n{}", "long ".repeat(60));
        let thread = bench.adapter.open_thread(&bench.place(TEAM), under, &title).await.unwrap();
        assert!(thread.thread.is_some());
        bench.answer(&thread, "inside").await;
    }
    assert!(bench.board().posts().iter().all(|post| post.pings.is_empty()));
    assert_eq!(bench.adapter.direct_place(&person(&bench, 1).id).await, Ok(bench.place(ANA)));
}

async fn a_rate_limit_says_how_long(bench: Bench) {
    bench.board().inject(Fault::RateLimit);
    assert_eq!(bench.send(ANA, "refused").await, Err(SendError::RateLimited(Duration::from_secs(1))));
    skip(1).await;
    bench.send(ANA, "later").await.unwrap();
    assert_eq!(bench.texts(), ["later"]);
}

async fn a_lost_reply_makes_no_unmarked_repeat(bench: Bench) {
    for place in [ANA, THREAD] {
        bench.board().inject(Fault::LostReply);
        let draft = bench.draft(place, "result");
        assert!(matches!(bench.adapter.send(&draft.outgoing()).await, Err(SendError::Unknown(_))));
        let id = bench.adapter.send(&draft.in_doubt()).await.unwrap();

        let posts = bench.platform.posts(place);
        let texts: Vec<_> = posts.iter().map(|post| post.text.clone()).collect();
        match bench.platform.name() {
            "telegram" => assert_eq!(texts, ["result".to_owned(), format!("{REPEAT_MARK}\nresult")]),
            _ => assert_eq!(texts, ["result"]),
        }
        assert_eq!(id.as_str(), posts.last().unwrap().id);
    }
}

async fn a_doubt_about_an_unsent_message_does_not_lose_it(bench: Bench) {
    bench.send(ANA, "ok").await.unwrap();
    bench.board().inject(Fault::ServerError);
    let draft = bench.draft(ANA, "ok");
    assert!(matches!(bench.adapter.send(&draft.outgoing()).await, Err(SendError::Unknown(_))));
    bench.adapter.send(&draft.in_doubt()).await.unwrap();
    let second = if bench.platform.name() == "telegram" { format!("{REPEAT_MARK}\nok") } else { "ok".into() };
    assert_eq!(bench.texts(), ["ok".to_owned(), second]);
}

#[tokio::test]
async fn a_refused_connection_is_no_doubt_and_shows_no_token() {
    // Bound but not listening, so no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let adapters: [Arc<dyn Adapter>; 3] = [
        Arc::new(baton_bot_telegram::Telegram::new(bench::telegram_options(&url, telegram::TOKEN))),
        Arc::new(baton_bot_discord::Discord::new(bench::discord_options(&url, telegram::TOKEN))),
        Arc::new(baton_bot_slack::Slack::new(bench::slack_options(&url, telegram::TOKEN))),
    ];
    let (mut bench, _) = Bench::telegram(None).await;
    for adapter in adapters {
        bench.adapter = adapter;
        let error = bench.send(ANA, "hello").await.unwrap_err();
        assert!(matches!(error, SendError::Failed(_)), "{error:?}");
        let said = format!("{error} {:?}", bench.complaints().await);
        assert!(said.contains("Check the network") && !said.contains(telegram::TOKEN), "{said}");
    }
}
