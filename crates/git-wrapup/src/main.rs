//! `git wrapup`: the command line, a thin shell on the library.

mod cli;

/// A survey fills tens of megabytes in a moment. This allocator asks Linux for large pages, which
/// saves most of the page faults.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
