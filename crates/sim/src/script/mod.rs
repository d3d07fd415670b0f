//! Tests that read like the chat that they check. Each line is `WHO: WHAT`, and everything settles before the next.
//!
//! | Line | Means |
//! | --- | --- |
//! | `ana: TEXT`, `bob in team/7: /stop` | a message or command; see `people` for places and other verbs |
//! | `model: TEXT` | answers the open request of a chat; so do `child GOAL`, `author` (of a brief), `picker` (of orders), `agent` and `shell` |
//! | `model: → TOOL {JSON}`, `✗ CAUSE`, `TEXT ✂`, `TEXT …` | calls tools, fails (`overflow`, `away` and `no credit` are kinds of their own), is cut off, streams |
//! | `model sees: P`, `model lacks: P`, `model is idle` | checks that request, or that there is none |
//! | `posted: P`, `posted in team: P` | a new message matches; it is then ticked off |
//! | `edited: P` | a message has been edited to match |
//! | `shown: P`, `never posted: P`, `silence` | a card or draft matches; nothing ever did; nothing is left to tick off |
//! | `file PATH: TEXT`, `file PATH has: P`, `file PATH lacks: P` | writes or checks a file under `SPACE/` |
//! | `store lacks: P` | no record of any actor matches |
//! | `-- crash`, `-- wait 5m`, `-- down 5m` | kills and restarts; lets time pass; both |
//! | `-- gram closes`, `-- gram opens` | restarts without that platform, as if it were a terminal; with it again |
//! | `-- the disk takes 5s` | to read a new session's files |
//! | `-- the platform fails: FAULT, …` | `down`, `busy`, `lost`, `closed`, `blocked`, or `moved CHAT` |
//!
//! In a pattern `…` stands for any text. `\n` is a line break, and `$CODE` what the last pattern's `$CODE` matched.

mod answers;
pub(crate) mod people;
mod replay;

use std::collections::BTreeSet;
use std::time::Duration;

use baton_bot_core::ids::{AdapterId, ChatId, MessageId, PlaceId};
use baton_bot_core::ports::adapter::SendError;
use baton_bot_core::ports::store::Store;
use baton_bot_core::settings::{Presence, Settings};
use baton_bot_runtime::Runtime;
use baton_bot_store::ManagedStore;

use crate::platform::Posted;
use crate::stage::{LEASE, Stage, usual_settings};
use crate::{lock, on_virtual_time, snapshots};

/// Long enough for everything that needs no answer from the test.
const SETTLE: Duration = Duration::from_secs(1);

type Checked = Result<(), String>;

pub fn play(script: &str) {
    play_with(|_| {}, script);
}

pub fn play_with(configure: impl FnOnce(&mut Settings), script: &str) {
    on_virtual_time(async {
        let mut chat = Chat::start(configure).await;
        chat.play(script).await;
        let unfaithful = snapshots::unfaithful(&chat.stage.store).await;
        assert!(unfaithful.is_empty(), "a snapshot differs from a replay: {unfaithful:?}");
        let misrecorded = snapshots::misrecorded(&chat.stage.store).await;
        assert!(misrecorded.is_empty(), "a record differs from its journal: {misrecorded:?}");
    });
}

pub struct Chat {
    pub stage: Stage,
    pub runtime: Option<Runtime>,
    starts: u64,
    events: u64,
    ticked: BTreeSet<(PlaceId, MessageId)>,
    code: String,
}

impl Chat {
    pub async fn start(configure: impl FnOnce(&mut Settings)) -> Chat {
        let mut settings = usual_settings();
        configure(&mut settings);
        let mut chat = Chat::on(Stage::new(settings));
        chat.restart(Duration::ZERO).await;
        chat
    }

    fn on(stage: Stage) -> Chat {
        Chat { stage, runtime: None, starts: 0, events: 0, ticked: BTreeSet::new(), code: String::new() }
    }

