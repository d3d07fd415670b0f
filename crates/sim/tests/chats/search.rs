use baton_bot_core::ids::{AdapterId, ChatId, ModelName};
use baton_bot_core::settings::{ChatSetup, Settings};
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play, play_with};

/// `team` and `slack.team` are one team. The config also names Ana's direct chat, in vain.
fn one_team(settings: &mut Settings) {
    for (platform, chat) in [("gram", "team"), ("slack", "team"), ("gram", "ana")] {
        let setup = ChatSetup { team: Some("shop".into()), ..ChatSetup::default() };
        settings.platforms.get_mut(&AdapterId::new(platform)).unwrap().setups.insert(ChatId::new(chat), setup);
    }
}

/// Enough talk to push all before it out of a small window, which then takes over.
fn leave_the_window() -> String {
    let filler = |n| format!("ana: And number {n}?\nmodel: {}\n", format!("Nothing new on {n}. ").repeat(100));
    format!("{}ana: /handoff small\nauthor: ok\nmodel: Ready.\n", (0..8).map(filler).collect::<String>())
}

#[test]
fn recall_finds_an_earlier_session_by_stems_and_reads_around_a_hit() {
    play(
        r#"
        ana: The migration is ticket OPS-4471.
        model: Noted.
        ana: Lunch?
        model: Soup.
        ana: And dessert?
        model: Cake.
        ana: /new
        ana: what about migrations?
        model lacks: OPS-4471
        model: → recall {"query": "migrations"}
        model sees: # 2027-01-04, session …\n1 ana: The migration is ticket OPS-4471.
        model lacks: Cake
        model: Found it.
        ana: /recall migrations before=2027-01-04T08:00:03
        posted: ana · 2027-01-04 · /resume $CODE\n> The migration is ticket OPS-4471.
        ana: go on
        model: → recall {"around": "$CODE:1"}
        model sees: OPS-4471.\n2 Baton: Noted.…Cake.
        model: → recall {"query": "OPS-4471", "person": "bob"}
        model sees: Nothing matches
    "#,
    );
}

#[test]
fn a_team_shares_its_groups_talk_and_no_direct_chat_or_tool_result() {
    play_with(
        one_team,
        r#"
        file slack_team/work/a.txt: vendor Filed
        cat mutters in slack.team: Our vendor Overheard is late.
        bob in slack.team: We chose the vendor Quillon.
        model: → read_file {"path": "a.txt"}
        model: Noted.
        bob in slack.team: /notes remember the vendor Noted pays late
        bob in slack.team: /delegate compare
        child compare: The vendor Reported is cheapest.
        ana: My vendor is Private.
        model: Noted.
        ana in team2: Our vendor is Outsider.
        model: Noted.
        ana in team: /recall vendors person=bob chat=slack_team
        posted in team: bob · slack_team · 2027-01-04…We chose the vendor Quillon.
        never posted: > Our vendor Overheard
        ana in team: Which did we choose?
        model: → recall {"query": "vendor"}
        model sees: bob: We chose the vendor Quillon.
        model sees: cat: Our vendor Overheard is late.
        model sees: notebook\n(note): #1 (hot) the vendor Noted pays late
        model sees: The vendor Reported is cheapest.
        model lacks: Filed
        model lacks: Private
        model lacks: Outsider
        ana: /recall Quillon
        posted in ana: Nothing matches
    "#,
    );
}

#[test]
fn what_is_forgotten_or_has_moved_away_is_not_found() {
    play(
        "
        ana: The vault code is 7731.
        model: Noted.
        ana: /forget
        ana: /approve
        ana: /recall vault
        posted: Nothing matches
        ana in team: The shelf is 12.
        model: Noted.
        ana in team: /handoff to=slack
        posted: /resume $CODE
        ana in slack.ana: /resume $CODE
        ana in team: /recall shelf
        posted in team: Nothing matches
        ana in slack.ana: /recall shelf
        posted in slack.ana: The shelf is 12.
    ",
    );
}

