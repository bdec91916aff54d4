//! What a kernel's threads do together.
//!
//! The [`tracer`] runs a kernel once, symbolically and with its helpers inlined, and leaves a
//! [`Trace`]: memory accesses and barriers, whose addresses and conditions are [`terms`] in the
//! thread's index. Which terms differ between threads is known from the trace alone. For the rest,
//! the trace is replayed for one whole group in a few [`worlds`], so that every finding has a
//! witness: two threads and an address.

pub mod alignment;
pub mod bounds;
mod cells;
pub mod divergence;
mod lanes;
mod memo;
pub mod overflow;
pub mod patterns;
mod ptx;
pub mod races;
mod ranges;
mod replay;
mod shadow;
mod steering;
mod tables;
pub mod terms;
pub mod trace;
mod tracer;
pub mod unwritten;
pub mod updates;
mod watched;
pub mod witness;
pub mod worlds;

pub use memo::Memo;
pub use trace::Trace;
pub use tracer::Tracers;
