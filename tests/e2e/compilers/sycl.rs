//! icpx.

use super::{assert_builds, built_by, project, verdicts};

#[test]
fn an_error_deep_in_sycl_s_templates_lands_on_the_user_s_line_once() {
    let source = "#include <sycl/sycl.hpp>
void fill(sycl::queue queue, int *out) {
  auto buffer = sycl::buffer<int, 4>(sycl::range<1>(1));
}
";
    let Some(sandbox) = project(&["sycl"], &[("fill.cpp", source)]) else { return };
    let report = sandbox.check(&[]);
    assert_eq!(verdicts(&report), ["icpx failed"]);
    let errors = report.of_rule("compile-error");
    assert!(errors.iter().any(|it| it.message.contains("enable_if")), "{report:#?}");
    assert!(errors.iter().all(|it| it.file == "fill.cpp" && it.line == 3), "{report:#?}");
}

#[test]
fn each_vendor_gets_its_own_device_pass() {
    let source = "#include <sycl/sycl.hpp>
#if defined(__AMDGCN__)
#error only on AMD
#endif
void fill(sycl::queue queue, int *out) { queue.single_task([=] { *out = 1; }); }
";
    let Some(sandbox) = project(&["sycl"], &[("fill.cpp", source)]) else { return };
    let report = sandbox.check(&["--target", "gfx90a,intel-dg2,sm_80"]);
    assert_eq!(verdicts(&report), ["icpx failed", "icpx passed", "icpx passed"]);
    assert_eq!(report.only("compile-error").targets, ["gfx90a"]);
}

#[test]
fn an_error_that_the_build_turns_off_is_none() {
    let source =
        "#include <sycl/sycl.hpp>\nint first(size_t n) { int all[] = {n}; return *all; }\n";
    let files = [("k.cpp", source), ("Makefile", "k:\n\ticpx -fsycl -Wno-narrowing k.cpp\n")];
    let Some(sandbox) = project(&["sycl"], &files) else { return };
    assert_builds(&sandbox.check(&["k.cpp"]));
}

#[test]
fn an_intel_target_reaches_icpx_and_the_rules() {
    let source = "#include <sycl/sycl.hpp>
namespace ext = sycl::ext::oneapi::experimental;
void fill(sycl::queue queue, int *out) {
  queue.single_task([=] {
    ext::if_architecture_is<ext::architecture::intel_gpu_pvc>([&] { *out = 1; });
#if __SYCL_TARGET_INTEL_GPU_PVC__ && defined(__SPIR64__)
    throw 1;
#endif
  });
}\n";
    let Some(sandbox) = project(&["sycl"], &[("fill.cpp", source)]) else { return };
    let report = sandbox.check(&["--target", "intel-dg2,intel-pvc"]);
    assert_eq!(verdicts(&report), ["icpx passed", "icpx failed"]);
    assert_eq!(sandbox.lint(&["--target", "intel-pvc"]).only("exception-in-device-code").line, 7);
    assert!(sandbox.lint(&["--target", "intel-dg2"]).problems().is_empty());
}

#[test]
fn code_that_only_the_host_s_pass_reads_is_compiled() {
    let source = "#ifndef __SYCL_DEVICE_ONLY__\nint *wrong = 1.5;\n#endif\nint main() {}\n";
    let Some(sandbox) = built_by("sycl", "icpx -fsycl", &[("k.cpp", source)]) else { return };
    assert_eq!(sandbox.check(&["k.cpp", "--language", "sycl"]).only("compile-error").line, 2);
}
