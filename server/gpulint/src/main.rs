//! The `gpulint` program.

mod cli;
mod output;
mod run;

use std::process::ExitCode;

fn main() -> ExitCode {
    // A worker must start before any thread or signal handler does.
    if std::env::args_os().nth(1).is_some_and(|word| word == gpulint_compilers::WORKER_SUBCOMMAND) {
        return gpulint_compilers::worker_main();
    }
    cli::main()
}
