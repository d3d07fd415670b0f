use serde_json::{Value, json};

use super::*;
use crate::message::tests::{message, reader};

/// The messages are numbered from 1.
fn events(batch: &[Value]) -> Vec<Incoming> {
    let update = |(id, fields): (u32, &Value)| {
        let mut message = message(fields.clone());
        message["message_id"] = id.into();
        json!({ "message": message })
    };
    reader().events(&Vec::from_iter((1..).zip(batch).map(update)))
}

fn messages(batch: &[Value]) -> Vec<Said> {
    let said = |event: Incoming| if let Body::Message(said) = event.body { said } else { panic!("{event:?}") };
    events(batch).into_iter().map(said).collect()
}

fn forwarded(mut fields: Value) -> Value {
    fields["forward_origin"] = json!({ "type": "hidden_user", "sender_user_name": "X", "date": 1 });
    fields
}

fn text(text: &str) -> Value {
    json!({ "text": text })
}

fn member(file: &str, caption: Option<&str>) -> Value {
    json!({ "media_group_id": "a", "document": { "file_id": file }, "caption": caption })
}

#[test]
fn forwards_join_their_comment_in_either_order_and_only_a_last_one_waits() {
    let (comment, one, two) = (text("sum up"), forwarded(text("one")), forwarded(text("two")));
    for (batch, id, more_follows) in [([&comment, &one, &two], "1", true), ([&one, &two, &comment], "3", false)] {
        let batch = batch.map(Value::clone);
        let [said] = messages(&batch).try_into().unwrap();
        assert_eq!((&*said.text, said.id.as_str(), said.more_follows), ("sum up", id, more_follows));
        assert_eq!(Vec::from_iter(said.shared.iter().map(|it| &it.text)), ["one", "two"]);
        assert_eq!(events(&batch)[0].key, "3");
    }
}

#[test]
fn a_forward_joins_no_second_comment_no_other_persons_and_none_from_another_time() {
    let shapes = |batch: &[Value]| Vec::from_iter(messages(batch).into_iter().map(|it| (it.text, it.shared.len())));
    let expected =
        |first, second| [("a".to_owned(), first), (String::from(if second == 0 { "b" } else { "" }), second)];
    let forward = forwarded(text("one"));
    assert_eq!(shapes(&[text("a"), text("b")]), expected(0, 0));
    assert_eq!(shapes(&[text("a"), forward.clone(), text("b")]), expected(1, 0));
    assert_eq!(shapes(&[json!({ "text": "a", "date": 90 }), forward.clone()]), expected(0, 1));
    assert_eq!(shapes(&[json!({ "text": "a", "from": { "id": 2 } }), forward.clone()]), expected(0, 1));
    assert_eq!(shapes(&[text("a"), json!({ "text": "b", "from": { "id": 2 } }), forward]), expected(1, 0));
}

#[test]
fn an_album_is_the_message_that_has_the_caption() {
    let mut captioned = member("b", Some("@our_bot compare"));
    captioned["caption_entities"] = json!([{ "type": "mention", "offset": 0, "length": 8 }]);
    let [said] = messages(&[member("a", None), captioned, member("c", None)]).try_into().unwrap();
    assert_eq!((&*said.text, said.mentions_us, said.id.as_str(), said.attachments.len()), ("compare", true, "2", 3));
}

#[test]
fn a_forwarded_album_is_one_shared_message() {
    let batch = [text("why?"), forwarded(member("a", None)), forwarded(member("b", Some("look")))];
    let [said] = messages(&batch).try_into().unwrap();
    let [shared] = said.shared.try_into().unwrap();
    assert_eq!((&*said.text, &*shared.text, shared.attachments.len()), ("why?", "look", 2));
}

#[test]
fn a_command_takes_its_albums_files_and_its_forwards() {
    let batch = [member("a", Some("the old one")), member("b", Some("/delegate compare")), forwarded(text("a claim"))];
    let [Incoming { body: Body::Command { line, quote, attachments }, .. }] = &events(&batch)[..] else { panic!() };
    assert_eq!((&**line, attachments.len()), ("delegate compare\nthe old one", 2));
    assert_eq!(quote.as_ref().map(|it| (&*it.author, &*it.text)), Some(("X", "a claim")));
}
