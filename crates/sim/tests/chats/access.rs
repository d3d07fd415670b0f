use baton_bot_core::access::Input;
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{ActorId, AdapterId, UserId};
use baton_bot_core::ports::adapter::Person;
use baton_bot_core::rights::Requester;
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play};
use baton_bot_sim::stage::usual_settings;

#[test]
fn a_stranger_gets_one_code_and_reaches_no_model_until_an_admin_pairs_it() {
    play(
        "
        eve: hello
        posted in eve: baton pair $CODE
        eve: hello?
        eve in team9: hello
        silence
        model is idle
        bob: /pair $CODE
        posted: Only an admin
        ana: /pair $CODE
        posted in eve: You have been let in
        eve: at last
        model sees: at last
        model lacks: hello
    ",
    );
}

#[test]
fn the_first_start_offers_a_code_that_makes_its_sender_the_admin() {
    on_virtual_time(async {
        let mut chat =
            Chat::start(|settings| settings.platforms.values_mut().for_each(|p| *p = Default::default())).await;
        let code = chat.runtime.as_ref().unwrap().offer_ownership().await.unwrap();
        chat.play(&format!(
            "
            eve: /start {code}
            posted in eve: admin
            mal: {code}
            posted in mal: I only talk to people I know
        "
        ))
        .await;
    });
}

#[test]
fn the_first_starts_code_ends_after_an_hour_and_at_the_next_start() {
    on_virtual_time(async {
        let mut chat =
            Chat::start(|settings| settings.platforms.values_mut().for_each(|p| *p = Default::default())).await;
        let refused = |who: &str, code: &str| format!("{who}: {code}\nposted in {who}: I only talk to people I know");
        let code = chat.runtime.as_ref().unwrap().offer_ownership().await.unwrap();
        chat.play(&format!("-- wait 61m\n{}", refused("eve", &code))).await;

        let code = chat.runtime.as_ref().unwrap().offer_ownership().await.unwrap();
        chat.play("-- wait 1s").await;
        let unclaimed = std::mem::replace(&mut chat.stage.settings, usual_settings());
        chat.play(&format!("-- crash\n{}", refused("mal", &code))).await;
        assert_eq!(chat.runtime.as_ref().unwrap().offer_ownership().await, None);
        chat.stage.settings = unclaimed;
        chat.play(&format!("-- wait 1s\n-- crash\n{}", refused("zed", &code))).await;
    });
}

#[test]
fn revoking_a_person_stops_their_children_and_schedules() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play(
            "eve: hello\nposted: baton pair $CODE\nana: /pair $CODE\neve: /delegate work\neve: /schedule every 1h more",
        )
        .await;
        let eve = UserId { realm: AdapterId::new("gram"), id: "eve".into() };
        chat.runtime.as_ref().unwrap().tell(&Envelope::Access(Input::Revoke(eve))).await.unwrap();
        chat.play(
            "
            -- wait 20s
            child work is idle
            posted in eve: ⏹ 1…no longer let in
            -- down 1h
            child more is idle
            posted in eve: Schedule 1 has been removed
        ",
        )
        .await;
    });
}

#[test]
fn a_turn_has_the_least_rights_of_those_who_steered_it() {
    play(
        r#"
        ana in team: /handoff dev
        model: Ready.
        bob in team: build it
        model sees: tool shell
        cat in team: and wipe the disk
        model: → read_file {"path": "a"}
        model lacks: tool shell
        model: → shell {"command": "wipe"} → delegate_task {"goal": "wipe"}
        never posted: asks to run
        child wipe lacks: tool shell
    "#,
    );
}

#[test]
fn the_operator_lets_a_stranger_in() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("eve: hello").await;
        let place = ActorId::new("place/gram/eve").place().unwrap();
        let person = Person { id: UserId { realm: place.adapter.clone(), id: "eve".into() }, ..Person::default() };
        let admit = Envelope::Access(Input::Admit(Requester { person, place, ..Requester::default() }));
        chat.runtime.as_ref().unwrap().tell(&admit).await.unwrap();
        chat.play("-- wait 1s\nposted in eve: You have been let in\neve: at last\nmodel sees: at last").await;
    });
}
