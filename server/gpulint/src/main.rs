//! The `gpulint` program.

mod allocator;
mod cli;
mod output;
mod run;
mod status;

use std::process::ExitCode;

fn main() -> ExitCode {
    // A worker must start before any thread or signal handler does.
    if std::env::args_os().nth(1).is_some_and(|word| word == gpulint_compilers::WORKER_SUBCOMMAND) {
        return gpulint_compilers::worker_main();
    }
    // SAFETY: this is the only thread, and it has parsed nothing.
    unsafe { allocator::give_to_tree_sitter() };
    // The first thread's stack is too small, on Windows most of all, to free deeply nested code.
    let thread = std::thread::Builder::new().stack_size(gpulint_engine::STACK_BYTES);
    match thread.spawn(cli::main) {
        Ok(thread) => thread.join().unwrap_or(status::FAILURE.into()),
        Err(_) => cli::main(),
    }
}
