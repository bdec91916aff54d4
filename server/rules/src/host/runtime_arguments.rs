use crate::{Check, Context};
use gpulint_base::{Finding, declare_rule};
use gpulint_library::Host;
use gpulint_model::{BinaryOp, Call, Expr, ExprKind, Model, Specifiers, Storage, Type, UnaryOp};

declare_rule! {
    /// A runtime API call has an argument that compiles, but is rejected or misread.
    ///
    /// - `cudaMemcpyToSymbol` and its kin take the variable itself: neither `&variable` nor its name
    ///   in quotes.
    /// - `cudaMemset` and SYCL's `memset` repeat one byte, so they cannot store a `float`. Their size
    ///   comes after their value.
    /// - `clCreateBuffer` takes a host pointer if, and only if, its flags say what to do with it.
    /// - `clEnqueueNDRangeKernel` reads one `size_t` of each size for each dimension.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __constant__ int limit;
    /// void set(int value) { cudaMemcpyToSymbol(&limit, &value, sizeof(int)); }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Pass what the finding's help names.
    ///
    /// ```cuda
    /// __constant__ int limit;
    /// void set(int value) { cudaMemcpyToSymbol(limit, &value, sizeof(int)); }
    /// ```
    const RULE = ("invalid-runtime-argument", "host", Warning);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

struct Problem<'a> {
    argument: &'a Expr,
    /// Follows the argument's own text.
    text: String,
    help: &'static str,
}

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if !context.audience.is_host {
        return;
    }
    for (_, call) in context.live().all().flat_map(|body| body.calls()) {
        if let Some(Problem { argument, text, help }) = problem(context.model, call) {
            let message = format!("`{}` {text}", context.quote(argument.span));
            findings.push(context.finding(&RULE, argument.span, message).with_help(help));
        }
    }
}

fn problem<'a>(model: &Model, call: &'a Call) -> Option<Problem<'a>> {
    match (call.host_effect()?, &call.arguments[..]) {
        (Host::CopiesSymbol { symbol, .. }, arguments) => no_symbol(model, arguments.get(symbol)?),
        (Host::FindsSymbol, [_, symbol, ..]) => no_symbol(model, symbol),
        (
            Host::Fills | Host::Transfers { source: None, counts_bytes: true, .. },
            [target, value, size, ..],
        ) => no_byte(target, value, size),
        (Host::CreatesBuffer, [_, flags, _, pointer, _]) => {
            unannounced_pointer(model, flags, pointer)
        }
        (Host::EnqueuesKernel, [_, _, count, _, items, group, ..]) if call.object.is_none() => {
            [items, group].into_iter().find_map(|sizes| unreadable_sizes(model, count, sizes))
        }
        _ => None,
    }
}

/// With a cast, a call may pick the C function, which does take an address.
fn no_symbol<'a>(model: &Model, argument: &'a Expr) -> Option<Problem<'a>> {
    let is_symbol = |expr: &Expr| {
        expr.as_variable().is_some_and(|it| {
            model[it].specifiers.intersects(Specifiers::DEVICE | Specifiers::CONSTANT)
        })
    };
    let help = match &argument.kind {
        ExprKind::String(_) => "remove the quotes: CUDA 5 dropped names in strings",
        ExprKind::Unary(UnaryOp::AddressOf, operand) => match &operand.kind {
            ExprKind::Index(array, _)
                if matches!(array.ty, Type::Array(..)) && is_symbol(array) =>
            {
                "name the array, and give the offset as an argument of its own"
            }
            _ if is_symbol(operand) => "remove the `&`",
            _ => return None,
        },
        _ => return None,
    };
    Some(Problem {
        argument,
        text: "is not a symbol, so the call fails with `cudaErrorInvalidSymbol`".into(),
        help,
    })
}

fn no_byte<'a>(target: &Expr, value: &'a Expr, size: &'a Expr) -> Option<Problem<'a>> {
    let number = match &value.kind {
        ExprKind::Unary(UnaryOp::Negate, operand) => operand,
        _ => value,
    };
    if matches!(number.kind, ExprKind::Float(it) if it != 0.0) {
        let text = "is cut to one byte, which is repeated and gives another number".into();
        return Some(Problem {
            argument: value,
            text,
            help: "store it with a kernel, or with `fill`",
        });
    }
    // Other bytes are chosen for their pattern, as 0xff is for a NaN.
    let is_real = matches!(target.without_casts().ty.pointee(), Some(Type::Float(_)));
    if is_real && matches!(value.kind, ExprKind::Int) && value.constant == Some(1) {
        return Some(Problem {
            argument: value,
            text: "is repeated in each byte, which gives a number near 0 and not 1".into(),
            help: "store it with a kernel, or with `fill`",
        });
    }
    let is_swapped = matches!(size.kind, ExprKind::Int)
        && size.constant == Some(0)
        && matches!(
            value.kind,
            ExprKind::SizeOf(_) | ExprKind::Binary(BinaryOp::Mul, ..) | ExprKind::Variable(_)
        )
        && value.ty.as_int().is_some_and(|it| it.is_pointer_sized);
    is_swapped.then(|| Problem {
        argument: size,
        text: "is the size, so nothing is set".into(),
        help: "swap the value and the size",
    })
}

