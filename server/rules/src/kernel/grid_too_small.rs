use super::traced::Traced;
use gpulint_base::{Finding, declare_rule};
use gpulint_flow::kernel::{Shortfall, Shown};
use gpulint_symbolic::TermId;

declare_rule! {
    /// The grid is smaller than the work, so the last elements are never computed.
    ///
    /// With a grid of `n / 256` blocks, the launch has too few threads to reach the bound that the
    /// kernel checks. The program works when the size is a multiple of the block size. For any
    /// other size, the last elements keep their old values. The same happens past the cap of a grid
    /// such as `min(blocks, 4096)`, unless the kernel has a grid-stride loop, and where the grid
    /// is computed for another block size or has its axes swapped. A block of `min(n, 1024)`
    /// threads that each take one element has the same fault. So has an index that mixes up its
    /// sizes or axes, as `blockIdx.y * blockDim.x + threadIdx.y` does.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void clear(float *data, int count) {
    ///     int i = blockIdx.x * blockDim.x + threadIdx.x;
    ///     if (i < count)
    ///         data[i] = 0.0f;
    /// }
    /// void run(float *data) { clear<<<1000 / 256, 256>>>(data, 1000); }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Round the number of blocks up.
    ///
    /// ```cuda
    /// __global__ void clear(float *data, int count) {
    ///     int i = blockIdx.x * blockDim.x + threadIdx.x;
    ///     if (i < count)
    ///         data[i] = 0.0f;
    /// }
    /// void run(float *data) { clear<<<(1000 + 255) / 256, 256>>>(data, 1000); }
    /// ```
    pub const GRID_TOO_SMALL = ("grid-too-small", "memory", Warning);
}

pub fn finding(
    traced: &Traced,
    shown: &Shown,
    axis: usize,
    offset: i64,
    cause: Shortfall,
) -> Option<Finding> {
    let (terms, execution) = (traced.context.terms(), &shown.execution);
    let size = execution.block[axis];
    let (whole, threads) = match cause {
        Shortfall::CappedGroup => (terms.group, size),
        _ => ("grid", execution.items[axis]),
    };
    let message = format!(
        "`{}` and the elements after it are never written: the {whole} ends after {threads} {}s, short of the bound that the kernel checks",
        traced.element(traced.access(shown.fault.event)?.region, offset),
        terms.thread,
    );
    let help = match cause {
        Shortfall::CappedGroup => format!(
            "the host caps the {whole}'s size: loop over the elements in steps of that size"
        ),
        Shortfall::CappedGrid => format!(
            "the host caps the number of {}s: use a grid-stride loop, or remove the cap",
            terms.group
        ),
        Shortfall::ShortGrid => {
            let axis = ["x", "y", "z"][axis];
            format!(
                "launch enough {}s along {axis} to reach the bound: `(bound + {}) / {size}`",
                terms.group,
                size - 1
            )
        }
    };
    Some(traced.finding(&GRID_TOO_SMALL, shown.fault.event, message).with_help(help))
}

