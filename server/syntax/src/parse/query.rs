//! Tree-sitter queries over preprocessed text, for plugins.

use super::Dialect;
use super::grammar::Grammar;
use super::prescan::Prescan;
use super::split::{Part, Splitter};
use crate::Span;
use smol_str::SmolStr;
use tree_sitter::{QueryCursor, StreamingIterator};

/// Longer declarations are tables, whose trees would take hundreds of megabytes.
const MAX_DECLARATION_BYTES: usize = 1 << 20;
const MAX_MATCHES_IN_PROGRESS: u32 = 4096;

/// A query in the node names of the OpenCL C grammar or of tree-sitter-cuda.
pub struct Query {
    query: tree_sitter::Query,
    dialect: Dialect,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct QueryError(#[from] tree_sitter::QueryError);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capture {
    pub name: SmolStr,
    pub span: Span,
}

impl Query {
    pub fn new(source: &str, dialect: Dialect) -> Result<Self, QueryError> {
        Ok(Self {
            query: tree_sitter::Query::new(&Grammar::of(dialect).language, source)?,
            dialect,
        })
    }

    /// The captures of each match, in the top-level declarations that `is_wanted` accepts. Each is
    /// parsed alone and as it is written, so no pattern sees a namespace.
    pub fn matches(&self, text: &str, is_wanted: impl Fn(Span) -> bool) -> Vec<Vec<Capture>> {
        let mut found = Vec::new();
        for part in Splitter::new(text, Span::new(0, text.len()), self.dialect) {
            if let Part::Declaration(extent) = part
                && is_wanted(extent.span)
            {
                self.search(&text[extent.span.range()], extent.span.start, &mut found);
            }
        }
        found
    }

    fn search(&self, text: &str, offset: u32, found: &mut Vec<Vec<Capture>>) {
        if text.len() > MAX_DECLARATION_BYTES || Prescan::of(text, self.dialect).too_deep.is_some()
        {
            return;
        }
        let Some(tree) = Grammar::of(self.dialect).parse(text, false) else { return };
        let mut cursor = QueryCursor::new();
        cursor.set_match_limit(MAX_MATCHES_IN_PROGRESS);
        let mut matches = cursor.matches(&self.query, tree.root_node(), text.as_bytes());
        while let Some(each) = matches.next() {
            let captures = each.captures().iter().map(|capture| Capture {
                name: self.query.capture_names()[capture.index as usize].into(),
                span: Span::new(capture.node.start_byte(), capture.node.end_byte()).shifted(offset),
            });
            found.push(captures.collect());
        }
    }
}
