//! Asks a model for its part of a brief, and believes no quote that it cannot find in what people typed.

use crate::base::text;
use crate::types::brief::{Draft, SECTIONS};
use crate::types::intent::{Goal, GoalState, Intent, MAX_ORDER_CHARS, MAX_ORDERS, Order, UserMessage};
use crate::types::job::OrderPicking;
use crate::types::transcript::Message;

pub const SYSTEM: &str = "You write a handoff brief, so that another agent can continue a piece of work without asking \
anyone to explain it again. Write for the stated purpose: the intent, decisions with their reasons, open questions, the \
next action, and which skills to use. Keep exact names, ids, numbers, commands and error messages. Point to files and \
commits; never copy their contents. No transcript, no secrets, no personal data that the task does not need. Under 400 words.

Answer with exactly these headings:
## Goal
## Current Progress
## What Worked
## What Didn't Work
## Next Steps
## Quotes

Under Quotes, copy word for word from \"New messages from people\", one on each line:
ORDER: \"a rule or preference that should keep holding\"
REPLACE 2: \"a later order that contradicts standing order 2\"
WITHDRAW 2: \"the words that cancel standing order 2\"
GOAL open: \"something that they want achieved\"
Write GOAL done or GOAL dropped for a goal, new or known, that needs no more work. A request that has been answered is done.";

/// For words that no brief had room for.
pub const PICKING: &str = "Find the standing orders in some messages: rules and preferences that should keep holding. \
A question or a request for one task is none. Copy each word for word, one on each line, and write nothing else:
ORDER: \"a rule or preference that should keep holding\"
REPLACE 2: \"a later order that contradicts standing order 2\"
WITHDRAW 2: \"the words that cancel standing order 2\"
If there is none, answer NONE.";

/// The most that a model is given to read, whatever its window.
const MAX_REQUEST_BYTES: usize = 150_000;
/// Each is looked for in all that people wrote.
const MAX_PICKS: usize = 100;

pub struct Material<'a> {
    pub purpose: &'a str,
    pub intent: &'a Intent,
    pub orders: &'a [Order],
    pub context: &'a [Message],
}

/// The request's text, within `room` bytes, and the number of the last message that it offers for sifting.
pub fn request(material: &Material<'_>, room: usize) -> (String, u64) {
    let room = room.min(MAX_REQUEST_BYTES).saturating_sub(SYSTEM.len());
    let orders = numbered(material.orders);
    let goals: String = material.intent.goals.iter().map(|g| format!("{}: \"{}\"\n", g.state.word(), g.text)).collect();
    let mut fresh = String::new();
    let mut offered = 0;
    for words in material.intent.words.iter().filter(|words| !words.sifted) {
        let entry = entry(words);
        if !fresh.is_empty() && fresh.len() + entry.len() > room / 2 {
            break;
        }
        fresh.push_str(&text::clip(&entry, room / 2));
        offered = words.number;
    }
    // Older words must be sifted first, or they would undo later ones.
    let offered = if material.intent.has_gap() { 0 } else { offered };
    let lists = format!("# Standing orders\n{orders}\n# Known goals\n{goals}\n# New messages from people\n{fresh}");
    let story = summarise(material.context, room.saturating_sub(lists.len()));
    (format!("# The conversation\n{story}\n\n{lists}\nWrite the brief. Its purpose: {}", material.purpose), offered)
}

fn numbered(orders: &[Order]) -> String {
    (1..).zip(orders).map(|(n, order)| format!("{n}. \"{}\"\n", order.text)).collect()
}

pub(crate) fn entry(words: &UserMessage) -> String {
    format!("{}: {}\n", words.label(), words.text)
}

/// What a request of `room` bytes leaves for the messages to pick from.
pub(crate) fn room_for_words(room: usize, orders: &[Order]) -> usize {
    let room = room.min(MAX_REQUEST_BYTES);
    room.saturating_sub(PICKING.len() + numbered(orders).len()).max(room / 4)
}

pub fn picking_request(picking: &OrderPicking, words: &[UserMessage]) -> String {
    let messages: String = words.iter().map(entry).collect();
    format!("# Standing orders\n{}\n# Messages\n{}", numbered(&picking.orders), text::clip(&messages, picking.room))
}

/// `offered` holds the messages of the request.
pub(crate) fn read_picks(answer: &str, offered: &Intent, orders: &[Order]) -> Draft {
    let mut draft = Draft::default();
    let has_none = answer.trim_matches(|c: char| !c.is_alphanumeric()).eq_ignore_ascii_case("none");
    if has_none || draft.pick_all(answer, offered, orders) {
        draft.sifted = offered.words.last().map_or(0, |words| words.number);
    }
    draft
}

