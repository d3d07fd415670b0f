use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::{Machine, run};

/// A llama.cpp server whose model counts the apples in the conversation, unless it is asked to refuse.
fn serve_llama_cpp(machine: &Machine) {
    let answer = async |Json(request): Json<Value>| {
        let said = request["messages"].to_string();
        if said.contains("please refuse") {
            return (StatusCode::UNAUTHORIZED, Json(json!({"error": "no"})));
        }
        let message = json!({"content": format!("{} apples", said.matches("an apple").count())});
        (StatusCode::OK, Json(json!({"choices": [{"message": message, "finish_reason": "stop"}]})))
    };
    let app = Router::new()
        .route("/props", get(Json(json!({"default_generation_settings": {"n_ctx": 32_000}}))))
        .route("/v1/models", get(Json(json!({"data": [{"id": "counter"}]}))))
        .route("/v1/chat/completions", post(answer));
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = executor.block_on(tokio::net::TcpListener::bind(machine.llama_port.address())).unwrap();
    std::thread::spawn(move || executor.block_on(axum::serve(listener, app).into_future()));
}

#[test]
fn with_no_config_a_chat_goes_on_across_runs_and_a_one_shot_stands_alone() {
    let machine = Machine::new();
    serve_llama_cpp(&machine);
    assert_eq!(machine.baton(&[], "an apple\n").out, "1 apples\n");
    assert_eq!(machine.baton(&["chat", "-q", "an apple"], "").out, "1 apples\n");
    assert_eq!(machine.baton(&["chat"], "an apple\n").out, "2 apples\n");

    let delegated = machine.baton(&["chat", "-q", "/delegate count an apple"], "");
    assert!(delegated.status == Some(0) && delegated.out.contains("1 apples"), "{delegated:?}");
    let failed = machine.baton(&["chat", "-q", "please refuse"], "");
    assert!(failed.status == Some(1) && failed.out.is_empty() && failed.err.contains("401"), "{failed:?}");
}

#[test]
fn files_go_with_the_first_message_and_a_bad_one_stops_the_run() {
    let machine = Machine::new();
    serve_llama_cpp(&machine);
    let utf16 = "\u{feff}an apple".encode_utf16().flat_map(u16::to_le_bytes);
    std::fs::write(machine.home.path().join("basket.txt"), Vec::from_iter(utf16)).unwrap();
    let both = machine.baton(&["chat", "-q", "count", "--file", "basket.txt", "--file", "-"], "an apple, an apple");
    assert_eq!(both.out, "3 apples\n", "{both:?}");
    assert!(machine.baton(&["chat", "--file", "basket.txt"], "count\nagain\n").out.ends_with("1 apples\n"));

    for (file, cause) in [("none.txt", "--file none.txt: No such file"), ("-", "--file -: it is empty")] {
        let refused = machine.baton(&["chat", "-q", "count", "--file", file], "");
        assert!(refused.status == Some(1) && refused.err.contains(cause), "{refused:?}");
    }
    assert!(machine.baton(&["chat", "--file", "-"], "").err.contains("ask with -q"));
}

#[test]
fn a_rewrite_of_the_standing_file_garbles_no_line_of_a_persons() {
    let machine = Machine::new();
    serve_llama_cpp(&machine);
    let update = || machine.baton(&["chat"], "/handoff update\n").out;
    assert!(update().contains("Updated"));
    let space = machine.home.path().join("baton/spaces").read_dir().unwrap().next().unwrap().unwrap();
    let file = space.path().join("HANDOFF.md");
    let ours = std::fs::read_to_string(&file).unwrap();

    let western = [ours.as_bytes(), b"Ask M\xfcller.\n"].concat();
    std::fs::write(&file, &western).unwrap();
    assert!(update().contains("is not valid UTF-8"));
    assert_eq!(std::fs::read(&file).unwrap(), western);
    assert!(machine.baton(&["chat"], "/new\nhello\n").out.contains("cannot read some characters"));

    let unicode = Vec::from_iter(format!("\u{feff}{ours}Ask Müller.\n").encode_utf16().flat_map(u16::to_le_bytes));
    std::fs::write(&file, unicode).unwrap();
    assert!(update().contains("Updated"));
    assert!(std::fs::read_to_string(&file).unwrap().contains("Ask Müller."));
}

