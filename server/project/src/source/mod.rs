//! A quick look at C-family text: enough to tell its language and its includes, with no parse.

mod conditions;
pub(crate) mod language;
pub(crate) mod lexer;
pub(crate) mod outline;
pub(crate) mod scan;
