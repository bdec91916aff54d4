use super::tensors::{Extension, object_of};
use gpulint_base::{Finding, declare_rule};
use gpulint_library::torch::TensorOperation;
use gpulint_model::{
    AtomicKind, BinaryOp, Expr, ExprKind, FunctionId, Intrinsic, Span, UnaryOp, VariableId,
};

declare_rule! {
    /// A kernel adds to a tensor that was made with `empty`, and that nothing has written.
    ///
    /// PyTorch's allocator hands out memory that earlier tensors have used. The sums then start
    /// from whatever those left, which is often zero in a short test.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// #include <torch/extension.h>
    /// __global__ void count(float *total) { atomicAdd(&total[0], 1.0f); }
    /// at::Tensor run(at::Tensor x, cudaStream_t stream) {
    ///     at::Tensor total = at::empty({1}, x.options());
    ///     count<<<4, 64, 0, stream>>>(total.data_ptr<float>());
    ///     return total;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Create it with `zeros`.
    ///
    /// ```cuda
    /// #include <torch/extension.h>
    /// __global__ void count(float *total) { atomicAdd(&total[0], 1.0f); }
    /// at::Tensor run(at::Tensor x, cudaStream_t stream) {
    ///     at::Tensor total = at::zeros({1}, x.options());
    ///     count<<<4, 64, 0, stream>>>(total.data_ptr<float>());
    ///     return total;
    /// }
    /// ```
    pub const RULE = ("torch-uninitialized-tensor", "memory", Warning);
}

pub fn check(extension: &Extension) -> Vec<Finding> {
    let (context, model) = (extension.context, extension.model);
    let mut findings = Vec::new();
    for launch in &extension.launches {
        let Some(kernel) = launch.call.function() else { continue };
        for (argument, &parameter) in launch.call.arguments.iter().zip(&model[kernel].parameters) {
            // A pointer that is kept in a variable may have been written through.
            let Some(tensor) = object_of(argument, TensorOperation::Pointer) else { continue };
            let (creation, Some(variable)) = (extension.definition(tensor), tensor.as_variable())
            else {
                continue;
            };
            let is_empty = matches!(
                creation.as_call().and_then(|it| it.tensor_operation()),
                Some(
                    TensorOperation::Creates { is_initialised: false }
                        | TensorOperation::CreatesLike { is_initialised: false }
                )
            );
            let mut earlier = extension.exprs_of(extension.owner(launch.host));
            earlier.retain(|it| {
                !argument.span.contains(it.span) && it.span.start < launch.expr.span.end
            });
            let only_asks = |it: &gpulint_model::Call| {
                !matches!(
                    it.tensor_operation(),
                    None | Some(
                        TensorOperation::Pointer
                            | TensorOperation::Accessor
                            | TensorOperation::Contiguous
                    )
                )
            };
            let is_own =
                model[variable].initializer.as_ref().is_some_and(|it| std::ptr::eq(it, creation));
            let is_copied = model
                .variables
                .iter()
                .any(|it| it.initializer.as_ref().and_then(Expr::as_variable) == Some(variable));
            if is_empty
                && is_own
                && !is_copied
                && !extension.is_given_away(variable, &earlier, only_asks)
                && let Some(update) = only_update(extension, kernel, parameter)
            {
                let message = format!(
                    "`{}` is not initialised, and `{}` only adds to it",
                    model[variable].name, model[kernel].name
                );
                let finding = context.finding(&RULE, creation.span, message).with_related(
                    context.locate(update),
                    "this starts from whatever the memory held",
                );
                findings.push(finding.with_help("create it with `zeros`"));
            }
        }
    }
    findings
}

/// The pointer of `p[i]`, `*p`, `&p[i]` or `p + i`.
fn base(expr: &Expr) -> Option<VariableId> {
    match &expr.without_casts().kind {
        ExprKind::Index(inner, _)
        | ExprKind::Unary(UnaryOp::Deref | UnaryOp::AddressOf, inner)
        | ExprKind::Binary(BinaryOp::Add, inner, _) => base(inner),
        _ => expr.as_variable(),
    }
}

/// The first update through a pointer, where the kernel does nothing else with it.
fn only_update(extension: &Extension, kernel: FunctionId, pointer: VariableId) -> Option<Span> {
    let body = extension.context.live().body(kernel);
    let updates = body.exprs.iter().filter(|expr| match &expr.kind {
        ExprKind::Assign(Some(_), target, _) => {
            target.as_variable().is_none() && base(target) == Some(pointer)
        }
        ExprKind::Call(call) => {
            call.intrinsic == Some(Intrinsic::Atomic(AtomicKind::Update))
                && call.arguments.first().and_then(base) == Some(pointer)
        }
        _ => false,
    });
    let updates: Vec<_> = updates.collect();
    let mut uses = 0;
    extension.model.each_expr(kernel, |it| {
        uses += usize::from(matches!(it.kind, ExprKind::Variable(id) if id == pointer))
    });
    updates
        .first()
        .filter(|_| {
            uses == updates.len() && !body.function.is_damaged && !body.function.has_lambdas
        })
        .map(|it| it.span)
}
