//! icpx.

use super::{assert_builds, project, verdicts};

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
