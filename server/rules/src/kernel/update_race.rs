use super::traced::Traced;
use gpulint_base::{Finding, Language, declare_rule};
use gpulint_flow::kernel::{Conflict, Depends, Distance, Shown, UnreservedSlot};
use gpulint_flow::trace::{AccessKind, EventId};

declare_rule! {
    /// Several threads update one address without an atomic operation, as with `+=`.
    ///
    /// An update is a read and then a write. Threads that do it at once read the same old value,
    /// and all but one of their updates are lost. So it is with a list whose next slot is read from a
    /// counter: only the value that `atomicAdd` returns belongs to one thread.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void sum(const float *data, float *total, int count) {
    ///     int i = blockIdx.x * blockDim.x + threadIdx.x;
    ///     if (i < count)
    ///         *total += data[i];
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Use an atomic operation, or reduce within the group and let one thread write.
    ///
    /// ```cuda
    /// __global__ void sum(const float *data, float *total, int count) {
    ///     int i = blockIdx.x * blockDim.x + threadIdx.x;
    ///     if (i < count)
    ///         atomicAdd(total, data[i]);
    /// }
    /// ```
    pub const UPDATE_RACE = ("update-race", "synchronization", Warning);
}

pub fn finding(traced: &Traced, shown: &Shown, conflict: &Conflict) -> Finding {
    let (terms, event) = (traced.context.terms(), shown.fault.event);
    let atomic = match traced.context.model.language {
        Language::Cuda | Language::Hip => "`atomicAdd`",
        Language::OpenCl => "`atomic_add`",
        Language::Sycl | Language::OpenClHost => "a `sycl::atomic_ref`",
    };
    let is_bin = traced
        .access(event)
        .is_some_and(|it| traced.kernel.dependence.has(it.address, Depends::THREAD_DATA));
    let who = match conflict.distance {
        Distance::OtherGroup if !traced.binding.is_plain_range => {
            format!("several {}s", terms.group)
        }
        _ if is_bin => format!("{}s whose data selects the same element", terms.thread),
        _ => format!("several {}s", terms.thread),
    };
    let message =
        format!("race on `{}`: {who} update it at once, so updates are lost", traced.quote(event));
    let help = format!("use an atomic operation such as {atomic}, or a reduction");
    traced.finding(&UPDATE_RACE, event, message).with_help(help)
}

/// A plain store to global memory meets other threads' atomic updates.
pub fn cleared_in_place(traced: &Traced, shown: &Shown, conflict: &Conflict) -> Option<Finding> {
    let (context, mut events) = (traced.context, [conflict.earlier, shown.fault.event]);
    if traced.access(events[0])?.kind == AccessKind::Atomic {
        events.reverse();
    }
    let [store, atomic] = events;
    let message = format!(
        "race on `{}`: other {}s update it atomically in the same launch, and this store may undo that",
        traced.quote(store),
        context.terms().thread
    );
    let finding = traced.finding(&UPDATE_RACE, store, message);
    let help =
        format!("a barrier orders only one {}: set it before the launch", context.terms().group);
    Some(
        finding
            .with_related(context.locate(traced.trace[atomic].span), "they update it here")
            .with_help(help),
    )
}

