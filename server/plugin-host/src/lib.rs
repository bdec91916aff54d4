//! Runs WebAssembly plugins in a sandbox.
