//! `baton init` and `baton doctor`.

use std::os::unix::fs::PermissionsExt;

use baton_bot_tests::{Discord, Place, Platform, Slack, Telegram, telegram};

use super::home::{Home, KEY};

const CONFIG: &str = ".config/baton/baton.toml";
const SECRETS: &str = ".config/baton/.env";

/// The value of a key in a stand-in's config.
fn setting(chat: &dyn Platform, key: &str) -> String {
    chat.config().split_once(&format!("\n{key} = \"")).unwrap().1.split('"').next().unwrap().to_owned()
}

#[tokio::test]
async fn from_a_token_to_a_childs_result_with_no_file_edited() {
    let (home, telegram, owner) = (Home::new().await, Telegram::start(None).await, Place::direct(1));
    let chat: &dyn Platform = &telegram;
    let mut init = home.start(&format!("init --api-url {}", telegram.url));
    init.answer("Who runs the model?", "openai-compatibel").await;
    init.expect("Did you mean `openai-compatible`?").await;
    for key in ["a-mistyped-key", KEY] {
        init.answer("Who runs the model?", "openai-compatible").await;
        init.answer("server's address", &home.model_url).await;
        init.answer("model's id", "m").await;
        init.answer("API key", key).await;
    }
    init.answer("Where does the bot live?", "").await;
    init.answer("The token", &format!("Bot {} ", telegram::TOKEN)).await;
    init.answer("cannot search the web", "").await;
    init.expect("Waiting for it").await;
    chat.say(owner, &init.expect("in a direct chat:").await);
    assert_eq!(init.ended().await, Some(0));
    chat.expect(owner, "You are now this bot's admin").await;

    let shown = init.written() + &home.read(CONFIG);
    assert!(shown.contains("401") && shown.contains("User1 is the admin"), "{shown}");
    assert!(![KEY, "a-mistyped-key", telegram::TOKEN].iter().any(|secret| shown.contains(secret)), "{shown}");
    assert_eq!(home.path(SECRETS).metadata().unwrap().permissions().mode() & 0o777, 0o600);

    assert!(home.baton("doctor", 0).await.contains("m answers, and calls tools"));
    let _running = home.start("run");
    chat.command(owner, "delegate say: all done");
    chat.expect(owner, "ALL DONE").await;
}

#[tokio::test]
async fn flags_ask_nothing_and_nothing_is_overwritten() {
    let (mut home, discord) = (Home::new().await, Discord::start(None).await);
    let (model, api) = (home.model_url.clone(), setting(&discord, "api_url"));
    let init = format!("init --base-url {model} --model m --platform discord --api-url {api} --admin 7");
    home.export("MODEL_API_KEY", KEY);
    home.export("DISCORD_BOT_TOKEN", "not.the.token");
    assert!(home.baton(&init, 1).await.contains("FAILED") && !home.path(".config").exists());

    home.export("DISCORD_BOT_TOKEN", &setting(&discord, "token"));
    assert!(home.baton(&init, 0).await.contains("to a server: https://discord.com/oauth2/authorize?client_id="));
    let written = (home.read(CONFIG), home.read(SECRETS));
    assert!(written.0.contains("admins = \"7\""));
    assert!(home.baton(&init.replace("--model m", "--model n"), 1).await.contains("never overwritten"));
    assert_eq!((home.read(CONFIG), home.read(SECRETS)), written);
}

#[tokio::test]
async fn slack_gets_its_manifest_and_ctrl_c_at_a_secret_leaves_no_trace() {
    let (mut home, slack) = (Home::new().await, Slack::start(None).await);
    home.export("MODEL_API_KEY", KEY);
    let (model, api) = (&home.model_url, setting(&slack, "api_url"));
    let words = format!("init --base-url {model} --model m --platform slack --api-url {api} --no-pair");
    let mut init = home.start(&words);
    init.expect("The bot token").await;
    init.press("xoxb-half\x03");
    assert!(init.ended().await == Some(1) && !home.path(".config").exists());

    let mut init = home.start(&words);
    init.answer("The bot token", &setting(&slack, "bot_token")).await;
    init.answer("The app token", &setting(&slack, "app_token")).await;
    assert!(init.ended().await == Some(0) && init.written().contains("\"socket_mode_enabled\""));
    assert!(home.baton("doctor", 0).await.contains("Slack takes the app token"));
}

