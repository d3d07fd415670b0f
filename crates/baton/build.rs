//! Lays out a release binary so that little of it has to be in memory. `docs/speed.md` says how.

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=used-functions.txt");
    if env::var("PROFILE")? != "release" || env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    let folder = env::var("OUT_DIR")?;
    let script = format!("{folder}/used-functions.ld");
    std::fs::write(&script, linker_script(&std::fs::read_to_string("used-functions.txt")?))?;
    for argument in [format!("-T{script}"), "-Wl,-z,pack-relative-relocs".into()] {
        if works_here(&argument, Path::new(&folder))? {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
    Ok(())
}

fn linker_script(list: &str) -> String {
    let patterns = || list.lines().filter(|line| !line.starts_with('#'));
    // The compiler names a function's section by how often it expects it to run, and is sometimes wrong.
    let cold: String = patterns().map(|pattern| format!("*(.text.unlikely.{pattern})\n")).collect();
    let warm: String = patterns().map(|pattern| format!("*(.text.{pattern} .text.hot.{pattern})\n")).collect();
    // With a profile, the rest of these ran too. They must not be scattered among the cold ones, which did not.
    let unlisted = "*(.text.hot.*)\n*(.text._R*)\n";
    format!("SECTIONS {{ .text.used : {{\n*crt*.o(.text)\n{cold}{warm}{unlisted}}} }} INSERT BEFORE .text;\n")
}

/// Whether an empty program links with it, and runs. mold and gold refuse the script, and glibc before 2.36 the packing.
fn works_here(link_argument: &str, folder: &Path) -> Result<bool, Box<dyn Error>> {
    let (source, program) = (folder.join("empty.rs"), folder.join("empty"));
    std::fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(&source).arg("-o").arg(&program).args(["--target", &env::var("TARGET")?]);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    Ok(succeeds(rustc.arg(format!("-Clink-arg={link_argument}"))) && succeeds(&mut Command::new(program)))
}
