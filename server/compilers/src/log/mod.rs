//! Reads what compilers print. Nothing here knows the user's files.

mod messages;
pub(crate) mod ptx;
pub(crate) mod usage;

pub(crate) use messages::{Column, Level, Message, Place, parse};
pub(crate) use usage::Usage;

use cpp_demangle::{DemangleOptions, Symbol};
use std::borrow::Cow;

/// The text, with each mangled C++ name in it spelt as in the source.
pub(crate) fn demangle_all(text: &str) -> Cow<'_, str> {
    regex!(r"\b_Z[A-Za-z0-9_]+").replace_all(text, |found: &regex::Captures<'_>| {
        demangle(&found[0], DemangleOptions::new().no_return_type())
    })
}

/// A function's name, without its parameters: `ns::scale<float>`.
pub(crate) fn function_name(symbol: &str) -> String {
    demangle(symbol, DemangleOptions::new().no_return_type().no_params())
}

fn demangle(symbol: &str, options: DemangleOptions) -> String {
    // Without the prefix, a kernel named `f` would read as the type `float`.
    let parsed = Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    let demangled = parsed.and_then(|parsed| parsed.demangle_with_options(&options).ok());
    demangled.unwrap_or_else(|| symbol.to_owned())
}

#[cfg(test)]
mod tests;