#[tokio::test]
async fn the_doctor_gives_each_failure_its_fix_and_shows_no_secret() {
    let (home, telegram) = (Home::new().await, Telegram::start(None).await);
    telegram.set_webhook("https://elsewhere.test/hook");
    let model = |name, key: &str| {
        format!("[models.{name}]\nbase_url = '{}'\nmodel = '{name}'\napi_key = {key:?}\n", home.model_url)
    };
    let tools = "[mcp.broken]\ncommand = 'false'\n[profiles.default]\ntools = ['shell']\nmcp = 'broken'\n\
                 [profiles.coder]\ncommand = 'no-such-agent'\n";
    home.configure(&[&telegram.config(), &model("toolless", KEY), &model("locked", "an-old-key"), tools].concat());
    home.write(".local/share/baton/baton.db", "not a database, though long enough to be taken for one");
    let report = home.baton("doctor", 1).await;
    for expected in [
        "webhook",
        "model locked\n  FAILED",
        "model main\n  ok",
        "model toolless\n  warning",
        "store\n  FAILED",
        "profile coder\n  FAILED",
        "sandbox",
        "mcp broken\n  FAILED",
        "5 checks failed.",
    ] {
        assert!(report.contains(expected), "no {expected:?} in {report}");
    }
    assert_eq!(report.matches("Fix: ").count(), report.matches("FAILED").count() + report.matches("warning").count());
    assert!(!report.contains("an-old-key") && !report.contains(telegram::TOKEN), "{report}");
}

const HERMES: &str = "
model: {default: anthropic/claude-opus-4.6, provider: anthropic, base_url: 'https://openrouter.ai/api/v1'}
providers:
  lab: {base_url: 'MODEL_URL', key_env: LAB_KEY}
model_aliases:
  own: {model: m, provider: 'custom:lab'}
  portal: {model: hermes-4, provider: nous}
agent:
  max_turns: 60
  personalities:
    pirate: Arr, it costs ${5}.
    terse: {system_prompt: Be brief., tone: dry}
display: {personality: terse}
delegation:
  model: claude-haiku-5-5
  provider: ''
  max_iterations: 40
  max_spawn_depth: 5
  backend: model_map
  model_map:
    quick: {description: Short jobs, model: own}
  profile_routes:
    code: {description: Patches, profile: coder}
    lost: {profile: nobody}
telegram: {require_mention: no}
";

