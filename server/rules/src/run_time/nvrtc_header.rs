use crate::{Check, Context};
use gpulint_base::{Finding, declare_rule};

declare_rule! {
    /// A source for NVRTC includes a header of C or C++, and NVRTC is given no headers.
    ///
    /// Unlike nvcc, NVRTC searches no folder of the system's. It finds only the headers that it is
    /// handed, and those in the folders that its options name.
    ///
    /// ## Example
    ///
    /// ```rust
    /// const SOURCE: &str = r#"
    /// #include <stdint.h>
    /// extern "C" __global__ void clear(uint32_t *out) { out[threadIdx.x] = 0; }
    /// "#;
    /// fn main() { cudarc::nvrtc::compile_ptx(SOURCE).unwrap(); }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Declare the few names that the kernel needs. `printf` and the math functions are built in.
    /// For more, name the toolkit's include folder and use `<cuda/std/...>`.
    ///
    /// ```rust
    /// const SOURCE: &str = r#"
    /// typedef unsigned int uint32_t;
    /// extern "C" __global__ void clear(uint32_t *out) { out[threadIdx.x] = 0; }
    /// "#;
    /// fn main() { cudarc::nvrtc::compile_ptx(SOURCE).unwrap(); }
    /// ```
    const RULE = ("system-header-in-nvrtc", "language", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    let is_bare = context.run_time_build().is_some_and(|it| it.uses_nvrtc && it.is_exact);
    let (unit, mut includes) = (context.unit, context.source.includes.iter());
    let has_named_folders = unit.include_folders.len() > unit.inferred_folders.len();
    let is_standard = |name: &str| gpulint_library::is_standard_header(name);
    if is_bare
        && !has_named_folders
        && let Some(include) = includes.find(|it| it.file.is_none() && is_standard(&it.name))
    {
        let message = format!(
            "NVRTC cannot open `{}`: it searches no folder for system headers",
            include.name
        );
        let help = "remove the include, and declare what the kernel needs from it";
        findings.push(Finding::new(&RULE, include.location.clone(), message).with_help(help));
    }
}
