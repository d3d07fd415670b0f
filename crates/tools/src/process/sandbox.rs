//! Landlock for files, signals and ports; seccomp for the sockets that Landlock does not see.

use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, NetPort, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule, TargetArch,
};

use super::Jail;

/// The first that guards truncation: Linux 6.2.
const FILES: ABI = ABI::V3;
const SYSTEM: &str = "/bin /sbin /lib /lib32 /lib64 /usr /etc /opt /nix /proc /sys /run/systemd/resolve";
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
/// `/dev/tty` is never Baton's, as the launcher has left that.
const TERMINALS: [&str; 3] = ["/dev/ptmx", "/dev/pts", "/dev/tty"];
/// Where semaphores and shared memory have their names.
const SHARED_MEMORY: &str = "/dev/shm";

impl Jail {
    /// Says why not, if this machine cannot enforce the jail.
    pub fn check(&self) -> Result<(), String> {
        // Asked once: a passing fault must not lift the sandbox after people were told that there is one.
        static WORKS: LazyLock<[bool; 2]> = LazyLock::new(|| [false, true].map(|ports| ruleset(ports, false).is_ok()));
        TargetArch::try_from(std::env::consts::ARCH).map_err(|_| "it does not know this processor")?;
        let (works, linux) = if self.blocks_ports() { (WORKS[1], "6.7") } else { (WORKS[0], "6.2") };
        if works { Ok(()) } else { Err(format!("it needs Linux {linux} or later, with Landlock turned on")) }
    }

    /// Confines this thread, and all that it starts, for good.
    pub(super) fn enter(&self) -> io::Result<()> {
        self.confine().map_err(|error| io::Error::other(format!("the sandbox failed: {error}")))
    }

    fn blocks_ports(&self) -> bool {
        self.network && !self.blocked_ports.is_empty()
    }

