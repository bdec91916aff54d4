//! Real code, from `scripts/fetch-corpus`.

use crate::support::{Sandbox, toolchains};

/// Each folder is checked by itself, as its own users would.
fn assert_analysed(folders: &[&str], least_kernels: usize) {
    let Some(corpus) = toolchains::require("corpus") else { return };
    let (mut kernels, mut analysed) = (0, 0);
    for folder in folders {
        let report = Sandbox::new().lint(&[corpus.prefix().join(folder).to_str().unwrap()]);
        assert!(matches!(report.status, Some(0 | 1)), "{folder}: {}", report.stderr);
        kernels += report.summary.kernels;
        analysed += report.summary.kernels_analysed;
    }
    assert!(kernels >= least_kernels, "only {kernels} kernels were found");
    assert!(analysed * 100 >= kernels * 97, "only {analysed} of {kernels} kernels were analysed");
}

#[test]
fn real_opencl_is_analysed() {
    assert_analysed(&["llama-cpp/llama.cpp/ggml/src/ggml-opencl", "pyfai"], 400);
}

#[test]
fn real_cuda_is_analysed() {
    assert_analysed(&["llama-cpp/llama.cpp/ggml/src/ggml-cuda", "candle", "gsplat"], 400);
}

#[test]
fn real_sycl_is_analysed() {
    assert_analysed(&["llama-cpp/llama.cpp/ggml/src/ggml-sycl"], 200);
}
