use std::path::Path;

use baton_bot_core::ids::AdapterId;
use secrecy::ExposeSecret;

use super::*;

const SECRET: &str = "1234567:very-secret-token";
const MAIN: &str = "[models.main]\nbase_url = \"http://one.test/v1\"\nmodel = \"m-1\"\napi_key = \"${KEY}\"\n";

fn environment(more: &[(&str, &str)]) -> Environment {
    [("HOME", "/home/ana"), ("KEY", SECRET)]
        .iter()
        .chain(more)
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect()
}

fn read_with(text: &str, variables: &[(&str, &str)]) -> Result<Config, ConfigError> {
    Config::read(&Source {
        is_local: false,
        path: Some("/etc/baton/baton.toml".into()),
        text: text.into(),
        environment: environment(variables),
    })
}

fn key_of<'a>(config: &'a Config, model: &str) -> Option<&'a str> {
    config.models[&ModelName::new(model)].api_key.as_ref().map(ExposeSecret::expose_secret)
}

#[test]
fn a_mistake_names_its_line_and_fix_and_no_secret() {
    for (wrong, expected) in [
        ("[delegation]\nmax_concurent_children = 2", "Did you mean `max_concurrent_children`?"),
        ("[delegation]\nmax_spawn_depth = 9", "`delegation.max_spawn_depth` must be a whole number from 1 to 3"),
        ("[delegation]\nmodel = \"mian\"", "Did you mean `main`?"),
        ("[delegation]\nbackend = \"SECRET\"", "The choices are: default, model_map, profile_routes."),
        ("[profiles.default]\nmodel = \"${KEY}\"", "names no model"),
        ("[profiles.default]\nworkspace = \"~\"", "is unsafe"),
        ("[profiles.default]\ntools = [\"files\", \"shel\"]", "Did you mean `shell`?"),
        ("[profiles.default]\ncheck = [\"make\"]", "must be one command"),
        ("[profiles.default.forge]\nrepository = \"shop\"", "as in acme/shop"),
        ("[profiles.default.forge]\nurl = \"https://me:x@git.test\"", "with no login"),
        ("[telegram]\ntoken = \"${UNSET}\"", "reads UNSET, which is not set"),
        ("[telegram]\ntoken = \"${SECRET}\"", "reads a variable, which is not set"),
        ("[telegram]\ntoken = \"SECRET", "not TOML"),
        ("[telegram]\ntoken = SECRET", "not TOML"),
        ("[telegram]\ntoken = “SECRET”", "curly quotes"),
        ("[telegram]\ntoken\u{a0}= \"SECRET\"", "no-break"),
        ("\n```", "Markdown fence"),
        ("[telegram]\nadmins = [\"@ana\"]", "takes ids"),
        ("[reserved.models]\nmian = []", "Did you mean `main`?"),
        ("[reserved.models]\nmain = [\"U1\"]", "a platform and an id"),
        ("\n[telegramm]", "Did you mean `telegram`?"),
        ("\n[models.deep]\nprovider = \"anthropic\"\nmodel = \"x\"", "ANTHROPIC_API_KEY is not set"),
        ("[store]\nurl = \"SECRET\"", "must be like redis://"),
        ("[store]\nprefix = \"a\"", "needs `store.url`"),
        ("[budgets.child]\nminutes = inf", "must be a number"),
        ("[slack]\nbot_token = \"xapp-SECRET\"", "starts with xoxb-"),
    ] {
        let error = read_with(&format!("{MAIN}{}", wrong.replace("SECRET", SECRET)), &[]).err().unwrap().to_string();
        let named = error.lines().any(|line| line.starts_with("/etc/baton/baton.toml:6: ") && line.contains(expected));
        assert!(named && !error.contains("very-secret"), "{wrong:?} gave {error}");
    }
}

