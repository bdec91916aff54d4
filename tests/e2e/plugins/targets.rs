//! Naming targets, and `gpulint targets`.

use super::expect;
use crate::support::Sandbox;
use serde_json::{Value, json};

pub fn described(names: &[&str]) -> Vec<Value> {
    let run = Sandbox::new().run(&[&["targets", "--format", "json"], names].concat());
    run.expect_status(0).json().as_array().unwrap().clone()
}

#[test]
fn the_list_has_every_vendor() {
    let listed = Sandbox::new().run(&["targets"]).expect_status(0).stdout;
    for name in
        "sm_10 sm_90a sm_100f gfx803 gfx1201 intel-hsw intel-pvc embedded-1.1 vivante-gc2000"
            .split(' ')
    {
        assert!(listed.contains(&format!("  {name} ")), "{name}");
    }
}

#[test]
fn one_target_shows_its_limits() {
    let shown = Sandbox::new().run(&["targets", "gfx90a"]).expect_status(0).stdout;
    assert!(shown.contains("65536 (64 KiB)") && shown.contains("cl_amd_media_ops"), "{shown}");
}

#[test]
fn other_spellings_name_the_same_part() {
    let spellings =
        ["intel_gpu_acm_g10", "pvc", "nvidia_gpu_sm_80", "amd_gpu_gfx90a", "gfx90a:xnack+"];
    let names: Vec<_> = described(&spellings).iter().map(|it| it["name"].clone()).collect();
    assert_eq!(names, ["intel-dg2", "intel-pvc", "sm_80", "gfx90a", "gfx90a"]);
}

#[test]
fn a_mistyped_target_gets_a_suggestion() {
    let slips = [
        ("sm80", "sm_80"),
        ("SM_90A", "sm_90a"),
        ("sm_800", "sm_80"),
        ("gfx1o30", "gfx1030"),
        ("4090", "rtx-4090"),
        ("intel-dg3", "intel-dg"),
    ];
    for (slip, meant) in slips {
        let said = Sandbox::new().run(&["targets", slip]).expect_status(2).stderr;
        assert!(said.contains(&format!("did you mean `{meant}")), "{said}");
    }
}

#[test]
fn an_architecture_newer_than_the_tables_is_no_error() {
    for target in described(&["sm_130", "sm_140a", "gfx1310", "intel-nvl-s"]) {
        assert_eq!((&target["features"], &target["limits"]), (&Value::Null, &json!({})));
    }
    let kernel = "__global__ void k() { asm volatile(\"tcgen05.fence::before_thread_sync;\"); }\n";
    let report =
        expect("unsupported-architecture", "k.cu", "--target sm_130a --cuda-toolkit 13.2", kernel);
    assert!(report.problems().is_empty());
}

#[test]
fn gl_sharing_needs_the_extension_or_a_look_for_it() {
    let host = "#include <CL/cl.h>
#include <CL/cl_gl.h>
cl_kernel make(cl_program program, cl_int *status) { return clCreateKernel(program, \"k\", status); }
cl_mem share(cl_context context, unsigned buffer, cl_int *status) {
  return clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, buffer, status); // here
}
";
    let (rule, clean) = ("gl-sharing-unsupported", host.replace("// here", ""));
    expect(rule, "host.c", "--target vivante-gc2000", host);
    expect(rule, "host.c", "--target vivante-gc7000", &clean);
    let careful =
        clean + "int shares(const char *all) { return !!strstr(all, \"cl_khr_gl_sharing\"); }\n";
    expect(rule, "host.c", "--target vivante-gc2000", &careful);
}

#[test]
fn a_mali_g610_has_the_integer_extensions() {
    let kernel = "kernel void k(global uint *p) {
  p[0] = dot_4x8packed_uu_uint(p[1], p[2]); // here
  p[1] = bit_reverse(p[2]); // here
}\n";
    let rule = "extension-unsupported";
    expect(rule, "k.cl", "--target mali-midgard", kernel);
    expect(rule, "k.cl", "--target mali-valhall", &kernel.replace("// here", ""));
}

#[test]
fn a_product_names_its_architecture() {
    let products = [
        ("a100", "sm_80"),
        ("H100", "sm_90"),
        ("rtx-4090", "sm_89"),
        ("RTX 4090", "sm_89"),
        ("rtx3090", "sm_86"),
        ("t4", "sm_75"),
        ("Tesla T4", "sm_75"),
        ("NVIDIA A100-SXM4-80GB", "sm_80"),
        ("GeForce RTX 4070 Ti SUPER", "sm_89"),
        ("AMD Radeon RX 7900 XTX", "gfx1100"),
        ("Intel(R) Arc(TM) A770 Graphics", "intel-dg2"),
        ("jetson-orin", "sm_87"),
        ("8.6", "sm_86"),
        ("12.0", "sm_120"),
        ("9.0a+PTX", "sm_90a"),
        ("mi300x", "gfx942"),
        ("rx-7900-xtx", "gfx1100"),
        ("arc-a770", "intel-dg2"),
        ("mali-g78", "mali-valhall"),
    ];
    let found = described(&products.map(|it| it.0));
    assert_eq!(found.iter().map(|it| &it["name"]).collect::<Vec<_>>(), products.map(|it| it.1));
    assert!(found[0]["products"].as_array().unwrap().contains(&json!("a30")));
    for wrong in ["8.", ".86", "1.20", "8.4", "AMD A10", "a100 t4"] {
        Sandbox::new().run(&["targets", wrong]).expect_status(2);
    }
}

#[test]
fn a_product_and_its_architecture_are_one_target() {
    let kernel = "__global__ void k(int *p) { *p = __reduce_add_sync(~0u, *p); }\n";
    let configuration = "targets = [\"t4\", \"7.5\", \"sm_75\", \"a100\"]";
    let report = Sandbox::with(&[("k.cu", kernel), ("gpulint.toml", configuration)]).lint(&[]);
    assert_eq!(report.only("unsupported-architecture").targets, ["sm_75"]);
}

#[test]
fn apple_s_gpus_lack_fp64_and_opencl_c_2() {
    let kernel =
        "kernel void k(global float *p) {\n    double d = *p; // here\n    *p = d * d;\n}\n";
    expect("fp64-unsupported", "k.cl", "--target apple-m1", kernel);
    let kernel = "kernel void k() {} // here\n";
    expect("opencl-version-unsupported", "k.cl", "--target apple-m3 --std CL2.0", kernel);
}

#[test]
fn newer_parts_have_what_older_ones_lack() {
    let kernel = "kernel void k(global int *p) {\n    p[get_global_id(0)] = sub_group_shuffle(1, 0u); // here\n}\n";
    for (old, new) in
        [("adreno-750", "adreno-840"), ("embedded-3.0", "embedded-3.1"), ("mali-t880", "mali-g925")]
    {
        expect("extension-unsupported", "k.cl", &format!("--target {old}"), kernel);
        expect(
            "extension-unsupported",
            "k.cl",
            &format!("--target {new}"),
            &kernel.replace("// here", ""),
        );
    }
    let kernel = "kernel void k() {} // here\n";
    expect("opencl-version-unsupported", "k.cl", "--target adreno-800 --std CL3.1", kernel);
}
