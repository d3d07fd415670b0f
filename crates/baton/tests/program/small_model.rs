//! A real model that is weak enough to stumble over an unclear prompt or error.

use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::{Machine, run};

const CONFIG: &str = "
[models.small]
provider = 'ollama'
model = 'smollm2-tools'
base_url = 'http://HOST'
context_tokens = 8192
max_output_tokens = 200
first_byte_timeout_seconds = 1800

[profiles.default]
workspace = 'WORK'
tools = ['files']

[delegation]
gateway_mode = 'post'
[limits]
turn_steps = 6
";

struct Ollama(Child);

impl Ollama {
    fn serve(machine: &Machine) -> Ollama {
        let mut command = Command::new("ollama");
        command.arg("serve").env("OLLAMA_HOST", machine.ollama_host());
        command.env("OLLAMA_MODELS", machine.home.path().join("models")).stdout(Stdio::null()).stderr(Stdio::null());
        let mut server = Ollama(command.spawn().expect("ollama is on the PATH"));
        while TcpStream::connect(machine.ollama_port.address()).is_err() {
            assert_eq!(server.0.try_wait().unwrap(), None, "Ollama has ended");
            std::thread::sleep(Duration::from_millis(100));
        }
        server
    }
}

impl Drop for Ollama {
    /// Asked to end, it also ends the process that holds the model.
    fn drop(&mut self) {
        let _ = Command::new("kill").arg(self.0.id().to_string()).status().and_then(|_| self.0.wait());
    }
}

#[test]
#[ignore = "needs Ollama, downloads 3.4 GB, and keeps the processor busy for many minutes"]
fn a_small_model_delegates_and_its_child_finds_the_answer_in_a_file() {
    let machine = Machine::new();
    let _ollama = Ollama::serve(&machine);
    let mut import = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/import-smollm2"));
    let imported = run(import.env("OLLAMA_HOST", machine.ollama_host()), "");
    assert_eq!(imported.status, Some(0), "{imported:?}");

    let work = tempfile::tempdir().unwrap();
    std::fs::write(work.path().join("notes.txt"), "The door code is 4711.\n").unwrap();
    machine.configure(&CONFIG.replace("HOST", &machine.ollama_host()).replace("WORK", work.path().to_str().unwrap()));
    let question =
        "Delegate a task to a child agent. Its goal is to report the door code that is in /home/user/notes.txt.";
    let asked = machine.baton(&["chat", "-q", question], "");
    let children = machine.baton(&["agents"], "").out;
    let journals = machine.baton(&["export"], "").out;
    println!("{asked:?}\n{children}\n{journals}");
    assert!(journals.contains("delegate_task"), "it did not delegate");
    assert!(asked.status == Some(0) && asked.out.contains("4711"), "it did not find the code");
}
