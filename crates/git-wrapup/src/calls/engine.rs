//! The containers and images that a command made.

use std::path::PathBuf;

use itertools::Itertools;

use super::{step::Step, window::Window};
use crate::{
    session::{
        baseline::Baseline,
        entry::Claim,
        trace::{EngineTrace, Fingerprint},
    },
    system::{
        checkout::real,
        engine::{Inventory, plain_name},
    },
};

const PULLED: &str = "Status: Downloaded newer image for ";
/// The flags whose values may be secrets, and are never names.
const PRIVATE: [&str; 4] = ["-e", "--env", "--build-arg", "--secret"];
/// An engine prints the id of what it made last, or nearly so.
const MAX_PRINTED: usize = 16;

pub fn trace(steps: &[Step], output: &str) -> Option<EngineTrace> {
    let is_engine = |step: &&Step| ["docker", "podman", "docker-compose"].contains(&&*step.program);
    let steps = steps.iter().filter(is_engine).collect_vec();
    steps.first()?;
    let names = |verbs: &[&str]| {
        let steps = steps.iter().filter(|step| step.runs(&["docker", "podman"], verbs));
        let mut words = steps.flat_map(|step| operands(step)).collect_vec();
        if !words.is_empty() {
            let printed = output.lines().rev().map(str::trim).filter(|line| !line.contains(' '));
            words.extend(printed.take(MAX_PRINTED));
        }
        words.into_iter().unique().map(fingerprint).collect()
    };
    let pulled = output.lines().filter_map(|line| line.strip_prefix(PULLED)).map(str::trim);
    let projects = steps.iter().filter(|step| step.arguments.iter().any(|word| word == "up"));
    let trace = EngineTrace {
        containers: names(&["run", "create"]),
        images: names(&["build", "pull", "import", "load", "commit"]),
        pulled: pulled.map(fingerprint).collect(),
        compose: projects.map(|step| real(&step.folder)).collect(),
    };
    (trace != EngineTrace::default()).then_some(trace)
}

fn fingerprint(word: &str) -> Fingerprint {
    Fingerprint::of(plain_name(word))
}

/// The words of a command that can be names.
fn operands(step: &Step) -> impl Iterator<Item = &str> {
    let is_private = |word: &str| PRIVATE.contains(&word.split('=').next().unwrap_or(word));
    let pairs = step.arguments.iter().tuple_windows();
    let words = pairs
        .filter(move |(before, word)| !PRIVATE.contains(&before.as_str()) && !is_private(word));
    words.filter_map(|(_, word)| word.rsplit('=').next()).filter(|word| !word.starts_with('-'))
}

/// What these calls named, and the engine created while they ran, each with the second of its creation.
/// For calls that are long over, also what they are only likely to have brought.
pub fn engine_claims(
    calls: &[(Window, EngineTrace)],
    inventory: &Inventory,
    before: Option<&Baseline>,
) -> Vec<(Claim, i64)> {
    let is_new = |id: &str| before.and_then(|before| before.had(&inventory.host, id)) != Some(true);
    let during = |second| calls.iter().filter(move |(window, _)| window.has_second(second));
    let mut claims = Vec::new();
    for one in inventory.containers.iter().filter(|one| is_new(&one.id)) {
        let is_among = |names: &[Fingerprint]| {
            one.names().iter().any(|it| names.contains(&Fingerprint::of(it)))
        };
        let is_in = |folder: &PathBuf| one.folder.as_ref().is_some_and(|it| it.starts_with(folder));
        if during(one.created).any(|(_, call)| is_among(&call.containers)) {
            claims.push((Claim::Container(one.id.clone()), one.created));
        } else if during(one.created)
            .any(|(window, call)| window.is_past() && call.compose.iter().any(is_in))
        {
            claims.push((Claim::Likely(one.id.clone()), one.created));
        }
    }
    for one in inventory.images.iter().filter(|one| is_new(&one.id)) {
        let is_among =
            |names: &[Fingerprint]| one.names().any(|it| names.contains(&Fingerprint::of(it)));
        // An image that was pulled is as old as its build, so Docker's word proves it only while that is fresh.
        let mut pulls =
            calls.iter().filter(|(_, call)| !call.pulled.is_empty() && is_among(&call.pulled));
        let pulled =
            pulls.find_map(|(window, _)| Some((window.since?.as_second(), window.is_past())));
        if pulled.is_some_and(|(_, is_past)| !is_past)
            || during(one.created).any(|(_, call)| is_among(&call.images))
        {
            claims.push((Claim::Image(one.id.clone()), one.created));
        } else if let Some((second, _)) = pulled.filter(|(second, _)| one.created <= *second) {
            claims.push((Claim::Likely(one.id.clone()), second));
        }
    }
    claims
}
