//! CommonMark takes `**` between a letter and punctuation for plain text. Chinese, Japanese and Korean put no space there.

use unicode_width::UnicodeWidthChar;

/// A letter to the parser, and never shown, as no control character is.
pub const FILLER: char = '\u{1}';

/// Puts a [`FILLER`] between such a run of asterisks and its punctuation.
pub fn free_asterisks(markdown: &str) -> String {
    let is_punctuation = |c: char| !c.is_alphanumeric() && !c.is_whitespace() && c != '\\';
    let mut freed = String::with_capacity(markdown.len());
    let mut rest = markdown;
    while let Some(start) = rest.find("**") {
        let after = rest[start..].trim_start_matches('*');
        let run = &rest[start..rest.len() - after.len()];
        freed += &rest[..start];
        let sides = freed.chars().next_back().zip(after.chars().next());
        match sides.filter(|(left, right)| left.width() == Some(2) || right.width() == Some(2)) {
            Some((left, right)) if is_punctuation(left) && right.is_alphanumeric() => {
                freed += &format!("{FILLER}{run}")
            }
            Some((left, right)) if left.is_alphanumeric() && is_punctuation(right) => {
                freed += &format!("{run}{FILLER}")
            }
            _ => freed += run,
        }
        rest = after;
    }
    freed + rest
}
