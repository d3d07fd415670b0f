//! Who speaks, where and when. It is stored with each message, so that the prompt's prefix stands still.

use jiff::tz::TimeZone;

use crate::base::text;
use crate::base::time::Time;
use crate::step::actor::Context;
use crate::types::person::Requester;

impl Context<'_> {
    /// `[Ana in #ops, Mon 2027-01-04 09:00 Europe/Berlin]`.
    pub(crate) fn heading(&self, who: &Requester, at: Time) -> String {
        let chat = who.chat_name.as_deref().map(|name| format!(" in {}", plain_name(name))).unwrap_or_default();
        let zone = self.zone_of(who);
        format!("[{}{chat}, {} {}]", plain_name(&who.person.name), minute(at, &zone), zone_name(&zone))
    }
}

/// Parts a stored message into who spoke where, as its heading says, and the words after that.
pub(crate) fn split_heading(message: &str) -> Option<(&str, &str)> {
    let (heading, words) = message.strip_prefix('[')?.split_once(']')?;
    let (speaker, time) = heading.rsplit_once(", ")?;
    time.contains(':').then_some((speaker, words))
}

/// A name cannot end the brackets that it stands in.
pub(crate) fn plain_name(name: &str) -> String {
    text::line(&name.replace(['[', ']'], ""), 60)
}

pub(super) fn minute(at: Time, zone: &TimeZone) -> String {
    at.in_zone(zone).strftime("%a %F %R").to_string()
}

pub(super) fn zone_name(zone: &TimeZone) -> &str {
    zone.iana_name().unwrap_or("local time")
}
