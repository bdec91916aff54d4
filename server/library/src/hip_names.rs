//! HIP's names for CUDA's runtime and libraries. The tables and the model have only CUDA's.

use crate::function;
use gpulint_base::Language;
use smol_str::{SmolStr, format_smolstr};

/// HIP's name and CUDA's, where more than the prefix differs.
const RENAMED: [(&str, &str); 10] = [
    ("hipHostMalloc", "cudaHostAlloc"),
    ("hipHostMalloc", "cudaMallocHost"),
    ("hipHostFree", "cudaFreeHost"),
    ("hipDeviceProp_t", "cudaDeviceProp"),
    ("hipModuleLaunchKernel", "cuLaunchKernel"),
    ("hipModuleLaunchCooperativeKernel", "cuLaunchCooperativeKernel"),
    ("hipcub", "cub"),
    ("hip_bfloat16", "__nv_bfloat16"),
    ("__hip_bfloat16", "__nv_bfloat16"),
    ("__hip_bfloat162", "__nv_bfloat162"),
];

/// The first that fits counts.
const PREFIXES: [(&str, &str); 8] = [
    ("hipDeviceAttribute", "cudaDevAttr"),
    ("hipHostMalloc", "cudaHostAlloc"),
    ("hipblas", "cublas"),
    ("hipfft", "cufft"),
    ("hiprand", "curand"),
    ("hiprtc", "nvrtc"),
    ("make_hip", "make_cuda"),
    ("hip", "cuda"),
];

/// What CUDA calls one of HIP's functions, types or constants.
pub fn cuda_name(hip: &str) -> Option<SmolStr> {
    if let Some((_, cuda)) = RENAMED.iter().find(|(name, _)| *name == hip) {
        return Some(SmolStr::new_static(cuda));
    }
    let (name, rest) =
        PREFIXES.iter().find_map(|(own, cuda)| Some((cuda, word_after(hip, own)?)))?;
    // HIP has one prefix for what CUDA divides between its runtime and its driver.
    let of_driver = name.strip_suffix("da").map(|prefix| format_smolstr!("{prefix}{rest}"));
    let name = format_smolstr!("{name}{rest}");
    let is_listed = |name: &SmolStr| function(Language::Cuda, name).is_some();
    of_driver.filter(|it| is_listed(it) && !is_listed(&name)).or(Some(name))
}

/// What HIP calls one of the CUDA runtime's functions, types or constants.
pub fn hip_name(cuda: &str) -> Option<SmolStr> {
    word_after(cuda, "cuda")?;
    match RENAMED.iter().find(|(_, name)| *name == cuda) {
        Some((hip, _)) => Some(SmolStr::new_static(hip)),
        None => PREFIXES
            .iter()
            .find_map(|(hip, own)| Some(format_smolstr!("{hip}{}", word_after(cuda, own)?))),
    }
}

fn word_after<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    let rest = name.strip_prefix(prefix)?;
    // hipRAND's device functions are in snake case.
    let is_word = rest.starts_with(|it: char| it.is_ascii_uppercase())
        || prefix.ends_with("rand") && (rest.is_empty() || rest.starts_with('_'));
    is_word.then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runtimes_names_translate_both_ways() {
        for (hip, cuda) in [
            ("hipMalloc", "cudaMalloc"),
            ("hipHostFree", "cudaFreeHost"),
            ("hipMemcpyDeviceToHost", "cudaMemcpyDeviceToHost"),
            ("hipDeviceAttributeWarpSize", "cudaDevAttrWarpSize"),
        ] {
            assert_eq!(cuda_name(hip).as_deref(), Some(cuda));
            assert_eq!(hip_name(cuda).as_deref(), Some(hip));
        }
    }

    #[test]
    fn the_driver_and_the_libraries_have_their_own_prefixes() {
        let names = ["hipMemcpyHtoD", "hipblasSgemm", "hiprand_init", "hippo", "hip_helper"];
        let expected = [Some("cuMemcpyHtoD"), Some("cublasSgemm"), Some("curand_init"), None, None];
        assert_eq!(names.map(cuda_name), expected.map(|it| it.map(SmolStr::new)));
    }
}
