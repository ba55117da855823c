//! Anchors, the record format, the store, the record commands and the ritual.

mod anchors;
mod answering;
mod closing;
mod faults;
mod format;
mod handoffs;
mod killed;
mod parking;
mod properties;
mod reading;
mod restoring;
mod ritual;
mod saving;
mod secrets;
mod sending;
mod surveying;
mod syncing;

use end_to_end::{Checkout, Sandbox};
use serde_json::Value;

const PLUGIN_FOLDER: &str = "docs/superpowers/parked";
const OWN_FOLDER: &str = ".git/wrapup/parked";

fn repo() -> Checkout {
    Sandbox::new().repo("billing")
}

/// A repository that has the plugin's folder, on a live branch.
fn plugin_repo() -> Checkout {
    let repo = repo();
    repo.commit(&format!("{PLUGIN_FOLDER}/README.md"), "Records.\n", "Add the folder");
    repo.git(&["push", "-q"]);
    repo.git(&["switch", "-qc", "fix/retry"]);
    repo.commit("src/retry.rs", "retry\n", "Retry");
    repo
}

/// Parks a thread, and returns its record's name.
#[track_caller]
fn park(repo: &Checkout, title: &str, next: &str) -> String {
    let parked = repo.wrapup(&["park", title, "--next", next, "--json"]).ok().json();
    parked["record"].as_str().unwrap().to_owned()
}

#[track_caller]
fn open_records(repo: &Checkout) -> Vec<Value> {
    repo.wrapup(&["parked", "--json"]).ok().json()["records"].as_array().unwrap().clone()
}

/// One field of every open record, sorted.
#[track_caller]
fn open(repo: &Checkout, field: &str) -> Vec<String> {
    let mut values: Vec<String> =
        open_records(repo).iter().map(|record| record[field].as_str().unwrap().into()).collect();
    values.sort();
    values
}

/// The names of the files on the record ref.
fn on_ref(repo: &Checkout) -> Vec<String> {
    let listed = repo.try_git(&["ls-tree", "-rz", "--name-only", "refs/wrapup/records"]).stdout;
    listed.split_terminator('\0').map(str::to_owned).collect()
}

/// All that parking must leave alone: the branches, the index, the files and the stash.
fn work(repo: &Checkout) -> String {
    repo.sh("git for-each-ref refs/heads refs/stash; git rev-parse --symbolic-full-name HEAD; \
        git ls-files -s; git status --porcelain -uall; git diff")
}

fn hook(repo: &Checkout, name: &str, script: &str) {
    repo.script(&format!(".git/hooks/{name}"), script);
}

/// A second clone of `repo`'s origin.
fn clone_of(repo: &Checkout, name: &str) -> Checkout {
    repo.sandbox.at("").git(&["clone", "-q", "billing.git", name]);
    repo.sandbox.at(name)
}
