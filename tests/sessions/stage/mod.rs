//! What a session has around it: an agent, processes, a container engine.

mod agent;
mod engine;
pub mod model;
mod real;
mod recorded;
mod running;

pub use agent::Agent;
use end_to_end::Checkout;
pub use engine::Podman;
pub use real::RealAgent;
pub use recorded::Recorded;
pub use running::{Running, eventually};

/// A worktree whose branch, of the same name, has been squash-merged.
pub fn merged_worktree(repo: &Checkout, name: &str) -> Checkout {
    repo.branch(name, &format!("{name}.txt"), name);
    repo.squash(name);
    repo.worktree(name, name)
}
