//! A linter and language server for OpenCL C, CUDA and SYCL.

fn main() {}
