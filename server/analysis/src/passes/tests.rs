use super::*;
use gpulint_base::{ClVersion, Define, MemorySources, ReadError, SourceFile};
use gpulint_syntax::preprocess::tokens;
use std::path::Path;

fn unit(language: Language, text: &str) -> Unit {
    Unit::new(SourceFile::new("/p/main", text), language)
}

fn cuda_target(arch: u32) -> Arc<Target> {
    Arc::new(Target {
        name: format!("sm_{arch}"),
        languages: vec![Language::Cuda],
        macros: vec![(Language::Cuda, Define::new("__CUDA_ARCH__", format!("{arch}0")))],
        ..Target::default()
    })
}

fn opencl_target(name: &str, features: &[&str]) -> Arc<Target> {
    Arc::new(Target {
        name: name.into(),
        languages: vec![Language::OpenCl],
        opencl_versions: vec![ClVersion::V1_2, ClVersion::V3_0],
        features: Some(features.iter().map(|it| it.to_string()).collect()),
        ..Target::default()
    })
}

/// Each pass as `audience: tokens`.
fn passes(unit: &Unit, targets: &[Arc<Target>]) -> Vec<String> {
    let passes = Preprocessor::default()
        .passes(&mut unit.clone(), targets, &MemorySources::default())
        .unwrap();
    let describe = |(audience, source): &(Audience, Preprocessed)| {
        let mut who: Vec<_> = audience.targets.iter().map(|it| it.name.as_str()).collect();
        if audience.is_device && who.is_empty() {
            who.push(if audience.is_speculative { "speculative" } else { "device" });
        }
        who.extend(audience.is_host.then_some("host"));
        format!("{}: {}", who.join(" "), tokens(&source.text).collect::<Vec<_>>().join(" "))
    };
    passes.iter().map(describe).collect()
}

#[test]
fn builds_that_preprocess_alike_share_a_pass() {
    let targets = [cuda_target(52), opencl_target("other", &[]), cuda_target(70), cuda_target(80)];
    let cuda = |text| passes(&unit(Language::Cuda, text), &targets);
    assert_eq!(cuda("a"), ["sm_52 sm_70 sm_80 host: a"]);
    assert_eq!(cuda("#ifdef __CUDA_ARCH__\na\n#endif"), ["sm_52 sm_70 sm_80: a", "host: "]);
    assert_eq!(cuda("#if __CUDA_ARCH__ >= 700\na\n#endif"), ["sm_52 host: ", "sm_70 sm_80: a"]);
    assert_eq!(
        cuda("#define NEW(arch) (arch >= 700)\n#if NEW(__CUDA_ARCH__)\na\n#endif"),
        ["sm_52 host: ", "sm_70 sm_80: a"]
    );
    assert_eq!(cuda("__CUDA_ARCH__").len(), 4);
}

#[test]
fn with_no_target_the_device_is_an_ordinary_one() {
    let text =
        "#ifdef __CUDA_ARCH__\n__CUDA_ARCH__\n#endif\n#ifdef __SYCL_DEVICE_ONLY__\nd\n#endif";
    assert_eq!(passes(&unit(Language::Cuda, text), &[]), ["device: 890", "host: "]);
    assert_eq!(passes(&unit(Language::Sycl, text), &[]), ["device: d", "host: "]);
    assert_eq!(passes(&unit(Language::OpenClHost, "__cplusplus"), &[]), ["host: 201703L"]);
    let opencl = unit(Language::OpenCl, "__OPENCL_C_VERSION__ cl_khr_fp64 __cplusplus");
    assert_eq!(passes(&opencl, &[cuda_target(80)]), ["device: 120 1 __cplusplus"]);
}

#[test]
fn opencl_macros_follow_the_target_and_the_version() {
    let targets = [
        opencl_target("wide", &["fp64", "cl_khr_fp64", "__opencl_c_fp64"]),
        opencl_target("narrow", &[]),
    ];
    let mut unit = unit(Language::OpenCl, "fp64 cl_khr_fp64 __opencl_c_fp64");
    assert_eq!(passes(&unit, &targets)[0], "wide: fp64 1 __opencl_c_fp64");
    unit.opencl_version = Some(ClVersion::V3_0);
    assert_eq!(
        passes(&unit, &targets),
        ["wide: fp64 1 1", "narrow: fp64 cl_khr_fp64 __opencl_c_fp64"]
    );
}

