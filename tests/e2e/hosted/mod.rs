//! Kernels in Python, Rust and C++ strings, and PyTorch extensions.

mod extensions;
mod launches;
mod strings;

use crate::support::Report;

/// Each error and warning as `LINE RULE`.
fn faults(report: &Report) -> Vec<String> {
    report.problems().iter().map(|it| format!("{} {}", it.line, it.rule)).collect()
}
