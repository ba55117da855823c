//! A sealed world for end-to-end tests: its own HOME, git settings, temp folder and `DOCKER_HOST`.
//!
//! Run the tests with `cargo test --workspace`, which builds the programs that they drive.

mod checkout;
pub mod lsp;
mod run;
mod sandbox;
pub mod terminal;
mod tools;

pub use checkout::Checkout;
pub use run::{Run, Survey};
pub use sandbox::Sandbox;
pub use tools::{binary, project_root, skip, tool};
