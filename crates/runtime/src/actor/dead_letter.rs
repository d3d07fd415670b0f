//! An input that its actor cannot take is kept for admins. Its chat is told, and whoever waits for it is answered.

use std::collections::BTreeMap;

use baton_bot_core::access::{self, DeadLetter, Resend};
use baton_bot_core::delegation::{Ending, Outcome};
use baton_bot_core::effect::{Envelope, ReplyTo};
use baton_bot_core::ids::{ActorId, SessionId};
use baton_bot_core::place::{self, SessionUpdate};
use baton_bot_core::post::Post;
use baton_bot_core::time::Time;
use baton_bot_core::{session, text};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

/// Every process reads the access list, which holds the dead letters.
const MAX_KEPT_BYTES: usize = 32_000;
/// In every envelope that is made here.
const MARK: &str = "kept as a dead letter";

/// An actor that cannot take such an input would make dead letters without end.
pub(crate) fn is_about_a_dead_letter(input: &str) -> bool {
    input.contains(MARK)
}

/// What takes the place of an input. `cause` names the record and its fault.
pub(crate) fn envelopes(receiver: &ActorId, input: &str, cause: &str, now: Time) -> Vec<Envelope> {
    let outline = Outline::of(input.split_once(':').map_or(input, |(_format, json)| json));
    let person = match outline.field("asker") {
        Some(ReplyTo::Person(place)) => Some(place),
        _ => None,
    };
    let chat = receiver.place().or_else(|| Some(receiver.session()?.birthplace())).or(person);
    let mut envelopes = vec![Envelope::Access(access::Input::Undeliverable(DeadLetter {
        place: chat.clone().unwrap_or_default(),
        why: format!("{MARK}: {cause}"),
        text: text::clip(input, MAX_KEPT_BYTES).into_owned(),
        at: now,
        again: (input.len() <= MAX_KEPT_BYTES).then(|| Resend::Input(receiver.clone())),
    }))];
    let notice = Post::failure(format!(
        "I could not take in a message or an update here. It is {MARK} for the admins. If you sent something that got no \
         answer, send it again."
    ));
    envelopes.extend(match receiver.session() {
        Some(session) => Some(from_session(session, SessionUpdate::Post(notice))),
        None => chat.map(|chat| Envelope::Place(chat, place::Input::Post(notice))),
    });
    envelopes.extend(answers(receiver.session(), &outline));
    envelopes
}

/// `session` is the one that sent or was to get the input.
fn answers(session: Option<SessionId>, outline: &Outline<'_>) -> Vec<Envelope> {
    let why = format!("A message about it could not be read, and is {MARK}.");
    let failed_call =
        |session, call| Envelope::Session(session, session::Input::Answered { call, answer: Err(why.clone()) });
    if let Some(ReplyTo::Call(session, call)) = outline.field("asker") {
        return vec![failed_call(session, call)];
    }
    if let Some(update) = outline.fields.get("note").filter(|_| outline.variant == "from") {
        return answers(outline.field("session"), &Outline::of(update.get()));
    }
    let Some(session) = session else { return Vec::new() };
    match (outline.variant.as_str(), outline.field("call").or_else(|| outline.field("answers"))) {
        ("ask" | "decided", Some(call)) => {
            vec![Envelope::Session(session, session::Input::Decided { call, refusal: Some(why) })]
        }
        (_, Some(call)) => vec![failed_call(session, call)],
        // Without these a child would never begin, or never end.
        ("open" | "go" | "reopen" | "halt" | "ended", None) if session.is_child() => vec![
            from_session(session.clone(), SessionUpdate::Ended(Outcome::new(Ending::Failed, &why))),
            Envelope::Session(session, session::Input::Halt { ending: Ending::Failed, why }),
        ],
        _ => Vec::new(),
    }
}

/// A session's birthplace passes this on if the session has moved.
fn from_session(session: SessionId, update: SessionUpdate) -> Envelope {
    Envelope::Place(session.birthplace(), place::Input::From { session, note: update })
}

/// As much of an enum's JSON as can be read, however wrong or deep the rest is.
#[derive(Default)]
struct Outline<'a> {
    variant: String,
    fields: BTreeMap<String, &'a RawValue>,
}

impl<'a> Outline<'a> {
    fn of(json: &'a str) -> Self {
        let object = |json| serde_json::from_str::<BTreeMap<String, &RawValue>>(json).unwrap_or_default();
        match object(json).pop_first() {
            Some((variant, content)) => Outline { variant, fields: object(content.get()) },
            None => Outline { variant: serde_json::from_str(json).unwrap_or_default(), ..Outline::default() },
        }
    }

    fn field<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.fields.get(name)?.get()).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHILD: &str = "gram/ana//family/child";

    #[test]
    fn whoever_waits_is_answered() {
        let deep = "[".repeat(500) + &"]".repeat(500);
        let asker = format!(r#""asker":{{"call":["{CHILD}",7]}}"#);
        let from_child = |update: &str| format!(r#"{{"from":{{"session":"{CHILD}","note":{update}}}}}"#);
        let child = &format!("session/{CHILD}");
        let failed = r#"{"answered":{"call":7,"answer":{"Err""#;
        let refused = r#"{"decided":{"call":7,"refusal":"A"#;
        let ended = [r#""note":{"ended""#, r#"{"halt""#];
        for (receiver, input, expected) in [
            ("place/gram/ana", from_child(&format!(r#"{{"delegate":{{"tasks":{deep},{asker}}}}}"#)), &[failed][..]),
            ("place/gram/ana", from_child(r#"{"ask":{"call":7}}"#), &[refused]),
            ("place/gram/ana", from_child(r#"{"ended":5}"#), &ended),
            ("place/gram/ana", from_child(r#"{"progress":5}"#), &[]),
            ("place/gram/ana", "garbage".into(), &[]),
            (child, r#"{"answered":{"call":7}}"#.into(), &[failed]),
            (child, r#"{"started":{"answers":7}}"#.into(), &[failed]),
            (child, r#"{"decided":{"call":7,"refusal":5}}"#.into(), &[refused]),
            (child, r#"{"open":{}}"#.into(), &ended),
        ] {
            let sent = envelopes(&ActorId::new(receiver), &format!("1:{input}"), "why", Time(0));
            let sent: Vec<_> = sent.iter().map(|envelope| envelope.seal().1).collect();
            assert!(sent.iter().all(|input| is_about_a_dead_letter(input)));
            assert_eq!(sent.len(), 2 + expected.len(), "{input}: {sent:?}");
            assert!(sent[2..].iter().zip(expected).all(|(sent, expected)| sent.contains(expected)), "{sent:?}");
        }
    }
}