fn unannounced_pointer<'a>(model: &Model, flags: &Expr, pointer: &'a Expr) -> Option<Problem<'a>> {
    let takes_pointer = names_host_pointer(model.definition_of(flags))?;
    let is_address = matches!(pointer.without_casts().ty, Type::Array(..))
        && pointer.as_variable().is_some_and(|it| model[it].storage != Storage::Parameter)
        || pointer.addressed().is_some()
        || pointer.as_call().is_some_and(|call| {
            call.host_effect() == Some(Host::Data) && call.short_name() == "data"
        });
    let help = match takes_pointer {
        true if pointer.is_null() => "pass the data, or drop the flag that names a host pointer",
        false if is_address => {
            "add `CL_MEM_COPY_HOST_PTR` or `CL_MEM_USE_HOST_PTR`, or pass `NULL`"
        }
        _ => return None,
    };
    Some(Problem {
        argument: pointer,
        text: "does not match the flags, so the call fails with `CL_INVALID_HOST_PTR`".into(),
        help,
    })
}

/// `None` unless the flags are all written out.
fn names_host_pointer(flags: &Expr) -> Option<bool> {
    match &flags.without_casts().kind {
        ExprKind::Binary(BinaryOp::BitOr, left, right) => {
            Some(names_host_pointer(left)? | names_host_pointer(right)?)
        }
        ExprKind::Library(name)
            if name.starts_with("CL_MEM_")
                && !name.ends_with("_XILINX")
                && !name.ends_with("_QCOM") =>
        {
            Some(matches!(name.as_str(), "CL_MEM_COPY_HOST_PTR" | "CL_MEM_USE_HOST_PTR"))
        }
        _ => None,
    }
}

fn unreadable_sizes<'a>(model: &Model, count: &Expr, sizes: &'a Expr) -> Option<Problem<'a>> {
    let (element, length) = match &model[sizes.addressed_or_array()?.as_variable()?].ty {
        Type::Array(element, length) => (element.as_int()?, (*length)?),
        Type::Int(int) => (*int, 1),
        _ => return None,
    };
    let count = model.value_of(count)?;
    let (text, help) = match element.bits {
        ..64 => (
            format!("holds {}-bit integers, and is read as `size_t`", element.bits),
            "declare it as `size_t`",
        ),
        _ if i128::from(length) < count => (
            format!("holds {length} of the {count} sizes that the call reads"),
            "give one size for each dimension",
        ),
        _ => return None,
    };
    Some(Problem { argument: sizes, text, help })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::cuda_program;
    use crate::testing::{opencl_host, sycl};

    #[test]
    fn a_symbol_is_named_plainly() {
        let check = |host| cuda_program("__constant__ int c, all[4];", "", host).check(&RULE);
        check("cudaMemcpyToSymbol(«&all[0]», p, 4);");
        check("cudaMemcpyToSymbol(«&c», p, 4); cudaMemcpyFromSymbol(p, «\"c\"», 4);");
        check(
            "cudaMemcpyToSymbol(c, &n, 4); cudaMemcpyToSymbol(all, p, 4); cudaMemcpyToSymbol((const void *)&c, p, 4);",
        );
    }

    #[test]
    fn a_fill_repeats_one_byte() {
        let check = |host| cuda_program("", "", host).check(&RULE);
        check("cudaMemset(p, «1.0f», 4); cudaMemset(p, n * sizeof(int), «0»);");
        check(
            "float *f; cudaMemset(f, «1», 4); cudaMemset((char *)0, 1, 4); cudaMemset(f, 0xff, 4);",
        );
        check("cudaMemset(p, 0.0f, 4); cudaMemset(p, -1, 4); cudaMemset(p, n, 0);");
        sycl("void f(sycl::queue &q, float *p) { q.memset(p, «-1.5», 4); q.fill(p, 1.5f, 1); }")
            .check(&RULE);
    }

    fn on_opencl(body: &str) {
        opencl_host(&format!("void f(float *maybe, int flags) {{ float h[4]; int narrow = 1; size_t one, two[2]; {body} }}"), "").check(&RULE);
    }

    #[test]
    fn a_host_pointer_goes_with_its_flag() {
        let check = |flags: &str, pointer: &str| {
            on_opencl(&format!("clCreateBuffer(c, CL_MEM_READ_ONLY {flags}, 16, {pointer}, 0);"))
        };
        check("", "«h»");
        check("| CL_MEM_USE_HOST_PTR", "«NULL»");
        check("| CL_MEM_COPY_HOST_PTR", "h");
        check("| flags", "h");
        check("", "maybe");
    }

    #[test]
    fn there_is_a_size_for_each_dimension() {
        let check = |count: u8, sizes: &str| {
            on_opencl(&format!("clEnqueueNDRangeKernel(q, k, {count}, 0, {sizes}, 0, 0, 0);"))
        };
        check(2, "two, «&one»");
        check(1, "«(size_t *)&narrow», 0");
        check(2, "two, &two[0]");
        check(1, "two, &one");
    }
}
