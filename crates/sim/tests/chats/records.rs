use std::fs;

use baton_bot_core::record::{FORMAT, decode, encode};
use baton_bot_sim::corpus::{leaves, rewrite};
use fastrand::Rng;
use serde_json::{Value, json};

/// As deep as JSON from outside is parsed.
const DEEPEST: usize = 127;

fn released_records() -> String {
    let files =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures")).unwrap().map(|file| file.unwrap().path());
    let mut files = Vec::from_iter(files.filter(|file| file.extension().is_some_and(|end| end == "records")));
    files.sort();
    files.into_iter().map(|file| fs::read_to_string(file).unwrap()).collect()
}

fn any_text(dice: &mut Rng) -> String {
    let pieces = ["\"", "\\", "[[[", "{", "]", "}", "\0", "\n", "\u{feff}", "\u{2028}", "\u{10ffff}", "ü", "2:", "a"];
    (0..dice.usize(..8)).map(|_| pieces[dice.usize(..pieces.len())]).collect()
}

fn any_json(dice: &mut Rng, depth: usize) -> Value {
    let numbers =
        [json!(u64::MAX), json!(i64::MIN), json!(f64::MAX), json!(5e-324), json!(f64::from_bits(dice.u64(..)))];
    let mut value = numbers[dice.usize(..numbers.len())].clone();
    for _ in 0..depth {
        value = match dice.bool() {
            true => Value::Array(vec![any_text(dice).into(), value]),
            false => Value::Object([(any_text(dice), value)].into_iter().collect()),
        };
    }
    value
}

/// In each shape of record, each value that may be any text or any JSON is replaced with some.
#[test]
fn whatever_is_encoded_can_be_decoded() {
    let mut dice = Rng::with_seed(1);
    let mut free_form = 0;
    for line in released_records().lines() {
        let [kind, part, record] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let original: Value = decode(record).unwrap();
        let with = |pointer: &str, value: Value| {
            let mut changed = original.clone();
            *changed.pointer_mut(pointer).unwrap() = value;
            format!("{FORMAT}:{changed}")
        };
        let keeps = |pointer: &str, value: Value| {
            let kept = rewrite(kind, part, &with(pointer, value.clone()));
            kept.is_ok_and(|kept| decode::<Value>(&kept).unwrap().pointer(pointer) == Some(&value))
        };
        let pointers = leaves(record).into_keys().filter(|pointer| original.pointer(pointer).is_some());
        for pointer in dice.choose_multiple(pointers, 12) {
            if keeps(&pointer, json!([{"free": 1.5}])) {
                free_form += 1;
                for depth in [dice.usize(..DEEPEST), DEEPEST] {
                    assert!(keeps(&pointer, any_json(&mut dice, depth)), "{depth} deep at {pointer} in {line}");
                }
            } else if let Some(old) = original.pointer(&pointer).and_then(Value::as_str)
                && keeps(&pointer, format!("{old} and more").into())
            {
                // Text is added, not replaced, so that a member of a set keeps its position.
                let text = format!("{old} {}", any_text(&mut dice));
                assert!(keeps(&pointer, text.as_str().into()), "{text:?} at {pointer} in {line}");
            }
        }
    }
    assert!(free_form >= 5, "only {free_form} records hold free-form JSON");
    for depth in 0..=DEEPEST {
        let value = json!({"wrapped": [any_json(&mut dice, depth)]});
        assert_eq!(decode(&encode(&value)), Ok(value));
    }
}

/// These asked for a thread's earlier messages, which a session now reads with any message until it has them.
const RETIRED: [&str; 2] = ["/say/new_in_thread", "/chore/gather/history_before"];

/// A field with a default would read without complaint after being renamed, so each value must also come back.
#[test]
fn every_record_of_a_released_format_is_read_without_loss() {
    let corpus = released_records();
    assert!(corpus.lines().count() > 400, "the corpus is cut short");
    for line in corpus.lines() {
        let [kind, part, record] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let today = leaves(&rewrite(kind, part, record).unwrap_or_else(|error| panic!("{error}: {line}")));
        for (pointer, value) in leaves(record).into_iter().filter(|(pointer, _)| !RETIRED.contains(&pointer.as_str())) {
            assert_eq!(today.get(&pointer), Some(&value), "{pointer} of {line}");
        }
    }
}
