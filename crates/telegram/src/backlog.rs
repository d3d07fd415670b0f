//! Holds back a chat whose album may still be arriving. Nothing marks an album's last member, and Telegram sends what
//! is not confirmed again, so its updates are left there until a poll shows no new member.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

const FULL_ALBUM: usize = 10;

#[derive(Default)]
pub struct Backlog {
    /// How many members each album had at the last poll, by chat and album.
    albums: BTreeMap<(i64, String), usize>,
    /// Updates that are stored, but lie behind one that is held and so cannot be confirmed.
    taken: BTreeSet<i64>,
}

pub struct Sorted {
    pub ready: Vec<Value>,
    /// Confirms all that comes before the first held update. Send it only once `ready` is stored.
    pub offset: Option<i32>,
    pub is_holding: bool,
}

impl Backlog {
    pub fn sort(&mut self, mut updates: Vec<Value>) -> Sorted {
        let next = updates.iter().rev().find_map(id).map(|last| last.saturating_add(1));
        updates.retain(|update| id(update).is_none_or(|id| !self.taken.contains(&id)));
        let mut albums = BTreeMap::new();
        for update in &updates {
            if let Some((chat, album)) = chat(update).zip(update["message"]["media_group_id"].as_str()) {
                *albums.entry((chat, album.to_owned())).or_default() += 1;
            }
        }
        let growing =
            albums.iter().filter(|(album, size)| **size < FULL_ALBUM && self.albums.get(*album) != Some(*size));
        let waiting: BTreeSet<i64> = growing.map(|((chat, _), _)| *chat).collect();
        self.albums = albums;

        let (held, ready): (Vec<_>, Vec<_>) =
            updates.into_iter().partition(|update| chat(update).is_some_and(|chat| waiting.contains(&chat)));
        let first_held = held.iter().find_map(id);
        self.taken.extend(ready.iter().filter_map(id));
        self.taken.retain(|id| first_held.is_some_and(|first| *id > first));
        Sorted { ready, offset: first_held.or(next).and_then(|id| id.try_into().ok()), is_holding: !held.is_empty() }
    }
}

fn id(update: &Value) -> Option<i64> {
    update["update_id"].as_i64()
}

fn chat(update: &Value) -> Option<i64> {
    update.get("message").unwrap_or(&update["edited_message"])["chat"]["id"].as_i64()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each update is its id, its chat and its album.
    fn sort(backlog: &mut Backlog, updates: &[(i64, i64, Option<&str>)]) -> (Vec<i64>, Option<i32>, bool) {
        let update = |(id, chat, album): &(i64, i64, Option<&str>)| json!({ "update_id": id, "message": { "chat": { "id": chat }, "media_group_id": album } });
        let Sorted { ready, offset, is_holding } = backlog.sort(updates.iter().map(update).collect());
        (ready.iter().filter_map(id).collect(), offset, is_holding)
    }

    #[test]
    fn an_album_holds_up_its_own_chat_alone_and_is_not_confirmed_until_it_stops_growing() {
        let backlog = &mut Backlog::default();
        let all = [(1, 8, None), (2, 7, Some("a")), (3, 8, None), (4, 7, Some("a")), (5, 7, None)];
        assert_eq!(sort(backlog, &all[..3]), (vec![1, 3], Some(2), true));
        assert_eq!(sort(backlog, &all[1..]), (vec![], Some(2), true));
        assert_eq!(sort(backlog, &all[1..]), (vec![2, 4, 5], Some(6), false));
        assert_eq!(sort(backlog, &[]), (vec![], None, false));
    }

    #[test]
    fn a_full_album_waits_for_nothing() {
        let album = Vec::from_iter((1..=10).map(|id| (id, 7, Some("a"))));
        assert_eq!(sort(&mut Backlog::default(), &album), (Vec::from_iter(1..=10), Some(11), false));
    }
}
