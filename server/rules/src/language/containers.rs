//! The libraries' classes that work only on the host.

use gpulint_library::ClassTraits;
use gpulint_model::Type;

/// Whether it keeps its elements on the heap.
pub fn is_container(ty: &Type) -> bool {
    ty.is_class(ClassTraits::CONTAINER)
}

/// Whether copying its bytes does not copy it.
pub fn owns_something(ty: &Type) -> bool {
    ty.is_class(ClassTraits::CONTAINER | ClassTraits::HANDLE)
}
