//! The parts.
//!
//! Sources: ocloc 22.43 for the features, sub-group sizes and local memory of Broadwell to Ponte
//! Vecchio, against which the tests check them, and `ftrSupportsFP64` in intel/compute-runtime for
//! the newer parts. The extensions that only the runtime reports, the work-group sizes and all of
//! Haswell are as Intel's drivers report them, and are not checked by a test. SYCL's macros are
//! those of icpx 2025.3, against which the tests check them.

use gpulint_sdk::{Target, limit};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Generation {
    Gen7,
    /// The Atom parts of Gen9 and Gen11, which have none of OpenCL 2.0.
    Atom,
    Gen9,
    Gen11,
    XeLp,
    XeLpg,
    XeHpg,
    XeHpc,
    Xe2,
}

use Generation::{Atom, Gen7, Gen9, Gen11, Xe2, XeHpc, XeHpg, XeLp, XeLpg};

/// The name after `intel-`, then other names of the same part; its description; its generation;
/// and whether it has fp64.
const PARTS: [(&str, &str, Generation, bool); 22] = [
    ("hsw", "Haswell: HD Graphics 4600", Gen7, false),
    ("bdw gen8", "Broadwell: HD Graphics 5500", Gen9, true),
    ("skl gen9", "Skylake: HD Graphics 530", Gen9, true),
    ("kbl aml", "Kaby Lake: HD Graphics 630", Gen9, true),
    ("cfl whl cml", "Coffee Lake: UHD Graphics 630", Gen9, true),
    ("apl bxt", "Apollo Lake: HD Graphics 500", Atom, true),
    ("glk", "Gemini Lake: UHD Graphics 600", Atom, true),
    ("icllp icl gen11", "Ice Lake: Iris Plus", Gen11, false),
    ("ehl jsl", "Elkhart Lake and Jasper Lake", Atom, false),
    ("tgllp tgl gen12lp", "Tiger Lake: Iris Xe", XeLp, false),
    ("rkl", "Rocket Lake: UHD Graphics 750", XeLp, false),
    ("adl-s adls rpl-s", "Alder Lake and Raptor Lake S: UHD Graphics 770", XeLp, false),
    ("adl-p adlp adl rpl-p rpl", "Alder Lake and Raptor Lake P: Iris Xe", XeLp, false),
    ("adl-n adln", "Alder Lake N: N100", XeLp, false),
    ("dg1", "DG1: Iris Xe Max", XeLp, false),
    (
        "dg2 acm-g10 acm-g11 acm-g12 dg2-g10 dg2-g11 dg2-g12 ats-m150 ats-m75 xe-hpg",
        "Alchemist: Arc A-series, Flex",
        XeHpg,
        false,
    ),
    ("pvc pvc-vg xe-hpc", "Ponte Vecchio: Data Center GPU Max", XeHpc, true),
    ("mtl mtl-h mtl-u mtl-s mtl-p", "Meteor Lake: Arc, integrated", XeLpg, true),
    ("arl-h arl arl-s arl-u", "Arrow Lake: Arc 140T", XeHpg, true),
    ("lnl lnl-m", "Lunar Lake: Arc 140V", Xe2, true),
    ("bmg bmg-g21 bmg-g31", "Battlemage: Arc B-series", Xe2, true),
    ("ptl ptl-h ptl-u", "Panther Lake", Xe2, true),
];

/// Parts that Intel's driver names, whose features are not known here.
const NEWER: [&str; 4] = ["wcl", "nvl", "cri", "xe3"];

/// The chips that DPC++ has a macro for.
const DPCPP_NAMES: &str = "bdw skl kbl aml cfl whl cml apl glk icllp ehl tgllp rkl adl-s adl-p \
    adl-n dg1 acm-g10 acm-g11 acm-g12 pvc pvc-vg mtl-h mtl-u arl-h lnl-m bmg-g21 bmg-g31 ptl-h ptl-u";

/// Other names, of chips that are not the first of their part.
const DPCPP_ALIASES: [(&str, &str); 6] = [
    ("dg2-g11", "acm-g11"),
    ("ats-m75", "acm-g11"),
    ("dg2-g12", "acm-g12"),
    ("mtl-s", "mtl-u"),
    ("arl-s", "mtl-u"),
    ("arl-u", "mtl-u"),
];

const EVERY_PART: &str = "int64 cl_intel_accelerator cl_intel_subgroups \
    cl_khr_byte_addressable_store cl_khr_gl_sharing cl_khr_global_int32_base_atomics \
    cl_khr_global_int32_extended_atomics cl_khr_icd cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics cl_khr_spir __opencl_c_int64";

