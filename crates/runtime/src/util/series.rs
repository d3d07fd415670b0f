//! Metrics with labels.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;

/// The upper bounds of a histogram's buckets, in seconds: from a commit to a long command.
const BOUNDS: [f64; 12] = [0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 60.0, 300.0, f64::INFINITY];

/// One metric as Prometheus is told it.
#[derive(Debug, Clone)]
pub struct Family {
    pub name: &'static str,
    pub meaning: &'static str,
    /// `counter`, `gauge` or `histogram`.
    pub kind: &'static str,
    pub samples: Vec<Sample>,
}

#[derive(Debug, Clone)]
pub struct Sample {
    /// What follows the family's name, such as `_bucket`.
    pub suffix: &'static str,
    pub labels: Vec<(&'static str, String)>,
    pub value: f64,
}

impl Sample {
    pub fn new(labels: &[(&'static str, &str)], value: f64) -> Self {
        Sample { suffix: "", labels: labels.iter().map(|(name, value)| (*name, (*value).to_owned())).collect(), value }
    }
}

/// A value for each name. Names come from the config or the code, so there are few.
#[derive(Default)]
pub(crate) struct ByName<T>(Mutex<BTreeMap<String, T>>);

impl<T: Default> ByName<T> {
    pub fn change(&self, name: &str, change: impl FnOnce(&mut T)) {
        let mut values = self.0.lock();
        match values.get_mut(name) {
            Some(value) => change(value),
            None => change(values.entry(name.to_owned()).or_default()),
        }
    }

    pub fn samples<S: IntoIterator<Item = Sample>>(&self, of: impl Fn(&str, &T) -> S) -> Vec<Sample> {
        self.0.lock().iter().flat_map(|(name, value)| of(name, value)).collect()
    }
}

#[derive(Default)]
pub(crate) struct Histogram {
    counts: [u64; BOUNDS.len()],
    sum: Duration,
}

impl ByName<Histogram> {
    pub fn observe(&self, name: &str, took: Duration) {
        self.change(name, |histogram| {
            histogram.counts[BOUNDS.partition_point(|bound| *bound < took.as_secs_f64())] += 1;
            histogram.sum += took;
        });
    }

    pub fn family(&self, name: &'static str, label: &'static str, meaning: &'static str) -> Family {
        let samples = self.samples(|value, histogram| {
            let mut samples = Vec::new();
            let mut count = 0.0;
            for (bound, more) in BOUNDS.iter().zip(histogram.counts) {
                count += more as f64;
                let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".into() };
                samples.push(Sample { suffix: "_bucket", ..Sample::new(&[(label, value), ("le", &bound)], count) });
            }
            samples.push(Sample { suffix: "_sum", ..Sample::new(&[(label, value)], histogram.sum.as_secs_f64()) });
            samples.push(Sample { suffix: "_count", ..Sample::new(&[(label, value)], count) });
            samples
        });
        Family { name, meaning, kind: "histogram", samples }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_counts_all_up_to_and_including_its_bound() {
        let waits = ByName::<Histogram>::default();
        for millis in [100, 101, 900_000] {
            waits.observe("main", Duration::from_millis(millis));
        }
        let values = Vec::from_iter(waits.family("wait", "model", "").samples.iter().map(|sample| sample.value));
        assert_eq!(values, [0.0, 0.0, 0.0, 1.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 3.0, 900.201, 3.0]);
    }
}
