//! The functions, a file for each library. `class.name` is a method.

pub mod c;
pub mod cuda;
pub mod cuda_host;
pub mod hip;
pub mod opencl;
pub mod opencl_host;
pub mod sycl;
pub mod torch;
pub mod vendors;

use crate::{Allocator, AtomicKind, Builtin, Effect, Fences, Host, Operands, Operation, Place};
use crate::{Quantity, Release, Returns, Scalars, Scope, Traits, Wait};

type Names = &'static str;

const fn unknown(names: Names) -> Builtin {
    Builtin::new(Effect::Unknown, names).is(Traits::BY_REFERENCE)
}

const fn pure(names: Names) -> Builtin {
    Builtin::new(Effect::Pure, names)
}

const fn computes(operation: Operation, names: Names) -> Builtin {
    Builtin::new(Effect::Computes(operation), names).gives(Returns::Common)
}

/// It has an overload for each floating-point type.
const fn real(names: Names) -> Builtin {
    pure(names).gives(Returns::Real).takes(Operands::Reals)
}

const fn inert(names: Names) -> Builtin {
    Builtin::new(Effect::Inert, names)
}

const fn position(quantity: Quantity, names: Names) -> Builtin {
    Builtin::new(Effect::Position { quantity, is_linear: false }, names).of("size_t")
}

const fn linear(quantity: Quantity, names: Names) -> Builtin {
    Builtin::new(Effect::Position { quantity, is_linear: true }, names).of("size_t")
}

const fn exit(names: Names) -> Builtin {
    Builtin::new(Effect::Exit, names)
}

const fn fence(names: Names) -> Builtin {
    Builtin::new(Effect::Fence, names)
}

const fn atomic(kind: AtomicKind, names: Names) -> Builtin {
    Builtin::new(Effect::Atomic(kind), names).gives(Returns::Pointee(0))
}

/// A method of an atomic object or reference.
const fn atomic_method(kind: AtomicKind, names: Names) -> Builtin {
    atomic(kind, names).gives(Returns::Element)
}

const fn barrier(scope: Option<Scope>, fences: Fences, names: Names) -> Builtin {
    Builtin::new(Effect::Barrier(scope, fences), names)
}

/// A collective that gives all its threads the same result.
const fn uniform(scope: Option<Scope>, names: Names) -> Builtin {
    Builtin::new(Effect::Collective { scope, is_uniform: true }, names)
}

const fn varying(scope: Option<Scope>, names: Names) -> Builtin {
    Builtin::new(Effect::Collective { scope, is_uniform: false }, names)
}

const fn host(effect: Host, names: Names) -> Builtin {
    Builtin::new(Effect::Host(effect), names)
}

const fn runtime(effect: Host, names: Names) -> Builtin {
    host(effect, names).is(Traits::RUNTIME)
}

/// A call of a runtime of which only the waiting is followed.
const fn api(waits: Wait, names: Names) -> Builtin {
    inert(names).is(Traits::RUNTIME).waiting(waits)
}

const fn accesses(writes: &'static [usize], reads: &'static [usize], names: Names) -> Builtin {
    host(Host::Accesses { writes, reads }, names)
}

const fn allocates(place: Place, release: Release, size: Option<usize>, names: Names) -> Builtin {
    let is_indirect = matches!(release, Release::CudaFree | Release::CudaFreeHost);
    let row = host(Host::Allocates(Allocator { place, release, size, is_indirect }), names);
    if is_indirect { row } else { row.gives(Returns::Memory).is(Traits::HEAP) }
}

const SUB_GROUP: Option<Scope> = Some(Scope::SubGroup);
const GROUP: Option<Scope> = Some(Scope::Group);
/// The scope of the group that the call is on, or is given.
const GIVEN: Option<Scope> = None;
