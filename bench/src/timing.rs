//! Measures, and prints one line per comparison.

use std::{
    process::{Command, Stdio},
    time::{Duration, Instant},
};

/// How long `command` takes. Exit status 1 is an answer; anything higher is a broken benchmark.
pub fn run(command: &mut Command) -> Duration {
    run_within(command, 1)
}

/// As [`run`], for a command that would be quick if it failed.
pub fn run_to_success(command: &mut Command) -> Duration {
    run_within(command, 0)
}

fn run_within(command: &mut Command, highest_status: i32) -> Duration {
    let start = Instant::now();
    let status =
        command.stdout(Stdio::null()).stderr(Stdio::null()).status().expect("the program starts");
    let took = start.elapsed();
    assert!(status.code().is_some_and(|code| code <= highest_status), "{command:?}: {status}");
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
    times.map(median)
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

pub fn row(work: &str, ours: Duration, peer: &str, theirs: Duration) {
    let ratio = match theirs.div_duration_f64(ours) {
        faster if faster >= 1.0 => format!("{faster:.1} times as fast as"),
        slower => format!("{:.1} times as long as", 1.0 / slower),
    };
    println!("{work:<44} {ours:>9.1?}   {ratio} {peer} ({theirs:.1?})");
}

/// The most memory that `command` had resident at once, in bytes, as Linux reports it while it runs.
pub fn peak_memory(command: &mut Command) -> u64 {
    let mut child = command.stdout(Stdio::null()).spawn().expect("the program starts");
    let mut peak = 0;
    while child.try_wait().expect("the program is ours").is_none() {
        peak = peak.max(high_water_mark(child.id()).unwrap_or(0));
        std::thread::sleep(Duration::from_micros(500));
    }
    peak
}

/// The most memory that a running process has had resident, in bytes.
pub fn high_water_mark(pid: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kilobytes: u64 = status.split("VmHWM:").nth(1)?.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes * 1024)
}
