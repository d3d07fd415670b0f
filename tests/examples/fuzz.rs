//! Feeds one of our parsers mutated inputs, under a cap on time and memory.
//!
//! `cargo run -p baton-bot-tests --example fuzz -- PARSER MINUTES [SEED]`. A panic, or an input that passes a cap, ends
//! the run, and that input is then in the file that was named at the start.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use baton_bot::config::{Config, Source};
use baton_bot_core::brief::Brief;
use baton_bot_core::command::COMMANDS;
use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::models::{Models, Request, Unwatched};
use baton_bot_core::settings::Budget;
use baton_bot_core::time::Time;
use baton_bot_core::transcript::Message;
use baton_bot_models::{ModelClients, ModelOptions, Provider};
use baton_bot_sim::on_virtual_time;
use baton_bot_sim::script::Chat;
use baton_bot_store::MemoryStore;
use clap::{Parser, ValueEnum};
use fastrand::Rng;
use rustix::process::{Resource, Rlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

const MAX_INPUT_BYTES: usize = 100_000;
const MAX_MEMORY_BYTES: u64 = 2 << 30;
/// Of processor time, in a debug build.
const MAX_SECONDS: u64 = 5;
/// Failed requests wait before their retry, so many are made at once.
const STREAMS_AT_ONCE: usize = 48;

const PIECES: &[&str] = &[
    " ",
    "\n",
    "\r\n",
    "\t",
    "\0",
    "\"",
    "'",
    "“",
    "\\",
    "`",
    "```",
    "*",
    "_",
    "#",
    "|",
    ">",
    "- ",
    "=",
    ":",
    ",",
    "[",
    "]",
    "](",
    "{",
    "}",
    "${",
    "é",
    "İ",
    "🦀",
    "\u{200d}",
    "\u{feff}",
    "0",
    "-1",
    "1e999",
    "18446744073709551616",
    "4294967295",
    "null",
    "true",
];
const TYPED: &str = r#"schedule cron "0 9 L,15W 2-11/3 MON#2" x
schedule at 2027-01-31 09:00 x
schedule every 90m x
schedule in 2 h x
schedule zone Europe/Paris
agents steer 1.2 --reopen x
notes card 1 done x
orders remove 1"#;
const BRIEF: &str = "# Handoff: x\n## Goal\nShip.\n## What Worked\n- a\n```\nb\n```\n## Next Steps\npassword: hunter2\n\
                     ## Quotes\nORDER: \"never push\"\nREPLACE 1: \"never push\"\nGOAL open: \"ship it\"\n";
const EVENTS: &[&str] = &[
    r#"{"choices":[{"delta":{"content":"<think>a</think>b<tool_call>{}</tool_call>","reasoning_content":"c"}}]}"#,
    r#"{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"name":"f","arguments":"{"}}]},"finish_reason":"stop"}],"usage":{"prompt_tokens":1,"cost":0.1}}"#,
    r#"{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","name":"f"}}"#,
    r#"{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a","thinking":"b"}}"#,
    r#"{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":1,"cache_read_input_tokens":1}}"#,
    r#"{"type":"response.output_item.done","item":{"type":"function_call","name":"f","arguments":"{}"}}"#,
    r#"{"type":"response.completed","response":{"usage":{"input_tokens":1}}}"#,
    r#"{"candidates":[{"content":{"parts":[{"text":"a","thoughtSignature":"s"},{"functionCall":{"name":"f"}}]},"finishReason":"STOP"}],"usageMetadata":{"candidatesTokenCount":1,"thoughtsTokenCount":1}}"#,
    r#"{"message":{"content":"a"},"done":true}"#,
];
const MANUAL: &[&str] = &[
    include_str!("../../README.md"),
    include_str!("../../docs/delegation.md"),
    include_str!("../../docs/models.md"),
    include_str!("../../docs/tools.md"),
    include_str!("../../docs/storage.md"),
    include_str!("../../docs/slack.md"),
];
const PLATFORMS: &str = "data_dir = 'data'\n[telegram]\ntoken = '1:a'\n[discord]\ntoken = 'a.b.c'\n\
                         [slack]\nbot_token = 'xoxb-a'\napp_token = 'xapp-a'\n";
const EXPORT: &str = include_str!("../fixtures/format-1.jsonl");

/// The processor's second at which the latest input began.
static BEGAN: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Target {
    Commands,
    Briefs,
    Streams,
    Splitter,
    Config,
    Imports,
}

#[derive(Parser)]
struct Options {
    parser: Target,
    /// Of processor time
    minutes: u64,
    #[arg(default_value_t = 1)]
    seed: u64,
}

struct Inputs {
    dice: Rng,
    samples: Vec<String>,
    file: PathBuf,
    count: u64,
}

fn processor_seconds() -> u64 {
    clock_gettime(ClockId::ProcessCPUTime).tv_sec.unsigned_abs()
}

fn samples(target: Target) -> Vec<String> {
    match target {
        Target::Commands => {
            let forms =
                COMMANDS.iter().flat_map(|spec| spec.forms.iter().map(|(form, _)| format!("{} {form}", spec.name)));
            forms.chain(TYPED.lines().map(str::to_owned)).collect()
        }
        Target::Briefs => vec![BRIEF.into()],
        Target::Streams => {
            let events = Vec::from_iter(EVENTS.iter().map(|event| format!("data: {event}\n\n")));
            events.windows(3).map(<[String]>::concat).chain([events.concat()]).collect()
        }
        Target::Splitter => MANUAL.iter().flat_map(|page| page.split("\n## ")).map(str::to_owned).collect(),
        Target::Config => {
            let blocks = MANUAL.iter().flat_map(|page| page.split("```toml\n").skip(1));
            blocks.filter_map(|block| block.split("```").next()).map(|block| format!("{PLATFORMS}{block}")).collect()
        }
        Target::Imports => vec![EXPORT.into()],
    }
}

impl Inputs {
    fn slice<'a>(&mut self, text: &'a str) -> (&'a str, &'a str, &'a str) {
        let start = text.floor_char_boundary(self.dice.usize(..=text.len()));
        let longest = [2, 12, 200][self.dice.usize(..3)];
        let end = text.ceil_char_boundary(start + self.dice.usize(..longest));
        (&text[..start], &text[start..end], &text[end..])
    }

    fn mutated(&mut self) -> String {
        let sample = |inputs: &mut Self| inputs.samples[inputs.dice.usize(..inputs.samples.len())].clone();
        let mut text = sample(self);
        for _ in 0..self.dice.usize(1..6) {
            let other = sample(self);
            let piece = PIECES[self.dice.usize(..PIECES.len())];
            let (before, middle, after) = self.slice(&text);
            let middle = match self.dice.u8(..40) {
                0 => middle.repeat(self.dice.usize(..MAX_INPUT_BYTES) / middle.len().max(1)),
                1 => piece.repeat(self.dice.usize(..MAX_INPUT_BYTES) / piece.len()),
                2..8 => String::new(),
                8..16 => self.slice(&other).1.to_owned(),
                16..26 => piece.to_owned(),
                _ => format!("{piece}{middle}"),
            };
            text = [before, &middle, after].concat();
        }
        text.truncate(text.floor_char_boundary(MAX_INPUT_BYTES.max(EXPORT.len() * 2)));
        text
    }

    fn batch(&mut self, size: usize) -> Result<Vec<String>> {
        let batch: Vec<_> = (0..size).map(|_| self.mutated()).collect();
        std::fs::write(&self.file, batch.join("\n=====\n"))?;
        self.count += size as u64;
        BEGAN.store(processor_seconds(), Ordering::Relaxed);
        Ok(batch)
    }

    fn one(&mut self) -> Result<String> {
        Ok(self.batch(1)?.concat())
    }
}

