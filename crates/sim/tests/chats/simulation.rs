use std::collections::{BTreeMap, BTreeSet};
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

/// One thread for each core, unless `BATON_SEED_THREADS` says otherwise.
fn threads() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::env::var("BATON_SEED_THREADS").map_or(cores, |threads| threads.parse().unwrap())
}

#[test]
fn every_seed_keeps_the_promises() {
    let unreached = &Mutex::new(faults());
    let failed = &Mutex::new(BTreeMap::new());
    std::thread::scope(|scope| {
        for thread in 0..threads() {
            scope.spawn(move || {
                for seed in seeds().skip(thread).step_by(threads()) {
                    let run = run(seed, None);
                    unreached.lock().unwrap().retain(|fault| !run.faults.contains(fault));
                    if let Some(first) = run.broken.first() {
                        println!("seed {seed}: {first}");
                        failed.lock().unwrap().insert(seed, run.to_string());
                    }
                    if (seed + 1).is_multiple_of(5_000) {
                        println!("seed {seed} has run");
                    }
                }
            });
        }
    });
    let failed = failed.lock().unwrap();
    if let Some((seed, run)) = failed.first_key_value() {
        panic!("\n{run}\n{} seeds failed. BATON_SEEDS={seed}..{} runs this one again", failed.len(), seed + 1);
    }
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
    let calls = ["event", "letter", "claim", "guess", "place commit", "session commit", "space commit"];
    let calls = calls.into_iter().chain(["send", "edit", "model request", "tool"]);
    let crashes = calls.flat_map(|call| ["before", "after"].map(|side| format!("crash {side} {call}")));
    let others = [
        "fenced",
        "wrong guess",
        "lost reply to guess",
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
        "crash after opening a thread",
        "long provider outage",
        "long store outage",
        "long platform outage",
        "long downtime",
        "renamed models",
        "renamed profile",
        "removed profile and route",
        "removed personality",
        "reload",
        "restart for a deploy",
        "confirmed erasure",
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

#[test]
fn it_catches_a_store_that_wakes_nobody() {
    assert_caught(Sabotage::Timers, &["posted 0 times, or elsewhere"]);
}

#[test]
fn it_catches_a_store_that_erases_nothing() {
    assert_caught(Sabotage::Erasure, &["is still in"]);
}

#[test]
fn it_catches_a_child_that_an_outage_fails() {
    assert_caught(Sabotage::Patience, &["should have gone on"]);
}

#[test]
fn it_catches_a_session_that_a_deploy_breaks() {
    assert_caught(Sabotage::Deploys, &["should have gone on"]);
}

#[test]
fn it_catches_a_child_with_too_many_tools() {
    assert_caught(Sabotage::ToolLimits, &["more tools than it was given"]);
}

#[test]
fn it_catches_an_answer_that_leaves_its_thread() {
    assert_caught(Sabotage::Threads, &["where it was not asked for"]);
}
