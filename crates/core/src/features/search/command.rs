//! `/recall`: people search as the model does, and get links.

use crate::base::ids::{PlaceId, SpaceId};
use crate::base::scanner::Scanner;
use crate::base::text;
use crate::features::seeing::read_chat::read_time;
use crate::state::place::Place;
use crate::step::actor::{Context, Step};
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::job::Job;
use crate::types::person::Requester;
use crate::types::post::Post;
use crate::types::search::{Found, Hit, Reader, Search, SearchFilter};

/// As many as a phone's screen holds.
const SHOWN: usize = 6;
const MAX_CHARS: usize = 600;
const MAX_WORDS: usize = 100;

#[derive(Default)]
pub(crate) struct Recall {
    words: Vec<String>,
    person: Option<String>,
    chat: Option<String>,
    since: Option<String>,
    before: Option<String>,
}

impl Command for Recall {
    const NAME: &str = "recall";
    const SUMMARY: &str = "Search what was said here and in your team's chats";
    const FORMS: &[(&str, &str)] = &[
        ("WORDS", "messages, results, briefs and notes with those words"),
        ("WORDS person=NAME chat=NAME", "only by that person, or in that chat"),
        ("WORDS since=2027-01-01 before=2027-02-01", "only in that time"),
    ];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        if words.is_empty() {
            return Err("What should I look for?".into());
        }
        let mut recall = Recall::default();
        while !words.is_empty() && recall.words.len() < MAX_WORDS {
            match words.option(&["person", "chat", "since", "before"]) {
                Some(("person", name)) => recall.person = Some(name.into()),
                Some(("chat", name)) => recall.chat = Some(name.into()),
                Some(("since", time)) => recall.since = Some(time.into()),
                Some((_, time)) => recall.before = Some(time.into()),
                None => recall.words.extend(words.next().map(str::to_owned)),
            }
        }
        Ok(recall)
    }

    fn run(self, place: &mut Step<'_, Place>, Invocation { by, .. }: Invocation) -> Result<Response, String> {
        let zone = place.cx.zone_of(&by);
        let time = |typed: Option<String>| {
            let mistake = |typed: &str| format!("“{}” is no date. Write it as 2027-01-31.", text::inline(typed, 40));
            typed.map(|typed| read_time(&typed, &zone).map_err(|_| mistake(&typed))).transpose()
        };
        let Recall { words, person, chat, since, before } = self;
        let filter = SearchFilter { person, chat, since: time(since)?, before: time(before)? };
        place.effect(Job::Recall(Search {
            chats: place.cx.searched_from(&place.here, place.group),
            query: words.join(" "),
            filter,
            max_bytes: SHOWN * MAX_CHARS,
            reader: Reader::Person(by),
            ..Search::default()
        }));
        Ok(Response::Deferred)
    }
}

impl Context<'_> {
    /// The chats that a search from this place covers. A direct chat is in no team.
    pub fn searched_from(&self, place: &PlaceId, group: bool) -> Vec<SpaceId> {
        let mut chats = self.team_of(place);
        let own = chats.remove(0);
        chats.retain(|chat| group && *chat != own);
        [own].into_iter().chain(chats).collect()
    }
}

impl Step<'_, Place> {
    pub(crate) fn recalled_for(&mut self, by: &Requester, found: Result<Found, String>) {
        let post = match found {
            Ok(found) if found.hits.is_empty() => Post::notice("🔎 Nothing matches. Try other words."),
            Ok(found) => {
                let hits = found.hits.iter().take(SHOWN).map(|hit| self.quote_hit(hit, by));
                let more = found.has_more || found.hits.len() > SHOWN;
                let more = more.then(|| "More matched. Add words, `person=NAME` or `since=DATE`.".to_owned());
                Post::notice(Vec::from_iter(hits.chain(more)).join("\n\n"))
            }
            Err(why) => Post::failure(format!("The search failed: {}", text::inline(&why, 200))),
        };
        self.post(&by.place, post);
    }

    fn quote_hit(&self, hit: &Hit, reader: &Requester) -> String {
        let is_plain = |link: &&String| link.starts_with("https://") && !link.contains([' ', '(', ')', '<', '>']);
        let is_resumable = |id| !self.group && self.session() != Some(id);
        let way_there = match (hit.link.as_ref().filter(is_plain), &hit.session) {
            (Some(link), _) => Some(format!("[open]({link})")),
            (None, Some(session)) if is_resumable(session) => Some(format!("`/resume {}`", session.short())),
            (None, _) => None,
        };
        let label = [
            Some(format!("**{}**", text::inline(&hit.speaker(), 64))),
            (!hit.chat.is_empty()).then(|| text::inline(&hit.chat, 40)),
            hit.day(&self.cx.zone_of(reader)),
            way_there,
        ];
        let label = Vec::from_iter(label.into_iter().flatten()).join(" · ");
        format!("{label}\n> {}", text::inline(&hit.passage.text, MAX_CHARS))
    }
}
