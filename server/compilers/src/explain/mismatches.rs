//! Remedies that follow from the GPU and the versions that a log names. They change only the help.

use super::facts::Facts;
use super::groups;
use super::releases;
use gpulint_base::Finding;

/// A failure, with what the whole log says.
pub struct Case<'a> {
    pub found: &'a Finding,
    pub line: &'a str,
    pub text: &'a str,
    pub facts: &'a Facts<'a>,
}

impl Case<'_> {
    fn is(&self, names: &[&str]) -> Option<()> {
        groups::cover(names, &self.found.rule).then_some(())
    }

    /// The general help of these failures lists every release, and the log needs only one.
    pub fn remedy(&self) -> Option<String> {
        self.release_for_architecture().or_else(|| self.architecture_for_gpu())
    }

    /// What to try before the failure's own help.
    pub fn lead(&self) -> Option<String> {
        let leads = [
            Self::toolkit_misses_gpu,
            Self::gpu_lacks_type,
            Self::driver_is_behind,
            Self::host_compiler_is_ahead,
            Self::toolkits_are_mixed,
            Self::amd_gpu_is_left_out,
            Self::build_may_miss_gpu,
        ];
        leads.iter().find_map(|lead| lead(self))
    }

    fn release_for_architecture(&self) -> Option<String> {
        let named = regex!(r"^this CUDA toolkit is too old for `((?:sm|compute)_([0-9]+))`");
        let (_, [name, capability]) = named.captures(&self.found.message)?.extract();
        let first = releases::first_cuda(capability.parse().ok()?)?;
        let shown = self.facts.toolkit().filter(|it| *it < first);
        let shown = shown.map_or(String::new(), |it| format!(", and the log shows {it}"));
        Some(format!(
            "`{name}` needs {first} or newer{shown}: install that, and make its `nvcc` the one that the build finds, with PATH and CUDA_HOME; or build only for an older architecture with its PTX, which newer GPUs can run"
        ))
    }

    fn architecture_for_gpu(&self) -> Option<String> {
        self.is(&["no-kernel-image"]).filter(|_| self.facts.amd_gpus.is_empty())?;
        (!regex!("(?i-u)sycl|AdaptiveCpp").is_match(self.text)).then_some(())?;
        let (gpu, capability) = self.facts.gpu()?;
        let releases = match (releases::last_cuda(capability), releases::first_cuda(capability)) {
            (Some(_), _) if (50..70).contains(&capability) && self.text.contains("torch") => {
                "PyTorch's build for CUDA 12.6 or older".to_owned()
            }
            (Some(last), _) => format!("{last} or older"),
            (_, first) => format!("{} or newer", first?),
        };
        Some(format!(
            "{gpu}, which needs {releases}: install a build that has it, or rebuild from clean with `-arch=sm_{capability}`, CMAKE_CUDA_ARCHITECTURES={capability} or TORCH_CUDA_ARCH_LIST={}.{}",
            capability / 10,
            capability % 10
        ))
    }

    fn toolkit_misses_gpu(&self) -> Option<String> {
        self.is(&["no-code", "fault", "kernel-build-failed"])?;
        let ((gpu, capability), toolkit) = (self.facts.gpu()?, self.facts.toolkit()?);
        // A GPU runs the code of the first architecture of its generation.
        let first = releases::first_cuda(capability / 10 * 10).filter(|it| toolkit < *it);
        let last = releases::last_cuda(capability).filter(|it| toolkit > *it);
        let needed = match first {
            Some(_) => format!("{} or newer", releases::first_cuda(capability)?),
            None => format!("{} or older", last?),
        };
        Some(format!("{gpu}, for which its {toolkit} has no code: use a build for {needed}"))
    }

    fn gpu_lacks_type(&self) -> Option<String> {
        self.is(&["no-code", "fault", "tensor-type-unsupported", "kernel-build-failed"])?;
        let (gpu, capability) = self.facts.gpu()?;
        let types = [
            (regex!("(?i-u)fp8|float8|e4m3"), "FP8", 89),
            (regex!("(?i-u)bf16|bfloat|R_16BF"), "bfloat16", 80),
        ];
        let mut lacked = types.into_iter().filter(|it| capability < it.2);
        let (_, name, needed) = lacked.find(|it| it.0.is_match(self.line))?;
        Some(format!("{gpu}, and {name} needs sm_{needed}: use `float16` or `float32`"))
    }

    fn driver_is_behind(&self) -> Option<String> {
        let (driver, toolkit) = (self.facts.driver?, self.facts.toolkit()?);
        // A driver runs a later release of its own major version, apart from that release's PTX.
        let is_behind = self.is(&["no-device", "no-code", "fault"]).is_some()
            && driver.0 < toolkit.0
            || self.is(&["driver-too-old", "ptx-too-new", "ptx-invalid"]).is_some()
                && driver < toolkit;
        is_behind.then(|| format!(
            "the log shows {toolkit} and a driver for {driver}: update the driver, or use a build for {driver}"
        ))
    }

    fn host_compiler_is_ahead(&self) -> Option<String> {
        self.is(&["compile", "silent-build"])?;
        // The host's compiler reports a column, and nvcc's front end does not.
        let is_the_host_s = regex!(r"(?-u):\d+:\d+: |error C\d{4}").is_match(self.line);
        let is_refused = self.is(&["host-compiler-unsupported"]).is_some();
        let toolkit = self.facts.toolkit().filter(|_| is_refused || !is_the_host_s)?;
        let is_windows = regex!(r"(?-u)\b[A-Z]:[\\/]|Visual Studio").is_match(self.text);
        if is_windows {
            let (minor, studio) = toolkit.newest_visual_cpp()?;
            (self.facts.visual_cpp > Some(minor)).then(|| format!(
                "the log's {toolkit} supports Visual Studio up to {studio}, and its Visual C++ is newer: update the toolkit, or install the toolset 14.{minor} and select it with `vcvars64.bat -vcvars_ver=14.{minor}`"
            ))
        } else {
            let (newest, gcc) = (toolkit.newest_gcc()?, self.facts.gcc?);
            (gcc > newest).then(|| format!(
                "the log shows GCC {gcc}, and its {toolkit} supports GCC up to {newest}: pass nvcc `-ccbin g++-{newest}`, or update the toolkit"
            ))
        }
    }

    fn toolkits_are_mixed(&self) -> Option<String> {
        self.is(&["compile", "link", "silent-build", "toolkit-mixed"])?;
        let (old, new) = (self.facts.toolkits.first()?, self.facts.toolkits.last()?);
        (old != new).then(|| format!(
            "the log names both {old} and {new}: point PATH, CUDA_HOME and LD_LIBRARY_PATH at one toolkit, and build in a fresh folder"
        ))
    }

    fn amd_gpu_is_left_out(&self) -> Option<String> {
        self.is(&[
            "no-code",
            "host-crash",
            "illegal-address",
            "launch-failed",
            "library-call-failed",
        ])?;
        // The override is set already, or the program's own build chooses the targets.
        let is_settled = regex!("(?i-u)HSA_OVERRIDE_GFX_VERSION=|sycl|AdaptiveCpp|opencl");
        (!is_settled.is_match(self.text)).then_some(())?;
        match Vec::from_iter(&self.facts.amd_gpus)[..] {
            // Windows has no such override.
            [only] if !regex!(r"(?-u)\b[A-Z]:\\|\.dll\b").is_match(self.text) => Some(format!(
                "many builds of ROCm have no code for the log's {only}: use one that has it, or try HSA_OVERRIDE_GFX_VERSION={}",
                releases::stand_in(only)?
            )),
            [one, other] if releases::is_integrated(one) != releases::is_integrated(other) => {
                let integrated = if releases::is_integrated(one) { one } else { other };
                Some(format!(
                    "the log's {integrated} is an integrated GPU: if the machine also has a card, show only that with HIP_VISIBLE_DEVICES"
                ))
            }
            _ => None,
        }
    }

    fn build_may_miss_gpu(&self) -> Option<String> {
        self.is(&["kernel-image-invalid", "symbol-not-found", "texture-invalid"])?;
        let (gpu, capability) = self.facts.gpu().filter(|_| !self.line.contains("CL_"))?;
        Some(format!("{gpu}: use a build that has it, or rebuild with `-arch=sm_{capability}`"))
    }
}

