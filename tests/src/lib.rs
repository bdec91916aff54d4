//! End-to-end tests, which drive the built binary.
