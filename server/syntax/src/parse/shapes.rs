//! tree-sitter's trees, remembered by their repaired text.
//!
//! That text has no names and no values, so most statements and signatures have been seen before.

use super::Dialect;
use super::grammar::{Field, Grammar, Kind};
use clru::{CLruCache, CLruCacheConfig, WeightScale};
use rustc_hash::FxBuildHasher;
use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::rc::Rc;

/// A longer text seldom comes twice.
const MAX_TEXT_BYTES: usize = 1024;
/// Of text, in one thread and one dialect. Its trees take about ten times as much.
const CAPACITY_BYTES: NonZeroUsize = NonZeroUsize::new(1 << 20).unwrap();

pub(super) struct ShapeNode {
    pub kind: Kind,
    pub field: Field,
    /// Bytes of the repaired text.
    pub start: u32,
    pub end: u32,
    /// The nodes that it takes up, with all below it.
    pub size: u32,
}

/// The nodes in preorder, or `None` for a text with an error.
type Shape = Option<Rc<[ShapeNode]>>;

struct TextBytes;

impl WeightScale<Box<str>, Shape> for TextBytes {
    fn weight(&self, text: &Box<str>, _: &Shape) -> usize {
        text.len()
    }
}

type Shapes = CLruCache<Box<str>, Shape, FxBuildHasher, TextBytes>;

fn empty() -> Shapes {
    let config = CLruCacheConfig::new(CAPACITY_BYTES).with_hasher(FxBuildHasher);
    CLruCache::with_config(config.with_scale(TextBytes))
}

pub(super) fn of(text: &str, dialect: Dialect) -> Shape {
    thread_local!(static BY_DIALECT: RefCell<[Shapes; 2]> = RefCell::new([empty(), empty()]));
    if text.len() > MAX_TEXT_BYTES {
        return parse(text, dialect);
    }
    BY_DIALECT.with_borrow_mut(|by_dialect| {
        let shapes = &mut by_dialect[dialect as usize];
        shapes.get(text).cloned().unwrap_or_else(|| {
            let shape = parse(text, dialect);
            _ = shapes.put_with_weight(text.into(), shape.clone());
            shape
        })
    })
}

fn parse(text: &str, dialect: Dialect) -> Shape {
    let grammar = Grammar::of(dialect);
    let tree = grammar.parse(text, true).filter(|tree| !tree.root_node().has_error())?;
    let mut nodes: Vec<ShapeNode> = Vec::with_capacity(tree.root_node().descendant_count());
    let mut ancestors = Vec::new();
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        let kind = *grammar.kinds.get(usize::from(node.kind_id()))?;
        let field = grammar.fields[cursor.field_id().map_or(0, |id| usize::from(id.get()))];
        let (start, end) = (node.start_byte() as u32, node.end_byte() as u32);
        nodes.push(ShapeNode { kind, field, start, end, size: 1 });
        if cursor.goto_first_child() {
            ancestors.push(nodes.len() - 1);
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(parent) = ancestors.pop() else { return Some(nodes.into()) };
            nodes[parent].size = (nodes.len() - parent) as u32;
            cursor.goto_parent();
        }
    }
}
