//! `--file`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use baton_bot_core::ports::adapter::File;

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read(paths: &[PathBuf], max_bytes: u64) -> Result<Vec<File>> {
    let file = |path: &PathBuf| {
        let name = path.file_name().filter(|_| !is_stdin(path)).map_or("stdin".into(), |name| name.to_string_lossy());
        let bytes = bytes(path, max_bytes).with_context(|| format!("--file {}", path.display()))?;
        Ok(File { name: name.into_owned(), bytes })
    };
    paths.iter().map(file).collect()
}

fn bytes(path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= max_bytes, "it is over `file_bytes`, which is {max_bytes}");
    ensure!(!bytes.is_empty(), "it is empty");
    Ok(bytes)
}
