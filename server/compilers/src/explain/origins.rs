//! Whose code a compiler's error is in or about. That tells versions which do not fit each other
//! from a fault in the project's own code.

use gpulint_base::Finding;

/// The explanations that say what kind of error it is, and nothing of why.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Unexplained,
    /// The line is wrong in itself.
    Invalid,
    /// It does not fit a declaration.
    Misfit,
    /// Two declarations clash.
    Clash,
}

fn kind(rule: &str) -> Option<Kind> {
    Some(match rule {
        "compile-error" | "unexplained-failure" => Kind::Unexplained,
        "syntax-error"
        | "template-invalid"
        | "attribute-invalid"
        | "name-undeclared"
        | "type-incomplete"
        | "constant-needed"
        | "narrowing"
        | "declaration-invalid"
        | "literal-invalid"
        | "macro-invalid" => Kind::Invalid,
        "member-missing" | "call-mismatch" | "type-mismatch" | "interface-changed"
        | "member-not-usable" => Kind::Misfit,
        "name-redefined" | "name-ambiguous" | "ambiguous-built-in" => Kind::Clash,
        _ => return None,
    })
}

const MAX_NOTE_LINES: usize = 12;

struct Owner {
    name: String,
    /// What to check when the compiler rejects its headers.
    check: &'static str,
}

const STANDARD_LIBRARY: &str = "the C++ standard library";
const SYSTEM: &str = "the system";

/// The first that matches wins, since packages bundle each other's headers.
fn owner_of_path(path: &str) -> Option<Owner> {
    let path = path.replace('\\', "/");
    let found = regex!(
        r"(?xi-u)^(?u:.*)/(?<pybind11>pybind11)/
          | ^(?u:.*)/(?<torch>torch/(?:lib/)?include|include/(?:ATen|c10|torch))/
          | ^(?u:.*)/(?<eigen>Eigen/src|Eigen/CXX11)/
          | ^(?u:.*)/(?<standard>include/c\+\+|lib/gcc|MSVC/[\d.]+/include|VC/include|include/g\+\+-v[\d.]+)/
          | ^(?u:.*)/(?<sycl>include/(?:CL/)?(?-i:sycl)|oneapi/(?:compiler|dpl|mkl))/
          | ^(?u:.*)/(?<rocm>opt/rocm[\w.-]*|include/(?:hip|roc|hsa)(?:blas|prim|cub|fft|rand|sparse|solver)?|AMD/ROCm)/
          | ^(?u:.*)(?<cuda>/cuda(?:[-/]v?[\d.]+)?/(?:bin/+\.\./+)?(?:targets/[\w-]+/)?include/|/include/(?:crt|thrust|cub|cuda/std)/
              | /include/(?:cuda_(?:fp|bf)\d+|sm_\d+_\w+)\.h | /usr/include/cuda\w*\.h | __nv_nvrtc_builtin_header)
          | ^(?u:.*)/(?<opencl>include/CL|OpenCL\.framework)/
          | ^(?u:.*)/(?<system>usr/include/(?:[\w-]+-gnu/)?(?:(?:bits|sys)/[\w-]+|std\w+|math|string|wchar)\.h|Windows\ Kits/|MacOSX[\d.]*\.sdk/)
          | ^(?u:.*)/(?:site|dist)-packages/(?<package>\w+)/(?:\w+/)*include/
          | (?:^|/)(?:third[_-]?party|3rd[_-]?party|extern(?:al)?s?|_?deps|dependencies|submodules|vendor)/(?<bundled>[\w.+]+)[\w.+-]*/(?u:.*)\.(?:h|hpp|cuh|inl)$
          | ^(?:/usr(?:/local)?|/opt/homebrew|(?u:.*)/envs/[\w.-]+)/include/(?<installed>[\w.+-]+)/"
    )
    .captures(&path)?;
    let known = [
        (
            "pybind11",
            "pybind11",
            "nvcc often cannot compile it with a newer host compiler: update pybind11 or PyTorch, or use an older GCC or Visual C++, or keep the bindings and `torch/extension.h` out of `.cu` files",
        ),
        (
            "torch",
            "PyTorch",
            "use a host compiler and a CUDA version that this PyTorch supports, and the C++ standard that it needs, which is C++17 from 2.1; or install the PyTorch that the project names",
        ),
        (
            "eigen",
            "Eigen",
            "an old Eigen does not compile with a newer nvcc or host compiler, so update it, or use the toolkit that the project names",
        ),
        (
            "standard",
            STANDARD_LIBRARY,
            "nvcc, hipcc and icpx support only some versions of GCC's and Visual C++'s library: select a supported one, with `-ccbin` or `--gcc-install-dir`, or update the toolkit; check the `-std` flag too",
        ),
        (
            "sycl",
            "the SYCL implementation",
            "compile with the compiler that these headers came with, as C++17 or newer, and use the release that the project names",
        ),
        (
            "rocm",
            "ROCm",
            "compile with that ROCm's `hipcc`, take other ROCm or CUDA versions off the include path, and use the ROCm that the project names",
        ),
        (
            "cuda",
            "the CUDA toolkit",
            "check that this toolkit supports the version of the host compiler and the `-std` flag, that nvcc and these headers are of one version, and that the file is compiled as CUDA; or use the toolkit that the project names",
        ),
        (
            "opencl",
            "OpenCL",
            "install C and C++ headers of the same release, and define CL_TARGET_OPENCL_VERSION and CL_HPP_TARGET_OPENCL_VERSION to match the code",
        ),
        (
            "system",
            SYSTEM,
            "the compiler or toolkit may be older than this system supports, so update it; and check that the headers of another sysroot, such as conda's, are not mixed in",
        ),
    ];
    if let Some((_, name, check)) = known.into_iter().find(|it| found.name(it.0).is_some()) {
        return Some(Owner { name: name.to_owned(), check });
    }
    let name = ["package", "bundled", "installed"].iter().find_map(|it| found.name(it))?;
    let check = "check that this version of it supports this compiler, toolkit and `-std` flag; use the version that the project names, and update the submodules";
    Some(Owner { name: format!("`{}`", name.as_str()), check })
}

