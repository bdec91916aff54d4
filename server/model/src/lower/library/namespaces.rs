//! Which namespace an unqualified name belongs to.

use super::{Words, intrinsics, types};
use crate::Expr;
use smol_str::{SmolStr, format_smolstr};

static SYCL: Words = Words::new(
    "access access_mode aspect ext info property usm memory_order memory_scope target half
     malloc malloc_device malloc_host malloc_shared aligned_alloc_device aligned_alloc_host
     aligned_alloc_shared free group_barrier atomic_fence reduction native read_only write_only
     read_write no_init",
);
static STD: Words = Words::new(
    "cout cerr clog cin endl move forward swap copy copy_n fill fill_n iota sort accumulate
     make_unique make_shared numeric_limits is_same is_same_v conditional conditional_t",
);
static COOPERATIVE_GROUPS: Words = Words::new(
    "this_thread_block this_grid this_cluster tiled_partition coalesced_threads sync reduce
     thread_block thread_block_tile thread_group grid_group coalesced_group memcpy_async wait",
);

/// Whether `using namespace` makes a name mean the library's.
pub fn declares(namespace: &str, name: &str) -> bool {
    match namespace {
        // `malloc` and `free` stay C's until their arguments say otherwise.
        "sycl" | "cl::sycl" if matches!(name, "malloc" | "free") => false,
        "sycl" | "cl::sycl" => {
            SYCL.contains(name)
                || types::SYCL_CLASSES.contains(name)
                || intrinsics::is_sycl_collective(name)
        }
        "std" => STD.contains(name) || types::STD_CLASSES.contains(name),
        "cooperative_groups" => COOPERATIVE_GROUPS.contains(name),
        "nvcuda" => name == "wmma",
        "nvcuda::wmma" => name == "fragment" || name.ends_with("matrix_sync") || name == "mma_sync",
        "cl" => name == "sycl" || name.starts_with(char::is_uppercase) && !name.contains('_'),
        _ => false,
    }
}

pub fn join(namespace: &str, name: &str) -> SmolStr {
    match (namespace, name) {
        ("cl", "sycl") | ("sycl", "_V1") => "sycl".into(),
        ("cl::sycl", _) => format_smolstr!("sycl::{name}"),
        _ => format_smolstr!("{namespace}::{name}"),
    }
}

/// Argument-dependent lookup: `group_barrier(item.get_group())` is SYCL's.
pub fn qualify_by_arguments(name: SmolStr, arguments: &[Expr]) -> SmolStr {
    let namespaces =
        arguments.iter().filter_map(|it| Some(it.ty.library_name()?.split_once("::")?.0));
    let mut namespaces = namespaces.filter(|&namespace| namespace != "cl");
    let owner =
        namespaces.find(|&it| declares(it, &name) || (it == "sycl" && SYCL.contains(&name)));
    owner.map_or_else(|| name.clone(), |namespace| join(namespace, &name))
}
