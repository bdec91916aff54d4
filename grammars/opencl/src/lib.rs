//! OpenCL C grammar for tree-sitter.
