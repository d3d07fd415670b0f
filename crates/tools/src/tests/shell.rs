use super::*;
use crate::{Approval, Secret};

/// Starts a process that leaves the group, and notes its id in `pid`.
const STRAY: &str = "set -m; sleep 600 & echo $! > pid.new; mv pid.new pid";

async fn stray(b: &Bench) -> rustix::process::Pid {
    until("the command to start", async || b.path("work/pid").exists()).await;
    let pid = b.get("work/pid").trim().parse().unwrap();
    std::fs::remove_file(b.path("work/pid")).unwrap();
    rustix::process::Pid::from_raw(pid).unwrap()
}

async fn death_of(pid: rustix::process::Pid) {
    until("the process to die", async || rustix::process::test_kill_process(pid).is_err()).await;
}

#[tokio::test]
async fn each_session_keeps_its_own_directory() {
    let mut b = Bench::new();
    b.sh("mkdir sub && cd sub").await;
    assert!(b.sh("pwd").await.ends_with("/work/sub"));
    b.fails("shell", json!({ "command": "echo oops >&2; cat; exit 3" }), "oops\n[Exit code 3]").await;
    b.session = SessionId::new("chat/s2");
    assert!(b.sh("pwd").await.ends_with("/work"));
}

#[tokio::test]
async fn the_environment_is_clean() {
    let env = [("MODE", "fast-and-loose"), ("API_KEY", "0123456789")];
    let b = Bench::with(|_, profile| profile.env = env.map(|(name, value)| (name.into(), Secret(value.into()))).into());
    assert!(std::env::var("CARGO_MANIFEST_DIR").is_ok());
    assert_eq!(b.sh("echo $CARGO_MANIFEST_DIR $MODE $API_KEY").await, "fast-and-loose [secret withheld]");
}

#[tokio::test]
async fn long_output_keeps_its_ends_and_can_be_paged() {
    let b = Bench::new();
    let shown = b.sh("seq 1 400000").await;
    assert!(shown.starts_with("1\n2\n") && shown.ends_with("\n400000"));
    let id = shown.split_once("id=").unwrap().1.split(' ').next().unwrap();
    assert!(b.ok("read_output", json!({ "id": id, "offset": 8000 })).await.contains("\n3000\n"));
    assert!(b.ok("read_output", json!({ "id": id, "offset": 499_000 })).await.contains("bytes were dropped here"));
    b.fails("read_output", json!({ "id": "../shells" }), "no result is stored").await;
}

#[tokio::test]
async fn all_that_a_command_started_dies_when_it_ends_times_out_or_is_dropped() {
    let b = Bench::new();
    b.sh(STRAY).await;
    death_of(stray(&b).await).await;

    b.fails("shell", json!({ "command": "sleep 600", "timeout_seconds": 1 }), "Killed after 1 s").await;

    let endless = format!("{STRAY}; wait");
    let pid = tokio::select! {
        output = b.sh(&endless) => panic!("{output}"),
        pid = stray(&b) => pid,
    };
    death_of(pid).await;
}

