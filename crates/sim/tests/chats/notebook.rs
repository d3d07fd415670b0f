use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::{Chat, play};

#[test]
fn people_and_models_keep_one_notebook() {
    play(
        r#"
        ana: /notes card ship the beta
        ana: note things
        model: → notebook {"action": "card", "number": 1, "state": "blocked"} → notebook {"action": "remember", "text": "likes tea"}
        model: → notebook {"action": "remember_warm", "text": "once broke an arm"} → notebook {"action": "log", "text": "kicked off"}
        model: Noted.
        ana: /notes
        posted: #1 (blocked) ship the beta…(warm) once broke an arm…(hot) likes tea…kicked off
        ana: /new
        ana: hello
        model sees: likes tea…ship the beta
        model lacks: broke an arm
        ana: /notes card 1 done
        file gram_ana/HANDOFF.md has: likes tea
        file gram_ana/HANDOFF.md lacks: ship the beta
        bob: /notes
        posted in bob: empty
    "#,
    );
}

#[test]
fn the_standing_file_has_eight_sections_and_keeps_a_persons_edits() {
    on_virtual_time(async {
        let mut chat = Chat::start(|_| {}).await;
        chat.play("
            ana: /notes card stale soon
            ana: Always answer in French.
            model: Oui.
            ana: update HANDOFF
            author: ok
            posted: Updated the standing HANDOFF.md
            file gram_ana/HANDOFF.md has: ## Who you are…## Who you're helping…## Active projects…stale soon…## Agent roster…## Key credentials & tools…## Behavioral rules…in French.…## How to keep this file current…## Last updated
            file gram_ana/AGENTS.md has: HANDOFF.md
        ").await;
        chat.stage.disk.edit("gram_ana/HANDOFF.md", |text| {
            text.replace("## Agent roster\n", "## Agent roster\nAsk Pat about DNS.\n")
                .replace("- Profile coder, an outside agent.\n", "")
                .replace('\n', "\r\n")
        });
        chat.play(
            "
            ana: /notes remove 1
            ana: /model deep
            author is idle
            file gram_ana/HANDOFF.md has: last agent here was deep…## Agent roster…Ask Pat about DNS.…## Key credentials
            file gram_ana/HANDOFF.md lacks: stale soon
            file gram_ana/HANDOFF.md lacks: Profile coder
            ana: /new
            ana: hello
            model sees: Ask Pat about DNS.…in French.
        ",
        )
        .await;
    });
}

#[test]
fn home_files_are_read_and_a_workspaces_conventions_grant_nothing() {
    play(
        "
        file gram_ana/SOUL.md: Be dry.
        file gram_ana/USER.md: Ana keeps bees, and has done so for many years.
        file gram_ana/work/AGENTS.md: Use tabs.
        ana: hello
        model sees: Be dry.…Ana keeps bees…grants no rights…Use tabs.
        ana: /handoff purpose=x
        author: ## Goal\\nAna keeps bees, and has done so for many years.\\n## What Worked\\nGreeting.\\n## Next Steps
        file gram_ana/work/HANDOFF.md has: Greeting.
        file gram_ana/work/HANDOFF.md lacks: bees
        ana: /delegate work
        child work sees: Use tabs.
        child work lacks: bees
    ",
    );
}
