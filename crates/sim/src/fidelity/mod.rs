//! Measures what survives a chain of handoffs into a small window, beside two simpler ways to shorten a session.

mod story;

use std::collections::BTreeMap;

use baton_bot_core::brief::draft;
use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::models::{Failure, ModelError, Reply, Request};
use baton_bot_core::transcript::Message;

use self::story::{Exchange, Fact, Story};
pub use self::story::{KINDS, Kind};
use crate::desk::{Answer, Ask};
use crate::on_virtual_time;
use crate::script::Chat;

const WORKING_TOKENS: u64 = 8_192;
const RECEIVING_TOKENS: u64 = 5_000;
/// What the baselines may keep: all of the receiver's window that is left for messages.
const BASELINE_BYTES: usize = 7_000;
const SUMMARISE: &str =
    "Summarise this conversation for an agent that will continue it. Keep everything that it needs.";

/// The model that writes briefs and summaries. `None` is a failure, and so is having no model.
pub type Author<'a> = &'a dyn Fn(&Request) -> Option<Reply>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// In the receiver's context, or in the result of one `recall` of the fact's subject.
    ContextOrRecall,
    Context,
    LastTurns,
    Summary,
}

/// Facts that survived, and facts that were planted, by number of handoffs.
pub type Tally = BTreeMap<(usize, Method, Kind), (usize, usize)>;

pub fn measure(tally: &mut Tally, seed: u64, handoffs: usize, author: Author<'_>) {
    let mut story = Story::new(seed);
    let stretches: Vec<_> = (0..handoffs).map(|_| story.stretch()).collect();
    let mut count = |method, fact: &Fact, survived: bool| {
        let (kept, planted) = tally.entry((handoffs, method, fact.kind)).or_default();
        (*kept, *planted) = (*kept + usize::from(survived), *planted + 1);
    };
    let (context, recalled) = on_virtual_time(hand_off(&stretches, &story.facts, author));
    let (last_turns, summary) = (last_turns(&stretches), summary(&stretches, author));
    for (fact, recalled) in story.facts.iter().zip(recalled) {
        let holds = |text: &str| text.contains(&fact.words);
        count(Method::Context, fact, holds(&context));
        count(Method::ContextOrRecall, fact, holds(&context) || holds(&recalled));
        count(Method::LastTurns, fact, holds(&last_turns));
        summary.iter().for_each(|summary| count(Method::Summary, fact, holds(summary)));
    }
}

/// What the last receiver sees, and what it gets from a search for each fact.
async fn hand_off(stretches: &[Vec<Exchange>], facts: &[Fact], author: Author<'_>) -> (String, Vec<String>) {
    let mut chat = Chat::start(|settings| {
        for (name, tokens) in [("main", WORKING_TOKENS), ("small", RECEIVING_TOKENS)] {
            settings.models.entry(ModelName::new(name)).and_modify(|model| model.context_tokens = tokens);
        }
    })
    .await;
    for (number, stretch) in stretches.iter().enumerate() {
        say(&mut chat, "ana: /model main", author).await;
        for (nth, exchange) in stretch.iter().enumerate() {
            say(&mut chat, &format!("ana: {}", exchange.said), author).await;
            if let Some(file) = &exchange.file {
                let path = format!("{number}-{nth}.log");
                say(
                    &mut chat,
                    &format!("file gram_ana/work/{path}: {file}\nmodel: → read_file {{\"path\": \"{path}\"}}"),
                    author,
                )
                .await;
            }
            say(&mut chat, &format!("model: {}", exchange.answer), author).await;
        }
        say(&mut chat, "ana: /handoff small", author).await;
        say(&mut chat, "model: I have taken over.", author).await;
    }
    say(&mut chat, "ana: Go on.", author).await;
    let request = open_request(&chat);
    let context =
        [request.system].into_iter().chain(request.messages.iter().map(|message| message.summary(usize::MAX)));
    let (context, mut recalled) = (context.collect(), Vec::new());
    for fact in facts {
        say(&mut chat, &format!("model: → recall {{\"query\": \"{}\"}}", fact.subject), &|_| None).await;
        recalled.push(open_request(&chat).messages.last().map(|result| result.summary(usize::MAX)).unwrap_or_default());
    }
    (context, recalled)
}

/// Plays some lines, and then has `author` write every brief that they call for.
async fn say(chat: &mut Chat, lines: &str, author: Author<'_>) {
    chat.play(lines).await;
    while let Some(call) = chat.stage.desk.calls().pop().filter(|call| call.is_open())
        && let Ask::Model(request) = &*call.ask
        && request.system == draft::SYSTEM
    {
        call.answer(Answer::Whole(
            author(request).ok_or(ModelError { kind: Failure::Unavailable, cause: "down".into() }),
        ));
        chat.play("-- wait 1s").await;
    }
}

fn open_request(chat: &Chat) -> Request {
    match chat.stage.desk.calls().pop().as_ref().map(|call| &*call.ask) {
        Some(Ask::Model(request)) => request.clone(),
        _ => panic!("the receiver should have been asked"),
    }
}

fn transcript(stretch: &[Exchange]) -> String {
    let tell = |turn: &Exchange| {
        format!("user: {}\n{}\nassistant: {}\n", turn.said, turn.file.as_deref().unwrap_or_default(), turn.answer)
    };
    stretch.iter().map(tell).collect()
}

fn last_turns(stretches: &[Vec<Exchange>]) -> String {
    let all: String = stretches.iter().map(|stretch| transcript(stretch)).collect();
    all[all.ceil_char_boundary(all.len().saturating_sub(BASELINE_BYTES))..].to_owned()
}

fn summary(stretches: &[Vec<Exchange>], author: Author<'_>) -> Option<String> {
    stretches.iter().try_fold(String::new(), |so_far, stretch| {
        let request = Request {
            model: ModelName::default(),
            system: SUMMARISE.into(),
            tools: Vec::new(),
            messages: vec![Message::user(format!("{so_far}\n{}\nWrite the summary.", transcript(stretch)))],
            cache_key: String::new(),
            urgent: true,
            impatient: false,
            after_outage: false,
        };
        author(&request).map(|reply| reply.message.text)
    })
}