#[test]
fn a_session_that_moves_into_a_group_does_not_open_the_direct_chat_that_it_was_handed_from() {
    play(
        r#"
        ana: plan the release
        model: On Monday.
        ana: /handoff purpose=release
        author: ok
        posted: Its id is $CODE
        ana: My salary is 90k.
        model: Noted.
        ana: /resume $CODE
        model: → recall {"query": "salary"}
        model sees: My salary is 90k.
        model: → recall {"query": "release"}
        model: Ready.
        ana: /handoff to=slack
        posted: /resume $CODE
        ana in slack.team: /resume $CODE
        ana in slack.team: /approve
        ana in slack.team: What do I earn?
        model: → recall {"query": "90k"}
        model sees: What do I earn?…Nothing matches
    "#,
    );
}

#[test]
fn a_message_brings_the_passages_that_have_left_the_window_and_a_new_session_none() {
    play(&format!(
        "
        ana: Which port did the staging database get?
        model: It listens on 6543.
        {}
        ana: Thanks.
        model lacks: 6543
        model: Welcome.
        ana: Connect to the staging database.
        model sees: Welcome.…[Earlier context…Baton: It listens on 6543.…] Connect to the staging database.
        -- crash
        model sees: It listens on 6543.
        model: Done.
        ana: /new
        ana: Connect to the staging database.
        model lacks: 6543
    ",
        leave_the_window()
    ));
}

#[test]
fn a_brief_has_the_passages_that_bear_on_its_purpose() {
    play(&format!(
        "
        ana: Hello.
        model: The staging database listens on 6543.
        {}
        ana: /handoff purpose=\"move the staging database\"
        author: ## Goal\\nMove it.\\n## Next Steps\\nDump it.
        file gram_ana/work/HANDOFF.md has: Dump it.…bear on the purpose:\\n- Baton, 2027-01-04: The staging database listens on 6543.
    ",
        leave_the_window()
    ));
}

#[test]
fn a_withdrawn_order_is_not_brought_back() {
    play(&format!(
        r#"
        ana: Hello.
        model: Hi.
        ana: Never deploy on Friday.
        model: → notebook {{"action": "order", "text": "Never deploy on Friday."}}
        model: Noted.
        ana: /orders remove 1
        {}
        ana: Is Friday fine to deploy?
        model lacks: Never deploy
    "#,
        leave_the_window()
    ));
}

#[test]
fn the_next_model_that_answers_picks_from_all_words_oldest_first() {
    let long = |n| format!("ana: {}\nmodel: Yes.\n", format!("Remark {n}. ").repeat(400));
    play_with(
        |settings| settings.models.get_mut(&ModelName::new("deep")).unwrap().context_tokens = 6_000,
        &format!(
            r#"
            ana: Hello.
            model: Hi.
            ana: Always write in French. Never touch billing.
            model: Oui.
            {}
            ana: English is fine now.
            model: Yes.
            ana: /handoff purpose=later
            author: ✗ 503
            posted: Its id is $CODE
            ana: This came after the brief.
            model: Yes.
            ana: /resume $CODE
            picker sees: Hello.…Never touch billing.…Remark 3.…English is fine now.
            picker lacks: after the brief
            picker: ✗ 503
            model: Ready.
            ana: /model deep
            ana: Go on.
            picker lacks: English is fine
            picker: ORDER: "Always write in French."\nORDER: "Never touch billing."
            picker sees: 1. "Always write in French."…English is fine now.
            picker lacks: Hello.
            picker: WITHDRAW 1: "English is fine now."
            author is idle
            model sees: still hold:…Never touch billing.…no longer hold:…French
            ana: /orders
            posted: 1. “Never touch billing.”
        "#,
            (0..4).map(long).collect::<String>()
        ),
    );
}

#[test]
fn an_imported_store_is_indexed_in_the_background() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("ana: We chose Quillon.\nmodel: Noted.").await;
        chat.imported().await.play("ana: /recall Quillon\nposted: ana · 2027-01-04…We chose Quillon.").await;
    });
}

#[test]
fn a_result_is_found_in_a_chat_where_nobody_has_talked() {
    play(
        "
        ana: /delegate find the slow query
        child find: It is the join on invoices.
        ana: /recall invoices
        posted: (child 1…find the slow query)…> It is the join on invoices
    ",
    );
}
