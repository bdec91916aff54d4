use super::faults;
use crate::support::{Sandbox, toolchains};

fn setup(before: &str, arguments: &str) -> String {
    format!(
        "import os, glob\nfrom torch.utils.cpp_extension import CUDAExtension\n{before}\nCUDAExtension('pkg.ops', {arguments})\n"
    )
}

fn settings(sandbox: &Sandbox, file: &str) -> String {
    sandbox.run(&["check", "--show-settings", file]).expect_status(0).stdout
}

const KERNEL: &str = "__global__ void k(int *out) { out[threadIdx.x] = 1; }\n";

#[test]
fn a_setup_script_gives_its_sources_their_settings() {
    let script = setup(
        "os.environ['TORCH_CUDA_ARCH_LIST'] = 'Turing 9.0a+PTX'",
        "glob.glob('csrc/**/*.cu', recursive=True), include_dirs=['inc'], define_macros=[('TILE', 32)], extra_compile_args={'cxx': ['-DHOST'], 'nvcc': ['-U__CUDA_NO_HALF_OPERATORS__']}",
    );
    let sandbox = Sandbox::with(&[("setup.py", &script), ("csrc/a/k.cu", KERNEL), ("inc/a.h", "")]);
    let shown = settings(&sandbox, "csrc/a/k.cu");
    for part in [
        "sm_75",
        "sm_90a",
        "TILE=32",
        "TORCH_EXTENSION_NAME=ops",
        "NO_HALF_CONVERSIONS",
        "c++17",
        "inc",
    ] {
        assert!(shown.contains(part), "{part}: {shown}");
    }
    assert!(!shown.contains("HOST") && !shown.contains("NO_HALF_OPERATORS"), "{shown}");
}

#[test]
fn the_architectures_come_from_an_option_or_else_from_the_list() {
    let project = "[tool.cibuildwheel.environment]\nTORCH_CUDA_ARCH_LIST = \"8.6\"\n";
    let shown = |flags: &str| {
        let script = setup("", &format!("['k.cu'], extra_compile_args=[{flags}]"));
        settings(
            &Sandbox::with(&[("setup.py", &script), ("pyproject.toml", project), ("k.cu", KERNEL)]),
            "k.cu",
        )
    };
    assert!(shown("").contains("sm_86"));
    let named = shown("'-arch=sm_80'");
    assert!(named.contains("sm_80") && !named.contains("sm_86"), "{named}");
}

#[test]
fn load_and_a_rust_build_script_give_settings_too() {
    let load = "from torch.utils.cpp_extension import load\nload('ops', ['../csrc/k.cu'], extra_cuda_cflags=['-DTILE=8'])\n";
    let build = "fn main() { cc::Build::new().cuda(true).define(\"TILE\", \"8\").file(\"csrc/k.cu\").compile(\"k\"); }";
    for script in [("pkg/ops.py", load), ("build.rs", build)] {
        let sandbox = Sandbox::with(&[script, ("csrc/k.cu", KERNEL), ("pyproject.toml", "")]);
        assert!(settings(&sandbox, "csrc/k.cu").contains("TILE=8"), "{}", script.0);
    }
}

const HALF: &str = "#include <cuda_fp16.h>\n__global__ void k(__half *x) {\n  BODY;\n}\n";

#[test]
fn options_that_cannot_be_worked_out_are_named_once_and_prove_nothing() {
    let script = setup("", "['k.cu'], extra_compile_args=probe() + more()");
    let kernel = HALF.replace("BODY", "x[threadIdx.x] += x[threadIdx.x]");
    let report = Sandbox::with(&[("setup.py", &script), ("k.cu", &kernel)]).lint(&[]);
    assert_eq!(report.outline(), ["setup.py:4 build-not-evaluated"]);
}

#[test]
fn nvcc_agrees_on_what_the_macros_take_away() {
    let Some(cuda) = toolchains::require("cuda12") else { return };
    let bodies = [
        ("x[threadIdx.x] *= x[threadIdx.x]", true),
        ("x[threadIdx.x] = __float2half((float)x[threadIdx.x])", true),
        ("x[threadIdx.x] = __hmul(x[threadIdx.x], __float2half(2))", false),
    ];
    for (body, is_refused) in bodies {
        let sandbox = Sandbox::with(&[
            ("setup.py", &setup("", "['k.cu']")),
            ("k.cu", &HALF.replace("BODY", body)),
        ])
        .env("PATH", cuda.search_path());
        assert_eq!(
            faults(&sandbox.lint(&[])),
            Vec::from_iter(is_refused.then_some("3 half-operator-disabled")),
            "{body}"
        );
        assert_eq!(
            sandbox.check(&[]).compiles[0].status,
            if is_refused { "failed" } else { "passed" },
            "{body}"
        );
    }
}

