use std::fs;

use baton_bot_sim::corpus::{leaves, rewrite};

/// A field with a default would read without complaint after being renamed, so each value must also come back.
#[test]
fn every_record_of_a_released_format_is_read_without_loss() {
    let files =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures")).unwrap().map(|file| file.unwrap().path());
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension == "records"));
    let corpus: String = files.map(|file| fs::read_to_string(file).unwrap()).collect();
    assert!(corpus.lines().count() > 400, "the corpus is cut short");
    for line in corpus.lines() {
        let [kind, part, record] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let today = leaves(&rewrite(kind, part, record).unwrap_or_else(|error| panic!("{error}: {line}")));
        for (pointer, value) in leaves(record) {
            assert_eq!(today.get(&pointer), Some(&value), "{pointer} of {line}");
        }
    }
}