#[cfg(test)]
mod tests {
    use crate::explain::tests::explained;

    fn help(log: &str) -> String {
        explained(log).pop().and_then(|it| it.help).unwrap_or_default()
    }

    #[test]
    fn the_log_s_gpu_and_versions_lead_the_help() {
        let cases = [
            (
                "/usr/local/cuda-11.4/bin/nvcc -c a.cu\nnvcc fatal : Unsupported gpu architecture 'compute_89'",
                "`compute_89` needs CUDA 11.8 or newer, and the log shows CUDA 11.4",
            ),
            (
                "Using NVIDIA GeForce RTX 5070 Ti\nCUDA error: no kernel image is available",
                "the log's RTX 5070 is sm_120, which needs CUDA 12.8 or newer",
            ),
            (
                "Device 0: Odd 9, compute capability 3.5\nCUDA error: no kernel image is available",
                "the log's GPU is sm_35, which needs CUDA 11.8 or older",
            ),
            (
                "torch 1.9.0+cu102 on RTX 3090\nRuntimeError: CUDNN_STATUS_EXECUTION_FAILED",
                "the log's RTX 3090 is sm_86, for which its CUDA 10.2 has no code",
            ),
            (
                "GPU: Tesla T4\nCUBLAS_STATUS_NOT_SUPPORTED when calling gemm(CUDA_R_16BF)",
                "the log's Tesla T4 is sm_75, and bfloat16 needs sm_80",
            ),
            (
                "torch 2.3.0+cu121\nThe NVIDIA driver on your system is too old (found version 11040).",
                "the log shows CUDA 12.1 and a driver for CUDA 11.4",
            ),
            (
                "/usr/local/cuda-11.8/bin/nvcc a.cu\n/usr/include/c++/13/tuple(9): error: odd thing",
                "the log shows GCC 13, and its CUDA 11.8 supports GCC up to 11",
            ),
            (
                "C:\\CUDA\\v11.3\\bin\\nvcc -IC:\\VC\\MSVC\\14.38.1\\include a.cu\na.cu(9): error: odd thing",
                "the log's CUDA 11.3 supports Visual Studio up to 2019",
            ),
            (
                "/opt/cuda-12.1/bin/nvcc -L/opt/cuda-11.2/lib64 a.o\na.o: undefined reference to `cudaFoo'",
                "the log names both CUDA 11.2 and CUDA 12.1",
            ),
            (
                "Agent: gfx1032\nMemory access fault by GPU node-1",
                "many builds of ROCm have no code for the log's gfx1032: use one that has it, or try HSA_OVERRIDE_GFX_VERSION=10.3.0",
            ),
            (
                "Device 0: gfx1100\nDevice 1: gfx1036\nHIP error: invalid device function",
                "the log's gfx1036 is an integrated GPU",
            ),
            (
                "torch on GTX 1080\nCUDA error: no kernel image is available",
                "the log's GTX 1080 is sm_61, which needs PyTorch's build for CUDA 12.6",
            ),
            ("on RTX 2070\nError: invalid texture reference", "the log's RTX 2070 is sm_75: use"),
        ];
        for (log, start) in cases {
            assert!(help(log).starts_with(start), "{log}\n{}", help(log));
        }
    }

    #[test]
    fn facts_that_fit_or_that_disagree_add_nothing() {
        let logs = [
            "0: RTX 3090\n1: GTX 1080\nCUDA error: no kernel image is available",
            "torch 1.7.0+cu110 on RTX 3090\nRuntimeError: CUDNN_STATUS_EXECUTION_FAILED",
            "/usr/local/cuda-12.4/bin/nvcc a.cu\n/usr/include/c++/13/tuple(9): error: odd thing",
            "g++-13 -I/usr/local/cuda-11.8/include\n/usr/include/c++/13/tuple:9:1: error: odd thing",
        ];
        for log in logs {
            assert!(!help(log).contains("the log"), "{log}\n{}", help(log));
        }
    }
}