const IMAGES: &str = "cl_khr_3d_image_writes cl_khr_depth_images cl_khr_gl_depth_images \
    cl_khr_gl_event cl_khr_gl_msaa_sharing cl_khr_image2d_from_buffer __opencl_c_3d_image_writes \
    __opencl_c_images";

const SINCE_GEN8: &str = "fp16 cl_ext_float_atomics cl_intel_command_queue_families \
    cl_intel_device_attribute_query cl_intel_driver_diagnostics cl_intel_mem_force_host_memory \
    cl_intel_packed_yuv cl_intel_planar_yuv cl_intel_printf cl_intel_required_subgroup_size \
    cl_intel_split_work_group_barrier cl_intel_subgroups_char cl_intel_subgroups_long \
    cl_intel_subgroups_short cl_intel_unified_shared_memory cl_khr_create_command_queue \
    cl_khr_device_uuid cl_khr_expect_assume cl_khr_extended_bit_ops cl_khr_fp16 \
    cl_khr_il_program cl_khr_integer_dot_product cl_khr_pci_bus_info cl_khr_priority_hints \
    cl_khr_subgroup_ballot cl_khr_subgroup_clustered_reduce cl_khr_subgroup_extended_types \
    cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_non_uniform_vote \
    cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative cl_khr_suggested_local_work_size \
    cl_khr_throttle_hints __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_all_devices \
    __opencl_c_atomic_scope_device __opencl_c_ext_fp16_global_atomic_load_store \
    __opencl_c_ext_fp16_global_atomic_min_max __opencl_c_ext_fp16_local_atomic_load_store \
    __opencl_c_ext_fp16_local_atomic_min_max __opencl_c_ext_fp32_global_atomic_add \
    __opencl_c_ext_fp32_global_atomic_min_max __opencl_c_ext_fp32_local_atomic_add \
    __opencl_c_ext_fp32_local_atomic_min_max __opencl_c_integer_dot_product_input_4x8bit \
    __opencl_c_integer_dot_product_input_4x8bit_packed";

const OPENCL_2: &str = "atomic64 cl_intel_spirv_subgroups cl_khr_int64_base_atomics \
    cl_khr_int64_extended_atomics cl_khr_spirv_no_integer_wrap_decoration cl_khr_subgroups \
    __opencl_c_atomic_order_acq_rel __opencl_c_generic_address_space \
    __opencl_c_program_scope_global_variables __opencl_c_subgroups \
    __opencl_c_work_group_collective_functions";

const MEDIA: &str = "cl_intel_media_block_io cl_intel_spirv_media_block_io cl_khr_mipmap_image \
    cl_khr_mipmap_image_writes cl_khr_srgb_image_writes";

const MOTION_ESTIMATION: &str = "cl_intel_advanced_motion_estimation \
    cl_intel_device_side_avc_motion_estimation cl_intel_motion_estimation";

const FP64: &str = "fp64 cl_khr_fp64 __opencl_c_fp64 __opencl_c_ext_fp64_global_atomic_add \
    __opencl_c_ext_fp64_global_atomic_min_max __opencl_c_ext_fp64_local_atomic_add \
    __opencl_c_ext_fp64_local_atomic_min_max";

const SINCE_XE_LPG: &str = "cl_intel_bfloat16_conversions cl_intel_create_buffer_with_properties \
    cl_intel_dot_accumulate cl_khr_subgroup_named_barrier";

const MATRICES: &str = "cl_intel_subgroup_matrix_multiply_accumulate \
    cl_intel_subgroup_split_matrix_multiply_accumulate";

const SINCE_XE_HPC: &str = "cl_intel_subgroup_2d_block_io cl_intel_subgroup_buffer_prefetch \
    cl_intel_subgroup_extended_block_read cl_intel_subgroup_matrix_multiply_accumulate_tf32";

fn first_name(names: &str) -> &str {
    names.split(' ').next().unwrap_or(names)
}

pub fn names() -> Vec<String> {
    PARTS.iter().map(|part| format!("intel-{}", first_name(part.0))).collect()
}

