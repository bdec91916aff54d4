//! Finds, runs and supervises the vendors' compilers, and reads their logs.
