//! The words that a text is found by.

use rust_stemmers::{Algorithm, Stemmer};

/// Sorted.
const STOP_WORDS: &[&str] = &[
    "a", "about", "after", "all", "also", "am", "an", "and", "any", "are", "as", "at", "be", "been", "before", "being",
    "both", "but", "by", "can", "could", "d", "did", "do", "does", "doing", "for", "from", "had", "has", "have",
    "having", "he", "her", "here", "hers", "him", "his", "how", "i", "if", "in", "into", "is", "it", "its", "just",
    "ll", "m", "me", "more", "my", "no", "nor", "not", "of", "on", "or", "our", "out", "re", "s", "she", "should",
    "so", "some", "such", "t", "than", "that", "the", "their", "them", "then", "there", "these", "they", "this",
    "those", "to", "too", "up", "us", "ve", "very", "was", "we", "were", "what", "when", "where", "which", "while",
    "who", "whom", "whose", "why", "will", "with", "would", "you", "your", "yours",
];
/// These join the parts of an identifier, a path or a number.
const JOINERS: [char; 7] = ['-', '_', '.', '/', ':', '@', '\\'];

/// 24 bits of a term's FNV-1a hash. A rare clash costs one stray hit.
pub(super) type Term = [u8; 3];

fn hash(text: &str) -> Term {
    let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let [low, middle, high, top] = text.bytes().fold(0x811c_9dc5, mix).to_le_bytes();
    [low ^ top, middle, high]
}

fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Thai, Lao, Burmese, Khmer, kana and Han have no spaces between words, and Korean joins particles to them.
fn is_unspaced(c: char) -> bool {
    is_han(c)
        || matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
        || matches!(c, '\u{3041}'..='\u{30fa}' | '\u{30fc}' | '\u{ac00}'..='\u{d7a3}')
}

/// Each once, in the order of the text.
pub(super) fn terms(text: &str) -> Vec<Term> {
    let text = text.to_lowercase();
    let stemmer = Stemmer::create(Algorithm::English);
    let mut found = Vec::new();
    let mut add = |term: &str| {
        let term = hash(term);
        if !found.contains(&term) {
            found.push(term);
        }
    };
    for token in text.split(|c: char| is_unspaced(c) || !(c.is_alphanumeric() || JOINERS.contains(&c))) {
        let token = token.trim_matches(JOINERS);
        if token.contains(JOINERS) {
            add(token);
            token.rsplit(['/', '\\']).take(1).for_each(&mut add);
        }
        for word in token.split(JOINERS).filter(|word| !word.is_empty() && STOP_WORDS.binary_search(word).is_err()) {
            if word.bytes().all(|byte| byte.is_ascii_alphabetic()) { add(&stemmer.stem(word)) } else { add(word) }
        }
    }
    for run in text.split(|c| !is_unspaced(c)).filter(|run| !run.is_empty()) {
        for (start, first) in run.char_indices() {
            let second = start + first.len_utf8();
            // One Han character is often a word.
            if is_han(first) || run.len() == first.len_utf8() {
                add(&run[start..second]);
            }
            run[second..].chars().next().inspect(|next| add(&run[start..second + next.len_utf8()]));
        }
    }
    found
}

/// What marks a passage as this person's. No text gives the same terms.
pub(super) fn author_terms(name: &str) -> Vec<Term> {
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.take(4).map(|word| hash(&format!("by {word}"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds(query: &str, text: &str) -> bool {
        let (wanted, held) = (terms(query), terms(text));
        !wanted.is_empty() && wanted.iter().all(|term| held.contains(term))
    }

    #[test]
    fn a_text_is_found_by_its_words_in_any_form_and_by_its_identifiers_exactly() {
        assert!(STOP_WORDS.is_sorted());
        for (query, text, expected) in [
            ("Migrations", "Ana’s migration failed.", true),
            ("the of", "the end of it", false),
            ("ops-4471", "See OPS-4471.", true),
            ("OPS-4471", "OPS-4472 has 4471 rows", false),
            ("a1b2c3s", "commit a1b2c3", false),
            ("login.rs", "in `src/auth/login.rs`:", true),
            ("1.5", "version 5.1", false),
            ("数据库", "我们选择了新的数据库。", true),
            ("猫", "我的猫很好", true),
            ("据数", "数据库", false),
            ("サーバー", "新しいサーバーを使います", true),
            ("redis", "我们用Redis存储", true),
            ("ฐานข้อมูล", "เราเลือกฐานข้อมูลใหม่", true),
            ("서버", "서버가 멈췄다", true),
            ("ÜBERWEISUNG", "die Überweisung", true),
        ] {
            assert_eq!(finds(query, text), expected, "{query} in {text}");
        }
    }
}
