//! Reads what each kind of sender says, and picks the fields that matter.

use baton_bot_core::text;
use serde_json::{Map, Value, json};

use super::when::values_at;

const MAX_FIELD_BYTES: usize = 3_000;
const MAX_INDENTED_BYTES: usize = 100_000;
const MAX_SUMMARY_BYTES: usize = 7_000;
/// What a group of alerts has in common goes with each of them, unless it is larger than this.
const MAX_COMMON_BYTES: usize = 16_000;

/// One thing that has happened.
pub(super) struct Delivery {
    /// The same for every repeat of it.
    pub key: String,
    pub headline: String,
    pub summary: String,
    pub payload: Value,
    /// Fields that `when` sees before the payload's.
    pub facts: Value,
    pub bearing: Bearing,
}

/// What it has to do with a task that there may be.
pub(super) enum Bearing {
    None,
    /// It ends the alert of this key.
    Resolves(String),
    /// It is feedback on a pull request of the repository at this address.
    Feedback {
        address_or_branch: String,
        repository: String,
    },
}

/// The objects that GitHub's events are about, the most telling first, and their fields.
const GITHUB: [(&str, &str); 11] = [
    (
        "workflow_run",
        "name display_title conclusion status event head_branch head_sha run_attempt html_url logs_url head_commit.message",
    ),
    ("workflow_job", "name workflow_name conclusion head_branch head_sha html_url"),
    ("check_run", "name conclusion head_sha html_url output.title output.summary"),
    ("deployment_status", "environment state description target_url"),
    ("comment", "user.login path line diff_hunk body html_url"),
    ("review", "user.login state body html_url"),
    ("issue", "number title state user.login labels.name body html_url"),
    ("pull_request", "number title state user.login head.ref base.ref body html_url"),
    ("release", "tag_name name body html_url"),
    ("head_commit", "id message url"),
    ("repository", "full_name"),
];

/// Indented, so that it can be read in pages, unless that would make it far larger.
pub(super) fn as_file(payload: &Value) -> String {
    let compact = payload.to_string();
    let indented = (compact.len() <= MAX_INDENTED_BYTES).then(|| format!("{payload:#}"));
    indented.filter(|indented| indented.len() <= 4 * MAX_INDENTED_BYTES).unwrap_or(compact)
}

fn lines(value: &Value, paths: impl IntoIterator<Item = String>) -> Vec<String> {
    let line = |path: String| {
        let found = values_at(value, &path).join(", ");
        (!found.is_empty()).then(|| format!("{path}: {}", text::clip(&found, MAX_FIELD_BYTES)))
    };
    paths.into_iter().filter_map(line).collect()
}

fn summary(lines: &[String]) -> String {
    text::clip(&lines.join("\n"), MAX_SUMMARY_BYTES).into_owned()
}

fn first(value: &Value, paths: &str) -> Option<String> {
    paths.split(' ').find_map(|path| values_at(value, path).into_iter().find(|found| !found.is_empty()))
}

fn headline(parts: impl IntoIterator<Item = Option<String>>) -> String {
    text::line(&Vec::from_iter(parts.into_iter().flatten().filter(|part| !part.is_empty())).join(" · "), 200)
}

pub(super) fn github(key: &str, event: &str, payload: Value) -> Delivery {
    let own =
        GITHUB.iter().flat_map(|(object, fields)| fields.split(' ').map(move |field| format!("{object}.{field}")));
    let mut picked = vec![format!("event: {event}")];
    picked.extend(lines(&payload, ["action", "ref", "sender.login"].map(String::from).into_iter().chain(own)));
    let outcome = "workflow_run.conclusion workflow_job.conclusion check_run.conclusion deployment_status.state review.state action";
    let title =
        "workflow_run.name workflow_job.name check_run.name issue.title pull_request.title release.tag_name ref";
    Delivery {
        key: key.into(),
        headline: headline([Some(event.replace('_', " ")), first(&payload, outcome), first(&payload, title)]),
        summary: summary(&picked),
        facts: json!({ "event": event }),
        bearing: feedback(&payload).unwrap_or(Bearing::None),
        payload,
    }
}

fn feedback(payload: &Value) -> Option<Bearing> {
    let (run, review) = (&payload["workflow_run"], &payload["review"]);
    let has_words = review["body"].as_str().is_some_and(|body| !body.trim().is_empty());
    let named = match payload["action"].as_str()? {
        // A fork can have a branch of any name.
        "completed" if run["head_repository"]["id"] != payload["repository"]["id"] => return None,
        "completed" if ["failure", "timed_out"].contains(&run["conclusion"].as_str()?) => "workflow_run.head_branch",
        "created" if payload["comment"].is_object() => "pull_request.html_url issue.pull_request.html_url",
        "submitted" if has_words || review["state"] == "changes_requested" => "pull_request.html_url",
        _ => return None,
    };
    Some(Bearing::Feedback {
        address_or_branch: first(payload, named)?,
        repository: first(payload, "repository.html_url")?,
    })
}

pub(super) fn standard(key: &str, payload: Value) -> Delivery {
    Delivery {
        key: key.into(),
        headline: headline([first(&payload, "type").or(Some("a delivery".into()))]),
        summary: summary(&[payload.to_string()]),
        facts: Value::Null,
        bearing: Bearing::None,
        payload,
    }
}

/// One for each alert of the group. `None` if it is no such group.
pub(super) fn alerts(payload: Value) -> Option<Vec<Delivery>> {
    let Value::Object(mut common) = payload else { return None };
    let Value::Array(alerts) = common.remove("alerts")? else { return None };
    if json!(common).to_string().len() > MAX_COMMON_BYTES {
        common.clear();
    }
    alerts.into_iter().map(|one| alert(one, common.clone())).collect()
}

fn alert(alert: Value, mut payload: Map<String, Value>) -> Option<Delivery> {
    let firing = format!("{} {}", alert["fingerprint"].as_str()?, alert["startsAt"].as_str()?);
    let is_resolved = alert["status"] == "resolved";
    let within = |table: &'static str| {
        alert[table].as_object().into_iter().flat_map(Map::keys).map(move |name| format!("{table}.{name}"))
    };
    let own = ["status", "startsAt", "generatorURL"].map(String::from);
    let picked = lines(&alert, own.into_iter().chain(within("labels")).chain(within("annotations")));
    payload.insert("alerts".into(), json!([alert]));
    Some(Delivery {
        key: if is_resolved { format!("{firing} resolved") } else { firing.clone() },
        headline: headline(
            ["status", "labels.alertname", "annotations.summary labels.instance"].map(|paths| first(&alert, paths)),
        ),
        summary: summary(&picked),
        payload: payload.into(),
        facts: alert,
        bearing: if is_resolved { Bearing::Resolves(firing) } else { Bearing::None },
    })
}
