//! End-to-end tests, which drive the built binary. Each module is one area.

use gpulint_test_support as support;

mod commands;
mod server;
