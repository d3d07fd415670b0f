//! Keeps `stored.schema.json` current, so that every change to what is stored shows in review.
//!
//! `UPDATE_EXPECT=1 cargo test -p baton-bot-core` rewrites it.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::access::Access;
use crate::actor::Actor;
use crate::effect::Effect;
use crate::place::Place;
use crate::record::FORMAT;
use crate::search::SessionRecord;
use crate::session::Session;
use crate::space::Space;
use crate::spending::SpendingRecord;
use crate::tasks::{TaskDetail, TaskRecord};
use crate::types::board::WaitingChat;

fn records_of<A: Actor<Input: JsonSchema, Event: JsonSchema> + JsonSchema>(generator: &mut SchemaGenerator) -> Value {
    json!({
        "input": generator.subschema_for::<A::Input>(),
        "event": generator.subschema_for::<A::Event>(),
        "snapshot": generator.subschema_for::<A>(),
    })
}

/// Without comments, which are no part of the format.
fn generate() -> String {
    let uncomment = RecursiveTransform(|schema: &mut Schema| drop(schema.remove("description")));
    let generator = &mut SchemaSettings::default().with_transform(uncomment).into_generator();
    let records = json!({
        "place": records_of::<Place>(generator),
        "session": records_of::<Session>(generator),
        "space": records_of::<Space>(generator),
        "access": records_of::<Access>(generator),
        "task": generator.subschema_for::<(TaskRecord, TaskDetail)>(),
        "waiting chat": generator.subschema_for::<WaitingChat>(),
        "spending": generator.subschema_for::<SpendingRecord>(),
        "listed session": generator.subschema_for::<SessionRecord>(),
        "effect": generator.subschema_for::<Effect>(),
    });
    let mut schema = json!({"format": FORMAT, "records": records, "$defs": generator.take_definitions(true)});
    // The order would otherwise depend on the features of serde_json that the build has.
    schema.sort_all_objects();
    format!("{schema:#}\n")
}

#[test]
fn the_committed_schema_describes_what_is_stored() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/stored.schema.json");
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        std::fs::write(path, generate()).unwrap();
    }
    let current = std::fs::read_to_string(path).unwrap() == generate();
    assert!(current, "what is stored has changed. If that is meant, run: UPDATE_EXPECT=1 cargo test -p baton-bot-core");
}
