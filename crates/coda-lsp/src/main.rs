//! The language server for parked threads. Grammar, format and storage are the `coda` crate's.
//!
//! One thread reads messages, and the main thread keeps the documents and publishes their
//! diagnostics. Whatever may run git goes to a lane of its own, so that typing never waits for it.

mod buffers;
mod client;
mod commands;
mod diagnostics;
mod document;
mod features;
mod index;
mod lanes;
mod server;
mod standing;
mod text;
mod wire;
mod workspace;

use std::{env, process::ExitCode};

const HELP: &str = "\
Usage: coda-lsp [--version]

The language server for parked threads. An editor starts it, and speaks to it on standard input
and output.";

fn main() -> ExitCode {
    for argument in env::args_os().skip(1) {
        match &*argument.to_string_lossy() {
            "--version" | "-V" => println!("coda-lsp {}", env!("CARGO_PKG_VERSION")),
            "--help" | "-h" => println!("{HELP}"),
            // The protocol recommends these two, and clients pass them unasked.
            known if known == "--stdio" || known.starts_with("--clientProcessId=") => continue,
            unknown => {
                eprintln!("Error: unknown argument {}\n\n{HELP}", coda::text::line(unknown));
                return ExitCode::from(2);
            }
        }
        return ExitCode::SUCCESS;
    }
    server::run()
}