#[tokio::test]
async fn all_that_a_command_started_dies_with_a_killed_parent() {
    let b = Bench::new();
    // This shell stands where Baton would.
    let mut parent = std::process::Command::new("sh")
        .args(["-c", r#""$0" --internal-launcher $$ null bash -c "$1; wait" & wait"#])
        .arg(b.tools.layout.options.launcher.as_ref().unwrap())
        .arg(STRAY)
        .current_dir(b.path("work"))
        .spawn()
        .unwrap();
    let pid = stray(&b).await;
    parent.kill().unwrap();
    parent.wait().unwrap();
    death_of(pid).await;
}

#[tokio::test]
async fn a_background_job_lasts_until_it_is_stopped_or_its_session_ends() {
    let b = Bench::new();
    let job = json!({ "command": format!("echo up; {STRAY}; wait"), "background": true });
    assert_eq!(b.ok("shell", job.clone()).await, "Started as job 1");
    let first = stray(&b).await;
    until("its output", async || b.ok("shell_job", json!({ "job": 1 })).await == "up\n[Still running]").await;
    assert_eq!(b.ok("shell_job", json!({ "job": 1, "stop": true })).await, "[Stopped]");
    death_of(first).await;
    b.fails("shell_job", json!({ "job": 1 }), "no job 1").await;

    b.ok("shell", job).await;
    let second = stray(&b).await;
    b.tools.release(&b.session).await;
    death_of(second).await;
    assert!(!b.path("data/spaces/chat_1/shells/s1").exists());
}

#[tokio::test]
async fn approval_follows_the_profile_and_the_sandbox() {
    for (approval, asks) in
        [(Approval::Ask, [true, true]), (Approval::Sandboxed, [false, true]), (Approval::Never, [false, false])]
    {
        assert_eq!([true, false].map(|sandboxed| approval.asks(sandboxed)), asks);
    }
    let offer = Bench::new().tools.offer(&ProfileName::initial()).await;
    assert!(offer.tools.iter().any(|tool| tool.name == "shell" && tool.trusted_only && !tool.read_only));
}

#[cfg(target_os = "linux")]
mod sandbox {
    use super::*;

    async fn denied(b: &Bench, command: &str) {
        b.fails("shell", json!({ "command": command }), "Permission denied").await;
    }

    #[tokio::test]
    async fn the_shell_reaches_its_workspace_and_not_batons_files() {
        let b = Bench::with(|options, profile| profile.readable = vec![options.data_dir.parent().unwrap().into()]);
        assert_eq!(b.tools.offer(&ProfileName::initial()).await.warnings, [""; 0]);
        b.put("data/baton.db", "PRIVATE");
        b.put("toolchain/readme", "public");
        assert_eq!(b.sh("cp ../toolchain/readme . && cp readme $TMPDIR && cat readme").await, "public");
        for command in ["cat ../baton.toml", "cat ../data/baton.db", "ls ../data/spaces", "touch ../toolchain/new"] {
            denied(&b, command).await;
        }
        denied(&b, &format!("wc -c /proc/{}/environ", std::process::id())).await;
    }

    #[tokio::test]
    async fn the_network_is_closed_unless_the_profile_opens_it_and_redis_stays_closed() {
        let site = serve(axum::Router::new()).await;
        let redis = serve(axum::Router::new()).await;
        let connect = |protocol, port| format!("echo > /dev/{protocol}/127.0.0.1/{port}");
        let closed = Bench::new();
        denied(&closed, &connect("tcp", site)).await;
        denied(&closed, &connect("udp", site)).await;

        let open = Bench::with(|options, profile| (options.blocked_ports, profile.network) = (vec![redis], true));
        open.sh(&connect("tcp", site)).await;
        denied(&open, &connect("tcp", redis)).await;

        let _listener = std::os::unix::net::UnixListener::bind(open.path("service")).unwrap();
        let call = format!(
            r#"perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new({:?}) or die "socket: $!"'"#,
            open.path("service")
        );
        open.fails("shell", json!({ "command": call }), "`unix_sockets = true`").await;
        denied(&closed, &call).await;
        Bench::with(|_, profile| profile.allowance.unix_sockets = true).sh(&call).await;
        closed.fails("shell", json!({ "command": connect("tcp", site) }), "`network = true`").await;
    }

    #[tokio::test]
    async fn a_command_cannot_open_a_terminal_in_which_a_person_types() {
        let persons = std::fs::File::options().read(true).write(true).open("/dev/ptmx").unwrap();
        denied(&Bench::new(), "exec 3<>/dev/ptmx").await;
        drop(persons);

        let of_a_service = tempfile::tempdir().unwrap();
        std::fs::write(of_a_service.path().join("ptmx"), "").unwrap();
        assert!(!crate::options::has_readable_terminal(of_a_service.path()));
    }

    #[tokio::test]
    async fn what_test_suites_use_is_there() {
        let b = Bench::with(|_, profile| profile.allowance.terminals = Some(true));
        b.sh("exec 3<>/dev/ptmx; script -qec 'test -t 0' /dev/null").await;
        b.sh("f=/dev/shm/baton-test-$$; echo 1 > $f && ln $f $f.2 && cat $f.2 && rm $f $f.2").await;
        denied(&b, "ls /dev/shm").await;
        denied(&Bench::with(|_, profile| profile.allowance.terminals = Some(false)), "exec 3<>/dev/ptmx").await;

        let own = r#"perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new(Local => "own", Listen => 1) and
            IO::Socket::UNIX->new("own") or die "socket: $!"'"#;
        let output = b.call("shell", json!({ "command": own })).await;
        assert_eq!(output.failed, !crate::process::sandbox::tells_own_sockets(), "{output:?}");
    }

    #[tokio::test]
    async fn a_denial_and_each_limit_name_their_setting() {
        let b = Bench::with(|_, profile| {
            profile.allowance = crate::Allowance { memory_mb: 50, processes: 20, file_mb: 1, ..Default::default() };
        });
        b.put("toolchain/python", "");
        let tool = b.path("toolchain/python");
        for (command, setting) in [
            (&*format!("cat {}", tool.display()), &*format!("`writable` to change: {}", tool.display())),
            ("head -c 2000000 /dev/zero > big", "`max_file_mb`"),
            ("for i in $(seq 30); do sleep 600 & done; wait", "`max_processes`"),
            ("perl -e '$x = q(x) x $ARGV[0]; sleep 600' 100000000", "`max_memory_mb`"),
        ] {
            b.fails("shell", json!({ "command": command }), setting).await;
        }
        assert!(!b.call("shell", json!({ "command": "cat missing" })).await.text.contains("sandbox"));
    }
}

#[tokio::test]
async fn a_job_can_be_waited_for() {
    let b = Bench::new();
    b.ok("shell", json!({ "command": "sleep 1; echo built", "background": true })).await;
    assert_eq!(b.ok("shell_job", json!({ "job": 1, "wait_seconds": 600 })).await, "built\n[Exit code 0]");
}
