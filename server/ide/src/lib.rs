//! Hover, completion and navigation for GPU code.