#[test]
fn a_config_is_read_as_people_write_it() {
    let folder = tempfile::tempdir().unwrap();
    let text = "\u{feff}data_dir = \"~/bots\"\n[store]\nlease_seconds = \"3\"\n[profiles.default]\nworkspace = \"work\"\n\
        [discord]\ntoken = \" Bot ${TOKEN} \"\nallow_users = [1001, \"1002 \", \"${MORE}\"]\nadmins = 1001\nreply_in_thread = true\n\
        [discord.chats.-5]\nrequire_mention = false\n[telegram.bots.sales]\ntoken = \"${KEY}\"\n";
    std::fs::write(folder.path().join("baton.toml"), text.replace('\n', "\r\n")).unwrap();
    std::fs::write(folder.path().join(".env"), "\u{feff}export TOKEN=from-the-file\r\nMORE=\"3, 4\"\r\nKEY=loses\r\n")
        .unwrap();
    let config =
        Config::read(&Source::find(Some(&folder.path().join("baton.toml")), environment(&[])).unwrap()).unwrap();

    assert_eq!((config.data_dir.as_path(), config.lease.as_secs()), (Path::new("/home/ana/bots"), 3));
    assert_eq!(config.tools.profiles[&ProfileName::initial()].workspace, Some(folder.path().join("work")));
    assert_eq!(config.secrets, [SECRET, "from-the-file"]);
    assert_eq!(Vec::from_iter(config.bots.iter().map(|bot| bot.id().as_str())), ["telegram.sales", "discord"]);
    let discord = &config.settings.platforms[&AdapterId::new("discord")];
    assert_eq!(Vec::from_iter(&discord.allow_users), ["1001", "1002", "3", "4"]);
    let chat = discord.chats.values().next().unwrap();
    assert!(discord.admins.contains("1001") && chat.reply_in_thread && !chat.require_mention);
}

#[test]
fn a_key_goes_only_to_the_server_that_it_was_set_for() {
    for (endpoint, key) in [
        ("", Some(SECRET)),
        ("base_url = \"http://one.test/v2\"", Some(SECRET)),
        ("base_url = \"http://two.test/v1\"", None),
        ("provider = \"openai\"", Some("usual-key")),
        ("provider = \"openai\"\nbase_url = \"http://two.test\"", None),
        ("base_url = \"http://two.test\"\napi_key = \"its-own-key\"", Some("its-own-key")),
    ] {
        let text = format!("{MAIN}[delegation]\nmodel = \"vendor/raw\"\n{endpoint}");
        let config = read_with(&text, &[("OPENAI_API_KEY", "usual-key")]).unwrap();
        let name = config.settings.delegation.model.clone().unwrap();
        assert_eq!(
            (config.models[&name].id.as_str(), key_of(&config, name.as_str())),
            ("vendor/raw", key),
            "{endpoint}"
        );
    }
}

#[test]
fn a_bot_is_known_by_the_part_of_its_token_that_is_no_secret() {
    for (table, expected) in [
        ("[telegram]\ntoken = '7000000002:AAEsecretsecret'", Some("7000000002")),
        ("[discord]\ntoken = 'MTEwMjIwMzMwNDQwNTUwNjYwNw.secret.secretsecret'", Some("1102203304405506607")),
        ("[slack]\nbot_token = 'xoxb-1-2-secret'\napp_token = 'xapp-1-A0123APP-456-secret'", Some("A0123APP")),
        ("[telegram]\ntoken = 'secretsecret:secretsecret'", None),
        ("[discord]\ntoken = 'c2VjcmV0.secret.secretsecret'", None),
        ("[slack]\nbot_token = 'xoxb-1-2-secret'\napp_token = 'xapp-secret-secret-secret'", None),
    ] {
        let bot = read_with(table, &[]).unwrap().bots[0].account().unwrap().bot();
        assert_eq!(bot.as_ref().map(|bot| bot.as_str()), expected, "{table}");
    }
}

