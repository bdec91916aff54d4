//! Turns configuration and build files into units to check.
