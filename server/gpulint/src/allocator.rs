//! Syntax trees and models are millions of small blocks, on which mimalloc is much the faster.

use mimalloc::{MiMalloc, sys};

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// # Safety
///
/// No other thread may be running, and tree-sitter may not have been used yet.
pub unsafe fn give_to_tree_sitter() {
    let allocator = tree_sitter::Allocator {
        malloc: sys::mi_malloc,
        calloc: sys::mi_calloc,
        realloc: sys::mi_realloc,
        free: sys::mi_free,
    };
    // SAFETY: the four functions belong together, and the caller has allocated nothing before.
    unsafe { tree_sitter::set_allocator(Some(allocator)) }
}
