//! Libraries that the compiler does not bring. The tests' toolchains have none, so each one that is
//! "installed" here is a few lines that the test writes.

use super::{assert_builds, assert_builds_with, project, skip_note, underlined, verdicts};
use crate::support::Sandbox;

const BLAS: &str = r#"#include <cublas_v2.h>
#include <cstdio>
#define CHECK(call) report(call)
inline void report(cublasStatus_t status) {
    switch (status) {
    case CUBLAS_STATUS_SUCCESS: break;
    case CUBLAS_STATUS_ALLOC_FAILED: puts(cublasGetStatusString(status));
    }
}
template <class T> __global__ void scale(T *p) { BODY }
void run(half *p) {
    static cublasHandle_t handle = nullptr;
    if (handle == nullptr) CHECK(cublasCreate(&handle));
    scale<<<1, 1>>>(p);
}
"#;

fn with_kernel(body: &str) -> Option<Sandbox> {
    project(&["cuda12"], &[("k.cu", &BLAS.replace("BODY", body))])
}

#[test]
fn kernels_are_compiled_without_a_library_that_only_the_host_calls() {
    let Some(sandbox) = with_kernel("*p = __hadd(*p, *p);") else { return };
    let report = sandbox.check(&[]);
    assert_builds_with(&report, "cuBLAS");
    let note = report.only("compile-skipped");
    assert!(note.line == 1 && note.message.contains("calls to cuBLAS"), "{note:?}");
}

#[test]
fn a_fault_in_such_a_kernel_is_still_an_error() {
    for (body, token) in [("p->field = 1;", "field"), ("T total = *p; *p = totl;", "totl")] {
        let Some(sandbox) = with_kernel(body) else { return };
        assert_eq!(underlined(&sandbox, sandbox.check(&[]).only("compile-error")), token);
    }
}

#[test]
fn a_use_that_cannot_be_stood_in_for_is_skipped() {
    for body in [
        "cublasSscal(p);",
        "from_the_real_header(p);",
        "cublasLtMatmulAlgo_t algo;\n*p = algo.data[0];",
    ] {
        let Some(sandbox) = with_kernel(body) else { return };
        assert!(skip_note(&sandbox.check(&[])).message.contains("`cublas_v2.h` was not found"));
    }
}

#[test]
fn each_stand_in_builds_beside_the_others_and_none_answers_has_include() {
    let table = include_str!("../../../server/compilers/src/libraries/stand_ins.toml");
    let lists =
        table.lines().filter(|line| line.starts_with("headers") && !line.contains("oneapi"));
    let headers = lists.flat_map(|line| line.split('"').skip(1).step_by(2));
    let all: String = headers.map(|header| format!("#include <{header}>\n")).collect();
    let calls =
        "int main() { cufftComplex *z = 0; cufftExecC2C(0, z, z, CUFFT_FORWARD); return ncclSum; }";
    let optional =
        "#if __has_include(<cudnn.h>)\n#include <cudnn.h>\n#error stood in\n#endif\nint n;\n";
    let files = [("all.cu", &*format!("{all}{calls}")), ("optional.cu", optional)];
    let Some(sandbox) = project(&["cuda12"], &files) else { return };
    assert_builds_with(&sandbox.check(&["all.cu"]), "cuFFT");
    assert_builds(&sandbox.check(&["optional.cu"]));
}

#[test]
fn sycl_is_compiled_without_onemkl() {
    let source = "#include <oneapi/mkl.hpp>
void run(sycl::queue q, float *p) {
    auto plain = oneapi::mkl::transpose::nontrans;
    oneapi::mkl::blas::column_major::gemv(q, plain, 1, 1, 1, p, 1, p, 1, 0, p, 1).wait();
    q.single_task([=] { *p = 1; });
}\n";
    let Some(sandbox) = project(&["sycl"], &[("k.cpp", source)]) else { return };
    let report = sandbox.check(&[]);
    assert_builds_with(&report, "oneMKL");
    assert!(report.only("compile-skipped").message.contains("calls to oneMKL"));
}

#[test]
fn a_library_is_found_where_its_installer_puts_it() {
    let source = "#include <vendor/one.h>\n__global__ void k(float *p) { *p = vendor::one(); }\n";
    for (variable, folder) in [
        ("CONDA_PREFIX", "include"),
        ("CONDA_PREFIX", "targets/x86_64-linux/include"),
        ("VIRTUAL_ENV", "lib/python3.12/site-packages/vendor/include"),
        ("VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/vendor/include"),
        ("ONEAPI_ROOT", "vendor/latest/include"),
    ] {
        let Some(sandbox) = project(&["cuda12"], &[("k.cu", source)]) else { return };
        let prefix = tempfile::Builder::new().prefix("my $(libraries)").tempdir().unwrap();
        let header = prefix.path().join(folder).join("vendor/one.h");
        let sandbox = sandbox.env(variable, prefix.path());
        sandbox.write(&header, "namespace vendor { __device__ inline int one() { return 1; } }\n");
        assert_builds(&sandbox.check(&[]));

        sandbox.write(&header, "namespace vendor {}\n");
        assert!(skip_note(&sandbox.check(&[])).message.contains("another release of a library"));
    }
}

#[test]
fn an_installed_library_replaces_its_stand_in() {
    let source = "#include <nvml.h>\nint main() { return nvmlInit(); }\n";
    let Some(sandbox) = project(&["cuda12"], &[("k.cu", source)]) else { return };
    let system = tempfile::tempdir().unwrap();
    let sandbox = sandbox.env("CPATH", system.path());
    assert_eq!(sandbox.check(&[]).of_rule("compile-skipped").len(), 1);

    sandbox.write(system.path().join("nvml.h"), "int nvmlInit(int flags);\n");
    assert_eq!(verdicts(&sandbox.check(&[])), ["nvcc failed"]);
}

#[test]
fn a_header_that_the_build_writes_is_made_from_its_template() {
    let template =
        "#cmakedefine FAST @FAST@\n#cmakedefine01 WIDE\n#define STEP @STEP@\n#undef NAME\n";
    let with_body = |body: &str| {
        let kernel = format!("#include <app/config.h>\n__global__ void k(int *p) {{\n{body}\n}}\n");
        project(&["cuda12"], &[("cmake/config.h.in", template), ("src/k.cu", &kernel)])
    };
    let Some(sandbox) = with_body("*p = STEP + WIDE;") else { return };
    assert_builds_with(&sandbox.check(&[]), "from its template");
    let probed = "#ifndef NAME\n#error no name\n#endif";
    assert_builds_with(&with_body(probed).unwrap().check(&[]), "from its template");
    for needs_the_real_one in ["*p = FAST;", "printf(\"in \" NAME);", "int a[STEP]; *p = *a = 1;"] {
        skip_note(&with_body(needs_the_real_one).unwrap().check(&[]));
    }
    for fault in ["*p = (1;", "int total = 1; *p = totl;"] {
        assert_eq!(with_body(fault).unwrap().check(&[]).only("compile-error").line, 3);
    }
}

#[test]
fn the_fields_of_common_structures_are_stood_in_for() {
    let text = "#include <nvml.h>\n#include <nvtx3/nvToolsExt.h>\nint main() {\n\
                nvtxEventAttributes_t event = {0};\nevent.version = NVTX_VERSION;\n\
                event.message.ascii = \"step\";\nnvtxRangePushEx(&event);\n\
                nvmlPciInfo_t place;\nreturn place.bus;\n}\n";
    let Some(sandbox) = project(&["cuda12"], &[("k.cu", text)]) else { return };
    assert_builds_with(&sandbox.check(&[]), "NVML");
}
