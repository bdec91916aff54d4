use super::traced::{Traced, list_inputs};
use gpulint_base::{Finding, Severity, declare_rule};
use gpulint_flow::kernel::{Depends, Shown};
use gpulint_flow::launch::LaunchContext;
use gpulint_flow::symbols::{InputKind, Origin};
use gpulint_model::{IntType, Type};
use gpulint_symbolic::{Int, TermId};

declare_rule! {
    /// An index overflows 32 bits for sizes that the host accepts and allocates.
    ///
    /// `int` arithmetic overflows past 2,147,483,647, even if the result is stored in a 64-bit
    /// variable. The kernel works on small inputs, and accesses wrong addresses on large ones.
    ///
    /// If the sizes come from the program's input, this is a warning only where the program keeps
    /// them or the result in 64 bits, which shows that it expects large inputs. Otherwise the
    /// severity is `info`. It is also `info` for an `unsigned` index, which overflows only at twice
    /// that size.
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
    let chosen: Vec<_> = shown
        .variables
        .iter()
        .map(|&it| &traced.binding.unknowns[it])
        .filter(|it| it.origin == Origin::User)
        .collect();
    let is_widened = trace.holders.iter().any(|(&held, &(variable, _))| {
        context.model[variable].ty.as_int().is_some_and(|it| it.bits == 64)
            && trace.terms.cone([held]).contains(&term)
    });
    let is_wide = is_widened
        || chosen.iter().any(|it| matches!(it.kind, InputKind::Int(Int { bits: 64, .. })));
    let is_meant = chosen.iter().all(|it| it.is_validated) || is_wide && int.is_signed;
    context
        .finding(&INDEX_OVERFLOW, span, message)
        .with_severity(severity(is_meant))
        .with_related(context.locate(access), "used as an index here")
        .with_help("cast an operand to a 64-bit type first, and keep the result in 64 bits")
}

/// A warning where the program's own types or limits show that it is meant for such sizes.
fn severity(is_meant: bool) -> Severity {
    if is_meant { Severity::Warning } else { Severity::Info }
}

/// Whether the kernel keeps its place in the grid in a type of 64 bits that its author chose.
fn indexes_in_64_bits(traced: &Traced) -> bool {
    traced.trace.holders.iter().any(|(&term, &(variable, _))| {
        let depends = traced.kernel.dependence.of(term);
        // OpenCL and SYCL give every kernel a `size_t`.
        let is_wide = traced.context.model[variable]
            .ty
            .as_int()
            .is_some_and(|it| it.bits == 64 && (it.is_signed || traced.is_cuda()));
        is_wide
            && depends.intersects(Depends::GROUP)
            && depends.contains(Depends::INDEX)
            && !depends.contains(Depends::DATA)
    })
}

