//! The libraries' classes that work only on the host.

use crate::names::matches_any;
use gpulint_model::Type;

const CONTAINERS: &str = "std::vector std::string std::basic_string std::list std::deque std::map \
    std::set std::multimap std::unordered_map std::unordered_set std::queue std::stack \
    std::priority_queue std::valarray";

const HANDLES: &str = "std::shared_ptr std::unique_ptr std::function sycl::buffer sycl::queue \
    sycl::event sycl::context sycl::device sycl::handler sycl::host_accessor";

/// Whether it keeps its elements on the heap.
pub fn is_container(ty: &Type) -> bool {
    ty.library_name().is_some_and(|name| matches_any(CONTAINERS, name))
}

/// Whether copying its bytes does not copy it.
pub fn owns_something(ty: &Type) -> bool {
    is_container(ty) || ty.library_name().is_some_and(|name| matches_any(HANDLES, name))
}
