use super::traced::Traced;
use gpulint_base::{Finding, declare_rule};
use gpulint_flow::kernel::Shown;
use gpulint_model::{IntType, Type};
use gpulint_symbolic::{Int, TermId};

declare_rule! {
    /// An index that overflows 32 bits for sizes that the host accepts and allocates.
    ///
    /// `int` arithmetic wraps past 2,147,483,647, however wide the variable that takes the result.
    /// The kernel works on small inputs and reads or writes wild addresses on large ones.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void clear_row(char *table, int width) {
    ///     table[(int)blockIdx.x * width + (int)threadIdx.x] = 0;
    /// }
    /// void run(char *table) { clear_row<<<1000000, 256>>>(table, 4096); }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Widen an operand before the multiplication, and keep the result in a 64-bit variable.
    ///
    /// ```cuda
    /// __global__ void clear_row(char *table, int width) {
    ///     table[(size_t)blockIdx.x * width + threadIdx.x] = 0;
    /// }
    /// void run(char *table) { clear_row<<<1000000, 256>>>(table, 4096); }
    /// ```
    pub const INDEX_OVERFLOW = ("index-overflow", "memory", Warning);
}

pub fn finding(traced: &Traced, shown: &Shown, term: TermId, int: Int, value: i128) -> Finding {
    let (context, trace) = (traced.context, traced.trace);
    let access = trace[shown.fault.event].span;
    let span = trace
        .origins
        .get(&term)
        .or(trace.holders.get(&term).map(|it| &it.1))
        .copied()
        .unwrap_or(access);
    let ty = context.model.type_name(&Type::Int(IntType::new(int.bits, int.is_signed)));
    let message =
        format!("`{}` reaches {value}, which overflows a 32-bit `{ty}`", context.quote(span));
    context
        .finding(&INDEX_OVERFLOW, span, message)
        .with_related(context.locate(access), "used as an index here")
        .with_help("cast an operand to a 64-bit type first, and keep the result in 64 bits")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cuda;

    fn check(body: &str, launch: &str) {
        cuda(&format!("__global__ void k(char *p, int n) {{ {body} }} void run(char *p, int n) {{ {launch}; }}")).check(&INDEX_OVERFLOW);
    }

    #[test]
    fn the_numbers_of_a_launch_prove_it() {
        check("int at = «n * 4096»; p[at] = 0;", "k<<<1, 1>>>(p, 600000)");
        check(
            "size_t at = «blockIdx.x * blockDim.x» + threadIdx.x; p[at] = 0;",
            "k<<<1 << 23, 1024>>>(p, n)",
        );
    }

    #[test]
    fn what_fits_or_is_unknown_or_wraps_on_purpose_is_clean() {
        check("p[n * 4096] = 0;", "k<<<1, 1>>>(p, 500000)");
        check("p[n * 4096] = 0;", "k<<<1, 1>>>(p, n)");
        check("p[(size_t)n * 4096] = 0;", "k<<<1, 1>>>(p, 600000)");
        check("p[(n * 1103515245u) % 1024] = 0;", "k<<<1, 1>>>(p, 600000)");
        check("if (n < 1000) p[n * 4096] = 0;", "k<<<1, 1>>>(p, 600000)");
    }
}
