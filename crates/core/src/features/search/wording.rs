//! Hits as a model reads them. Those of one session and day stand together, in the order in which they were said.

use jiff::tz::TimeZone;

use crate::base::ids::SessionId;
use crate::base::text;
use crate::types::search::{Hit, Source};

impl Hit {
    pub(super) fn day(&self, zone: &TimeZone) -> Option<String> {
        self.passage.at.filter(|at| at.0 > 0).map(|at| at.in_zone(zone).strftime("%F").to_string())
    }

    /// What is no person is in brackets, so that it cannot pass for one.
    pub(super) fn speaker(&self) -> String {
        match self.passage.source {
            Source::Person | Source::Overheard | Source::Reply => self.passage.who.clone(),
            Source::Report | Source::Note | Source::Tool => format!("({})", self.passage.who),
        }
    }

    pub(super) fn line(&self) -> String {
        format!("{}: {}", self.speaker(), text::line(&self.passage.text, usize::MAX))
    }
}

pub(super) struct Page<'a> {
    pub reader: &'a SessionId,
    pub zone: &'a TimeZone,
    /// Each line begins with the number that `around` takes.
    pub numbered: bool,
}

impl Page<'_> {
    /// As many of the best hits as `room` bytes hold, and how many those are.
    pub fn fill(&self, hits: &[Hit], mut room: usize) -> (String, usize) {
        let mut groups: Vec<(String, Vec<(usize, String)>)> = Vec::new();
        for hit in hits {
            let heading = self.heading(hit);
            let is_numbered = self.numbered && hit.session.is_some();
            let line = if is_numbered { format!("{} {}", hit.number, hit.line()) } else { hit.line() };
            let group = groups.iter().position(|(known, _)| *known == heading);
            let cost = line.len() + 1 + group.map_or(heading.len() + 1, |_| 0);
            let Some(left) = room.checked_sub(cost) else { continue };
            room = left;
            match group {
                Some(group) => groups[group].1.push((hit.number, line)),
                None => groups.push((heading, vec![(hit.number, line)])),
            }
        }
        let shown = groups.iter().map(|(_, lines)| lines.len()).sum();
        let mut lines = Vec::new();
        for (heading, mut group) in groups {
            group.sort();
            lines.push(heading);
            lines.extend(group.into_iter().map(|(_, line)| line));
        }
        (lines.join("\n"), shown)
    }

    /// `# 2027-01-04, #ops, session k3f9x2`.
    fn heading(&self, hit: &Hit) -> String {
        let session = match &hit.session {
            Some(session) if session == self.reader => "this session".into(),
            Some(session) => format!("session {}", session.short()),
            None => "notebook".into(),
        };
        let chat = (!hit.chat.is_empty()).then(|| text::line(&hit.chat, 40));
        format!("# {}", Vec::from_iter(hit.day(self.zone).into_iter().chain(chat).chain([session])).join(", "))
    }
}
