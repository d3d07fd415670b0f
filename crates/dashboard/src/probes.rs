//! `/healthz`, `/readyz` and `/metrics`. They read only counters in memory, and tell nothing that anyone wrote.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use baton_bot_runtime::{Family, Health, Runtime, Sample};

const PROMETHEUS_TEXT: &str = "text/plain; version=0.0.4; charset=utf-8";

pub fn routes(runtime: Arc<Runtime>) -> Router {
    type Of = State<Arc<Runtime>>;
    Router::new()
        // A restart would not bring back a store or a platform, so this asks only that the one thread answers.
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(async |runtime: Of| readiness(&runtime.health())))
        .route("/metrics", get(async |runtime: Of| ([(CONTENT_TYPE, PROMETHEUS_TEXT)], metrics(&runtime.health()))))
        .with_state(runtime)
}

/// What keeps this replica from working.
pub fn troubles(health: &Health) -> Vec<String> {
    let halted = health.halted.iter().map(ToString::to_string);
    let store = (!health.store_reachable).then(|| "the store cannot be reached".to_owned());
    let away = health.receivers.iter().filter(|(_, connected)| !**connected);
    halted.chain(store).chain(away.map(|(adapter, _)| format!("{adapter} is not connected"))).collect()
}

fn readiness(health: &Health) -> (StatusCode, String) {
    match troubles(health).as_slice() {
        [] => (StatusCode::OK, "ready\n".into()),
        troubles => (StatusCode::SERVICE_UNAVAILABLE, troubles.join("\n") + "\n"),
    }
}

fn metrics(health: &Health) -> String {
    let plain = |value: u64| vec![Sample::new(&[], value as f64)];
    let receivers = health.receivers.iter();
    let receivers = receivers.map(|(adapter, up)| Sample::new(&[("adapter", adapter.as_str())], u8::from(*up).into()));
    let gauges = [
        ("build_info", "The version that runs", vec![Sample::new(&[("version", env!("CARGO_PKG_VERSION"))], 1.0)]),
        ("store_up", "Whether the store answers", plain(health.store_reachable.into())),
        ("receiver_up", "Whether a bot is connected, or stands by for another replica", receivers.collect()),
        ("actors_driven", "Sessions, places and spaces that have work here now", plain(health.actors_driven as u64)),
    ];
    let gauges = gauges.into_iter().map(|(name, meaning, samples)| family(name, "gauge", meaning, &samples));
    let totals = (health.totals.iter())
        .map(|(name, meaning, value)| family(&format!("{name}_total"), "counter", meaning, &plain(*value)));
    let labelled =
        health.families.iter().map(|Family { name, meaning, kind, samples }| family(name, kind, meaning, samples));
    gauges.chain(totals).chain(labelled).collect()
}

fn family(name: &str, kind: &str, meaning: &str, samples: &[Sample]) -> String {
    let line = |Sample { suffix, labels, value }: &Sample| format!("baton_{name}{suffix}{} {value}\n", braced(labels));
    format!(
        "# HELP baton_{name} {meaning}\n# TYPE baton_{name} {kind}\n{}",
        String::from_iter(samples.iter().map(line))
    )
}

fn braced(labels: &[(&str, String)]) -> String {
    let escaped = |value: &str| value.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
    let pairs = Vec::from_iter(labels.iter().map(|(name, value)| format!("{name}=\"{}\"", escaped(value))));
    if pairs.is_empty() { String::new() } else { format!("{{{}}}", pairs.join(",")) }
}

#[cfg(test)]
mod tests {
    use baton_bot_core::ids::AdapterId;

    use super::*;

    #[test]
    fn a_replica_in_trouble_says_what_is_away() {
        let receivers = [(AdapterId::new("slack.sales"), false), (AdapterId::new("telegram"), true)].into();
        let health = Health {
            halted: None,
            store_reachable: false,
            receivers,
            actors_driven: 3,
            totals: vec![("posts", "Sent", 7)],
            families: vec![],
        };
        let why = "the store cannot be reached\nslack.sales is not connected\n";
        assert_eq!(readiness(&health), (StatusCode::SERVICE_UNAVAILABLE, why.into()));
        let metrics = metrics(&health);
        assert!(metrics.contains("\nbaton_store_up 0\n"));
        assert!(metrics.contains("\nbaton_receiver_up{adapter=\"slack.sales\"} 0\n"));
        assert!(metrics.ends_with("# TYPE baton_posts_total counter\nbaton_posts_total 7\n"));
    }

    #[test]
    fn a_label_cannot_end_its_line() {
        assert_eq!(
            braced(&[("model", "a\"}\n\\".into()), ("kind", "input".into())]),
            r#"{model="a\"}\n\\",kind="input"}"#
        );
    }

    #[test]
    fn a_halted_replica_is_not_ready() {
        let halted = Some(baton_bot_runtime::Halted("format 9".into()));
        let health = Health {
            halted,
            store_reachable: true,
            receivers: [].into(),
            actors_driven: 0,
            totals: vec![],
            families: vec![],
        };
        let why = "this Baton is too old for its store, and has stopped: format 9\n";
        assert_eq!(readiness(&health), (StatusCode::SERVICE_UNAVAILABLE, why.into()));
    }
}
