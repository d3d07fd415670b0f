use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;

use baton_bot_sim::simulation::{Sabotage, run};

const USUAL_SEEDS: Range<u64> = 0..1000;

/// `BATON_SEEDS=FIRST..END` names others.
fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("BATON_SEEDS") else { return USUAL_SEEDS };
    let (first, end) = range.split_once("..").expect("BATON_SEEDS=FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn every_seed_keeps_the_promises() {
    let (cores, unreached) = (std::thread::available_parallelism().map_or(1, usize::from), &Mutex::new(faults()));
    std::thread::scope(|threads| {
        for core in 0..cores {
            threads.spawn(move || {
                for seed in seeds().skip(core).step_by(cores) {
                    let run = run(seed, None);
                    assert!(run.broken.is_empty(), "\n{run}\nBATON_SEEDS={seed}..{} runs it again", seed + 1);
                    unreached.lock().unwrap().retain(|fault| !run.faults.contains(fault));
                }
            });
        }
    });
    let unreached = unreached.lock().unwrap();
    assert!(unreached.is_empty() || seeds().count() < USUAL_SEEDS.count(), "no seed reached {unreached:?}");
}

#[test]
fn replicas_take_actors_up_from_snapshots() {
    let mut unreached = vec!["place", "session", "space"];
    for seed in USUAL_SEEDS {
        let run = run(seed, None);
        unreached.retain(|kind| !run.restored_from_snapshots.contains(*kind));
        if unreached.is_empty() {
            return;
        }
    }
    panic!("no seed restored {unreached:?} from a snapshot");
}

#[test]
fn a_seed_always_gives_the_same_run() {
    for seed in 0..40 {
        let (first, second) = (run(seed, None), run(seed, None));
        let parting = first.chat.iter().zip(&second.chat).find(|(first, second)| first != second);
        assert!(first == second, "seed {seed} gave two runs, which part at {parting:?}");
    }
}

/// What a full run of seeds must reach, or it proves less than it claims.
fn faults() -> BTreeSet<String> {
    let calls = ["event", "letter", "claim", "place commit", "session commit", "space commit"];
    let calls = calls.into_iter().chain(["send", "edit", "model request", "tool"]);
    let crashes = calls.flat_map(|call| ["before", "after"].map(|side| format!("crash {side} {call}")));
    let others = [
        "fenced",
        "freeze before session commit",
        "freeze after send",
        "partition after place commit",
        "shutdown before tool",
        "lost reply to event",
        "lost reply to letter",
        "lost reply to session commit",
        "lost reply to send",
        "lost send",
        "store outage",
        "platform outage",
        "rate limit",
        "repeated event",
    ];
    crashes.chain(others.map(String::from)).collect()
}

fn assert_caught(sabotage: Sabotage, symptoms: &[&str]) {
    let shows = |broken: &&String| symptoms.iter().any(|symptom| broken.contains(symptom));
    let caught = USUAL_SEEDS
        .into_iter()
        .find_map(|seed| Some((seed, run(seed, Some(sabotage)).broken.iter().find(shows)?.clone())));
    let (seed, broken) = caught.expect("no seed noticed");
    println!("without {sabotage:?}, seed {seed}: {broken}");
}

#[test]
fn it_catches_a_store_that_does_not_fence() {
    assert_caught(Sabotage::Fencing, &["2 times", "twice"]);
}

#[test]
fn it_catches_a_store_that_takes_an_event_twice() {
    assert_caught(Sabotage::EventDeduplication, &["was heard 2 times"]);
}

#[test]
fn it_catches_a_store_that_takes_a_letter_twice() {
    assert_caught(Sabotage::LetterDeduplication, &["2 times"]);
}
