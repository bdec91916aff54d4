//! OpenCL C grammar for tree-sitter.

use tree_sitter_language::LanguageFn;

unsafe extern "C" {
    fn tree_sitter_opencl() -> *const ();
}

// SAFETY: the function is the one that tree-sitter generated for this grammar.
pub const LANGUAGE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_opencl) };

pub const HIGHLIGHTS_QUERY: &str = include_str!("../queries/highlights.scm");

#[cfg(test)]
mod tests {
    use tree_sitter::{Parser, Query};

    #[test]
    fn the_compiled_parser_reads_a_kernel() {
        let mut parser = Parser::new();
        parser.set_language(&super::LANGUAGE.into()).unwrap();
        let text = "kernel void k(global half4 *p) { *p = (half4)(1.0h); }";
        let tree = parser.parse(text, None).unwrap();
        assert!(!tree.root_node().has_error());
        assert!(tree.root_node().to_sexp().contains("vector_literal"));
    }

    #[test]
    fn the_highlights_query_fits_the_grammar() {
        let query = Query::new(&super::LANGUAGE.into(), super::HIGHLIGHTS_QUERY).unwrap();
        assert!(query.capture_names().contains(&"keyword.modifier"));
    }
}