    fn confine(&self) -> Result<(), Box<dyn Error>> {
        // This thread shares its memory with free ones, so the program must not be able to trace it.
        set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        let system = SYSTEM.split(' ').map(Path::new).chain(self.readable.iter().map(PathBuf::as_path));
        let readable = system.filter_map(|path| path.canonicalize().ok()).flat_map(|path| self.unhidden(path));
        // A program could have put a link in the place of a folder that it was given, such as `inbox`.
        let writable = self.writable.iter().filter(|path| !path.is_symlink()).map(PathBuf::as_path);
        let mut all_but_devices = AccessFs::from_all(FILES) & !(AccessFs::MakeBlock | AccessFs::MakeChar);
        let has_own_sockets = !self.allowance.unix_sockets && tells_own_sockets();
        if has_own_sockets {
            all_but_devices |= AccessFs::ResolveUnix;
        }
        // Neither can be listed.
        let existing_files = AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate;
        let terminals = if self.allowance.opens_terminals() { &TERMINALS[..] } else { &[] };
        let shared_memory = Some(SHARED_MEMORY).filter(|at| !self.hidden.iter().any(|hidden| hidden.starts_with(at)));
        let mut ruleset = ruleset(self.blocks_ports(), has_own_sockets)?
            .add_rules(path_beneath_rules(terminals, existing_files))?
            .add_rules(path_beneath_rules(shared_memory, existing_files | AccessFs::MakeReg | AccessFs::RemoveFile))?
            .add_rules(path_beneath_rules(readable, AccessFs::from_read(FILES)))?
            .add_rules(path_beneath_rules(writable.chain(DEVICES.map(Path::new)), all_but_devices))?;
        if self.blocks_ports() {
            // Landlock can only allow.
            for port in (1..=u16::MAX).filter(|port| !self.blocked_ports.contains(port)) {
                ruleset = ruleset.add_rule(NetPort::new(port, AccessNet::ConnectTcp))?;
            }
        }
        ruleset.restrict_self()?;

        // Root keeps only its way with files: other powers would let it read Baton's memory.
        let kept = capabilities(None)?.permitted
            & (CapabilitySet::DAC_OVERRIDE | CapabilitySet::FOWNER | CapabilitySet::CHOWN);
        set_capabilities(
            None,
            CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() },
        )?;
        Ok(seccompiler::apply_filter(&self.socket_filter(has_own_sockets || self.allowance.unix_sockets)?)?)
    }

    /// The path itself, or if it holds something hidden, all else that it holds.
    fn unhidden(&self, path: PathBuf) -> Vec<PathBuf> {
        if self.hidden.contains(&path) || path.is_symlink() {
            Vec::new()
        } else if self.hidden.iter().any(|hidden| hidden.starts_with(&path)) {
            path.read_dir().into_iter().flatten().flatten().flat_map(|entry| self.unhidden(entry.path())).collect()
        } else {
            vec![path]
        }
    }

    fn socket_filter(&self, allows_unix: bool) -> Result<BpfProgram, seccompiler::BackendError> {
        use SeccompCmpOp::{MaskedEq, Ne};
        let when = |tests: &[(u8, SeccompCmpOp, i32)]| {
            let test = |(argument, op, value): &(u8, SeccompCmpOp, i32)| {
                SeccompCondition::new(*argument, SeccompCmpArgLen::Dword, op.clone(), value.cast_unsigned().into())
            };
            SeccompRule::new(tests.iter().map(test).collect::<Result<_, _>>()?)
        };
        let is_type = |kind| when(&[(1, MaskedEq(0xf), kind)]);
        let families = [
            (libc::AF_UNIX, allows_unix),
            (libc::AF_INET, self.network),
            (libc::AF_INET6, self.network),
            (libc::AF_NETLINK, self.network),
        ];
        let other_family = Vec::from_iter(families.iter().filter(|(_, is_open)| *is_open).map(|it| (0, Ne, it.0)));
        // An empty list refuses every call.
        let mut sockets = Vec::from_iter((!other_family.is_empty()).then(|| when(&other_family)).transpose()?);
        let mut pairs = vec![when(&[(0, Ne, libc::AF_UNIX)])?];
        if !allows_unix {
            // A pair of datagram sockets could still write to a named one.
            pairs.extend([is_type(libc::SOCK_DGRAM)?, is_type(libc::SOCK_RAW)?]);
        }
        let mut refused = BTreeMap::from([(libc::SYS_socketpair, pairs), (libc::SYS_io_uring_setup, vec![])]);
        if self.network {
            // MPTCP and Fast Open would pass Landlock's check of ports.
            sockets.push(when(&[(1, MaskedEq(0xf), libc::SOCK_STREAM), (2, Ne, 0), (2, Ne, libc::IPPROTO_TCP)])?);
            for (call, flags) in [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)] {
                let fast_open = MaskedEq(libc::MSG_FASTOPEN.cast_unsigned().into());
                refused.insert(call, vec![when(&[(flags, fast_open, libc::MSG_FASTOPEN)])?]);
            }
        }
        refused.insert(libc::SYS_socket, sockets);
        if cfg!(target_arch = "x86_64") {
            // The same calls under their x32 numbers, where `sendmsg` is 518 and `sendmmsg` 538.
            let calls: Vec<_> = refused.keys().copied().chain([518, 538]).collect();
            refused.extend(calls.into_iter().map(|call| (call | 0x4000_0000, vec![])));
        }
        let refusal = SeccompAction::Errno(libc::EACCES.cast_unsigned());
        SeccompFilter::new(refused, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?.try_into()
    }
}

/// Whether Landlock can tell a command's own Unix sockets from those of services.
pub fn tells_own_sockets() -> bool {
    ruleset(false, true).is_ok()
}

fn ruleset(blocks_ports: bool, guards_unix_sockets: bool) -> Result<RulesetCreated, RulesetError> {
    let mut ruleset =
        Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(AccessFs::from_all(FILES))?;
    if blocks_ports {
        ruleset = ruleset.handle_access(AccessNet::ConnectTcp)?;
    }
    if guards_unix_sockets {
        ruleset = ruleset.handle_access(AccessFs::ResolveUnix)?.scope(Scope::AbstractUnixSocket)?;
    }
    ruleset.set_compatibility(CompatLevel::BestEffort).scope(Scope::Signal)?.create()
}