pub fn on_host(traced: &Traced, launch: &LaunchContext) -> Option<Finding> {
    let overflow = launch.overflow()?;
    let ty = traced.context.model.type_name(&Type::Int(IntType::new(32, overflow.int.is_signed)));
    let quoted = overflow.location.text().split_whitespace().collect::<Vec<_>>().join(" ");
    let (message, help) = match overflow.is_product {
        true => (
            format!(
                "with {}, `{quoted}` is {}, which overflows a 32-bit `{ty}`",
                list_inputs(&overflow.inputs),
                overflow.value
            ),
            "cast an operand to a 64-bit type first, and keep the result in 64 bits",
        ),
        false => (
            format!(
                "`{quoted}` is narrowed to a 32-bit `{ty}`, and overflows from {} elements on",
                overflow.int.max() + 1
            ),
            "keep the count in 64 bits, or refuse larger inputs",
        ),
    };
    // Data of more than 2^32 elements is still rare.
    let is_meant = overflow.is_validated
        || overflow.int.is_signed && (overflow.is_widened || indexes_in_64_bits(traced));
    let finding = Finding::new(&INDEX_OVERFLOW, overflow.location, message).with_help(help);
    Some(
        finding
            .with_related(launch.location.clone(), "it reaches this launch")
            .with_severity(severity(is_meant)),
    )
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
    fn a_stated_limit_admits_every_size_up_to_it() {
        check("p[«n * 4096»] = 0;", "assert(n <= 600000); k<<<1, 1>>>(p, n)");
        check("p[n * 4096] = 0;", "assert(n <= 500000); k<<<1, 1>>>(p, n)");
    }

    #[test]
    fn a_limit_on_a_tensor_or_on_the_narrowed_size_admits_no_more() {
        let check = |body: &str| {
            cuda(&format!(
                "__global__ void k(float *p, int64_t n) {{}}
                void run(at::Tensor x) {{ {body} k<<<1, 1>>>(x.data_ptr<float>(), n); }}"
            ))
            .check(&INDEX_OVERFLOW)
        };
        let count = "int rows = x.size(0), columns = x.size(1); int64_t n = ";
        check(&format!("{count} «rows * columns»;"));
        check(&format!("TORCH_CHECK(x.numel() < (1 << 28)); {count} rows * columns;"));
        check("int n = x.size(1) / 2; TORCH_CHECK(n <= 4096);");
    }

    #[test]
    fn a_function_that_returns_64_bits_expects_them() {
        let check = |product: &str| {
            cuda(&format!(
                "__global__ void k(char *p) {{}} size_t cells(int side) {{ return {product}; }}
                int main(int, char **words) {{ char *p; cudaMalloc(&p, cells(atoi(words[1]))); k<<<1, 1>>>(p); }}"
            ))
            .check(&INDEX_OVERFLOW)
        };
        check("«side * side»");
        check("(size_t)side * side");
    }

    #[test]
    fn what_fits_or_is_unknown_or_wraps_on_purpose_is_clean() {
        check("p[n * 4096] = 0;", "k<<<1, 1>>>(p, 500000)");
        check("p[n * 4096] = 0;", "k<<<1, 1>>>(p, n)");
        check("p[(size_t)n * 4096] = 0;", "k<<<1, 1>>>(p, 600000)");
        check("p[(n * 1103515245u) % 1024] = 0;", "k<<<1, 1>>>(p, 600000)");
        check("if (n < 1000) p[n * 4096] = 0;", "k<<<1, 1>>>(p, 600000)");
    }

    fn check_host(index: &str, host: &str) -> Vec<Severity> {
        let findings = cuda(&format!("__global__ void k(char *p, {index} n) {{
                for ({index} i = ({index})blockIdx.x * 256 + threadIdx.x; i < n; i += 256 * 64) p[i] = 0; }}
            {host} k<<<64, 256>>>(p, count); }}"))
        .check(&INDEX_OVERFLOW);
        findings.iter().map(|it| it.severity).collect()
    }

    #[test]
    fn a_count_that_the_host_narrows_is_found() {
        let run = "void run(torch::Tensor x, char *p) {";
        assert_eq!(
            check_host("long", &format!("{run} int count = «x.numel()»;")),
            [Severity::Warning]
        );
        assert_eq!(check_host("int", &format!("{run} int count = «x.numel()»;")), [Severity::Info]);
        check_host(
            "long",
            &format!("{run} TORCH_CHECK(x.numel() <= INT_MAX); int count = x.numel();"),
        );
        check_host("long", &format!("{run} int count = x.size(0);"));
        check_host("long", &format!("{run} int count = x.numel(); TORCH_CHECK(is_small(x));"));
    }

    #[test]
    fn a_product_that_is_widened_too_late_is_found() {
        let main = "int main(int, char **words) { char *p; int rows = atoi(words[1]), columns = atoi(words[2]);";
        let check =
            |rest: &str| check_host("size_t", &format!("{main} {rest} cudaMalloc(&p, count);"));
        assert_eq!(check("size_t count = «rows * columns»;"), [Severity::Warning]);
        check("size_t count = (size_t)rows * columns;");
        check("if (rows > 9999 || columns > 9999) return 1; size_t count = rows * columns;");
    }

    #[test]
    fn an_offset_keeps_the_width_of_its_templates_indices() {
        let program = |declaration: &str, instances: &str| {
            cuda(&format!(
                "template <class I> __global__ void k(float *p, I stride) {{ I row = blockIdx.x; {declaration} = row * stride + threadIdx.x; p[at] = 0; }}
                void run(float *p, long stride) {{ {instances} k<long><<<1, 1>>>(p, stride); }}"
            ))
            .check(&INDEX_OVERFLOW)
        };
        program("int «at»", "k<int><<<1, 1>>>(p, 1);");
        program("I at", "k<int><<<1, 1>>>(p, 1);");
        program("int at", "");
    }

    #[test]
    fn a_product_of_dimensions_is_widened_too_late_unless_the_tensor_is_bounded() {
        let program = |check: &str, product: &str| {
            cuda(&format!(
                "struct Sizes {{ long count; }}; __global__ void k(Sizes sizes) {{}}
                void run(at::Tensor x) {{ {check} int a = x.size(0), b = x.size(1), c = x.size(2); Sizes s; s.count = {product}; k<<<1, 1>>>(s); }}"
            ))
            .check(&INDEX_OVERFLOW)
        };
        program("", "«a * b * c»");
        program("TORCH_CHECK(at::cuda::detail::canUse32BitIndexMath(x));", "a * b * c");
    }
}