#[test]
fn the_usual_variables_stand_in_for_a_file() {
    let variables = [
        ("TELEGRAM_BOT_TOKEN", SECRET),
        ("GEMINI_API_KEY", "gemini-key"),
        ("REDIS_URL", "redis://:p%40ssword1@db.test:7000"),
    ];
    let config = Config::read(&Source::find(None, environment(&variables)).unwrap()).unwrap();
    assert_eq!((config.bots.len(), key_of(&config, "gemini")), (1, Some("gemini-key")));
    assert_eq!(config.settings.profiles[&ProfileName::initial()].model.as_str(), "gemini");
    assert!(config.secrets.contains(&"p@ssword1".into()) && config.tools.blocked_ports.contains(&7000));
    assert!(!config.needs_local_model && read_with("", &[]).unwrap().needs_local_model);
    let half = Config::read(&Source::find(None, environment(&[("SLACK_BOT_TOKEN", SECRET)])).unwrap());
    assert!(half.err().unwrap().to_string().contains("SLACK_APP_TOKEN"));
}

#[test]
fn the_secrets_of_mcp_servers_and_outside_agents_are_collected() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let json = r#"{"mcpServers": {"docs": {"url": "https://mcp.test/?apiKey=in-the-query", "headers": {"Authorization": "Bearer ${KEY}"}}}}"#;
    std::fs::write(&file, json).unwrap();
    let text = format!(
        "mcp_file = {:?}\n[mcp.git]\ncommand = [\"git-mcp\", \"--token\", \"an-argument\"]\n[profiles.default]\nmcp = [\"docs\", \"git\"]\n\
         [profiles.coder]\ncommand = \"agent\"\nenv = {{ API_KEY = \"the-agent-key\", PATH = \"/usr/local/bin\" }}",
        file.path()
    );
    let config = read_with(&text, &[]).unwrap();
    assert_eq!(config.secrets, [SECRET, "an-argument", "in-the-query", "the-agent-key"]);
    assert_eq!(config.tools.profiles[&ProfileName::initial()].mcp.len(), 2);
    assert!(config.settings.profiles[&ProfileName::new("coder")].outside);
}

#[test]
fn a_damaged_config_is_read_or_refused_without_a_panic_or_a_secret() {
    let whole = format!(
        "{MAIN}[delegation]\nmodel = 'raw'\n[budgets.child]\nminutes = 5\n[limits]\nsession_days = 9\n[store]\n\
         url = 'redis://:{SECRET}@db.test/1'\n[profiles.p]\nworkspace = '~/w'\n[telegram]\ntoken = '{SECRET}'\nadmins = [1]\n"
    );
    let pieces = ["", "'", "\"", "${", "}", ":-", "\n", "é", "[", "]", "=", ".", "~", "-", "9999999999999999", "e99"];
    let mut random = fastrand::Rng::with_seed(1);
    let refusals = (0..1500).filter_map(|_| {
        let mut text = whole.clone();
        let at = random.usize(..whole.len() - 2);
        text.replace_range(at..at + random.usize(..3), pieces[random.usize(..pieces.len())]);
        read_with(&text, &[]).err().map(|error| error.to_string())
    });
    let refusals: Vec<_> = refusals.collect();
    assert!((100..1450).contains(&refusals.len()), "the damage should be of both kinds");
    assert_eq!(refusals.iter().find(|refusal| refusal.contains("very-secret")), None);
}

#[test]
fn an_authors_name_is_no_secret_and_an_ordinary_password_is_weak() {
    let env =
        "env = { GIT_AUTHOR_NAME = 'Maria Lopez-Garcia y Ruiz', PGPASSWORD = 'postgres', NPM_TOKEN = 'n0t-0rdinary' }";
    let config = read_with(&format!("{MAIN}[profiles.default]\n{env}\n"), &[]).unwrap();
    assert_eq!(config.secrets, [SECRET, "n0t-0rdinary", "postgres"]);
    assert_eq!(config.weak_secrets, ["PGPASSWORD".to_owned()].into());
}

