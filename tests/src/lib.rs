//! A sealed world for end-to-end tests: its own HOME, git settings, temp folder and `DOCKER_HOST`.
//!
//! Run the tests with `cargo test --workspace`, which builds the programs that they drive.

pub mod agent_rows;
mod checkout;
pub mod lsp;
pub mod random_work;
mod run;
mod sandbox;
pub mod terminal;
mod tools;
mod transcript;

pub use checkout::Checkout;
pub use run::{Run, Survey};
pub use sandbox::Sandbox;
pub use tools::{binary, project_root, skip, skip_list, tool};
pub use transcript::snapshot_output;

/// Shaped like a GitHub token. It is joined here, so that no scanner takes this file for a leak.
pub const TOKEN: &str = concat!("ghp", "_", "0aB1cD2eF3gH4iJ5kL6mN7oP8qR9sT0uV1wX");
