//! The answers to requests, in the protocol's terms.

mod inactive;
mod kernels;
mod targets;

pub use inactive::{dimming_tokens, inactive_lines};
pub use kernels::{hints, lenses};
pub use targets::targets;
