//! Measures, and prints one line per comparison.

use std::{
    process::{Command, Stdio},
    time::{Duration, Instant},
};

/// How long `command` takes. Exit status 1 is an answer; anything higher is a broken benchmark.
pub fn run(command: &mut Command) -> Duration {
    let start = Instant::now();
    let status =
        command.stdout(Stdio::null()).stderr(Stdio::null()).status().expect("the program starts");
    let took = start.elapsed();
    assert!(matches!(status.code(), Some(0 | 1)), "{command:?}: {status}");
    took
}

/// The median of each contender over `rounds`. They take turns, so that all meet the same load.
pub fn medians<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Duration; N],
) -> [Duration; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            times.push(contender());
        }
    }
    times.map(|mut times| {
        times.sort();
        times[times.len() / 2]
    })
}

pub fn row(work: &str, ours: Duration, peer: &str, theirs: Duration) {
    let ratio = match theirs.div_duration_f64(ours) {
        faster if faster >= 1.0 => format!("{faster:.1} times as fast as"),
        slower => format!("{:.1} times as long as", 1.0 / slower),
    };
    println!("{work:<44} {ours:>9.1?}   {ratio} {peer} ({theirs:.1?})");
}
