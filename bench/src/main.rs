//! Times the programs beside their peers. Every figure is a ratio within one run.

mod growth;
mod history;
mod lsp;
mod machine;
mod records;
mod sessions;
mod survey;
mod timing;
mod transcripts;

use clap::Parser;

/// Build the programs first: `cargo build --release -p bench && cargo build --release`.
#[derive(Parser)]
enum Suite {
    /// Surveys and a clean-up, beside git-trim and git-barber
    Branches {
        /// Clones to measure a copy of [default: a history made for the purpose]
        clones: Vec<std::path::PathBuf>,
    },
    /// A repository with little in it, beside git status
    Clean,
    /// Thirty worktrees, beside worktrunk
    Worktrees,
    /// Twenty targets, beside one
    Targets,
    /// How time and memory grow with branches and commits
    Scale,
    /// How time grows with ten times the stashes, claims, files and other inputs
    Growth {
        /// Measure only the inputs that have one of these words in their names
        words: Vec<String>,
    },
    /// hint and parked, beside git and cat
    Records,
    /// The hooks around a tool call, beside git; ten repositories, beside one
    Sessions,
    /// A folder of a hundred repositories, beside a shell loop of git status
    Machine,
    /// A gigabyte of agents' transcripts, beside ccusage
    Transcripts,
    /// coda-lsp beside marksman, and each of its requests on a small and a large input
    Lsp,
}

fn main() {
    match Suite::parse() {
        Suite::Records => records::run(),
        Suite::Sessions => sessions::run(),
        Suite::Transcripts => transcripts::run(),
        Suite::Machine => machine::run(),
        Suite::Lsp => lsp::run(),
        Suite::Branches { clones } => survey::branches(&clones),
        Suite::Growth { words } => growth::run(&words),
        Suite::Clean => survey::clean(),
        Suite::Worktrees => survey::worktrees(),
        Suite::Targets => survey::targets(),
        Suite::Scale => survey::scale(),
    }
}