/// The opening, which is the goal or the last brief, and then as much of the end as fits.
fn summarise(context: &[Message], room: usize) -> String {
    let Some((opening, rest)) = context.split_first() else { return String::new() };
    let opening = opening.summary(room / 4);
    let mut left = room.saturating_sub(opening.len());
    let each = (left / rest.len().max(1)).max(400);
    let fitting = rest.iter().rev().map(|message| message.summary(each)).map_while(|told| {
        left = left.checked_sub(told.len() + 1)?;
        Some(told)
    });
    let mut story: Vec<_> = fitting.chain([opening]).collect();
    story.reverse();
    story.join("\n")
}

/// `None` for an answer that is no brief. `orders` and `offered` are those of the request.
pub fn read(answer: &str, intent: &Intent, orders: &[Order], offered: u64) -> Option<Draft> {
    let sections = sections(answer);
    if sections.iter().flatten().count() < 2 {
        return None;
    }
    let mut draft = Draft { prose: sections.map(Option::unwrap_or_default), ..Draft::default() };
    if draft.pick_all(&body(answer, "Quotes").unwrap_or_default(), intent, orders) {
        draft.sifted = offered;
    }
    Some(draft)
}

impl Draft {
    /// A model that misquotes or quotes nothing may have missed an order, and then this returns false.
    fn pick_all(&mut self, picks: &str, intent: &Intent, orders: &[Order]) -> bool {
        let taken: Vec<_> = picks.lines().take(MAX_PICKS).filter_map(|line| self.pick(line, intent, orders)).collect();
        !taken.is_empty() && picks.lines().count() <= MAX_PICKS && taken.iter().all(|taken| *taken)
    }

    /// Whether the line's pick was taken, or `None` if it holds none.
    fn pick(&mut self, line: &str, intent: &Intent, orders: &[Order]) -> Option<bool> {
        let (label, quote) = line.split_once(':')?;
        let label = label.trim_matches(['-', '*', ' ']).to_lowercase();
        let (verb, detail) = label.split_once(' ').unwrap_or((&label, ""));
        let known_goal = intent.goals.iter().find(|goal| quote.contains(&goal.text)).map(|goal| goal.text.clone());
        let found = intent.find(quote).filter(|(_, quote)| quote.chars().count() <= MAX_ORDER_CHARS);
        if verb == "goal" {
            let state =
                GoalState::ALL.into_iter().find(|state| detail.contains(state.word())).unwrap_or(GoalState::Open);
            let goal = found.map(|(_, quote)| quote).or(known_goal).map(|text| Goal { text, state });
            return Some(goal.map(|goal| self.goals.push(goal)).is_some());
        }
        if !["order", "replace", "withdraw"].contains(&verb) {
            return None;
        }
        if verb == "order" && orders.iter().any(|order| quote.contains(&order.text)) {
            return Some(true);
        }
        // Words that were sifted before are older than the orders in force, and may be ones that were withdrawn.
        let Some((words, quote)) = found.filter(|(words, _)| !words.sifted) else { return Some(false) };
        let earlier = detail.parse::<usize>().ok().and_then(|number| orders.get(number.checked_sub(1)?));
        self.orders.remove.extend(earlier.filter(|order| verb != "order" && words.may_replace(order)).cloned());
        let full = orders.len() + self.orders.add.len() >= MAX_ORDERS + self.orders.remove.len();
        if verb != "withdraw" && !full {
            self.orders.add.push(words.order(quote));
        }
        Some(verb == "withdraw" || !full)
    }
}

pub(super) fn sections(document: &str) -> [Option<String>; 5] {
    SECTIONS.map(|title| body(document, title))
}

/// What stands between the heading `title` and the next one.
fn body(document: &str, title: &str) -> Option<String> {
    let heading = |line: &str| {
        let bare = line.trim().trim_matches(['#', '*', ':', ' ']).replace('’', "'");
        let known = SECTIONS.iter().chain(&["Quotes"]).find(|known| known.eq_ignore_ascii_case(&bare));
        known.copied()
    };
    let mut lines = document.lines().skip_while(|line| heading(line) != Some(title));
    lines.next()?;
    Some(lines.take_while(|line| heading(line).is_none()).collect::<Vec<_>>().join("\n").trim().to_owned())
}
