use super::faults;
use crate::support::{Sandbox, toolchains};

const RACE: &str = r#"import cupy
N = 64
CODE = f"""
extern "C" __global__ void shift(float *x) {{
    __shared__ float tile[{N}];
    tile[threadIdx.x] = x[threadIdx.x];
    x[threadIdx.x] = tile[{N - 1} - threadIdx.x];
}}
"""
cupy.RawKernel(CODE, "shift")((1,), (N,), (cupy.ones(N, dtype="float32"),))
"#;

#[test]
fn a_finding_and_its_fix_lie_in_the_host_file_however_that_is_saved() {
    for text in [RACE.to_owned(), format!("\u{feff}{}", RACE.replace('\n', "\r\n"))] {
        let sandbox = Sandbox::with(&[("k.py", &text)]);
        let report = sandbox.lint(&[]);
        let race = report.only("local-memory-race");
        assert_eq!((race.file.as_str(), race.line, race.column), ("k.py", 7, 22));
        assert_eq!(sandbox.lint(&["--fix", "--unsafe-fixes"]).status, Some(0));
        let line_end = if text.contains('\r') { "\r\n" } else { "\n" };
        let barrier = format!("    __syncthreads();{line_end}    x[threadIdx.x] = tile");
        assert_eq!(sandbox.read("k.py"), text.replace("    x[threadIdx.x] = tile", &barrier));
    }
}

#[test]
fn a_finding_is_suppressed_in_the_language_of_its_line() {
    let inside =
        RACE.replace("- threadIdx.x];", "- threadIdx.x]; // gpulint: ignore[local-memory-race]");
    let outside = format!("# gpulint: ignore-file[local-memory-race]\n{RACE}");
    for text in [inside, outside] {
        assert_eq!(Sandbox::with(&[("k.py", &text)]).lint(&[]).outline(), [""; 0]);
    }
}

#[test]
fn a_loaded_file_gets_the_options_and_the_launches_of_its_script() {
    let kernel = "extern \"C\" __global__ void k(int *out) {\n__shared__ int a[SIZE];\na[threadIdx.x] = 1; out[0] = 0 * a[threadIdx.x];\n}\n";
    let script = |size: u32| {
        format!(
            "import cupy, pathlib\ntext = (pathlib.Path(__file__).parent / 'gpu' / 'k.cu').read_text()\ncupy.RawKernel(text, 'k', ('-DSIZE={size}',))((1,), (64,), (out,))\n"
        )
    };
    let sandbox = Sandbox::with(&[("gpu/k.cu", kernel), ("run.py", &script(32))]);
    assert_eq!(sandbox.lint(&[]).only("out-of-bounds").file, "gpu/k.cu");
    assert_eq!(
        sandbox.lint(&["run.py"]).only("out-of-bounds").line,
        3,
        "the kernel depends on the script"
    );
    sandbox.write("run.py", script(64));
    assert!(sandbox.lint(&[]).of_rule("out-of-bounds").is_empty());
}

#[test]
fn a_file_is_followed_through_a_helper_that_puts_its_name_together() {
    let helper = "import cupy, os\ndef load(name):\n  return cupy.RawModule(code=open(os.path.join(os.path.dirname(__file__), name + '.cu')).read())\n";
    let sandbox = Sandbox::with(&[
        ("pkg/gpu/__init__.py", helper),
        ("pkg/gpu/fill.cu", "__global__ void fill(int *out) { out[threadIdx.x] = 1; }\n"),
        (
            "pkg/ops.py",
            "import cupy\nfrom pkg.gpu import load\nload('fill').get_function('fill')\n",
        ),
    ]);
    assert_eq!(sandbox.lint(&[]).outline(), ["pkg/gpu/fill.cu:1 kernel-name-mangled"]);
}

#[test]
fn a_string_in_another_module_is_built_as_its_importer_says() {
    let sandbox = Sandbox::with(&[
        (
            "pkg/kernels.py",
            "FILL = '''\n__global__ void fill(int *out) { out[threadIdx.x] = 1; }\n'''\n",
        ),
        (
            "pkg/ops.py",
            "import cupy\nfrom . import kernels\nfill = cupy.RawKernel(kernels.FILL, 'fill')\n",
        ),
    ]);
    let report = sandbox.lint(&[]);
    assert_eq!(
        (report.outline(), report.summary.kernels),
        (vec!["pkg/kernels.py:2 kernel-name-mangled".to_owned()], 1)
    );
}

