//! Runs the rules on snippets whose expected findings are marked in place.
