//! Sums samples up, and prints them.

use std::time::Duration;

pub fn show(name: &str, value: f64, unit: &str) {
    println!("  {name:<52}{value:>10.2} {unit}");
}

pub fn show_beside_floor(name: &str, value: f64, floor: f64, unit: &str) {
    show(name, value, &format!("{unit:<3} floor {floor:.2}"));
}

pub fn show_spread(name: &str, times: &[Duration], floor: &[Duration]) {
    for percent in [50, 99] {
        show_beside_floor(&format!("{name}, p{percent}"), percentile(times, percent), percentile(floor, percent), "ms");
    }
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// In milliseconds.
pub fn percentile(times: &[Duration], percent: usize) -> f64 {
    let mut sorted = times.to_vec();
    sorted.sort();
    sorted.get(sorted.len() * percent / 100).copied().map_or(f64::NAN, milliseconds)
}
