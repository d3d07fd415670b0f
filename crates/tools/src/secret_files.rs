//! `.env` and key files. Tools show their names and withhold their values.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use baton_bot_core::encoding::text_of;
use baton_bot_core::secrets::{is_weak, names_a_secret};
use regex_automata::meta::Regex;

use crate::Secret;

/// How much of a file's start tells whether it is a key.
pub const HEAD_BYTES: usize = 16_384;
const WITHHELD: &str = "[withheld]";

const VARIABLES_NAMES: [&str; 5] = [".envrc", ".flaskenv", ".dev.vars", ".npmrc", ".pypirc"];
/// As in `.env.example`, which is there to be read.
const SAMPLE_WORDS: [&str; 5] = ["example", "sample", "template", "dist", "defaults"];
/// As in `config.env.js`.
const SOURCE_ENDINGS: [&str; 8] = ["js", "mjs", "cjs", "ts", "py", "rb", "php", "md"];
const KEY_NAMES: [&str; 10] = [
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    ".netrc",
    ".pgpass",
    ".htpasswd",
    ".git-credentials",
    "credentials",
    "credentials.json",
];
const KEY_ENDINGS: [&str; 6] = ["key", "p12", "pfx", "ppk", "jks", "keystore"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SecretFile {
    /// Lines of `NAME=value`.
    Variables,
    Key,
}

impl SecretFile {
    pub fn by_name(path: &Path) -> Option<SecretFile> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let name = name.trim_end_matches('~').trim_end_matches(".bak").trim_end_matches(".old");
        let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
        let is_env =
            name.starts_with(".env-") || name.starts_with(".env_") || name.split('.').skip(1).any(|part| part == "env");
        let is_sample = name.split(['.', '-', '_']).any(|word| SAMPLE_WORDS.contains(&word));
        if VARIABLES_NAMES.contains(&name) || (is_env && !is_sample && !SOURCE_ENDINGS.contains(&ending)) {
            return Some(SecretFile::Variables);
        }
        (KEY_NAMES.contains(&name) || KEY_ENDINGS.contains(&ending)).then_some(SecretFile::Key)
    }

    /// A private key under any name. Source code that mentions one is none, and nor is a certificate.
    pub fn by_content(path: &Path, head: &[u8]) -> Option<SecretFile> {
        // UTF-16 without a mark has a zero beside each letter.
        let head = text_of(head).replace('\0', "");
        let start = head.trim_start();
        let is_pem = start.starts_with("-----BEGIN ") || path.extension().is_some_and(|ending| ending == "pem");
        let is_service_account = start.starts_with('{') && start.contains("\"private_key\"");
        let has_key = start.contains("PRIVATE KEY-----") || start.contains("PRIVATE KEY BLOCK-----");
        (has_key && (is_pem || is_service_account)).then_some(SecretFile::Key)
    }

    /// What is shown in place of `text`. Lines keep their numbers.
    pub fn view(self, text: &str) -> String {
        match self {
            SecretFile::Variables => variable_names(text) + &format!("[{}]\n", self.refusal()),
            SecretFile::Key => format!("[{}]\n", self.refusal()),
        }
    }

    pub fn refusal(self) -> &'static str {
        match self {
            SecretFile::Variables => {
                "Its values are secrets, so they are not shown, sent or replaced. \
                 To set a variable, call edit_file with an empty `old`: that appends `new`"
            }
            SecretFile::Key => "It holds a key, which is not shown, sent or replaced. Go on without it",
        }
    }
}

/// Finds keys in ordinary files. Source code is full of long words, so only unmistakable shapes count.
#[derive(Clone)]
pub struct Keys {
    /// Those that a profile's programs are given.
    given: Vec<String>,
}

impl Keys {
    pub fn beside(variables: &BTreeMap<String, Secret>) -> Self {
        let secret = variables.iter().filter(|(name, value)| names_a_secret(name) && !is_weak(&value.0));
        Keys { given: secret.map(|(_, value)| value.0.clone()).collect() }
    }

    pub fn found_in(&self, bytes: &[u8]) -> BTreeSet<String> {
        static SHAPES: LazyLock<Option<Regex>> = LazyLock::new(|| {
            Regex::new_many(&[
                r"(?-u)-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\n)+[\w+/]{16,}",
                r"(?-u)\b(?:gh[pousr]_[A-Za-z0-9]{30,}|(?:AKIA|ASIA)[0-9A-Z]{16}\b)",
                r"(?-u)\b(?:github_pat_|glpat-|sk-|[sr]k_live_|xox[a-z]-|xapp-|hf_|npm_|AIza)[\w-]*[A-Za-z0-9]{20,}",
                r"(?-u)\b\d{8,12}:AA[\w-]{33}",
            ])
            .ok()
        });
        let shaped = SHAPES.iter().flat_map(|shapes| shapes.find_iter(bytes));
        let shaped = shaped.map(|found| String::from_utf8_lossy(&bytes[found.range()]).into_owned());
        let text = String::from_utf8_lossy(bytes);
        let given = self.given.iter().filter(|key| text.contains(*key)).cloned();
        // As in the key that AWS's manuals use.
        shaped.filter(|key| !key.ends_with("EXAMPLE")).chain(given).collect()
    }
}

/// Comments go too, since old keys are kept in them.
fn variable_names(text: &str) -> String {
    let mut shown = String::new();
    let mut open_quote = None;
    for line in text.lines().map(str::trim) {
        let assignment = line.split_once('=').filter(|(name, value)| open_quote.is_none() && is_name(name, value));
        match assignment {
            Some((name, "")) => shown.extend([name, "="]),
            Some((name, value)) => {
                shown.extend([name, "=", WITHHELD]);
                let mut value = value.trim_start().chars();
                open_quote = value.next().filter(|first| "\"'`".contains(*first) && !closes(value.as_str(), *first));
            }
            None if line.is_empty() => {}
            None => {
                shown.extend([if line.starts_with('#') { "# " } else { "" }, WITHHELD]);
                open_quote = open_quote.filter(|quote| !closes(line, *quote));
            }
        }
        shown.push('\n');
    }
    shown
}

/// The last line of a key in Base64 also has an `=`, with nothing after it.
fn is_name(name: &str, value: &str) -> bool {
    let name = name.strip_prefix("export ").unwrap_or(name).trim();
    let is_padding = value.chars().all(|c| c == '=') && name.chars().any(|c| c.is_ascii_lowercase());
    !is_padding
        && (1..=64).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

fn closes(text: &str, quote: char) -> bool {
    text.replace("\\\\", "").replace(&format!("\\{quote}"), "").contains(quote)
}
