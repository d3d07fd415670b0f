//! A hook's `when`: conditions on the fields of a payload.

use std::str::FromStr;

use serde_json::Value;

/// `PATH=VALUE` or `PATH!=VALUE`. A value may be several, with `|` between.
#[derive(Debug, Clone)]
pub struct Condition {
    path: String,
    values: Vec<String>,
    is_negated: bool,
}

impl FromStr for Condition {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (path, values) = text.split_once('=').ok_or(())?;
        let (path, is_negated) = path.strip_suffix('!').map_or((path, false), |path| (path, true));
        let values = values.strip_prefix('=').unwrap_or(values).split('|');
        let values = values.map(|value| value.trim().trim_matches(['"', '\'']).to_owned()).collect();
        let path = Some(path.trim()).filter(|path| !path.is_empty() && !path.contains(' ')).ok_or(())?;
        Ok(Condition { path: path.into(), values, is_negated })
    }
}

impl Condition {
    /// It asks the first of these that has the field.
    pub(super) fn holds(&self, scopes: &[&Value]) -> bool {
        let found = scopes.iter().map(|scope| values_at(scope, &self.path)).find(|found| !found.is_empty());
        found.into_iter().flatten().any(|value| self.values.contains(&value)) != self.is_negated
    }
}

/// As text. A path goes through a list to each of its items.
pub(super) fn values_at(value: &Value, path: &str) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(|item| values_at(item, path)).collect(),
        Value::Null => Vec::new(),
        Value::String(text) if path.is_empty() => vec![text.clone()],
        other if path.is_empty() => vec![other.to_string()],
        // A label's name can have a dot in it.
        other if other.get(path).is_some() => values_at(&other[path], ""),
        other => path.split_once('.').map_or(Vec::new(), |(first, rest)| values_at(&other[first], rest)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_condition_reads_as_people_write_it() {
        let payload =
            json!({"run": {"end": "failure", "try": 2}, "labels": [{"name": "bug"}, {"name": "ui"}], "a.b": true});
        let holds = |text: &str| text.parse::<Condition>().unwrap().holds(&[&json!({}), &payload]);
        for text in [
            "run.end=failure",
            "run.end == 'failure'",
            "run.end=timed_out|failure",
            "run.try=2",
            "labels.name=ui",
            "a.b=true",
            "none!=x",
        ] {
            assert!(holds(text), "{text}");
        }
        for text in ["run.end=fail", "run.end != failure", "labels.name!=ui", "none=x", "run.end.deeper=failure"] {
            assert!(!holds(text), "{text}");
        }
        assert!("failure".parse::<Condition>().is_err() && "=x".parse::<Condition>().is_err());
    }
}
