//! The language server for parked threads. Grammar, format and storage are the `coda` crate's.
//!
//! The main thread keeps the documents and publishes their diagnostics. Whatever may run git goes
//! to tokio's blocking pool, so that typing never waits for it.

mod buffers;
mod commands;
mod diagnostics;
mod document;
mod editor;
mod features;
mod index;
mod page;
mod repo_view;
mod rows;
mod server;
mod stdio;
mod text;
mod transport;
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
    if let Err(error) = coda::log::init() {
        eprintln!("Error: {}", error.with_hint());
        return ExitCode::from(2);
    }
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().max_blocking_threads(8).build();
    let runtime = runtime.expect("the runtime starts");
    // As a task, the server is woken without a system call.
    let code = runtime.block_on(runtime.spawn(transport::serve()));
    // What still runs only reads.
    runtime.shutdown_background();
    code.unwrap_or(ExitCode::FAILURE)
}
