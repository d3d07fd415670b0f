use baton_bot_core::job::{SchemaCheck, Verdict};
use baton_bot_core::ports::tools::Tools;
use serde_json::{Map, Value, json};

use super::Bench;

async fn verdict(schema: Value, answer: &str) -> Verdict {
    Bench::new().tools.check_schemas(&SchemaCheck { schemas: vec![schema], answer: Some(answer.into()) }).await
}

#[tokio::test]
async fn a_job_gives_its_result_or_its_refusal() {
    assert_eq!(verdict(json!({"type": "integer"}), "1").await, Verdict::Valid);
    let refused = verdict(json!({"type": "integer"}), "true").await;
    assert!(matches!(&refused, Verdict::Invalid(why) if why.contains("true is not of type")), "{refused:?}");
}

#[tokio::test]
async fn a_schema_that_would_take_for_ever_ends_at_the_limit() {
    let kind = |key: &str| json!({"type": "object", "properties": {"c": {"$ref": "#"}}, "required": [key]});
    let nested = format!("{}1{}", r#"{"c":"#.repeat(60), "}".repeat(60));
    let link = |n: u32| json!({"$ref": format!("#/$defs/d{n}")});
    let mut chain = Map::from_iter((0..60).map(|n| (format!("d{n}"), json!({"allOf": [link(n + 1), link(n + 1)]}))));
    chain.insert("d60".into(), json!({"type": "string"}));
    let (recursive, chained) = tokio::join!(
        verdict(json!({"anyOf": [kind("a"), kind("b")]}), &nested),
        verdict(json!({"$ref": "#/$defs/d0", "$defs": chain}), "1"),
    );
    for verdict in [recursive, chained] {
        assert!(matches!(&verdict, Verdict::Unchecked(why) if why.contains("more than 3 s")), "{verdict:?}");
    }
}
