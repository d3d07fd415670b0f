//! The small process between Baton and each program. It stays outside the sandbox, and kills all that the program
//! started when the program ends, when Baton says so, or when Baton is gone.

use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::OnceLock;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};

use super::{Jail, bridge};
use crate::{Allowance, confined, ownership};

/// Followed by Baton's process id, the jail as JSON, the program and its arguments.
pub const FLAG: &str = "--internal-launcher";
const PARENT_CHECK: Duration = Duration::from_millis(250);
/// How long git may go on when it is told to stop. Killed, it leaves locks and half a checkout behind.
const GIT_GRACE: Duration = Duration::from_secs(15);

/// This binary's path, from before any upgrade has replaced the file.
static STARTED_AS: OnceLock<PathBuf> = OnceLock::new();

/// Call this first in `main`. Tools start programs and jobs by running this same binary again, and then it never returns.
pub fn become_launcher_if_asked() {
    STARTED_AS.get_or_init(|| std::env::current_exe().unwrap_or_default());
    let first = std::env::args_os().nth(1).unwrap_or_default();
    let args: Vec<_> = std::env::args_os().skip(2).map(|arg| arg.to_string_lossy().into_owned()).collect();
    if first == confined::FLAG {
        std::process::exit(confined::main(&args.concat()).unwrap_or(1));
    }
    if first == bridge::FLAG {
        std::process::exit(bridge::main(&args.concat()).is_err().into());
    }
    if first != FLAG {
        return;
    }
    let outcome = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .and_then(|runtime| runtime.block_on(launch(&args)));
    std::process::exit(outcome.unwrap_or_else(|error| {
        eprintln!("{} could not be started: {error}", args.get(2).map_or("the program", String::as_str));
        127
    }));
}

pub fn own_program() -> io::Result<PathBuf> {
    // This name still works after an upgrade has replaced the file.
    installed_program().map(|path| if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { path })
}

/// For another program to run.
pub fn installed_program() -> io::Result<PathBuf> {
    STARTED_AS.get().cloned().ok_or_else(|| io::Error::other("this binary cannot launch programs"))
}

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default())
}

async fn launch(args: &[String]) -> io::Result<i32> {
    let [parent, jail, program, args @ ..] = args else { return Err(io::Error::other("too few arguments")) };
    let mut told_to_stop = signal(SignalKind::terminate())?;
    // Away from the terminal, the program can neither type into it nor be hit by its Ctrl-C.
    rustix::process::setsid()?;
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;

    ownership::follow_current_folder();
    let jail: Option<Jail> = serde_json::from_str(jail)?;
    let allowance = jail.as_ref().map(|jail| jail.allowance);
    allowance.as_ref().map(Allowance::limit_files).transpose()?;
    let mut child = spawn(Command::new(program).args(args).process_group(0), jail)?;
    let group = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
    let orphaned = async {
        while std::os::unix::process::parent_id().to_string() == *parent {
            tokio::time::sleep(PARENT_CHECK).await;
        }
    };
    let status = tokio::select! {
        status = child.wait() => status.ok(),
        _ = told_to_stop.recv() => None,
        () = orphaned => None,
        Some(why) = async { Some(allowance?.exceeded().await) } => {
            // Baton may have stopped reading, and the program must still be killed.
            let _ = writeln!(io::stderr(), "\n[The sandbox killed this: {why}]");
            None
        }
    };
    if status.is_none() && program == "git" {
        let _ = tokio::time::timeout(GIT_GRACE, child.wait()).await;
    }
    if let Some(group) = group {
        let _ = kill_process_group(group, Signal::KILL);
    }
    #[cfg(target_os = "linux")]
    kill_strays();
    Ok(status.map_or(137, exit_code))
}

/// A sandbox binds the thread that enters it and all that this starts, so a thread of its own leaves us free.
fn spawn(command: &mut Command, jail: Option<Jail>) -> io::Result<Child> {
    let runtime = tokio::runtime::Handle::current();
    let confined = || {
        let _context = runtime.enter();
        jail.as_ref().map(Jail::enter).transpose()?;
        command.spawn()
    };
    std::thread::scope(|scope| scope.spawn(confined).join())
        .unwrap_or_else(|_| Err(io::Error::other("the sandbox failed")))
}

/// Kills those that left the process group. Each becomes our child once its own parent is dead.
#[cfg(target_os = "linux")]
fn kill_strays() {
    use rustix::process::{WaitOptions, kill_process, wait};
    while let Ok(reaped) = wait(WaitOptions::NOHANG) {
        if reaped.is_none() {
            let strays = super::limits::descendants().into_iter();
            if strays.filter(|stray| kill_process(*stray, Signal::KILL).is_ok()).count() == 0 {
                return;
            }
            let _ = wait(WaitOptions::empty());
        }
    }
}
