//! Reads a command's arguments as phones type them: any case, curly quotes, long dashes and stray spaces.

use std::str::FromStr;

#[derive(Clone)]
pub(crate) struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    pub fn new(line: &'a str) -> Self {
        Scanner(line.trim())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The next word, or the next quoted phrase.
    pub fn next(&mut self) -> Option<&'a str> {
        let closers: &[char] = match self.0.chars().next()? {
            '"' | '“' | '”' | '„' => &['"', '”', '“'],
            '\'' | '‘' | '’' => &['\'', '’'],
            '«' => &['»'],
            _ => return Some(self.cut(self.0.split_once(char::is_whitespace))),
        };
        self.0 = &self.0[self.0.ceil_char_boundary(1)..];
        // A quote inside a word is an apostrophe.
        let ends_phrase =
            |(at, quote): &(usize, &str)| self.0[at + quote.len()..].chars().next().is_none_or(char::is_whitespace);
        let closer = self.0.match_indices(closers).find(ends_phrase);
        Some(self.cut(closer.map(|(at, quote)| (&self.0[..at], &self.0[at + quote.len()..]))).trim())
    }

    fn cut(&mut self, halves: Option<(&'a str, &'a str)>) -> &'a str {
        let (taken, rest) = halves.unwrap_or((self.0, ""));
        self.0 = rest.trim_start();
        taken
    }

    /// Takes the next word if `read` makes something of it, in lower case.
    pub fn take<T>(&mut self, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let mut ahead = Scanner(self.0);
        let value = read(&ahead.next()?.to_lowercase())?;
        *self = ahead;
        Some(value)
    }

    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.take(|word| (word == keyword).then_some(())).is_some()
    }

    pub fn flag(&mut self, name: &str) -> bool {
        let dashes = ['-', '–', '—', '−'];
        self.take(|word| (word.starts_with(dashes) && word.trim_start_matches(dashes) == name).then_some(())).is_some()
    }

    /// Takes `KEY=VALUE` if one of these keys is next.
    pub fn option(&mut self, keys: &[&'static str]) -> Option<(&'static str, &'a str)> {
        let (typed, rest) = self.0.split_at(self.0.find(|c: char| !c.is_ascii_alphabetic())?);
        let key = keys.iter().find(|key| typed.eq_ignore_ascii_case(key))?;
        let value = rest.trim_start().strip_prefix('=')?;
        self.0 = value.trim_start();
        Some((key, self.next().unwrap_or_default()))
    }

    /// All that is left, as it was typed.
    pub fn rest(&mut self) -> &'a str {
        self.cut(None)
    }

    /// All that is left, or else `question`.
    pub fn required(&mut self, question: &str) -> Result<String, String> {
        if self.is_empty() { Err(question.into()) } else { Ok(self.rest().into()) }
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T, String> {
        self.take(|word| word.parse().ok()).ok_or_else(|| "That needs a number.".into())
    }
}