pub fn unreserved_slot(traced: &Traced, slot: &UnreservedSlot) -> Finding {
    let at = |event: EventId| traced.context.locate(traced.trace[event].span);
    let message = format!(
        "race on `{}`: several {}s can read the same count here, and then store to one slot",
        traced.quote(slot.read),
        traced.context.terms().thread
    );
    traced
        .finding(&UPDATE_RACE, slot.read, message)
        .with_related(at(slot.step), "the count changes in this separate step")
        .with_related(at(slot.store), "one store replaces the other")
        .with_help("index the list by the value that the atomic operation returns")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_reserved_only_by_the_result_of_the_atomic_step() {
        for body in [
            "if (x[i] > 0) { list[«*count»] = i; atomicAdd(count, 1); }",
            "if (x[i] > 0) { atomicAdd(count, 1); list[«*count» - 1] = i; }",
            "int cell = x[i]; list[cell * 8 + «count[cell]»] = i; atomicAdd(&count[cell], 1);",
            "if (x[i] > 0) list[atomicAdd(count, 1)] = i;",
            "if (i == 0) { list[*count] = x[i]; atomicAdd(count, 1); }",
            "list[i * 8 + count[i]] = i; atomicAdd(&count[i], 1);",
        ] {
            cuda(&format!(
                "__global__ void k(int *count, int *list, const int *x) {{
                   int i = blockIdx.x * blockDim.x + threadIdx.x; {body} }}"
            ))
            .check(&UPDATE_RACE);
        }
    }

    #[test]
    fn an_unknown_grid_has_one_block_along_the_axes_that_the_kernel_ignores() {
        let check = |update: &str, grid: &str| {
            crate::testing::cuda(&format!(
                "__global__ void k(int *p) {{ p += blockIdx.x * 8 + threadIdx.x + 2 * threadIdx.y + 4 * threadIdx.z; {update} += 1; }}
                void run(int *p, dim3 grid) {{ k<<<{grid}, dim3(2, 2, 2)>>>(p); }}"
            ))
            .check(&UPDATE_RACE)
        };
        check("*p", "grid");
        check("«*p»", "dim3(grid.x, 2)");
    }
    use crate::testing::{cuda, sycl};

    #[test]
    fn a_launch_of_hidden_sizes_hides_no_fault_that_every_launch_has() {
        cuda(
            "struct Grid { int width, tile; void sum(float *, float *); };
            __global__ void k(float *total, const float *p, int n) {
                «*total» = 0;
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < n) atomicAdd(total, p[i]); }
            void Grid::sum(float *total, float *p) { k<<<width / tile, tile>>>(total, p, width); }",
        )
        .check(&UPDATE_RACE);
    }

    fn check(body: &str) {
        let head = "__global__ void k(int *p, int *total, int n) { __shared__ int s[256]; int t = threadIdx.x;";
        cuda(&format!("{head} {body} }}")).check(&UPDATE_RACE);
    }

    #[test]
    fn rounding_puts_the_numbers_of_several_threads_in_one_bin() {
        let check = |body: &str| {
            cuda(&format!(
                "__global__ void k(float *grid, const float *x, const int *order, float scale) {{
                    int i = blockIdx.x * blockDim.x + threadIdx.x; {body} += x[i]; }}"
            ))
            .check(&UPDATE_RACE)
        };
        check("«grid[(int)(x[i] * scale)]»");
        check("int bin = floorf((x[i] - 1) / scale); if (bin >= 0 && bin < 64) «grid[bin]»");
        check("«grid[__float2int_rn(x[i] * scale) + 8]»");
        check("grid[(int)x[i]]");
        check("grid[i * 64 + (int)(x[i] * scale)]");
        check("grid[(int)(x[order[i]] * scale)]");
    }

    #[test]
    fn threads_that_apply_the_same_limit_lose_nothing() {
        check("*total = min(*total, n);");
        check("int count = *total; if (count > n) *total = n;");
        check("«*total» = min(*total, p[t]);");
        check("int count = *total; if (count > n) «*total» = n; p[t] = count;");
    }

    #[test]
    fn one_address_for_many_threads_is_found() {
        check("«*total» += p[t];");
        check("if (p[t] > 0) «s[0]»++;");
        check("«total[blockIdx.x]» = total[blockIdx.x] + p[t];");
        check("«s[p[t] & 255]» += 1;");
        check("int old = *total; «*total» = old + p[t];");
        check("if (p[t] > *total) «*total» = p[t];");
        sycl("void f(sycl::queue &q, int *sum) { q.parallel_for(sycl::range<1>(64), [=](sycl::id<1> i) { «*sum» += i[0]; }); }").check(&UPDATE_RACE);
    }

    #[test]
    fn one_thread_that_updates_what_the_others_read_loses_no_update() {
        check("p[t] = s[0]; if (t == 0) s[0] = s[0] + 1;");
        check("if (t < n) p[t] = s[0]; if (t == 31) s[0] += n;");
    }

    #[test]
    fn the_threads_of_a_row_share_its_element() {
        let check =
            |rest: &str| check(&format!("int x = blockIdx.x * 16 + t, y = threadIdx.y; {rest}"));
        check("if (x < n) «total[y]» += p[y * n + x];");
        check("if (t == 0) «total[y]» += p[y * n + x];");
        check("if (x == 0) total[y] += p[y * n + x];");
        check("total[y * n + x] += p[y * n + x];");
        check("total[y] += p[y];");
    }

    #[test]
    fn each_group_has_a_first_thread() {
        let check = |body: &str, groups: &str| {
            cuda(&format!("__global__ void k(int *p, int *total) {{ int b = blockIdx.x; if (threadIdx.x == 0) {{ {body} }} }}
            void run(int *p, int *total, int n) {{ k<<<{groups}, 64>>>(p, total); }}")).check(&UPDATE_RACE)
        };
        check("«*total» += p[b];", "n");
        check("*total += p[b];", "1");
        check("total[b] += p[b];", "n");
        check("if (b == 0) «*total» = 0; atomicAdd(total, p[b]);", "n");
        check("if (b == 0) *total = 0; atomicAdd(total, p[b]);", "1");
        check("if (atomicAdd(total, 1) == gridDim.x - 1) *total = 0; p[b] = 0;", "n");
        check("if (b == 0) *total += p[b];", "n");
        check("while (atomicCAS(p, 0, 1)) {} *total += b; atomicExch(p, 0);", "n");
    }

    #[test]
    fn one_thread_for_each_address_is_clean() {
        check("total[t] += p[t];");
        check("if (p[t] > 0) *total = t;");
        check("if (*total == 0) *total = 1;");
        check("if (p[*total + t] > n) *total = t;");
        check("if (t == 0) *total += p[t];");
        check("if (t == p[0]) *total += 1;");
        check("for (int i = 0; i < n; i++) { if (t == i) s[0] += p[t]; __syncthreads(); }");
        check("if (atomicCAS(p, 0, 1) == 0) *total += t;");
        check("total[p[t]] += p[t + n];");
        cuda("__global__ void k(int *total) { *total += 1; }").check(&UPDATE_RACE);
    }

    #[test]
    fn an_item_may_come_by_reference() {
        for item in
            ["auto &i", "auto &&i", "const sycl::id<1> &i", "sycl::item<1> &i", "size_t i", "int i"]
        {
            crate::testing::sycl(&format!("void f(sycl::queue q, int *p, int n) {{ q.parallel_for(n, [=]({item}) {{ p[i] -= 1; }}); }}"))
                .check(&UPDATE_RACE);
        }
    }

    #[test]
    fn each_thread_needs_a_random_state_of_its_own() {
        let check = |state: &str, draw: &str| {
            cuda(&format!(
                "__global__ void k({state} *states, float *p) {{ p[threadIdx.x] = {draw}; }}"
            ))
            .check(&UPDATE_RACE)
        };
        check("curandState", "«curand_uniform(states)»");
        check("curandState", "curand_uniform(states + threadIdx.x)");
        check("curandStateMtgp32", "curand_uniform(states)");
    }
}
