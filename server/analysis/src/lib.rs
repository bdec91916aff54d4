//! One model of OpenCL C, CUDA and SYCL, its flow analyses and the vendor-neutral rules.

mod analyzer;
pub mod facts;
mod flow;
mod identifiers;
mod lower;
pub mod model;
pub mod passes;
pub mod rules;

pub use analyzer::{Analysis, Analyzer, KernelCount, Pass};
