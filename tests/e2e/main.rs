//! End-to-end tests, which drive the built binary. Each module is one area.

use gpulint_test_support as support;

mod cases;
mod check;
mod commands;
mod compilers;
mod corpus;
mod files;
mod fixes;
mod formats;
mod limits;
mod plugins;
mod project;
mod rule_examples;
mod sanitizers;
mod selection;
mod server;