/// The rules of PyTorch's that are reported where C++ does this before the call, and Python that.
fn unmet_duties(binding: &str, python: &str) -> Vec<String> {
    let kernel = "#include <torch/extension.h>\n__global__ void k(float *x) { x[threadIdx.x] = 1; }\nvoid launch(at::Tensor x, cudaStream_t s) { k<<<1, 8, 0, s>>>(x.data_ptr<float>()); }\n";
    let binding = format!(
        "#include <torch/extension.h>\n#define DENSE(t) TORCH_CHECK(t.is_contiguous())\nvoid launch(at::Tensor x, cudaStream_t s);\nvoid fill(at::Tensor x) {{ {binding}; launch(x, stream()); }}\nPYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {{ m.def(\"fill_\", &fill); }}\n"
    );
    let files = [
        ("setup.py", &*setup("", "['src/k.cu', 'src/bind.cpp']")),
        ("src/k.cu", kernel),
        ("src/bind.cpp", &binding),
        ("pkg/ops.py", python),
    ];
    let mut rules: Vec<_> =
        Sandbox::with(&files).lint(&[]).diagnostics.into_iter().map(|it| it.rule).collect();
    rules.retain(|it| it.starts_with("torch-"));
    rules.sort();
    rules
}

#[test]
fn a_caller_in_either_language_may_see_to_the_device_and_the_layout() {
    let (guard, layout) = ("torch-missing-device-guard", "torch-non-contiguous");
    assert_eq!(unmet_duties("", "ops.fill_(x)"), [guard, layout]);
    assert_eq!(unmet_duties("", "other.fill(x.contiguous())"), [guard, layout]);
    assert_eq!(unmet_duties("", "ops.fill_(x.contiguous())"), [guard]);
    assert_eq!(unmet_duties("TORCH_CHECK(x.is_contiguous())", ""), [guard]);
    assert_eq!(unmet_duties("DENSE(x)", "with torch.cuda.device(x.device): ops.fill_(x)"), [""; 0]);
    assert_eq!(unmet_duties("at::DeviceGuard g(x.device())", "ops.fill_(x)"), [layout]);
}

#[test]
fn a_tensor_carries_its_extent_into_the_kernel() {
    let check = |guard: &str, body: &str| {
        let code = format!(
            "#include <torch/extension.h>\n__global__ void k(float *out, int64_t n) {{\n int64_t i = int64_t(blockIdx.x) * 128 + threadIdx.x; {guard} out[i] = n;\n}}\nvoid run(at::Tensor x, cudaStream_t s) {{ {body}; k<<<(n + 127) / 128, 128, 0, s>>>(y.data_ptr<float>(), n); }}\n"
        );
        faults(&Sandbox::with(&[("k.cu", &code)]).lint(&[]))
    };
    let like = "auto y = at::empty_like(x); int64_t n = x.numel()";
    assert_eq!(check("", like), ["3 out-of-bounds"]);
    assert_eq!(
        check("", "int64_t n = x.size(0); auto y = at::zeros({n}, x.options())"),
        ["3 out-of-bounds"]
    );
    assert_eq!(check("if (i < n)", like), [""; 0]);
    assert_eq!(check("", &format!("{like}; TORCH_CHECK(n % 128 == 0)")), [""; 0]);
    assert_eq!(
        check(
            "if (i < n)",
            "auto y = at::empty_like(x); int64_t n = x.size(0) * x.size(1); x.numel()"
        ),
        [""; 0]
    );
}

#[test]
fn an_accessor_is_followed_as_its_tensor_s_memory() {
    let check = |rank: u32, body: &str| {
        let code = format!(
            "#include <torch/extension.h>\n__global__ void k(at::PackedTensorAccessor32<float, {rank}> out) {{\n int i = blockIdx.x * 128 + threadIdx.x; {body};\n}}\nvoid run(at::Tensor x, cudaStream_t s) {{ auto y = at::zeros_like(x); k<<<(x.size(0) + 127) / 128, 128, 0, s>>>(y.packed_accessor32<float, {rank}>()); }}\n"
        );
        faults(&Sandbox::with(&[("k.cu", &code)]).lint(&[]))
    };
    assert_eq!(check(1, "out[i] = 1"), ["3 out-of-bounds"]);
    assert_eq!(check(1, "if (i < out.size(0)) out[i] = 1"), [""; 0]);
    assert_eq!(check(2, "if (i < out.size(0)) out[i][0] += 1"), [""; 0]);
    assert_eq!(check(2, "if (i < out.size(0)) out[0][0] += 1").len(), 1);
}
