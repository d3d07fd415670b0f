//! `/dashboard`.

use baton_bot_sim::script::{play, play_with};

#[test]
fn a_link_is_given_only_in_a_direct_chat_and_is_not_stored() {
    play_with(
        |settings| settings.dashboard = Some("https://baton.example/dashboard/".into()),
        "
        ana in team: /dashboard
        posted: in a direct chat
        ana: /dashboard
        posted: https://baton.example/dashboard/#link=$CODE…works once
        store lacks: $CODE
        ",
    );
}

#[test]
fn without_an_address_it_says_how_to_get_one() {
    play("ana: /dashboard\nposted: The dashboard is off…[api]");
}
