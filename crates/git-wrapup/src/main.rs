//! `git wrapup`: the command line, a thin shell on the library.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
