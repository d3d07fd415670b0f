//! Whatever people and models write, a brief keeps its shape and nothing panics.

use fastrand::Rng;

use super::compose::{Facts, MAX_ROOM, compose};
use super::draft;
use crate::base::text;
use crate::features::search::passages;
use crate::state::session::events::SessionEvent;
use crate::types::brief::{Activity, SECTIONS};
use crate::types::intent::{Intent, UserMessage};
use crate::types::person::Person;
use crate::types::transcript::Assistant;

const PIECES: [&str; 24] = [
    "\n## Goal\n",
    "\n## What Worked\n",
    "\n**Next Steps**\n",
    "\n## Quotes\n",
    "\n## Other\n",
    "\nORDER: ",
    "\nREPLACE 1: ",
    "\nWITHDRAW 0: ",
    "\nGOAL done: ",
    "```",
    "\n> ",
    "\"",
    "“",
    "\n",
    "\r",
    " ",
    " ",
    "a b c d",
    "a b c d",
    "İ",
    "🦀",
    ". ",
    "token=",
    "#",
];

fn noise(random: &mut Rng, most_pieces: usize) -> String {
    (0..random.usize(..most_pieces)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

#[test]
fn any_input_gives_five_sections_in_under_3000_words_with_no_invented_order() {
    let mut drafts = 0;
    for seed in 0..12 {
        let random = &mut Rng::with_seed(seed);
        let mut intent = Intent::default();
        let mut prose = Default::default();
        let mut typed = String::new();
        for _ in 0..20 {
            let message = noise(random, 600);
            UserMessage::typed(&message, &Person::default(), true).into_iter().for_each(|words| intent.hear(words));
            typed.extend(intent.words.last().map(|words| text::line(&words.text, usize::MAX)));
            if let Some(draft) = draft::read(&noise(random, 200), &intent, &intent.orders.clone(), 0) {
                intent.change_orders(&draft.orders);
                draft.goals.into_iter().for_each(|goal| intent.set_goal(goal));
                prose = draft.prose;
                drafts += 1;
            }
        }
        let mut list = || (0..40).map(|_| noise(random, 60)).collect::<Vec<_>>();
        let activity = Activity {
            changed: list(),
            read: list(),
            succeeded: list(),
            failed: list(),
            reports: list(),
            last_failure: Some((list().concat(), list().concat())),
        };
        let facts = Facts {
            purpose: &list().concat(),
            header: Vec::new(),
            intent: &intent,
            orders: &intent.orders,
            prose: &prose,
            activity: &activity,
            git: None,
            passages: &Vec::from_iter(list().into_iter().zip(list())),
            running: list(),
            cards: list(),
            memories: list(),
            log: list(),
            checkpoints: list(),
            skills: list(),
            sources: Vec::new(),
        };
        let brief = compose(&facts, MAX_ROOM);
        assert_eq!(
            brief.lines().filter_map(|line| line.strip_prefix("## ")).collect::<Vec<_>>(),
            SECTIONS,
            "seed {seed}"
        );
        assert!(brief.split_whitespace().count() < 3000, "seed {seed}");
        assert!(
            intent.orders.iter().all(|order| typed.contains(&order.text) || order.text.contains("withdrawn")),
            "seed {seed}"
        );
    }
    assert!(drafts > 30, "the noise should often pass for a draft");
}

#[test]
fn any_text_is_cut_into_short_passages_and_none_of_it_is_lost() {
    for seed in 0..60 {
        let text = noise(&mut Rng::with_seed(seed), 2000);
        let message = Assistant { text: text.clone(), ..Assistant::default() };
        let passages = passages::of_event(&SessionEvent::Replied { message, spent: Default::default() });
        assert!(passages.iter().all(|passage| passage.text.len() <= 600), "seed {seed}");
        let joined: String = passages.iter().flat_map(|passage| passage.text.split_whitespace()).collect();
        assert_eq!(joined, String::from_iter(text.split_whitespace()), "seed {seed}");
    }
}
