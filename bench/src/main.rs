//! Times the programs beside their peers. Every figure is a ratio within one run.

mod lsp;
mod records;
mod sessions;
mod timing;

use clap::Parser;

/// Build the programs first: `cargo build --release --workspace`.
#[derive(Parser)]
enum Suite {
    /// Starting the program, beside starting git
    Start,
    /// hint and parked, beside git and cat
    Records,
    /// The hook after a tool call, beside git; ten repositories, beside one
    Sessions,
    /// coda-lsp beside marksman, and each of its requests on a small and a large input
    Lsp,
}

fn main() {
    match Suite::parse() {
        Suite::Records => records::run(),
        Suite::Sessions => sessions::run(),
        Suite::Lsp => lsp::run(),
        Suite::Start => {
            let sandbox = end_to_end::Sandbox::new();
            let here = sandbox.at("");
            let ours = &mut || timing::run(&mut here.wrapup_command(&["--version"]));
            let peer = &mut || timing::run(here.command("git").arg("--version"));
            let [ours, peer] = timing::medians(200, [ours, peer]);
            timing::row("--version", ours, "git --version", peer);
        }
    }
}
