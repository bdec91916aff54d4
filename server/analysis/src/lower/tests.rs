//! What the lowering makes of each language.