#[tokio::test]
async fn hermes_is_converted_and_what_is_left_out_is_named() {
    let home = Home::new().await;
    home.write(".hermes/config.yaml", &HERMES.replace("MODEL_URL", &home.model_url));
    let variables = "ANTHROPIC_API_KEY=sk-ant-secret\nFAL_KEY=Ana's secret # hers\nTELEGRAM_BOT_TOKEN=1:bot-secret\n\
                     TELEGRAM_ALLOWED_USERS=11, 12,@ana\nDISCORD_BOT_TOKEN=\n";
    home.write(".hermes/.env", &format!("{variables}LAB_KEY={}\n", format_args!("{KEY:?}")));
    home.write(".hermes/profiles/coder/config.yaml", "model: {default: gpt-5, provider: openai}\ntoolsets: [terminal]");
    home.write(".hermes/profiles/coder/.env", "OPENAI_API_KEY=sk-openai-secret");
    home.write(".hermes/profiles/coder/SOUL.md", "You write code.\n");
    let (printed, config) = (home.baton("init --from-hermes", 0).await, home.read(CONFIG));
    for left_out in ["log in to nous", "agent: max_turns", ".env: FAL_KEY\n", "@ana", "route lost", "coder, toolsets"] {
        assert!(printed.contains(left_out), "no {left_out:?} in {printed}");
    }
    for kept in [
        "[models.main]\nprovider = \"anthropic\"\nmodel = \"claude-opus-4-6\"\napi_key = \"${ANTHROPIC_API_KEY}\"\n",
        "[models.children]\nprovider = \"anthropic\"\nmodel = \"claude-haiku-5-5\"",
        "[profiles.coder]\nmodel = \"coder-model\"\npersonality = \"coder-soul\"",
        "personality = \"terse\"",
        "Be brief.\nTone: dry",
        "max_spawn_depth = 3",
        "steps = 40",
        "allow_users = [\"11\", \"12\"]\nrequire_mention = false",
    ] {
        assert!(config.contains(kept), "no {kept:?} in {config}");
    }
    assert!(!format!("{printed}{config}").contains("secret") && !config.contains("[discord]"));
    let routes = home.baton("delegation config list", 0).await;
    assert!(routes.contains("quick -> model own: Short jobs") && routes.contains("code -> profile coder"), "{routes}");
}

#[tokio::test]
async fn hermes_brings_its_providers_memories_skills_and_servers() {
    let home = Home::new().await;
    let config = "
model: {default: deepseek-v4, provider: deepseek, base_url: 'https://openrouter.ai/api/v1'}
model_aliases:
  mini: {model: m2, provider: minimax}
  grok: {model: g, provider: x-ai}
  own: {model: m, provider: custom, base_url: 'https://own.test/v1', key_env: OWN_KEY}
timezone: Asia/Tokyo
terminal: {cwd: ~/shop}
delegation: {gateway_mode: post}
mcp_servers:
  hub: {command: npx, args: [hub, --token, flag-secret], env: {HUB_TOKEN: '${HUB}', MODE: fast}, timeout: 5}
  old: {url: 'https://a.test/sse', transport: sse}
";
    home.write(".hermes/config.yaml", config);
    home.write(".hermes/.env", "DEEPSEEK_API_KEY=deep-secret\nMINIMAX_API_KEY=mini-secret\nHUB=hub-secret\n");
    home.write(".hermes/SOUL.md", "Be kind.");
    home.write(".hermes/memories/USER.md", "Likes tea\n§\nLives in Kyoto\n");
    home.write(".hermes/skills/office/pdf/SKILL.md", "Fills in forms.");
    home.write(".hermes/profiles/wide/config.yaml", "terminal: {cwd: '~'}");
    let (printed, config) = (home.baton("init --from-hermes", 0).await, home.read(CONFIG));
    for left_out in
        ["no XAI_API_KEY", "own: .env has no OWN_KEY", "server old", "hub: timeout", "wide.workspace` is unsafe"]
    {
        assert!(printed.contains(left_out), "no {left_out:?} in {printed}");
    }
    for kept in [
        "base_url = \"https://api.deepseek.com/v1\"\napi_key = \"${DEEPSEEK_API_KEY}\"",
        "provider = \"anthropic\"\nmodel = \"m2\"\nbase_url = \"https://api.minimax.io/anthropic\"",
        "Be kind.\n\nWhat you know of the user:\n- Likes tea\n- Lives in Kyoto",
        "time_zone = \"Asia/Tokyo\"",
        "gateway_mode = \"post\"",
        ".hermes/skills\"]\nmcp = [\"hub\"]\nworkspace = \"~/shop\"",
        "HUB_TOKEN = \"${MCP_HUB_HUB_TOKEN}\"\nMODE = \"fast\"",
    ] {
        assert!(config.contains(kept), "no {kept:?} in {config}");
    }
    assert!(!format!("{printed}{config}").contains("secret"), "{config}");
    home.baton("config check", 0).await;
}