fn config(text: String) -> Option<Config> {
    let environment = [("HOME".to_owned(), "/nowhere".to_owned())].into_iter().collect();
    Config::read(&Source { path: Some("/nowhere/baton.toml".into()), text, environment, is_local: false }).ok()
}

/// Through the real core, so that what a parser accepts is also carried out.
async fn chat(inputs: &mut Inputs, script: impl Fn(&str) -> String) -> Result<()> {
    let mut chat = Chat::start(|settings| settings.budgets.space_day = Budget::default()).await;
    chat.play("ana: ship it, and never push\nmodel: Yes.").await;
    for _ in 0..20 {
        let input = inputs.one()?;
        chat.play(&script(&input.replace('\n', "\\n").replace('\r', " "))).await;
        drop(Brief::imported(File { name: "brief".into(), bytes: input.into_bytes() }));
    }
    Ok(())
}

async fn streams(inputs: &mut Inputs) -> Result<()> {
    let bodies = inputs.batch(STREAMS_AT_ONCE)?;
    let answer = move |uri: axum::http::Uri| {
        let index = uri.path().split('/').nth(1).and_then(|index| index.parse().ok()).unwrap_or(0);
        std::future::ready(bodies[index].clone())
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    let mut models = BTreeMap::new();
    for (index, provider) in (0..STREAMS_AT_ONCE).zip(Provider::ALL.into_iter().cycle()) {
        let options = ModelOptions::new(provider, "m", format!("http://{address}/{index}").parse()?);
        models.insert(ModelName::new(index.to_string()), options);
    }
    let clients = ModelClients::new(&models);
    let ask = async |model: &ModelName| {
        let request = Request {
            model: model.clone(),
            system: String::new(),
            tools: Vec::new(),
            messages: vec![Message::user("go")],
            cache_key: String::new(),
            urgent: true,
            impatient: true,
            after_outage: false,
        };
        drop(clients.complete(&request, &Unwatched).await);
    };
    futures::future::join_all(models.keys().map(ask)).await;
    Ok(())
}

fn round(target: Target, inputs: &mut Inputs, platforms: &Config) -> Result<()> {
    let real_time = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    match target {
        Target::Commands => on_virtual_time(chat(inputs, |line| format!("ana: /{line}")))?,
        Target::Briefs => {
            on_virtual_time(chat(inputs, |brief| format!("ana: /handoff purpose=x\nauthor: .\\n{brief}.")))?
        }
        Target::Streams => real_time()?.block_on(streams(inputs))?,
        Target::Splitter => {
            let markdown = inputs.one()?;
            let platform = &platforms.bots[inputs.dice.usize(..platforms.bots.len())];
            let parts = platform.render(&markdown);
            ensure!(parts.iter().all(|part| part.plain.chars().count() <= 4096), "a part is too long");
        }
        Target::Config => drop(config(inputs.one()?)),
        Target::Imports => {
            let store = MemoryStore::new(Time::default);
            drop(real_time()?.block_on(baton_bot_store::import(&store, inputs.one()?.as_bytes())));
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let Options { parser, minutes, seed } = Options::parse();
    baton_bot::prepare_process();
    setrlimit(Resource::As, Rlimit { current: Some(MAX_MEMORY_BYTES), maximum: Some(MAX_MEMORY_BYTES) })?;
    // The runtime would catch a step's panic.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::exit(1);
    }));
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(Duration::from_secs(1));
            assert!(processor_seconds() <= BEGAN.load(Ordering::Relaxed) + MAX_SECONDS, "an input takes too long");
        }
    });
    let file = std::env::temp_dir().join(format!("baton-fuzz-{}", std::process::id()));
    println!("The latest input is in {}", file.display());
    let platforms = config(PLATFORMS.into()).ok_or_else(|| anyhow::anyhow!("the platforms' config is wrong"))?;
    let mut inputs = Inputs { dice: Rng::with_seed(seed), samples: samples(parser), file, count: 0 };
    while processor_seconds() < minutes * 60 {
        round(parser, &mut inputs, &platforms)?;
    }
    println!("{parser:?}: {} inputs in {minutes} min, and none failed", inputs.count);
    Ok(std::fs::remove_file(&inputs.file)?)
}