fn library_of_name(message: &str) -> Option<&'static str> {
    let namespaces = regex!(
        r"(?-u)\b(at|c10|torch|cv|tensorflow|nvinfer1|sycl|thrust|cub|cutlass|Eigen|Kokkos|boost|llvm|clang|cl)::"
    );
    Some(match &namespaces.captures(message)?[1] {
        "at" | "c10" | "torch" => "PyTorch",
        "cv" => "OpenCV",
        "tensorflow" => "TensorFlow",
        "nvinfer1" => "TensorRT",
        "sycl" => "the SYCL implementation",
        "thrust" | "cub" => "Thrust and CUB",
        "cutlass" => "CUTLASS",
        "Eigen" => "Eigen",
        "Kokkos" => "Kokkos",
        "boost" => "Boost",
        "llvm" | "clang" => "LLVM",
        _ if message.contains("sycl::") => "the SYCL implementation",
        _ => "OpenCL's C++ bindings",
    })
}

/// A diagnostic's path, its level and its text.
fn diagnostic(line: &str) -> Option<(&str, &str, &str)> {
    let form = regex!(
        r#"^\s*"?(.+?)(?:(?::[0-9]+)+|\([0-9, ]+\) ?|", line [0-9]+): ?(?:fatal )?(error|错误|warning|note)[^:：]{0,12}[:：] ?(.*)"#
    );
    let (_, [path, level, text]) = form.captures(line)?.extract();
    Some((path, level, text))
}

/// GLSL compilers number their sources, as Intel's OpenCL does, but put a number in brackets.
fn is_shader(path: &str, line: &str) -> bool {
    regex!(r"\.(?:glsl|hlsl|vert|frag|comp|metal)$").is_match(path)
        || regex!(r"^\s*[0-9]+(?::[0-9]+)?\([0-9]+\) ?:").is_match(line)
}

/// Sources that a driver compiles have made-up names.
fn is_opencl_kernel(path: &str) -> bool {
    regex!(
        r"\.cl$|CompileSource$|^(?:<(?:kernel|source|program source|stdin)>|BC-src-code|[0-9]+)$"
    )
    .is_match(path)
}

/// The compiler's errors in such a log are a driver's, whatever file they are in.
pub fn is_opencl_build(log: &str) -> bool {
    regex!(r"(?-u)BUILD_PROGRAM_FAILURE|included from <(?:kernel|source)>").is_match(log)
        && !regex!(r"(?-u)\.(?:cpp|cc|c|cu):\d+:\d+: (?:fatal )?error").is_match(log)
}

/// Adds what the place of the error on the first of these lines says.
pub fn placed(found: Finding, lines: &[&str], is_opencl_build: bool) -> Finding {
    let Some(kind) = kind(&found.rule) else { return found };
    let Some((path, "error" | "错误", text)) = lines.first().and_then(|it| diagnostic(it)) else {
        return found;
    };
    let what = super::errors::shortened(text.trim_end());
    let retold = |rule: &str, message: String, help: String| {
        Finding { rule: rule.to_owned(), message, ..found.clone() }.with_help(help)
    };
    if let Some(Owner { name, check }) = owner_of_path(path) {
        let message = format!("the compiler rejects a header of {name}: {what}");
        let own = "if the notes lead to the project's code, check the types that it passes, and the macros that it defines before the `#include`";
        return retold("error-in-library-header", message, format!("{check}; {own}"));
    }
    if is_shader(path, lines[0]) {
        let message = format!("this driver's compiler rejects a shader: {what}");
        let help = "correct that line, which `glslangValidator` checks; if the shader builds elsewhere, update the driver, and check that this GPU has the `#version` and the features that it uses";
        return retold("shader-build-failed", message, help.to_owned());
    }
    if is_opencl_build || is_opencl_kernel(path) {
        let message = format!("this driver's OpenCL compiler rejects the kernel: {what}");
        let help = "correct that line, which `gpulint check` finds in your source; if the kernel builds elsewhere, that compiler is more lenient, or the `-D` and `-cl-std` options or the device's extensions differ";
        return match kind {
            Kind::Unexplained => retold("kernel-build-failed", message, help.to_owned()),
            Kind::Invalid | Kind::Misfit => found.with_help(help),
            Kind::Clash => found,
        };
    }
    if !matches!(kind, Kind::Misfit | Kind::Clash) {
        return found;
    }
    let notes = lines[1..].iter().take(MAX_NOTE_LINES).filter_map(|it| diagnostic(it));
    let mut declared = notes.take_while(|it| it.1 == "note").filter_map(|it| owner_of_path(it.0));
    // A wrong call to the standard library is seldom a matter of versions.
    let declared = declared.next().filter(|it| ![STANDARD_LIBRARY, SYSTEM].contains(&&*it.name));
    let Some(name) = declared.map(|it| it.name).or(library_of_name(text).map(String::from)) else {
        return found;
    };
    let help = format!(
        "the error involves a declaration of {name}: if this code builds elsewhere, it was written for another version of that, so install the one that the project names, or update the project; otherwise {}",
        match kind {
            Kind::Clash => "remove, rename or qualify the project's own",
            _ => "change this line to fit the declaration",
        }
    );
    found.with_help(help)
}
