//! The first start, with a real Ollama and a real model.

use std::io::Write;
use std::process::Command;

use crate::{Machine, Ran, run};

/// Ends the Ollama that Baton started, and left running.
struct Started(String);

impl Drop for Started {
    fn drop(&mut self) {
        let _ = Command::new("kill").arg(&self.0).status();
    }
}

/// Some networks let only certain models through.
fn hub_refused_the_tiny_model(start: &Ran) -> bool {
    let refused = ["(403 Forbidden)", "(404 Not Found)"].iter().any(|status| start.err.contains(status));
    refused && start.err.contains("/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/config.json")
}

fn import_gpt2(machine: &Machine) {
    // Unlike `eprintln!`, this shows when the test passes.
    writeln!(std::io::stderr(), "The hub refuses SmolLM2: its import is NOT tested, and GPT-2 answers instead.")
        .unwrap();
    let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/import-gpt2"));
    let imported = run(script.env("OLLAMA_HOST", machine.ollama_host()), "");
    assert_eq!(imported.status, Some(0), "{imported:?}");
}

#[test]
#[ignore = "installs Ollama and downloads a model: scripts/test --all runs it"]
fn a_fresh_machine_gets_a_model_and_then_chats_delegates_and_hands_off() {
    let machine = Machine::new();
    let baton =
        |model: &str, arguments: &[&str], typed| run(machine.command(arguments).env("BATON_LOCAL_MODEL", model), typed);
    let ask = |model: &str| baton(model, &["chat", "--yes", "-q", "What is the capital of France?"], "");

    // Nothing listens there, so the fetch fails and falls back to the tiny model.
    let mut model = format!("{}/no/model", machine.llama_port.address());
    let mut first = ask(&model);
    let process = first.err.split_once("Started Ollama (process ").and_then(|(_, rest)| rest.split_once(')'));
    let _ollama = Started(process.unwrap_or_else(|| panic!("Ollama was not started: {first:?}")).0.to_owned());
    assert!(first.err.contains("Could not fetch") && first.err.contains("SmolLM2"), "{first:?}");
    if hub_refused_the_tiny_model(&first) {
        assert!(first.status == Some(1) && first.err.contains("Set a provider's key"), "{first:?}");
        import_gpt2(&machine);
        model = "gpt2".into();
        first = ask(&model);
    }
    assert!(first.status == Some(0) && first.out.contains("Paris"), "{first:?}");

    let second = baton(&model, &["chat"], "/delegate What is the capital of Italy?\n");
    assert!(second.out.contains("Rome") && !second.err.contains("Started Ollama"), "{second:?}");

    let third = baton(&model, &[], "/agents\n/handoff purpose=\"plan the trip\"\n");
    assert!(third.out.contains("capital of Italy") && third.out.contains("[file: HANDOFF.md"), "{third:?}");
}