#[test]
fn scripts_with_no_gpu_code_get_nothing() {
    let sandbox = Sandbox::with(&[
        ("setup.py", "import setuptools\nsetuptools.setup(\n"),
        ("build.rs", "fn main() {}"),
    ]);
    let report = sandbox.run(&["check", "--format", "json"]).json();
    assert_eq!(
        serde_json::json!([report["diagnostics"], report["unchecked"]]),
        serde_json::json!([[], []])
    );
}

#[test]
fn cuda_in_strings_compiles_as_its_library_would() {
    let Some(cuda) = toolchains::require("cuda12") else { return };
    let check = |name: &str, text: &str| {
        let report = Sandbox::with(&[(name, text)]).env("PATH", cuda.search_path()).check(&[]);
        (
            report
                .compiles
                .iter()
                .map(|it| format!("{} {}", it.compiler, it.status))
                .collect::<Vec<_>>()
                .join(", "),
            faults(&report),
        )
    };
    let kernel = "\nint one() { return 1; }\nextern \"C\" __global__ void k(int *out) {\n  uint32_t i = one();\n  out[0] = i;\n}\n";
    let cupy = |kernel: &str| format!("import cupy\ncupy.RawKernel('''{kernel}''', 'k')\n");
    assert_eq!(
        check("k.py", &cupy(kernel)),
        ("nvrtc failed".into(), vec!["5 compile-error".into()])
    );
    assert_eq!(
        check("k.py", &cupy(&kernel.replace("uint32_t", "int"))),
        ("nvrtc passed".into(), vec![])
    );
    let kernel = kernel.replace("int one", "#include <stdint.h>\n__device__ int one");
    let pycuda =
        format!("from pycuda.compiler import SourceModule\nSourceModule('''{kernel}''')\n");
    assert_eq!(check("k.py", &pycuda), ("nvcc passed".into(), vec![]));
    let cpp = |options: &str| {
        format!(
            "const char *source = \"__global__ void k(int *out) {{\"\n  \" out[0] = count; }}\";\nvoid build() {{ const char *options[] = {{\"-lineinfo\", \"{options}\"}};\n nvrtcCreateProgram(&p, source, \"k\", 0, 0, 0); nvrtcCompileProgram(p, 2, options); }}"
        )
    };
    assert_eq!(check("k.cpp", &cpp("-Dcount=1")), ("nvrtc passed".into(), vec![]));
    assert_eq!(
        check("k.cpp", &cpp("-Dother=1")),
        ("nvrtc failed".into(), vec!["2 compile-error".into()])
    );
}

#[test]
fn an_unknown_hole_is_no_compile_error() {
    let Some(cuda) = toolchains::require("cuda12") else { return };
    let script = "import cupy\ndef make(ty, n):\n  return cupy.RawKernel(f'extern \"C\" __global__ void k({ty} *x) {{ x[0] = {n}; }}', 'k')\n";
    let report = Sandbox::with(&[("k.py", script)]).env("PATH", cuda.search_path()).check(&[]);
    assert_eq!((faults(&report), report.compiles[0].status.as_str()), (vec![], "skipped"));
}

#[test]
fn opencl_in_python_and_rust_compiles_with_its_options() {
    let Some(clang) = toolchains::require("clang") else { return };
    let kernel = "\nkernel void k(global int *out) {\n  out[get_global_id(0)] = count;\n}";
    let hosts = [
        (
            "k.py",
            format!(
                "import pyopencl as cl\ncl.Program(context, '''{kernel}''').build(['-D', 'NAME=1'])\n"
            ),
        ),
        (
            "k.rs",
            format!(
                "fn main() {{\nocl::Program::builder().src(\"{kernel}\").cmplr_def(\"NAME\", 1).build(&context);\n}}"
            ),
        ),
    ];
    for (name, text) in hosts {
        let check = |defined| {
            faults(
                &Sandbox::with(&[(name, &text.replace("NAME", defined))])
                    .env("PATH", clang.search_path())
                    .check(&[]),
            )
        };
        assert_eq!([check("count"), check("other")], [vec![], vec!["4 compile-error"]], "{name}");
    }
}
