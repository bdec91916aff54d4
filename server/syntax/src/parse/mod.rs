//! From preprocessed text to the syntax tree.

use crate::Span;
use crate::ast::{Stmt, TranslationUnit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    OpenCl,
    /// C, C++ and CUDA.
    Cpp,
}

/// A function's body, parsed when it is first asked for: most of a header's are never needed.
#[derive(Clone, Debug)]
pub struct Body {
    pub span: Span,
}

impl Body {
    /// A `Block`.
    pub fn statement(&self) -> &Stmt {
        unimplemented!()
    }
}

/// Remembers the declarations that it has parsed. Threads share one.
#[derive(Default)]
pub struct Parser {}

impl Parser {
    pub fn parse(&self, _text: &str, _dialect: Dialect) -> TranslationUnit {
        unimplemented!()
    }
}