    pub async fn play(&mut self, script: &str) {
        for line in script.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (who, what) = line.split_once(':').unwrap_or((line, ""));
            if let Err(problem) = self.act(&who.split_whitespace().collect::<Vec<_>>(), what.trim()).await {
                let posts: Vec<_> =
                    self.posts().iter().map(|post| format!("  [{}] {:.400}", post.place, post.text)).collect();
                panic!("\n{line:.300}\n{problem}\n\nposted so far:\n{}\n", posts.join("\n"));
            }
        }
    }

    async fn act(&mut self, who: &[&str], pattern: &str) -> Checked {
        let what = &pattern.replace("$CODE", &self.code);
        let text = &what.replace("\\n", "\n");
        match who {
            ["posted", place @ ..] => return self.tick_off(place, &pattern.replace("\\n", "\n")),
            ["shown"] => {
                return expect(
                    self.posts().iter().any(|post| post.provisional && matches(text, &post.text)),
                    "it is not shown",
                );
            }
            ["edited"] => return self.find_edit(text),
            ["never", "posted"] => {
                return expect(!self.posts().iter().any(|post| matches(text, &post.text)), "it was posted");
            }
            ["silence"] => return expect(self.unticked().is_empty(), "something else was posted"),
            ["file", path, verb] => {
                return check(verb, text, lock(&self.stage.disk.files).get(*path).map_or("", String::as_str));
            }
            ["file", path] => drop(lock(&self.stage.disk.files).insert((*path).into(), text.clone())),
            ["store", verb] => return check(verb, text, &self.stored().await),
            ["--", "crash"] => self.restart(Duration::ZERO).await,
            ["--", platform, verb @ ("closes" | "opens")] => {
                let presence = if *verb == "closes" { Presence::Closed } else { Presence::Open };
                let platform = self.stage.settings.platforms.get_mut(&AdapterId::new(*platform));
                platform.ok_or("there is no such platform")?.presence = presence;
                self.restart(Duration::ZERO).await;
                if presence == Presence::Open {
                    self.runtime.iter().for_each(|runtime| runtime.reopen(&people::place("ana")));
                }
                tokio::time::sleep(LEASE * 2).await;
            }
            ["--", "down", span] => self.restart(duration(span)?).await,
            ["--", "wait", span] => tokio::time::sleep(duration(span)?).await,
            ["--", "the", "disk", "takes", span] => *lock(&self.stage.disk.delay) = duration(span)?,
            ["--", "the", "platform", "fails"] => {
                self.stage.platforms.iter().for_each(|p| p.state().faults = text.split(", ").map(fault).collect())
            }
            ["model" | "child" | "author" | "picker" | "agent" | "shell", ..] => {
                answers::act(&self.stage.desk, who, what)?
            }
            // The next part follows at once.
            [_, "attaches-more", ..] => return self.person(who, text),
            [_, "begins", ..] => {
                self.person(who, text)?;
                tokio::time::sleep(Duration::from_millis(100)).await;
                return Ok(());
            }
            _ => self.person(who, text)?,
        }
        tokio::time::sleep(SETTLE).await;
        Ok(())
    }

    /// The new process has the stage's settings as they are now.
    pub async fn restart(&mut self, downtime: Duration) {
        self.runtime = None;
        tokio::time::sleep(downtime + Duration::from_millis(1)).await;
        self.starts += 1;
        self.runtime = Some(Runtime::start(self.stage.parts("only", self.starts)));
    }

    pub fn posts(&self) -> Vec<Posted> {
        self.stage.platforms.iter().flat_map(|platform| platform.state().posts.clone()).collect()
    }

    fn unticked(&self) -> Vec<Posted> {
        self.posts()
            .into_iter()
            .filter(|post| !post.provisional && !self.ticked.contains(&(post.place.clone(), post.id.clone())))
            .collect()
    }

    fn tick_off(&mut self, place: &[&str], pattern: &str) -> Checked {
        let place = place.last().map(|name| people::place(name));
        let wanted = |post: &Posted| {
            place.as_ref().is_none_or(|place| post.place == *place)
                && matches(&pattern.replace("$CODE", "…"), &post.text)
        };
        let post = self.unticked().into_iter().find(wanted).ok_or("no new message matches")?;
        if let Some((before, _)) = pattern.split_once("$CODE") {
            let lead = before.rsplit('…').next().unwrap_or_default();
            let after = post.text.split_once(lead).map_or("", |(_, after)| after);
            self.code = after.chars().take_while(char::is_ascii_alphanumeric).collect();
        }
        self.ticked.insert((post.place, post.id));
        Ok(())
    }

    fn find_edit(&self, pattern: &str) -> Checked {
        let old = Vec::from_iter(self.stage.platforms.iter().flat_map(|platform| platform.state().replaced.clone()));
        let was_edited = |post: &Posted| old.iter().any(|old| (&old.place, &old.id) == (&post.place, &post.id));
        expect(self.posts().iter().any(|post| was_edited(post) && matches(pattern, &post.text)), "no edit matches")
    }

    async fn stored(&self) -> String {
        let mut all = String::new();
        for actor in self.stage.store.actors("").await.unwrap_or_default() {
            all.push_str(&format!("{:?}\n", self.stage.store.dump(&actor).await));
        }
        all
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    pattern.split('…').try_fold(text, |rest, piece| rest.split_once(piece).map(|(_, after)| after)).is_some()
}

fn expect(holds: bool, otherwise: &str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn check(verb: &str, pattern: &str, text: &str) -> Checked {
    match verb {
        "has" | "sees" => expect(matches(pattern, text), &format!("it is not in:\n{text}")),
        "lacks" => expect(!matches(pattern, text), &format!("it is in:\n{text}")),
        _ => Err(format!("scripts have no verb {verb}")),
    }
}

fn duration(span: &str) -> Result<Duration, String> {
    let (number, unit) = span.split_at(span.len() - 1);
    let unit = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)].into_iter().find(|(name, _)| *name == unit);
    let seconds = number.parse::<u64>().ok().zip(unit).map(|(number, (_, seconds))| number * seconds);
    seconds.map(Duration::from_secs).ok_or_else(|| format!("{span} is no length of time"))
}

fn fault(name: &str) -> SendError {
    match name {
        "down" => SendError::Failed("502".into()),
        "busy" => SendError::RateLimited(Duration::from_secs(30)),
        "lost" => SendError::Unknown("the line dropped".into()),
        "closed" => SendError::ThreadClosed,
        "blocked" => SendError::Refused("the bot was blocked".into()),
        moved => SendError::Moved(ChatId::new(moved.strip_prefix("moved ").expect("a fault that scripts know"))),
    }
}
