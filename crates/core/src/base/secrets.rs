//! Keeps secrets out of what is stored and shown.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex_lite::Regex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::record;

/// No ordinary text holds it, so a call that does is about to put it in a secret's place.
pub const MASK: &str = "[secret withheld]";

/// Shorter values are placeholders, such as `none` or `ollama`.
const SHORTEST_SECRET: usize = 8;
/// A word or a number of this length is no longer met by chance.
const SHORTEST_WORDS: usize = 16;
const SHORTEST_NUMBER: usize = 10;

const SECRET_WORDS: [&str; 9] =
    ["key", "pass", "pwd", "pat", "auth", "authorization", "cookie", "credential", "passphrase"];
/// These also count at the end of a word, as in `PGPASSWORD`.
const SECRET_ENDINGS: [&str; 7] = ["password", "passwd", "token", "secret", "apikey", "secretkey", "accesskey"];
/// As in `SSH_AUTH_SOCK`, which says where a secret is.
const LOCATION_WORDS: [&str; 4] = ["file", "path", "dir", "sock"];

/// Whether a variable, header or flag of this name holds a secret. `GIT_AUTHOR_NAME` and `MAX_TOKENS` hold none.
pub fn names_a_secret(name: &str) -> bool {
    static WORD: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("[A-Z]?[a-z]+|[A-Z]+").ok());
    let found = WORD.iter().flat_map(|word| word.find_iter(name));
    let words: Vec<_> = found.map(|word| word.as_str().to_lowercase()).collect();
    let is_telling = |word: &str| SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|end| word.ends_with(end));
    let is_location = name == "PWD" || words.last().is_some_and(|last| LOCATION_WORDS.contains(&last.as_str()));
    let is_limit = words.iter().any(|word| word == "max");
    let has_telling_word = words.iter().any(|word| is_telling(word) || word.strip_suffix('s').is_some_and(is_telling));
    has_telling_word && !is_location && !is_limit
}

/// A weak secret cannot be told from ordinary text, so masking it would mangle that text.
pub fn is_weak(secret: &str) -> bool {
    let is_word = |word: &str| {
        let rest = || word.chars().skip(1);
        word.chars().all(char::is_alphabetic) && (rest().all(char::is_lowercase) || rest().all(char::is_uppercase))
    };
    let shortest = if secret.splitn(2, [' ', '-', '_', '.']).all(is_word) {
        SHORTEST_WORDS
    } else if secret.bytes().all(|byte| byte.is_ascii_digit()) {
        SHORTEST_NUMBER
    } else {
        SHORTEST_SECRET
    };
    secret.len() < shortest
}

/// Masks the configured secrets in everything that enters from outside.
#[derive(Default)]
pub struct Redactor {
    secrets: Vec<String>,
    /// Each as it stands inside a JSON string.
    in_json: Vec<Finder<'static>>,
}

/// It says no more, as serde's own words may quote the secret.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[error("a secret in it could not be masked")]
pub struct Unmaskable;

impl Redactor {
    pub fn new(mut secrets: Vec<String>) -> Self {
        secrets.retain(|secret| !is_weak(secret));
        // One secret may hold another, as a URL holds its password.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let quoted = secrets.iter().map(|secret| Value::from(secret.as_str()).to_string());
        let in_json = quoted.map(|quoted| Finder::new(&quoted[1..quoted.len() - 1]).into_owned()).collect();
        Redactor { secrets, in_json }
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.secrets.iter().fold(text.into(), |text, secret| match text.contains(secret) {
            true => text.replace(secret, MASK).into(),
            false => text,
        })
    }

    /// Of text that is still growing, the part that no continuation can turn into a secret.
    pub fn settled(&self, growing: &str) -> String {
        let text = self.text(growing);
        let longest = self.secrets.first().map_or(0, String::len);
        let mut starts = (text.len().saturating_sub(longest)..text.len()).filter(|at| text.is_char_boundary(*at));
        let open = starts.find(|at| self.secrets.iter().any(|secret| secret.starts_with(&text[*at..])));
        text[..open.unwrap_or(text.len())].to_owned()
    }

    /// Masks every string inside `value`. What cannot be masked is not given back.
    pub fn all<T: Serialize + DeserializeOwned>(&self, value: T) -> Result<T, Unmaskable> {
        match self.masked_record(&record::try_encode(&value).ok_or(Unmaskable)?)? {
            Some(masked) => record::decode(&masked).map_err(|_| Unmaskable),
            None => Ok(value),
        }
    }

    /// `None` if it holds no secret.
    fn masked_record(&self, record: &str) -> Result<Option<String>, Unmaskable> {
        // Few values hold a secret, and text is cheaper to search than a tree is to build.
        if !self.in_json.iter().any(|secret| secret.find(record.as_bytes()).is_some()) {
            return Ok(None);
        }
        Ok(Some(record::encode(&self.masked(record::decode(record).map_err(|_| Unmaskable)?))))
    }

    fn masked(&self, tree: Value) -> Value {
        match tree {
            Value::String(text) => self.text(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.masked(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(key, item)| (self.text(&key).into_owned(), self.masked(item))).collect()
            }
            other => other,
        }
    }
}

