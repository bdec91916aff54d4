//! The language server.

use std::process::ExitCode;

/// Speaks the Language Server Protocol on standard input and output until the editor leaves.
pub fn serve() -> ExitCode {
    ExitCode::FAILURE
}