#[test]
fn a_profile_has_a_conversation_of_its_own() {
    let machine = Machine::new();
    serve_llama_cpp(&machine);
    machine.configure("[personalities]\ngrocer = 'You hold an apple.'\n[profiles.shop]\npersonality = 'grocer'\n");
    assert_eq!(machine.baton(&["chat"], "an apple, an apple\n").out, "2 apples\n");
    assert_eq!(machine.baton(&["chat", "--profile", "shop"], "count\n").out, "1 apples\n");
    assert_eq!(machine.baton(&["chat", "--profile", "shop", "-q", "count"], "").out, "1 apples\n");
    assert_eq!(machine.baton(&["chat"], "count\n").out, "2 apples\n");
    let unknown = machine.baton(&["chat", "--profile", "shpo"], "");
    assert!(unknown.status == Some(1) && unknown.err.contains("Did you mean `shop`?"), "{unknown:?}");
}

#[test]
fn init_takes_the_model_on_this_machine_and_doctor_finds_it() {
    let machine = Machine::new();
    serve_llama_cpp(&machine);
    let init = machine.baton(&["init", "--provider", "local", "--platform", "none"], "");
    assert!(init.status == Some(0) && init.out.contains("counter answers"), "{init:?}");
    let doctor = machine.baton(&["doctor"], "");
    assert!(doctor.status == Some(0) && doctor.out.contains("model local"), "{doctor:?}");
    assert_eq!(machine.baton(&["chat"], "an apple\n").out, "1 apples\n");
}

#[test]
#[ignore = "needs an MCP server: scripts/test --all runs it"]
fn the_doctor_lists_the_tools_of_a_real_mcp_server() {
    let machine = Machine::new();
    serve_llama_cpp(&machine);
    let config = "[mcp.git]\ncommand = 'mcp-server-git'\n[profiles.default]\nmcp = 'git'\n";
    machine.configure(config);
    let doctor = machine.baton(&["doctor"], "");
    assert!(doctor.status == Some(0) && doctor.out.contains("mcp git\n  ok       It offers 1"), "{doctor:?}");
}

#[test]
fn an_export_carries_the_chat_to_another_store() {
    let old = Machine::new();
    let new = Machine::new();
    serve_llama_cpp(&old);
    old.baton(&[], "an apple\n");
    let export = old.baton(&["export"], "").out;
    assert_eq!(new.baton(&["import"], &export).status, Some(0));
    assert!(export.contains("an apple") && new.baton(&["export"], "").out == export);
}

#[test]
fn with_no_model_and_no_package_manager_it_says_what_to_install() {
    let machine = Machine::new();
    let ran = run(machine.command(&["--yes"]).env("PATH", machine.home.path()), "");
    assert!(ran.status == Some(1) && ran.err.contains("ollama.com/install.sh"), "{ran:?}");
}

#[test]
fn routes_are_edited_by_flags_or_prompts_and_a_bad_edit_changes_nothing() {
    let machine = Machine::new();
    let original = "# Mine.\r\n[profiles.coder]\r\n";
    let file = machine.configure(original);
    let routes = |line: &str, typed| {
        machine.baton(&Vec::from_iter("delegation config".split(' ').chain(line.split(' '))), typed)
    };

    assert_eq!(routes("add quick --model local --description Short", "").status, Some(0));
    assert_eq!(routes("add", "code\nprofile\ncoder\nChanges\n").status, Some(0));
    assert_eq!(routes("edit code", "\nPatches\n").status, Some(0));
    let wrong = routes("edit quick --model locl", "");
    assert!(wrong.status == Some(2) && wrong.err.contains("`local`"), "{wrong:?}");
    let listed =
        "Backend: default\nmodel_map.quick -> model local: Short\nprofile_routes.code -> profile coder: Patches\n";
    assert_eq!(routes("list", "").out, listed);
    routes("remove quick", "");
    routes("remove", "code\n");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), original);
}