#[test]
fn the_toolkit_and_the_options_give_their_macros() {
    let mut unit = unit(Language::Cuda, "CUDART_VERSION __CUDACC_VER_MINOR__ F(N) M");
    unit.cuda_toolkit = "11.8".parse().ok();
    unit.defines = vec![Define::parse("F(x)=-x"), Define::parse("N=2")];
    unit.runtime_macros = vec!["N".into(), "M".into()];
    assert_eq!(passes(&unit, &[]), ["device host: 11080 8 - 2 M"]);
}

#[test]
fn a_fallback_for_a_compilers_macro_does_not_fire() {
    let text = "#ifndef __global__\n#define __global__\n#endif\n__global__ INT_MAX M_PI";
    assert_eq!(
        passes(&unit(Language::Cuda, text), &[]),
        ["device host: __global__ 2147483647 M_PI"]
    );
}

#[test]
fn kernels_behind_options_get_passes_of_their_own() {
    let opencl = |text| passes(&unit(Language::OpenCl, text), &[]);
    assert_eq!(
        opencl("#ifdef T\nkernel a(T)\n#endif\n#if N > 4\nkernel b(N)\n#endif"),
        ["device: ", "speculative: kernel a ( T ) kernel b ( N )"]
    );
    assert_eq!(
        opencl("#if V == 0\nkernel a\n#elif V == 2\nkernel b V\n#else\nkernel c\n#endif"),
        ["device: kernel a", "speculative: kernel b 2", "speculative: kernel c"]
    );
    assert_eq!(
        opencl("#define K __kernel\n#ifdef A\n#ifdef B\nK a\n#endif\n#endif"),
        ["device: ", "speculative: __kernel a"]
    );
    assert_eq!(
        opencl("#ifdef A\n#define B\n#endif\n#ifdef B\nkernel a\n#endif"),
        ["device: ", "speculative: kernel a"]
    );
}

#[test]
fn a_default_is_an_option_too() {
    let text = "#define WIDE 64\n#ifndef BITS\n#define BITS 32\n#endif\n\
                #if BITS == WIDE\nkernel a BITS\n#else\nkernel b\n#endif";
    assert_eq!(
        passes(&unit(Language::OpenCl, text), &[]),
        ["device: kernel b", "speculative: kernel a 64"]
    );
}

#[test]
fn nothing_is_supposed_that_no_option_can_bring_about() {
    for condition in ["0", "0 && X", "defined(cl_amd_printf)", "defined(__APPLE__)", "OFF", "AMD"] {
        let text = format!(
            "#define OFF 0\n#ifdef __AMDGCN__\n#define AMD 1\n#endif\n#if {condition}\nkernel a\n#endif"
        );
        assert_eq!(passes(&unit(Language::OpenCl, &text), &[]), ["device: "], "{condition}");
    }
    let helper = "kernel a\n#ifdef X\nint helper; // for a kernel\n#endif";
    assert_eq!(passes(&unit(Language::OpenCl, helper), &[]), ["device: kernel a"]);
}

#[test]
fn another_language_is_told_by_its_text_and_not_by_its_macro() {
    for (hip, own) in [("USE_HIP", "WIDE"), ("RED", "HIP_JOINT")] {
        let text = format!(
            "#ifdef {hip}\n#include <hip/hip_runtime.h>\n__global__ a\n#endif\n\
             #ifdef {own}\n__global__ b\n#endif"
        );
        let expected = ["device host: ", "speculative: __global__ b"];
        assert_eq!(passes(&unit(Language::Cuda, &text), &[]), expected);
    }
}