#[test]
fn a_model_takes_headers_and_any_json() {
    let keys = "headers = { api-key = '${MORE}' }\nextra_body = { a = { b = [1, 0.5, true, { c = 'd' }] } }";
    let config = read_with(&format!("{MAIN}{keys}"), &[("MORE", "an0ther-secret")]).unwrap();
    let tuning = &config.models[&ModelName::new("main")].tuning;
    assert_eq!(serde_json::json!(tuning.extra_body).to_string(), r#"{"a":{"b":[1,0.5,true,{"c":"d"}]}}"#);
    assert!(tuning.headers["api-key"] == "an0ther-secret" && config.secrets.contains(&"an0ther-secret".into()));
    assert!(!format!("{tuning:?}").contains("an0ther"));
}

#[test]
fn a_profile_searches_only_with_its_own_provider_unless_the_config_names_one() {
    let models = "[models.big]\nprovider = 'openai'\nmodel = 'm'\napi_key = '${KEY}'\n[profiles.p]\nmodel = 'big'\n";
    for (web, expected) in [("", [false, true]), ("model = 'big'", [true, true]), ("search = 'none'", [false, false])] {
        let config = read_with(&format!("{MAIN}{models}[web]\n{web}"), &[]).unwrap();
        assert_eq!(Vec::from_iter(config.tools.profiles.values().map(|it| it.searcher.is_some())), expected, "{web}");
    }
}

#[test]
fn an_mcp_file_is_read_as_other_clients_write_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join(".vscode")).unwrap();
    let file = folder.path().join(".vscode/mcp.json");
    let entries = r#"{ // a comment
        "db": {"command": ["run", "${workspaceFolder}/db"], "args": [5432, "--token", "${env:KEY}"], "cwd": "sub", "env": {"N": 1},},
        "old": {"type": "sse", "url": "https://a.test/sse"},
        "off": {"command": "x", "enabled": false},
        "unset": {"url": "https://a.test", "headers": {"X": "${UNSET}"}},
    }"#;
    let read = |name| read_with(&format!("mcp_file = {file:?}\n[profiles.default]\nmcp = '{name}'"), &[]);
    for wrapper in ["LIST", r#"{"mcpServers": LIST}"#, r#"{"servers": LIST, "inputs": []}"#, r#"{"mcp": LIST}"#] {
        std::fs::write(&file, wrapper.replace("LIST", entries)).unwrap();
        let config = read("db").unwrap();
        let server = &config.tools.profiles[&ProfileName::initial()].mcp["db"];
        let baton_bot_tools::McpTransport::Stdio { program, folder: cwd } = &server.transport else { panic!() };
        assert_eq!(program.args, [&format!("{}/db", folder.path().display()), "5432", "--token", SECRET]);
        assert!(*cwd == Some(folder.path().join("sub")) && program.env["N"].0 == "1" && config.secrets == [SECRET]);
        assert!(matches!(&config.warnings[..], [old, unset] if old.contains("SSE") && unset.contains("UNSET")));
    }
    for (name, cause) in [("old", "SSE"), ("off", "turned off"), ("unset", "reads UNSET")] {
        assert!(read(name).err().unwrap().to_string().contains(cause), "{name}");
    }
}

#[test]
fn what_was_probably_not_meant_is_a_warning() {
    for (slip, expected) in [
        ("[web]\nsearch = 'brave'\napi_key = '$BRAVE_API_KEY'", Some("write `${BRAVE_API_KEY}`")),
        ("[web]\nsearch = 'brave'\napi_key = '$KEY'", Some("write `${KEY}`")),
        ("[web]\nsearch = 'brave'\napi_key = '$2b$real-key-0451'", None),
        ("[profiles.default]\nworkspace = '$HOME/project'", Some("write `${HOME}`")),
        ("[profiles.default]\nworkspace = '/srv/prjoect'", Some("/srv/prjoect, and there is no such folder")),
    ] {
        let warnings = read_with(&format!("{MAIN}{slip}"), &[]).unwrap().warnings.concat();
        assert!(expected.map_or(warnings.is_empty(), |words| warnings.contains(words)), "{slip}: {warnings}");
    }
}

#[test]
fn a_child_waits_a_day_unless_the_config_says_how_long() {
    for (limits, minutes) in [("", [30, 1440]), ("[limits]\napproval_minutes = 30", [30, 30])] {
        let limits = read_with(&format!("{MAIN}{limits}"), &[]).unwrap().settings.limits;
        assert_eq!([limits.approval_timeout, limits.child_approval_timeout].map(|wait| wait.as_secs() / 60), minutes);
    }
}