/// Also takes icpx's `intel_gpu_acm_g10`, and ocloc's bare `acm-g10`.
pub fn target(name: &str) -> Option<Target> {
    let name: String = name.chars().map(|it| if it == '_' { '-' } else { it }).collect();
    let short = name.trim_start_matches("intel-").trim_start_matches("gpu-");
    let Some(&(names, description, generation, has_fp64)) =
        PARTS.iter().find(|part| part.0.split(' ').any(|known| known == short))
    else {
        let is_newer = NEWER.contains(&short.split('-').next()?);
        return is_newer.then(|| part(short, "newer than gpulint's tables", 300));
    };
    let newest_opencl = if generation == Gen7 { 120 } else { 300 };
    let mut target = part(first_name(names), description, newest_opencl);
    match (generation, first_name(names)) {
        (Gen7, _) => target.architecture = None,
        (Atom, _) => target.opencl_versions.retain(|&version| version != 200),
        (_, "dg2") => target.architecture = Some("acm-g10".into()),
        _ => {}
    }
    add_features(&mut target, first_name(names), generation, has_fp64);
    if generation != Gen7 {
        let name = format!("__SYCL_TARGET_INTEL_GPU_{}__", dpcpp_name(short, names));
        target.add_macro("sycl", &name.to_ascii_uppercase().replace('-', "_"), 1);
    }
    add_limits(&mut target, generation);
    Some(target)
}

/// What DPC++ calls the chip that `spelled` names, or else the first among a part's `names`.
fn dpcpp_name<'a>(spelled: &'a str, names: &'a str) -> &'a str {
    let alias = DPCPP_ALIASES.iter().find(|(alias, _)| *alias == spelled).map(|(_, name)| *name);
    let is_known = |name: &&str| DPCPP_NAMES.split_ascii_whitespace().any(|known| known == *name);
    let mut candidates = [alias.unwrap_or(spelled)].into_iter().chain(names.split(' '));
    candidates.find(is_known).unwrap_or(spelled)
}

fn part(short: &str, description: &str, newest_opencl: u16) -> Target {
    let mut target = Target::new(&format!("intel-{short}"), "intel", description);
    target.architecture = Some(short.into());
    target.add_language("sycl");
    target.add_opencl(newest_opencl);
    for name in ["__SPIR", "__SPIR__", "__SPIR64", "__SPIR64__"] {
        target.add_macro("sycl", name, 1);
    }
    target
}

fn add_features(target: &mut Target, name: &str, generation: Generation, has_fp64: bool) {
    let estimates_motion = generation <= Gen11 && !matches!(name, "bdw" | "ehl");
    let groups = [
        (true, EVERY_PART),
        (has_fp64, FP64),
        (generation != XeHpc, IMAGES),
        (generation >= Atom, SINCE_GEN8),
        (generation >= Gen9, OPENCL_2),
        (generation >= Gen9 && generation != XeHpc, MEDIA),
        (generation >= Atom && generation != XeHpc, "__opencl_c_read_write_images"),
        (estimates_motion, MOTION_ESTIMATION),
        (
            estimates_motion && generation >= Gen9,
            "cl_intel_spirv_device_side_avc_motion_estimation",
        ),
        (matches!(generation, Gen9 | Gen11), "__opencl_c_device_enqueue __opencl_c_pipes"),
        (generation >= XeLp, "cl_intel_subgroup_local_block_io"),
        (generation >= XeLpg, SINCE_XE_LPG),
        (generation >= XeHpg, MATRICES),
        (generation >= XeHpc, SINCE_XE_HPC),
    ];
    for (_, features) in groups.into_iter().filter(|(has, _)| *has) {
        target.add_features(features);
    }
}

fn add_limits(target: &mut Target, generation: Generation) {
    let (group_size, local_kib, sub_group_sizes): (_, u64, &[u32]) = match generation {
        Gen7 => (512, 64, &[]),
        Atom | Gen9 | Gen11 => (256, 64, &[8, 16, 32]),
        XeLp => (512, 64, &[8, 16, 32]),
        XeLpg | XeHpg => (1024, 64, &[8, 16, 32]),
        XeHpc | Xe2 => (1024, 128, &[16, 32]),
    };
    target.sub_group_sizes = sub_group_sizes.into();
    target.add_limits([(limit::GROUP_SIZE, group_size), (limit::LOCAL_MEMORY, local_kib << 10)]);
    target.add_limits(limit::GROUP_AXES.map(|axis| (axis, group_size)));
    if generation == Gen7 {
        target.add_limits([(limit::PARAMETERS, 1024), (limit::CONSTANT_MEMORY, 64 << 10)]);
    } else {
        target.add_limits([(limit::PARAMETERS, 2048)]);
    }
}
