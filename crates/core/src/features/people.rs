//! Finds the person whom a command names.

use crate::base::ids::{AdapterId, PlaceId, UserId};
use crate::base::text;
use crate::state::place::Place;
use crate::step::actor::{Context, Step};
use crate::step::rights::AccessLevel;
use crate::types::incoming::Incoming;
use crate::types::inputs::access::AccessInput;
use crate::types::people::{Acquaintance, Mention, PeopleChange};
use crate::types::person::{Person, Requester};

/// What follows `start` in `text`, if that begins with it as whole words, in any case.
fn after<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(start.len())?;
    let is_whole = !start.is_empty() && !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    (is_whole && head.to_lowercase() == start.to_lowercase()).then(|| rest.trim_start_matches([',', ':']).trim_start())
}

impl Context<'_> {
    /// Whom `text` begins with, by a mention, an id or a name, and the rest of it.
    pub fn find_person<'t>(
        &self,
        text: &'t str,
        mentions: &[Mention],
        place: &PlaceId,
    ) -> Result<(Person, &'t str), String> {
        let mentioned =
            mentions.iter().filter_map(|mention| Some((mention.person.clone(), after(text, &mention.shown)?)));
        let mut found = Vec::from_iter(mentioned);
        if found.is_empty() {
            found = self.known_as(text.trim_start_matches('@'), &place.adapter.platform());
        }
        let shortest_rest = found.iter().map(|(_, rest)| rest.len()).min();
        found.retain(|(_, rest)| Some(rest.len()) == shortest_rest);
        let typed = text::inline(text.split_whitespace().next().unwrap_or_default(), 60);
        match found.first() {
            None => Err(format!("I do not know “{typed}”. Mention them, or have them say something to me here first.")),
            Some((first, _)) if found.iter().any(|(other, _)| other.id != first.id) => {
                Err(format!("Several people go by “{typed}”. Give their id."))
            }
            Some(only) => Ok(only.clone()),
        }
    }

    /// A name counts on this platform, and an id with its platform in front on any.
    fn known_as<'t>(&self, text: &'t str, platform: &AdapterId) -> Vec<(Person, &'t str)> {
        let paired = self.access.members.iter().map(|member| member.who.person.clone());
        let listed = self.settings.platforms.iter().flat_map(|(realm, rules)| {
            let person = |id: &String| Person {
                id: UserId { realm: realm.clone(), id: id.clone() },
                name: id.clone(),
                anonymous: false,
            };
            rules.admins.union(&rules.allow_users).map(person)
        });
        let silent = paired.chain(listed).map(|person| Acquaintance { person, handle: None });
        let mut found = Vec::new();
        for Acquaintance { person, handle } in self.access.people.known.iter().cloned().chain(silent) {
            let names =
                [&person.id.id, &person.name].into_iter().chain(&handle).filter(|_| person.id.realm == *platform);
            let rests = names.filter_map(|name| after(text, name)).chain(after(text, &person.id.to_string()));
            found.extend(rests.map(|rest| (person.clone(), rest)));
        }
        found
    }
}

impl Step<'_, Place> {
    /// Lets colleagues name whoever speaks to the bot in a group.
    pub(crate) fn get_to_know(&mut self, event: &Incoming) {
        let speaker = Acquaintance { person: event.from.clone(), handle: event.surroundings.handle.clone() };
        // A pressed button brings no handle.
        let is_it = |known: &Acquaintance| {
            known.person == speaker.person && (speaker.handle.is_none() || known.handle == speaker.handle)
        };
        if event.group && !event.from.anonymous && !self.cx.access.people.known.iter().any(is_it) {
            self.tell_access(AccessInput::People(PeopleChange::Met(speaker)));
        }
    }

    /// With the rights that they would have if they spoke here.
    pub(crate) fn as_member(&self, person: &Person) -> Requester {
        Requester { person: person.clone(), place: self.here.clone(), ..Requester::default() }
    }

    /// Why no work can be offered to this person here.
    pub(crate) fn check_colleague(&self, person: &Person) -> Result<(), String> {
        let name = text::inline(&person.name, 60);
        if !self.group {
            Err("What is in a direct chat is yours alone. `/handoff PURPOSE` writes a brief that you can pass on."
                .into())
        } else if person.id.realm != self.here.adapter.platform() {
            Err(format!("I cannot reach {name} in this chat. Name their account on this platform."))
        } else if self.cx.access_level(&self.as_member(person)) == AccessLevel::Stranger {
            Err(format!(
                "{name} is not let in, so nothing was offered. They can ask for that in a direct chat with me."
            ))
        } else {
            Ok(())
        }
    }
}
