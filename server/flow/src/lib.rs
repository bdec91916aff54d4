//! What a program's host code and its kernels' threads do.

pub mod host;
pub mod kernel;
