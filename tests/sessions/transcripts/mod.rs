//! Sessions that are known by their transcripts alone.

mod leftovers;
mod reading;

use end_to_end::Checkout;
use serde_json::Value;

const CACHE: &str = "home/.cache/git-wrapup/transcripts";

fn sessions(repo: &Checkout, flags: &[&str]) -> Vec<Value> {
    let listed = repo.wrapup(&[&["sessions", "--json"], flags].concat()).ok().json();
    listed["sessions"].as_array().unwrap().clone()
}

fn path(repo: &Checkout, name: &str) -> String {
    repo.sandbox.at(format!("tmp/{name}")).id("path")
}
