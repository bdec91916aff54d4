//! Code that assumes the size of a sub-group.

use super::expect;

const WAVE: &str = "hard-coded-wave-size";

fn clean(text: &str) -> String {
    text.replace("// here", "")
}

fn sycl(body: &str) -> String {
    format!(
        "#include <sycl/sycl.hpp>\nconstexpr int warp = 32;\nvoid run(sycl::queue &q, int *x) {{\n\
         q.parallel_for(sycl::nd_range<1>(1024, 256), [=](sycl::nd_item<1> it) {{\n\
         auto sg = it.get_sub_group();\nint id = it.get_local_id(0), v = x[id];\n{body}\n}});\n}}\n"
    )
}

#[test]
fn a_leader_chosen_by_a_fixed_size_is_wrong_on_the_other_size() {
    let kernel = "\
#define WARP 32
kernel void k(global int *x, local int *sums) {
  const uint lane = get_local_id(0) & (WARP - 1); // here
  const int sum = sub_group_reduce_add(x[get_global_id(0)]);
  if (lane == 0) atomic_add(x, sum);
}
";
    expect(WAVE, "k.cl", "--std CL2.0 --target gfx906", kernel);
    expect(WAVE, "k.cl", "--std CL2.0 --target gfx1100", &clean(kernel));
    expect(WAVE, "k.cl", "--std CL2.0 --target gfx1100", &kernel.replace("32", "64"));
    expect(
        WAVE,
        "k.cl",
        "--std CL2.0 --target gfx906",
        &clean(kernel).replace("32", "__AMDGCN_WAVEFRONT_SIZE"),
    );
    let required = clean(kernel)
        .replace("kernel void", "__attribute__((reqd_work_group_size(32, 1, 1))) kernel void");
    expect(WAVE, "k.cl", "--std CL2.0 --target gfx906", &required);
}

#[test]
fn a_ladder_of_shuffles_has_to_cover_the_wave() {
    let ladder =
        "for (int d = warp / 2; d > 0; d /= 2) // here\n  v += sycl::shift_group_left(sg, v, d);\n";
    let kernel = sycl(&format!("{ladder}if (sg.leader()) x[0] = v;"));
    expect(WAVE, "k.cpp", "--target gfx90a", &kernel);
    expect("sub-group-size-assumed", "k.cpp", "--target intel-pvc", &kernel);
    let required = clean(&kernel).replace("it) {", "it) [[sycl::reqd_sub_group_size(32)]] {");
    expect("sub-group-size-assumed", "k.cpp", "--target intel-pvc", &required);
    let logical_warps = sycl(&format!("{ladder}if (id % warp == 0) x[id / warp] = v;"));
    expect(WAVE, "k.cpp", "--target gfx90a", &clean(&logical_warps));
}

#[test]
fn a_tile_of_32_is_no_warp() {
    let kernel = sycl("x[id % 32 + 64] = sycl::reduce_over_group(sg, v, sycl::plus<int>());");
    expect(WAVE, "k.cpp", "--target gfx90a", &kernel);
    let whole_group = sycl(
        "v = sycl::reduce_over_group(it.get_group(), v, sycl::plus<int>());\nif (id % 32 == 0) x[id] = v;",
    );
    expect(WAVE, "k.cpp", "--target gfx90a", &whole_group);
}

#[test]
fn a_mask_needs_a_bit_for_each_lane() {
    let (rule, kernel) = (
        "lane-mask-too-narrow",
        sycl(
            "\
unsigned narrow;
sycl::ext::oneapi::group_ballot(sg, v > 0).extract_bits(narrow); // here
unsigned long long wide;
sycl::ext::oneapi::group_ballot(sg, v > 0).extract_bits(wide);
x[id] = narrow & ((1u << sg.get_local_linear_id()) - 1); // here
x[id] += wide & (1ull << sg.get_local_linear_id());",
        ),
    );
    expect(rule, "k.cpp", "--target gfx942", &kernel);
    expect(rule, "k.cpp", "--target gfx1030", &clean(&kernel));
}