#[test]
fn a_fallback_for_the_cpu_hides_no_kernel() {
    for (fallback, kernel) in [
        (
            "#undef __global__\n#define __global__ static inline\n#define N 1\n#else\n#define N 2",
            "__global__",
        ),
        ("#define ENTRY\n#define N 1\n#else\n#define ENTRY __global__\n#define N 2", "ENTRY"),
    ] {
        let text = format!(
            "#if defined(GPU) || defined(__HIPCC__)\n#define ON 1\n#else\n#define ON 0\n#endif\n\
             #if !ON\n{fallback}\n#endif\n{kernel} N"
        );
        assert_eq!(passes(&unit(Language::Cuda, &text), &[]), ["device host: __global__ 2"]);
    }
}

#[test]
fn relocatable_device_code_has_its_macro() {
    let mut unit = unit(Language::Cuda, "__CUDACC_RDC__");
    assert_eq!(passes(&unit, &[]), ["device host: __CUDACC_RDC__"]);
    unit.relocatable_device_code = Some(true);
    assert_eq!(passes(&unit, &[]), ["device host: 1"]);
}

#[test]
fn speculation_is_bounded() {
    let text: String = (1..99).map(|n| format!("#if V == {n}\nkernel k{n}\n#endif\n")).collect();
    assert_eq!(passes(&unit(Language::OpenCl, &text), &[]).len(), 1 + speculation::MAX_PASSES);
}

#[test]
fn missing_headers_give_one_finding_in_the_units_own_file() {
    let mut sources = MemorySources::default();
    sources.add("/p/a.h", "#include \"gone.h\"\n#include \"stdio.h\"\n#include <lib.h>");
    let unit = unit(Language::Cuda, "#include \"a.h\"\n#include \"lost.h\"\n#include \"gone.h\"");
    let passes = Preprocessor::default().passes(&mut unit.clone(), &[], &sources).unwrap();
    let finding = findings::missing_in(&unit, passes.iter().map(|(_, it)| it)).unwrap();
    assert_eq!(finding.location.text(), "\"a.h\"");
    assert!(finding.message.starts_with("the headers `gone.h`, `lost.h` were not found"));
}

#[test]
fn a_limit_passed_in_a_header_is_reported_in_the_unit() {
    let mut sources = MemorySources::default();
    sources.add("/p/a.h", "#include \"a.h\"");
    let unit = unit(Language::Cuda, "#include \"a.h\"");
    let finding = Preprocessor::default().passes(&mut unit.clone(), &[], &sources).err().unwrap();
    assert_eq!((&*finding.rule, &finding.location.file), ("input-over-limit", &unit.file));
    assert!(finding.related[0].location.file.path().ends_with("a.h"));
}

#[test]
fn a_header_that_cannot_be_read_says_why() {
    struct Pipes;
    impl Sources for Pipes {
        fn read(&self, _: &Path) -> Result<Arc<SourceFile>, ReadError> {
            Err(ReadError::NotAFile)
        }
    }
    let unit = unit(Language::Cuda, "#include \"pipe.h\"");
    let passes = Preprocessor::default().passes(&mut unit.clone(), &[], &Pipes).unwrap();
    let finding = findings::missing_in(&unit, passes.iter().map(|(_, it)| it)).unwrap();
    assert!(finding.message.starts_with("the header `pipe.h` was not read (it is not a regular"));
}

#[test]
fn the_option_that_all_use_of_the_gpu_needs_is_set() {
    let cuda = |text: &str| passes(&unit(Language::Cuda, text), &[]);
    assert_eq!(
        cuda("a\n#if HAVE_GPU == 1\ncudaFree(p);\n#endif"),
        ["device host: a cudaFree ( p ) ;"]
    );
    assert_eq!(
        cuda("cudaFree(p);\n#ifdef TIMED\ncudaFree(q);\n#endif"),
        ["device host: cudaFree ( p ) ;"]
    );
    assert_eq!(cuda("#ifdef TRACE\nputs(a);\n#endif"), ["device host: "]);
    assert_eq!(
        cuda("#ifdef ON_AMD\n#include <hip/hip_runtime.h>\nk<<<1, 1>>>();\n#endif"),
        ["device host: "]
    );
    let mostly_other = format!("{}\n#ifdef TEST\ncudaFree(p);\n#endif", "a ".repeat(100));
    assert!(!cuda(&mostly_other)[0].contains("cudaFree"));
}