pub fn misspaced(
    traced: &Traced,
    shown: &Shown,
    index: TermId,
    axis: usize,
    [step, missed]: [i64; 2],
) -> Finding {
    let (context, terms) = (traced.context, traced.context.terms());
    let plain = traced.trace.terms.without_wraps(index);
    let holder = [index, plain].iter().find_map(|it| traced.trace.holders.get(it));
    let name = holder.map_or("the index".into(), |it| format!("`{}`", context.model[it.0].name));
    let message = format!(
        "some elements are never written: {name} is never {missed}, as it grows by {step} from one {} to the next",
        terms.group
    );
    let help = format!(
        "the grid is counted in {}s of {} along {}: compute the index from the size and the {} along that axis",
        terms.group,
        shown.execution.block[axis],
        ["x", "y", "z"][axis],
        terms.thread
    );
    let finding = traced.finding(&GRID_TOO_SMALL, shown.fault.event, message).with_help(help);
    holder
        .into_iter()
        .fold(finding, |it, holder| it.with_related(context.locate(holder.1), "computed here"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cuda;

    fn check(body: &str, host: &str) {
        cuda(&format!(
            "__global__ void k(int *p, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; {body} }}
            __global__ void tail(int *p, int first) {{ p[first + threadIdx.x] = 0; }}
            int main(int, char **words) {{ int n = atoi(words[1]), *p; cudaMalloc(&p, n * sizeof(int)); {host} }}"
        ))
        .check(&GRID_TOO_SMALL);
    }

    #[test]
    fn a_quotient_that_is_rounded_down_leaves_the_tail() {
        check("if (i < n) «p[i]» = 0;", "k<<<n / 256, 256>>>(p, n);");
        check("if (i < n) «p[i]» = 0;", "k<<<(int)ceil(n / 256), 256>>>(p, n);");
        check("if (i < n) p[i] = 0;", "k<<<(int)ceil(n / 256.0), 256>>>(p, n);");
    }

    #[test]
    fn an_index_has_to_step_by_the_size_that_the_grid_is_counted_in() {
        let check = |index: &str, body: &str, block: &str| {
            cuda(&format!(
                "__global__ void k(int *p, int w, int h) {{ int x = blockIdx.x * blockDim.x + threadIdx.x, y = {index};
                    if (x < w && y < h) {body} = 1; }}
                void run(int *p, int w, int h) {{ dim3 b({block}); k<<<dim3((w + b.x - 1) / b.x, (h + b.y - 1) / b.y), b>>>(p, w, h); }}"
            ))
            .check(&GRID_TOO_SMALL)
        };
        let (mixed, store) = ("blockIdx.y * blockDim.x + threadIdx.y", "«p[y * w + x]»");
        check(mixed, store, "32, 8");
        check("blockIdx.y * gridDim.y + threadIdx.y", store, "32, 8");
        check("blockIdx.y + threadIdx.y", store, "32, 8");
        check(mixed, "p[y * w + x]", "16, 16");
        check(mixed, "for (int j = 0; j < 32 && y + j < h; j += 8) p[(y + j) * w + x]", "32, 8");
        check("blockIdx.y * blockDim.y + threadIdx.y", "p[y * w + x]", "32, 8");
    }

    #[test]
    fn a_grid_that_is_capped_needs_a_loop() {
        let check = |body: &str, grid: &str| {
            cuda(&format!(
                "__global__ void k(int *p, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; {body} = 0; }}
                void run(int *p, int n) {{ int blocks = (n + 255) / 256; {grid} k<<<blocks, 256>>>(p, n); }}"
            ))
            .check(&GRID_TOO_SMALL)
        };
        for cap in ["blocks = std::min(blocks, 4096);", "if (blocks > 65535) blocks = 65535;"] {
            check("if (i < n) «p[i]»", cap);
            check("for (; i < n; i += gridDim.x * blockDim.x) p[i]", cap);
            check("if (i < n) p[i]", &format!("assert(n <= 1 << 20); {cap}"));
        }
        check("if (i < n) p[i]", "blocks = std::max(blocks, 8);");
        cuda("__global__ void k(int *p, int n) { int i = blockIdx.x * 256 + threadIdx.x; if (i < n) «p[i]» = 0; }
            void run(int *p, int h, int w) { k<<<min((h * w + 255) / 256, 4096), 256>>>(p, h * w); }")
        .check(&GRID_TOO_SMALL);
        crate::testing::sycl("void run(sycl::queue &q, int *p, size_t n) {
            sycl::nd_range<1> range(std::min<size_t>((n + 63) / 64, 512) * 64, 64);
            q.parallel_for(range, [=](sycl::nd_item<1> it) { size_t i = it.get_global_id(0); if (i < n) «p[i]» = 0; }); }")
        .check(&GRID_TOO_SMALL);
        cuda("__global__ void k(int *p, int n) { int i = (blockIdx.y * 1024 + blockIdx.x) * 256 + threadIdx.x; if (i < n) p[i] = 0; }
            void run(int *p, int n) { int b = (n + 255) / 256; k<<<dim3(std::min(b, 1024), (b + 1023) / 1024), 256>>>(p, n); }")
        .check(&GRID_TOO_SMALL);
    }

    #[test]
    fn a_block_that_is_capped_needs_a_loop() {
        let check = |body: &str, test: &str| {
            cuda(&format!(
                "__global__ void k(int *p, int n) {{ int t = threadIdx.x; p += blockIdx.x * n; {body} }}
                void run(int *p, int n) {{ {test} k<<<8, std::min(n, 1024)>>>(p, n); }}"
            ))
            .check(&GRID_TOO_SMALL)
        };
        check("if (t < n) «p[t]» = 0;", "");
        check("if (t < n) p[t] = 0;", "assert(n <= 1024);");
        check("for (; t < n; t += blockDim.x) p[t] = 0;", "");
        check("for (; t < n; t += 1024) p[t] = 0;", "");
        check("if (t < n) p[t] = 0; if (t + 1024 < n) p[t + 1024] = 0;", "assert(n <= 2048);");
    }

    #[test]
    fn sizes_that_are_asserted_to_be_equal_grow_together() {
        cuda("__global__ void k(float *a, float *b, float *c, long n) { long i = blockIdx.x * 256L + threadIdx.x; if (i < n) «a[i]» = b[i] + c[i]; }
            void run(at::Tensor a, at::Tensor b, at::Tensor c) { long n = a.numel(); TORCH_CHECK(b.numel() == n && c.numel() == n);
                k<<<std::min((n + 255) / 256, 4096L), 256>>>(a.data_ptr<float>(), b.data_ptr<float>(), c.data_ptr<float>(), n); }")
        .check(&GRID_TOO_SMALL);
    }

    #[test]
    fn an_input_that_a_default_replaces_is_not_a_tiny_one() {
        let found = cuda("__global__ void k(int *p, int n) { int i = blockIdx.x * 128 + threadIdx.x; if (i < n) «p[i]» = 0; }
            int main(int count, char **words) { int n = count > 1 ? atoi(words[1]) : 1000000, *p; cudaMalloc(&p, n * 4L);
                k<<<std::min((n + 127) / 128, 256), 128>>>(p, n); }")
        .check(&GRID_TOO_SMALL);
        assert_eq!(found[0].severity, gpulint_base::Severity::Warning);
    }

    #[test]
    fn a_grid_may_be_sized_for_other_work() {
        check("if (i < n) «p[i]» = 0;", "k<<<(n + 511) / 512, 256>>>(p, n);");
        let pairs = "for (int j = 2 * i; j < 2 * i + 2; j++) if (j < n)";
        check(&format!("{pairs} p[j] = 0;"), "k<<<(n + 511) / 512, 256>>>(p, n);");
        check(&format!("{pairs} «p[j]» = 0;"), "k<<<(n + 1023) / 1024, 256>>>(p, n);");
        let image = |grid: &str, store: &str| {
            cuda(&format!(
                "__global__ void k(int *p, int w, int h) {{ int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
                    if (x < w && y < h) {store} = 0; }}
                void run(int *p) {{ k<<<dim3({grid}), dim3(16, 16)>>>(p, 640, 480); }}"
            ))
            .check(&GRID_TOO_SMALL)
        };
        image("40, 30", "p[y * w + x]");
        image("30, 40", "«p[y * w + x]»");
    }

    #[test]
    fn a_tail_that_is_ruled_out_or_done_otherwise_is_clean() {
        check("if (i < n) p[i] = 0;", "if (n % 256) return 1; k<<<n / 256, 256>>>(p, n);");
        check(
            "if (i < n) p[i] = 0;",
            "k<<<n / 256, 256>>>(p, n); tail<<<1, n % 256>>>(p, n / 256 * 256);",
        );
        check("for (; i < n; i += gridDim.x * blockDim.x) p[i] = 0;", "k<<<n / 256, 256>>>(p, n);");
    }
}
