//! What the end-to-end tests share: a scratch project, and the binary's answers in it.

mod connection;
mod editor;
pub mod mutations;
mod run;
pub mod samples;
mod sandbox;
pub mod toolchains;

pub use connection::Connection;
pub use editor::Editor;
pub use run::{Compile, Diagnostic, Report, Run, Summary};
pub use sandbox::Sandbox;

use std::path::{Path, PathBuf};

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The `gpulint` that cargo built for these tests.
pub fn binary() -> PathBuf {
    profile_folder().join(format!("gpulint{}", std::env::consts::EXE_SUFFIX))
}

/// A cache that all tests share, so that each plugin is compiled once and the user's is left alone.
pub fn cache_home() -> PathBuf {
    profile_folder().join("test-cache")
}

/// Test programs lie in `target/PROFILE/deps`.
fn profile_folder() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned()
}
