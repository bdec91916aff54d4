//! A kernel is judged at each width that its targets' waves have.

use super::{expect, expect_clean};
use crate::support::Sandbox;

const WIDE: &str = "gfx90a";
const NARROW: &str = "gfx1100";

fn kernel(body: &str) -> String {
    format!(
        "__global__ void k(const int *in, int *out) {{\n  int v = in[threadIdx.x];\n{body}\n}}\n"
    )
}

fn reduction(start: &str, period: &str, marks: [&str; 2]) -> String {
    let [ladder, leader] = marks;
    kernel(&format!(
        "for (int d = {start}; d > 0; d >>= 1){ladder}\n  v += __shfl_down(v, d);\n\
         if (threadIdx.x % {period} == 0) atomicAdd(out, v);{leader}"
    ))
}

const MARK: &str = " // hard-coded-wave-size";

#[test]
fn a_reduction_and_its_leader_have_to_agree() {
    for (start, period, marks, wrong, right) in [
        ("16", "warpSize", [MARK, ""], WIDE, NARROW),
        ("32", "64", [MARK, ""], NARROW, WIDE),
        ("32", "warpSize", [MARK, ""], NARROW, WIDE),
        ("warpSize / 2", "32", ["", MARK], WIDE, NARROW),
        ("warpSize / 2", "64", ["", MARK], NARROW, WIDE),
    ] {
        expect("k.hip", wrong, &reduction(start, period, marks));
        expect_clean("k.hip", right, &reduction(start, period, marks));
    }
}

#[test]
fn code_that_keeps_to_one_size_works_on_both() {
    for (start, period) in [("16", "32"), ("warpSize / 2", "warpSize")] {
        expect("k.hip", "gfx90a,gfx1100", &reduction(start, period, ["", ""]));
    }
    let adapts = reduction("16", "warpSize", ["", ""])
        .replace("for (", "if (warpSize == 64) v += __shfl_down(v, 32);\nfor (");
    expect("k.hip", "gfx90a,gfx1100", &adapts);
}

#[test]
fn a_broadcast_counts_its_lane_in_the_whole_wave() {
    let text = kernel(&format!("out[threadIdx.x] = threadIdx.x % 32 + __shfl(v, 0);{MARK}"));
    expect("k.hip", WIDE, &text);
    expect_clean("k.hip", NARROW, &text);
    expect_clean("k.hip", WIDE, &text.replace("(v, 0)", "(v, 0, 32)"));
}

#[test]
fn a_mask_needs_64_bits_on_a_wide_wave() {
    let text = kernel(
        "const int lane = threadIdx.x & (warpSize - 1);
unsigned long long votes = __ballot(v); // lane-mask-too-narrow
int total = __popc(votes);
total += __popcll(__ballot(v) & ((1u << lane) - 1)); // lane-mask-too-narrow
total += __popcll(__ballot(v) & ((1ull << lane) - 1));
unsigned long long both = __ballot(v > 1);
out[threadIdx.x] = total + __popc(both) + __popc(both >> 32);",
    );
    expect("k.hip", WIDE, &text);
    expect_clean("k.hip", NARROW, &text);
}

#[test]
fn a_shuffle_s_width_may_be_a_whole_wave() {
    let text = kernel(
        "v = __shfl_xor(v, 1, 64);\nout[threadIdx.x] = __shfl_xor(v, 1, 48); // shuffle-width",
    );
    expect("k.hip", WIDE, &text);
}

#[test]
fn a_template_with_an_instance_for_each_size_is_left_to_the_host() {
    let text = format!("template <int W> {}", reduction("W / 2", "W", [MARK, ""]));
    let wide = "void f(int *p, int size) {\n  k<64><<<1, 256>>>(p, p + 256);\n}\n";
    expect("k.hip", NARROW, &format!("{text}{wide}"));
    let both =
        wide.replace("k<64>", "if (size == 32) k<32><<<1, 256>>>(p, p + 256);\n  else k<64>");
    expect_clean("k.hip", NARROW, &format!("{text}{both}"));
}

#[test]
fn a_build_can_give_rdna_wide_waves() {
    let makefile = "k:\n\thipcc --offload-arch=gfx1100 -mwavefrontsize64 k.hip\n";
    let text = reduction("16", "warpSize", ["", ""]);
    Sandbox::with(&[("Makefile", makefile), ("k.hip", &text)])
        .lint(&[])
        .only("hard-coded-wave-size");
}

#[test]
fn an_array_that_is_sized_by_warps_is_judged_at_each_width() {
    let text = |size: u32, index: &str| {
        kernel(&format!(
            "__shared__ int parts[{size}];\n\
             parts[threadIdx.x {index} warpSize] = 0; // out-of-bounds"
        )) + "void f(int *p) { k<<<1, 256>>>(p, p); }\n"
    };
    for (text, wrong) in [(text(4, "/"), NARROW), (text(32, "%"), WIDE)] {
        let report = expect("k.hip", "gfx90a,gfx1100", &text);
        assert_eq!(report.only("out-of-bounds").targets, [wrong]);
    }
}

#[test]
fn a_mask_has_to_name_the_upper_lanes_of_a_wide_wave() {
    let text = kernel("out[threadIdx.x] = __shfl_up_sync(0xffffffffull, v, 1); // warp-sync-mask")
        + "void f(int *p) { k<<<1, 64>>>(p, p + 64); }\n";
    expect("k.hip", WIDE, &text);
    expect_clean("k.hip", NARROW, &text);
    expect_clean("k.hip", WIDE, &text.replace("0xffffffffull", "~0ull"));
}

#[test]
fn volatile_memory_is_shared_safely_only_within_a_wave() {
    let text = kernel(
        "__shared__ volatile int s[64];\ns[threadIdx.x] = v;\n\
         out[threadIdx.x] = s[threadIdx.x ^ 32]; // local-memory-race",
    ) + "void f(int *p) { k<<<1, 64>>>(p, p + 64); }\n";
    expect("k.hip", NARROW, &text);
    expect_clean("k.hip", WIDE, &text);
}
