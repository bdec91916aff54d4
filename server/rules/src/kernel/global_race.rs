use super::traced::Traced;
use gpulint_base::{Finding, declare_rule};
use gpulint_flow::kernel::races::Conflict;
use gpulint_flow::kernel::trace::Access;

declare_rule! {
    /// A thread reads an element of a buffer that another thread of the same launch writes.
    ///
    /// Threads run in no fixed order, so a kernel that works in place sees some neighbours' old
    /// values and some new ones. A barrier orders only the threads of one group. Indices that come
    /// from data are not judged, nor are atomic and `volatile` accesses.
    ///
    /// ## Example
    ///
    /// ```opencl
    /// __kernel void smooth(__global float *image) {
    ///     int i = get_global_id(0) + 1;
    ///     image[i] = (image[i - 1] + image[i + 1]) / 2;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Write to a second buffer. Where both threads are always in one group, a barrier will do.
    ///
    /// ```opencl
    /// __kernel void smooth(__global const float *image, __global float *smoothed) {
    ///     int i = get_global_id(0) + 1;
    ///     smoothed[i] = (image[i - 1] + image[i + 1]) / 2;
    /// }
    /// ```
    pub const GLOBAL_MEMORY_RACE = ("global-memory-race", "synchronization", Warning);
}

pub fn finding(traced: &Traced, conflict: &Conflict, later: &Access) -> Finding {
    let (context, terms) = (traced.context, traced.context.terms());
    let [first, second] = conflict.events;
    let (own, other) = if later.kind.writes() { ("writes", "reads") } else { ("reads", "writes") };
    let message = format!(
        "race on `{}`: `{}` {own} an element that another {} {other}, with nothing to order them",
        traced.trace[later.region].name,
        traced.quote(second),
        terms.thread,
    );
    let witness = format!("the other {} {other} it here", terms.thread);
    let help = format!(
        "write to a second buffer, or put a barrier between the two if both are always in one {}",
        terms.group
    );
    let finding = traced.finding(&GLOBAL_MEMORY_RACE, second, message);
    finding.with_related(context.locate(traced.trace[first].span), witness).with_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cuda;

    fn check(body: &str) {
        let head = "__global__ void k(float *p, int *order, int n) { int t = threadIdx.x;";
        cuda(&format!("{head} {body} }}")).check(&GLOBAL_MEMORY_RACE);
    }

    #[test]
    fn work_in_place_on_neighbours_is_found() {
        check("if (t > 0) «p[t]» = p[t - 1];");
        check("for (int s = blockDim.x / 2; s; s /= 2) if (t < s) p[t] += «p[t + s]»;");
    }

    #[test]
    fn ordered_and_disjoint_accesses_are_clean() {
        check("float v = p[t + 1]; __syncthreads(); p[t] = v;");
        check("p[2 * t] += p[2 * t + 1];");
        check("p[t] = p[t + n];");
        check("p[t] += p[t + 128];");
        check("p[t] = p[order[t]];");
        check("if (t % 2 == 1) p[t] = p[t - 1] + p[t + 1];");
    }

    #[test]
    fn an_unknown_type_may_be_as_large_as_the_elements() {
        let convert = |to: &str, read: &str| {
            cuda(&format!("__global__ void k(long long *p) {{ int t = threadIdx.x; {to} *q = ({to} *)p; {read} = p[t]; }}"))
                .check(&GLOBAL_MEMORY_RACE)
        };
        convert("real", "q[t]");
        convert("float", "«q[t]»");
    }
}
