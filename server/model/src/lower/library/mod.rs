//! What the languages' own headers declare. Those headers are never read.

mod geometry;
mod intrinsics;
mod namespaces;
mod results;
mod types;

pub use geometry::{coordinate, cuda_coordinate, geometry, opencl_geometry};
pub use intrinsics::{SUBMISSIONS, intrinsic, is_cub_collective, is_function, takes_values};
pub use namespaces::{declares, join, qualify_by_arguments};
pub use results::{callback_parameters, kernel_parameters, result_type, value};
pub use types::{constructed_type, element_type, indexed_type, is_type, is_type_trait};
pub use types::{keyword_type, named_type, pointee_type, type_trait};

use crate::unqualified;

/// A set of names, written as one string of words.
struct Words(std::sync::OnceLock<rustc_hash::FxHashSet<&'static str>>, &'static str);

impl Words {
    const fn new(words: &'static str) -> Self {
        Self(std::sync::OnceLock::new(), words)
    }

    fn contains(&self, word: &str) -> bool {
        self.0.get_or_init(|| self.1.split_whitespace().collect()).contains(word)
    }
}
