//! Joins what a person sent as one thing and Telegram delivers as several: an album, or forwards and their comment.

use std::collections::HashSet;
use std::time::Duration;

use baton_bot_core::ports::adapter::{Body, Incoming, Quote, Said};
use baton_bot_wire::words::fitting;

/// A client sends a comment and its forwards at once. After downtime, one batch holds messages that are hours apart.
const SENT_TOGETHER: Duration = Duration::from_secs(2);

pub struct Heard {
    pub event: Incoming,
    pub album: Option<String>,
    /// Once joined: its last part is one.
    pub is_forward: bool,
}

/// A joined event has the key of its last part. If a batch comes again and longer, a part is repeated and none is lost.
pub fn join(batch: impl Iterator<Item = Heard>) -> Vec<Incoming> {
    let mut seen = HashSet::new();
    let distinct = batch.filter(|it| seen.insert((it.event.place.clone(), it.event.key.clone())));
    let albums = join_where(distinct, |earlier, later| earlier.album.is_some() && earlier.album == later.album);
    let mut joined = join_where(albums, |earlier, later| {
        let gap = later.event.written.zip(earlier.event.written).map(|(later, earlier)| later.since(earlier));
        let has_comment = |it: &Heard| it.said().is_some_and(|said| !it.is_forward || is_comment(said));
        gap.is_some_and(|gap| gap <= SENT_TOGETHER) && !(has_comment(earlier) && has_comment(later))
    });

    let mut senders = HashSet::new();
    for Heard { event, is_forward, .. } in joined.iter_mut().rev() {
        if let Body::Message(said) = &mut event.body {
            let is_their_last = senders.insert((event.place.clone(), event.from.id.clone()));
            said.more_follows |= *is_forward && is_their_last;
            said.shared = fitting(std::mem::take(&mut said.shared));
        }
    }
    joined.into_iter().map(|heard| heard.event).collect()
}

/// One quote that holds both, under the first one's author.
pub fn followed_by(mut first: Quote, second: Quote) -> Quote {
    if first.author != second.author {
        first.text += &format!("\nShared from {}:", second.author);
    }
    first.text = lines(&first.text, &second.text);
    first.attachments.extend(second.attachments);
    first
}

/// Adds each message to its sender's previous one in that place, where the two belong together.
fn join_where(all: impl IntoIterator<Item = Heard>, belong: impl Fn(&Heard, &Heard) -> bool) -> Vec<Heard> {
    let mut joined = Vec::<Heard>::new();
    for later in all {
        let is_theirs = |it: &Heard| (&it.event.place, &it.event.from) == (&later.event.place, &later.event.from);
        match joined.iter_mut().rev().find(|it| it.said().is_some() && is_theirs(it)) {
            Some(earlier) if later.said().is_some() && belong(earlier, &later) => earlier.add(later),
            _ => joined.push(later),
        }
    }
    joined
}

impl Heard {
    fn said(&self) -> Option<&Said> {
        if let Body::Message(said) = &self.event.body { Some(said) } else { None }
    }

    fn add(&mut self, later: Heard) {
        let (Body::Message(said), Body::Message(more)) = (&mut self.event.body, later.event.body) else { return };
        if !is_comment(said) && is_comment(&more) || said.text.is_empty() && !more.text.is_empty() {
            (said.id, said.link, said.to_another) = (more.id, more.link, more.to_another);
        }
        // A command counts only at the start.
        said.text =
            if more.text.starts_with('/') { lines(&more.text, &said.text) } else { lines(&said.text, &more.text) };
        said.mentions_us |= more.mentions_us;
        said.to_another &= !said.mentions_us;
        said.quote = said.quote.take().or(more.quote);
        said.attachments.extend(more.attachments);
        said.more_follows = more.more_follows;
        said.shared.extend(more.shared);
        if self.album.is_some() && self.album == later.album {
            said.shared = Vec::from_iter(said.shared.drain(..).reduce(followed_by));
        }
        (self.event.key, self.event.written) = (later.event.key, later.event.written);
        (self.album, self.is_forward) = (later.album, later.is_forward);
    }
}

fn is_comment(said: &Said) -> bool {
    !said.text.is_empty() || said.mentions_us || !said.attachments.is_empty()
}

fn lines(first: &str, second: &str) -> String {
    format!("{first}\n{second}").trim().to_owned()
}

#[cfg(test)]
mod tests;