/// Masks anything shaped like a key, token or password. For briefs, which travel further than the chat does.
pub fn scrub(text: &str) -> String {
    /// Each one's first group is the part that stays.
    static SHAPES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        [
            // A private key, whole or cut short.
            r"()-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[^#]*?-----END [A-Z ]*PRIVATE KEY-----|(?:[\s>]*[\w+/=]{16,})*)",
            // Keys that begin with their issuer's mark.
            r"()\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|xapp-|hf_|npm_|AIza)[\w-]{16,}",
            r"()\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
            // A Telegram token.
            r"()\b\d{6,12}:[\w-]{30,}",
            // A JWT or a Discord token.
            r"()\b[\w-]{16,}\.[\w-]{6,}\.[\w-]{20,}",
            // A password in a URL, or whatever follows a word that announces a secret.
            r"(://[^\s:/@]*:)[^\s@/]+@",
            r"(?i)(\bbearer +)[\w.~+/=-]{12,}",
            r#"(?i)((?:pass(?:word|wd|phrase)|secret|token|api[ _-]?key)["']? *[:=] *["']?)[^\s"']{4,}"#,
            r"(?i)(\bpass(?:word|phrase) +(?:for +\S+ +)?is +)\S+",
        ]
        .iter()
        .filter_map(|shape| Regex::new(shape).ok())
        .collect()
    });
    let masked =
        SHAPES.iter().fold(text.to_owned(), |text, shape| shape.replace_all(&text, format!("${{1}}{MASK}")).into());
    let is_token_character = |c: char| c.is_ascii_alphanumeric();
    let mask_run = |piece: &str| {
        let run = piece.trim_end_matches(|c| !is_token_character(c));
        if looks_random(run) { piece.replacen(run, MASK, 1) } else { piece.to_owned() }
    };
    masked.split_inclusive(|c| !is_token_character(c)).map(mask_run).collect()
}

/// Long, with both cases and several digits. Commit hashes and UUIDs have one case, so they stay.
fn looks_random(run: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| run.bytes().filter(kind).count() >= 3;
    run.len() >= 24 && has(u8::is_ascii_digit) && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_are_masked_and_identifiers_stay() {
        let filler = "a1B2c3D4".repeat(4);
        for (text, expected) in [
            (format!("use ghp_{filler}."), "use [secret withheld]."),
            (format!("bot 123456789:{filler}"), "bot [secret withheld]"),
            (format!("key {filler}, then"), "key [secret withheld], then"),
            (format!("{filler}.{filler}.{filler}"), "[secret withheld]"),
            (format!("AKIA{}", "A1".repeat(8)), "[secret withheld]"),
            ("Authorization: Bearer abcdefghijklmnop".into(), "Authorization: Bearer [secret withheld]"),
            ("redis://app:hunter2@db".into(), "redis://app:[secret withheld]db"),
            ("DB_PASSWORD=hunter2 make".into(), "DB_PASSWORD=[secret withheld] make"),
            ("my password is hunter2".into(), "my password is [secret withheld]"),
            ("-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----".into(), "[secret withheld]"),
            (format!("-----BEGIN PRIVATE KEY-----\n> {filler}\n\n## Next Steps"), "[secret withheld]\n\n## Next Steps"),
        ] {
            assert_eq!(scrub(&text), expected);
        }
        let plain = "commit 3f786850e387550fdab836ed7e6dc881de23001b in src/auth/token_refresh.rs, ticket OPS-4471";
        assert_eq!(scrub(plain), plain);
    }

    #[test]
    fn a_secret_is_held_back_while_it_streams() {
        let redactor = Redactor::new(vec!["top\"secret99".into(), "short".into()]);
        assert_eq!(redactor.settled("a short key: top\"sec"), "a short key: ");
        assert_eq!(redactor.settled("key: top\"secret99!"), "key: [secret withheld]!");
        assert_eq!(
            redactor.all(vec![Some("x top\"secret99".to_owned())]),
            Ok(vec![Some("x [secret withheld]".to_owned())])
        );
    }

    #[test]
    fn a_secret_is_masked_at_any_depth_and_in_a_key() {
        let redactor = Redactor::new(vec!["k3y-0451-x".into()]);
        let deep = (0..200).fold(serde_json::json!({"k3y-0451-x": "k3y-0451-x"}), |inner, _| Value::Array(vec![inner]));
        let masked = redactor.all(deep).unwrap().to_string();
        assert_eq!(masked.trim_matches(['[', ']']), format!(r#"{{"{MASK}":"{MASK}"}}"#));
    }

    #[test]
    fn what_cannot_be_masked_is_not_given_back() {
        let address: std::net::SocketAddr = "10.20.30.40:5000".parse().unwrap();
        assert_eq!(Redactor::new(vec![address.to_string()]).all(address), Err(Unmaskable));
    }

    #[test]
    fn names_match_by_whole_words() {
        let secret = "OPENAI_API_KEY PGPASSWORD X-Auth-Token Authorization --api-key apiKey MYSQL_PWD DB_PASS API_KEYS";
        let plain = "GIT_AUTHOR_NAME KEYBOARD MONKEY BYPASS_CACHE SSH_AUTH_SOCK TOKEN_FILE MAX_TOKENS PWD TOKENIZERS";
        assert_eq!(secret.split(' ').find(|name| !names_a_secret(name)), None);
        assert_eq!(plain.split(' ').find(|name| names_a_secret(name)), None);
    }

    #[test]
    fn what_looks_like_ordinary_text_is_not_masked() {
        let weak = ["postgres", "Maria Lopez", "change-me", "12345678", "DEVELOPMENT", "x9Q"];
        let strong = ["hunter2hunter2", "xKqPzmWvTrYb", "abcdefghijklmnop", "correct horse battery staple"];
        let redactor = Redactor::new(weak.iter().chain(&strong).map(ToString::to_string).collect());
        assert_eq!(weak.map(|text| redactor.text(text)), weak);
        assert_eq!(strong.map(|text| redactor.text(text)), [MASK; 4]);
    }
}
