//! A tolerant preprocessor with a source map, and the parse into one syntax tree.

pub mod ast;
pub mod parse;
pub mod preprocess;
mod span;

pub use span::Span;
