use baton_bot_core::ids::{AdapterId, ChatId};
use baton_bot_core::settings::{ChatOptions, Settings};
use baton_bot_sim::script::{play, play_with};

fn chat_options(platform: &'static str, chat_options: ChatOptions) -> impl FnOnce(&mut Settings) {
    move |settings| {
        settings.platforms.get_mut(&AdapterId::new(platform)).unwrap().chats =
            [(ChatId::new("team"), chat_options)].into()
    }
}

#[test]
fn the_bot_answers_what_is_said_to_it_and_knows_who_spoke() {
    play(
        "
        bob mutters in team: lunch, anyone?
        bob mutters in team: !roll d20
        model is idle
        silence
        bob mutters in team: !status
        posted: Session
        bob in team: hello
        model sees: earlier messages…lunch…end of report…] hello
        model: Hello, Bob.
        cat replies in team: Hello, Bob. => and me?
        model sees: [bob, …] hello…replied to, by you…Hello, Bob.…[cat, …] and me?
    ",
    );
}

#[test]
fn the_rest_of_an_album_is_waited_for_and_needs_no_mention() {
    play(
        "
        bob attaches-more in team: a.png=1 => compare these
        bob mutters in team: and the rest
        model sees: compare these…inbox/a.png…and the rest
        model: Alike.
        model is idle
        bob mutters in team: lunch?
        model is idle
    ",
    );
}

#[test]
fn a_chat_can_do_without_mentions() {
    play_with(
        chat_options("gram", ChatOptions { require_mention: false, ..ChatOptions::default() }),
        "
        bob mutters in team: lunch, anyone?
        model sees: lunch
    ",
    );
}

#[test]
fn a_mention_can_open_a_thread_that_needs_no_more_mentions() {
    play_with(
        chat_options("slack", ChatOptions { reply_in_thread: true, ..ChatOptions::default() }),
        "
        bob in slack.team: hello
        model: Hi.
        posted in slack.team/new: Hi.
        bob mutters in slack.team/new: go on
        model sees: hello…go on
    ",
    );
}

#[test]
fn a_thread_is_a_session_that_reads_what_came_before() {
    play(
        "
        cat mutters in team/7: the build broke at noon
        bob in team/7: why?
        model sees: earlier messages in this thread…[cat, …] the build broke at noon…[bob, …] why?
        model: Looking.
        bob in team/8: hello
        model lacks: noon
        bob in team/7: /delegate bisect
        bob in team: /agents
        posted in team: In a thread…1 bisect
        bob in team: /agents steer 1 start at Monday
        posted in team: Steer queued
        child bisect: Draft.
        child bisect: Commit abc.
        posted in team/7: @bob ✅ 1…Commit abc.
        bob in team/7: /delegate more
        -- the platform fails: closed
        child more: Late.
        posted in team: Late.
        bob in slack.team/7: /delegate in a forum
        -- the platform fails: closed, blocked
        child in a forum: Later.
        posted in slack.team/new: Later.
    ",
    );
}

#[test]
fn a_thread_under_our_message_goes_to_whoever_wrote_it() {
    play(
        "
        bob in team: our plan is Zebra
        model: A fine plan.
        bob opens-thread in team/1: A fine plan. => why?
        model sees: Zebra…why?
        model: Stripes.
        posted in team/1: Stripes.
        bob in team: /delegate count
        child count: Seven.
        bob opens-thread in team/2: Seven. => sure?
        child count: Quite.
        posted in team/2: Quite.
    ",
    );
}
