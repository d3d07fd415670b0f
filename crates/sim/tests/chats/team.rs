//! A channel's own set-up, and running a server of many people.

use baton_bot_core::ids::{AdapterId, ChatId, FolderId, ModelName, ProfileName, RouteName};
use baton_bot_core::settings::{Budget, ChatSetup, Platform, Settings};
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play, play_with};

use crate::approvals::with_a_shell;

pub fn platform<'a>(settings: &'a mut Settings, name: &str) -> &'a mut Platform {
    settings.platforms.get_mut(&AdapterId::new(name)).unwrap()
}

pub fn set_up(settings: &mut Settings, platform_name: &str, chat: &str, setup: ChatSetup) {
    platform(settings, platform_name).setups.insert(ChatId::new(chat), setup);
}

#[test]
fn a_channel_starts_on_its_own_profile_whose_workspace_is_open_to_its_members() {
    let shop = |settings: &mut Settings| {
        let dev = ProfileName::new("dev");
        settings.profiles.get_mut(&dev).unwrap().shared_folder = Some(FolderId::new("shop"));
        set_up(settings, "gram", "team", ChatSetup { profile: Some(dev), ..ChatSetup::default() });
    };
    play_with(
        shop,
        "
        cat in team: hello
        model sees: on deep.…You doubt everything
        model lacks: tool shell
        model: Hi.
        cat in slack.team: hello
        model sees: on main.
        model: Hi.
        cat in slack.team: /handoff dev
        posted: for trusted people only
    ",
    );
}

#[test]
fn shared_control_lets_trusted_members_act_on_each_others_tasks() {
    let shared = |settings: &mut Settings| {
        with_a_shell(settings);
        set_up(settings, "gram", "team", ChatSetup { shared_control: true, ..ChatSetup::default() });
    };
    play_with(
        shared,
        r#"
        ana in team: /delegate build
        child build: → shell {"command": "make"}
        cat in team: /approve
        posted: Only the person who asked
        bob in team: /approve
        edited: Approved by bob
        cat in team: /agents stop 1
        posted: Only the person who asked
        bob in team: /agents stop 1
        posted: bob stopped it
        ana in slack.team: /delegate elsewhere
        bob in slack.team: /agents stop 1
        posted in slack.team: Only the person who asked
    "#,
    );
}

#[test]
fn a_change_of_model_in_a_group_says_who_made_it() {
    play(
        "
        bob in team: /model deep
        posted: now on deep. bob chose that.
        cat in team: /handoff main
        posted: Handing over to main…cat chose that.
        ana: /model deep
        never posted: ana chose
    ",
    );
}

#[test]
fn a_card_has_an_assignee_and_a_priority_and_follows_its_task() {
    play(
        r#"
        cat in team: /notes card for=bob priority=high fix the login
        cat in team: /notes card tidy up
        cat in team: /notes card 2 for=zed
        posted: I do not know “zed”
        cat in team: /notes
        posted: #1 (planned, high priority, for bob) fix the login…#2 (planned) tidy up
        cat in team: /delegate card=9
        posted: There is no card 9
        cat in team: /delegate card=2 gently
        child tidy up sees: tidy up\ngently
        cat in team: /delegate card=2
        posted: Card 2 is in progress
        child tidy up: → ask_person {"question": "Which room?"}
        cat in team: /notes
        posted: #2 (blocked, for cat, task
        cat in team: /agents steer 1 the hall
        ana in team: /agents take 1
        child tidy up: Tidy.
        cat in team: /notes
        posted: #2 (done, for ana, task
        bob in team: plan it
        model: → notebook {"action": "card", "number": 1, "assignee": "cat", "priority": "low"}
        model sees: planned, low priority, for cat
    "#,
    );
}

#[test]
fn a_role_lets_people_in_as_far_as_it_says_and_only_while_they_have_it() {
    on_virtual_time(async {
        let mut chat = Chat::start(|settings| {
            with_a_shell(settings);
            let roles = &mut platform(settings, "gram").roles;
            roles.allowed = ["members".into()].into();
            roles.trusted = ["engineers".into()].into();
            roles.admins = ["leads".into()].into();
        })
        .await;
        let held = [("dan", "members"), ("eve", "engineers"), ("fay", "leads")];
        chat.stage.platforms[0].state().roles = held.map(|(user, role)| (user.into(), role.into())).into();
        chat.play(
            "
            mal in team2: hello
            model is idle
            dan in team2: /delegate plain
            -- wait 1s
            child plain lacks: tool shell
            eve: /delegate strong
            -- wait 1s
            child strong sees: tool shell
            fay in team2: /agents stop 1
            -- wait 1s
            posted: fay stopped it
        ",
        )
        .await;
        chat.stage.platforms[0].state().roles.clear();
        chat.play("-- wait 6m\nposted in eve: ⏹ 1…no longer let in").await;
    });
}

#[test]
fn an_admin_shuts_out_someone_whom_a_channel_let_in() {
    play(
        "
        cat in team: /status
        cat in team: /users revoke bob
        posted: Only an admin
        ana: /users revoke bob
        posted: listed in the config
        ana: /users revoke @Cat
        posted: cat is shut out
        -- crash
        cat in team: hello
        model is idle
        ana: /users
        posted: Shut out…gram:cat
        ana: /users restore gram:cat
        cat in team: hello again
        model sees: hello again
    ",
    );
}

#[test]
fn a_person_and_the_whole_bot_each_have_a_budget_for_the_day() {
    let budgets = |settings: &mut Settings| {
        settings.budgets.person_day = Budget { steps: Some(2), ..Budget::default() };
        settings.budgets.bot_day = Budget { steps: Some(3), ..Budget::default() };
    };
    play_with(
        budgets,
        "
        bob: one
        model: One.
        bob in team: /delegate two
        child two: Two.
        -- crash
        bob in team2: three
        posted in team2: Today's budget for one person, 2 steps, is used up
        bob in team2: /delegate three
        posted in team2: Nothing was started…for one person
        ana: three
        model: Three.
        cat in team: four
        posted in team: Today's budget for the whole bot, 3 steps, is used up
        -- wait 16h
        bob: a new day
        model: Indeed.
        posted: Indeed.
    ",
    );
}

#[test]
fn a_model_a_profile_and_a_route_can_be_kept_to_some_people_or_chats() {
    let reserve = |settings: &mut Settings| {
        settings.reserved.models.insert(ModelName::new("deep"), ["gram:bob".into(), "slack:team".into()].into());
        settings.reserved.profiles.insert(ProfileName::new("dev"), ["slack:team".into()].into());
        settings.reserved.routes.insert(RouteName::new("outside"), Default::default());
    };
    play_with(
        reserve,
        "
        cat in team: /model deep
        posted: The model deep is kept to certain people and chats
        cat in team: /delegate route=hard think
        posted: The route hard is kept to certain people and chats
        bob in team: /model deep
        posted: now on deep
        cat in team: ride along
        posted: I did not take that. The model deep is kept
        bob: /handoff dev
        posted: The profile dev is kept
        bob: /delegate route=outside code
        posted: The route outside is kept
        ana: /delegate route=outside code
        agent sees: code
        cat in slack.team: /delegate route=coding build
        child build sees: on deep.
    ",
    );
}
