//! One small fault with a safe fix, for tests that are about everything but the rule.

use super::Sandbox;

/// Under [`CONFIG`], this has a warning of [`RULE`] on line 2.
pub const FAULTY: &str = "__kernel void halve(__global float *out) {\n    double half_of = out[0] / 2;\n    out[1] = half_of;\n}\n";
pub const CLEAN: &str =
    "__kernel void clear(__global float *out) {\n    out[get_global_id(0)] = 0;\n}\n";
pub const CONFIG: &str = "std = \"CL1.1\"\nno-compile = true\n";
pub const RULE: &str = "fp64-pragma-missing";
pub const GROUP: &str = "portability";
/// What the fix inserts.
pub const PRAGMA: &str = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable";

/// These files, beside a `gpulint.toml` that holds [`CONFIG`].
pub fn project(files: &[(&str, &str)]) -> Sandbox {
    configured("", files)
}

/// Like [`project`], with more in its `gpulint.toml`.
pub fn configured(more: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    sandbox.write("gpulint.toml", format!("{CONFIG}{more}\n"));
    sandbox
}

/// UTF-16 with a byte-order mark, as Visual Studio saves it.
pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
