//! The processors.
//!
//! Sources: clang 19's AMDGPU back end for the names, wave sizes, LDS sizes and macros, against
//! which the tests check them, and the extensions that ROCm's OpenCL runtime reports. The parts
//! newer than clang 19 follow their families.

use crate::fp8::{self, Format};
use gpulint_sdk::{BuildTarget, Target, limit};

struct Family {
    /// One space apart.
    processors: &'static str,
    description: &'static str,
    wave: u32,
    lds_kib: u64,
}

const fn family(
    processors: &'static str,
    description: &'static str,
    wave: u32,
    lds_kib: u64,
) -> Family {
    Family { processors, description, wave, lds_kib }
}

const FAMILIES: [Family; 13] = [
    family("gfx801 gfx802 gfx803 gfx805 gfx810", "GCN 3 and 4: Fiji, Polaris", 64, 64),
    family("gfx900 gfx902 gfx904 gfx909 gfx90c", "GCN 5: Vega", 64, 64),
    family("gfx906", "GCN 5: Radeon VII, Instinct MI50", 64, 64),
    family("gfx908", "CDNA: Instinct MI100", 64, 64),
    family("gfx90a", "CDNA 2: Instinct MI200", 64, 64),
    family("gfx940 gfx941 gfx942", "CDNA 3: Instinct MI300", 64, 64),
    family("gfx950", "CDNA 4: Instinct MI350", 64, 160),
    family("gfx1010 gfx1011 gfx1012 gfx1013", "RDNA: Radeon RX 5000", 32, 64),
    family("gfx1030 gfx1031 gfx1032 gfx1034", "RDNA 2: Radeon RX 6000", 32, 64),
    family("gfx1033 gfx1035 gfx1036", "RDNA 2, integrated", 32, 64),
    family("gfx1100 gfx1101 gfx1102 gfx1103", "RDNA 3: Radeon RX 7000, 780M", 32, 64),
    family("gfx1150 gfx1151 gfx1152 gfx1153", "RDNA 3.5, integrated", 32, 64),
    family("gfx1200 gfx1201", "RDNA 4: Radeon RX 9000", 32, 64),
];

const FEATURES: &str = "fp64 fp16 int64 atomic64 \
    cl_amd_assembly_program cl_amd_copy_buffer_p2p cl_amd_device_attribute_query \
    cl_amd_media_ops cl_amd_media_ops2 cl_clang_storage_class_specifiers \
    cl_khr_3d_image_writes cl_khr_byte_addressable_store cl_khr_depth_images cl_khr_fp16 \
    cl_khr_fp64 cl_khr_gl_sharing cl_khr_global_int32_base_atomics \
    cl_khr_global_int32_extended_atomics cl_khr_icd cl_khr_image2d_from_buffer \
    cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics cl_khr_mipmap_image cl_khr_mipmap_image_writes \
    cl_khr_subgroups __opencl_c_3d_image_writes __opencl_c_atomic_order_acq_rel \
    __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_all_devices \
    __opencl_c_atomic_scope_device __opencl_c_device_enqueue __opencl_c_fp64 \
    __opencl_c_generic_address_space __opencl_c_images __opencl_c_int64 __opencl_c_pipes \
    __opencl_c_program_scope_global_variables __opencl_c_read_write_images __opencl_c_subgroups \
    __opencl_c_work_group_collective_functions";

pub fn names() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().flat_map(|family| family.processors.split(' '))
}

/// The number in a processor's name, read as hexadecimal: 0x90a, 0x1100.
pub fn number(processor: &str) -> Option<u32> {
    let digits = processor.strip_prefix("gfx").filter(|digits| matches!(digits.len(), 3 | 4))?;
    let (major, _) = digits.split_at_checked(digits.len() - 2)?;
    let is_plain = !digits.contains(|it: char| it.is_ascii_uppercase() || it == '+');
    u32::from_str_radix(digits, 16).ok().filter(|_| is_plain && major.parse::<u8>().is_ok())
}

/// The number of a target that the tables know.
pub fn known_number(target: &BuildTarget) -> Option<u32> {
    number(target.architecture.as_deref()?).filter(|_| !target.sub_group_sizes.is_empty())
}

/// Also takes icpx's `amd_gpu_gfx90a`, and a target ID such as `gfx90a:xnack+`.
pub fn target(name: &str) -> Option<Target> {
    let name = name.strip_prefix("amd_gpu_").unwrap_or(name).split(':').next()?;
    let number = number(name)?;
    let family = FAMILIES.iter().find(|it| it.processors.split(' ').any(|known| known == name));
    let is_newer = matches!(number, 0x951..=0x9ff | 0x1154..=0x2fff);
    let description =
        family.map(|it| it.description).or(is_newer.then_some("newer than gpulint's tables"))?;
    let mut target = Target::new(name, "amd", description);
    target.architecture = Some(name.into());
    target.add_language("hip");
    target.add_language("sycl");
    target.add_opencl(300);
    for language in ["opencl", "hip", "sycl"] {
        let (processor, generation) = (format!("__{name}__"), format!("__GFX{:x}__", number >> 8));
        for name in ["__AMD__", "__AMDGCN__", "__AMDGPU__", &processor, &generation] {
            target.add_macro(language, name, 1);
        }
        if let Some(family) = family {
            target.add_macro(language, "__AMDGCN_WAVEFRONT_SIZE", family.wave);
            target.add_macro(language, "__AMDGCN_WAVEFRONT_SIZE__", family.wave);
        }
    }
    if let Some(format) = fp8::format_of(number) {
        target.add_macro("hip", "HIP_FP8_TYPE_OCP", u8::from(format == Format::Ocp));
        target.add_macro("hip", "HIP_FP8_TYPE_FNUZ", u8::from(format == Format::Fnuz));
    }
    // DPC++ names these processors.
    if family.is_some() && !matches!(number, 0x950 | 0x1152 | 0x1153) {
        let name = format!("__SYCL_TARGET_AMD_GPU_{name}__").to_ascii_uppercase();
        target.add_macro("sycl", &name, 1);
    }
    if let Some(family) = family {
        target.sub_group_sizes.push(family.wave);
        target.add_features(FEATURES);
        // Instinct GPUs map all of their memory for the host, and with XNACK reach all of the host's.
        if matches!(number, 0x908 | 0x90a | 0x940..0x1000) {
            target.add_features("unified-memory");
        }
        // The runtime reports 256 work-items, but a kernel that requires up to 1024 gets them.
        target.add_limits([(limit::LOCAL_MEMORY, family.lds_kib << 10), (limit::GROUP_SIZE, 1024)]);
        target.add_limits(limit::GROUP_AXES.map(|axis| (axis, 1024)));
    }
    Some(target)
}
