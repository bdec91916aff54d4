use super::tensors::{Extension, object_of};
use gpulint_base::{Finding, declare_rule};
use gpulint_library::torch::{self, TensorOperation};
use gpulint_model::{
    BinaryOp, Call, Expr, ExprKind, FunctionId, Node, StmtKind, TemplateArgument, Type, VariableId,
};

declare_rule! {
    /// The `T` in `data_ptr<T>` or in an accessor is not the tensor's element type.
    ///
    /// The call raises "expected scalar type ... but found ...". Inside `AT_DISPATCH_*`, this often
    /// happens for only some of the types. A tensor that is created with the input's `options()`
    /// has the input's type, while one with a fixed `dtype` does not.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// #include <torch/extension.h>
    /// void sum(const void *in, float *out);
    /// at::Tensor run(at::Tensor x) {
    ///     at::Tensor out = at::empty({1}, x.options());
    ///     AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "run", [&] {
    ///         sum(x.data_ptr<scalar_t>(), out.data_ptr<float>());
    ///     });
    ///     return out;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Create the tensor with the type that is asked for, or ask for the type that it has.
    ///
    /// ```cuda
    /// #include <torch/extension.h>
    /// void sum(const void *in, float *out);
    /// at::Tensor run(at::Tensor x) {
    ///     at::Tensor out = at::empty({1}, x.options().dtype(at::kFloat));
    ///     AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "run", [&] {
    ///         sum(x.data_ptr<scalar_t>(), out.data_ptr<float>());
    ///     });
    ///     return out;
    /// }
    /// ```
    pub const RULE = ("torch-element-type-mismatch", "host", Warning);
}

/// Of tensors that are made from one another.
const MOST_STEPS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Element {
    Fixed(&'static str),
    /// That of a tensor from elsewhere.
    Of(VariableId),
}

/// A dispatch's lambda for one type.
struct Instance<'a> {
    function: FunctionId,
    on: Element,
    ty: &'a Type,
    call: &'a Call,
}

pub fn check(extension: &Extension) -> Vec<Finding> {
    let (context, model) = (extension.context, extension.model);
    let calls = context.live().all().flat_map(|body| body.calls());
    let instances: Vec<_> =
        calls.filter_map(|(_, call)| instances(extension, call)).flatten().collect();
    let mut findings: Vec<Finding> = Vec::new();
    for body in context.live().all() {
        let outwards = std::iter::successors(Some(body.id), |&id| model[model[id].closure?].parent);
        let around: Vec<_> =
            outwards.flat_map(|id| instances.iter().filter(move |it| it.function == id)).collect();
        for (expr, call) in body.calls() {
            let found = mismatch(extension, call, &around)
                .filter(|_| !is_conditional(extension, body.id, expr));
            findings
                .extend(found.filter(|new| findings.iter().all(|it| it.location != new.location)));
        }
    }
    findings
}

fn instances<'a>(extension: &Extension<'_, 'a>, call: &'a Call) -> Option<Vec<Instance<'a>>> {
    torch::dispatch(call.library_name()?)?;
    let (others, lambdas) = call
        .arguments
        .split_at_checked(call.arguments.len().checked_sub(call.template_arguments.len())?)?;
    let on = element_of(extension, others.get(others.len().checked_sub(2)?)?, 0)?;
    let instance = |(lambda, ty): (&Expr, &'a TemplateArgument)| match (&lambda.ty, ty) {
        (Type::Closure(closure), TemplateArgument::Type(ty)) => {
            Some(Instance { function: *extension.model[*closure].functions.first()?, on, ty, call })
        }
        _ => None,
    };
    lambdas.iter().zip(&call.template_arguments).map(instance).collect()
}

/// The element type of a tensor, or the one that options or a constant hold.
fn element_of<'a>(extension: &Extension<'_, 'a>, expr: &'a Expr, steps: usize) -> Option<Element> {
    let of = |expr| (steps < MOST_STEPS).then(|| element_of(extension, expr, steps + 1))?;
    let call = match &extension.definition(expr).kind {
        ExprKind::Variable(id) => {
            return (super::tensors::is_tensor(&expr.ty) && !extension.is_assigned(*id))
                .then_some(Element::Of(*id));
        }
        ExprKind::Library(constant) => return torch::element_type(constant).map(Element::Fixed),
        ExprKind::Call(call) => call,
        _ => return None,
    };
    match (call.tensor_operation(), call.short_name(), &call.arguments[..]) {
        (Some(TensorOperation::ElementType | TensorOperation::Contiguous), _, []) => {
            of(call.object.as_ref()?)
        }
        (
            Some(TensorOperation::Creates { .. } | TensorOperation::CreatesLike { .. }),
            _,
            [_, options],
        ) => of(options),
        (Some(TensorOperation::Creates { .. }), _, [_]) => of(call.object.as_ref()?),
        (Some(TensorOperation::CreatesLike { .. }), _, [tensor]) => of(tensor),
        (None, "dtype", [ty]) => of(ty),
        (None, "device" | "layout" | "requires_grad", [_]) => of(call.object.as_ref()?),
        _ => None,
    }
}

fn mismatch<'a>(
    extension: &Extension<'_, 'a>,
    call: &'a Call,
    around: &[&Instance],
) -> Option<Finding> {
    let (context, model) = (extension.context, extension.model);
    matches!(call.tensor_operation()?, TensorOperation::Pointer | TensorOperation::Accessor)
        .then_some(())?;
    let (tensor, TemplateArgument::Type(asked)) =
        (call.object.as_ref()?, call.template_arguments.first()?)
    else {
        return None;
    };
    (asked.is_arithmetic() || asked.library_name().and_then(torch::reduced_float).is_some())
        .then_some(())?;
    let element = element_of(extension, tensor, 0)?;
    let is_restricted = |it: &Instance| match it.on {
        Element::Fixed(name) => model.named_type(name) != *it.ty,
        Element::Of(tensor) => is_tested(extension, tensor),
    };
    (!around.iter().any(|it| is_restricted(it))).then_some(())?;
    let held = match element {
        Element::Fixed(name) => model.named_type(name),
        _ => around.iter().find(|it| it.on == element)?.ty.clone(),
    };
    let [held, asked] = [&held, asked].map(|it| model.type_name(it));
    let bits = |ty: &Type| ty.as_int().map(|it| (it.bits, it.is_signed));
    let is_same_int = matches!((element, &call.template_arguments[0]), (Element::Fixed(name), TemplateArgument::Type(ty)) if bits(ty).is_some() && bits(ty) == bits(&model.named_type(name)));
    (held != asked && !is_same_int).then_some(())?;
    let (name, method) = (context.quote(tensor.span), call.short_name());
    let depends = around.first().filter(|it| it.on == element || model.type_name(it.ty) == asked);
    let when = depends.map_or(String::new(), |it| {
        format!("when the dispatched type is `{}`, ", model.type_name(it.ty))
    });
    let message = format!("{when}`{name}` holds `{held}`, so `{method}<{asked}>` raises an error");
    let finding = context
        .finding(&RULE, call.name_span, message)
        .with_help("ask for the type that the tensor has, or create it with that `dtype`");
    Some(depends.into_iter().fold(finding, |finding, it| {
        finding.with_related(context.locate(it.call.name_span), "the dispatch is here")
    }))
}

/// Whether the function compares the tensor's type with a fixed one, or lets other code see to that.
fn is_tested(extension: &Extension, tensor: VariableId) -> bool {
    let Some(function) = extension.model[tensor].function else { return true };
    let exprs = extension.exprs_of(extension.owner(function));
    let is_own = |it| {
        object_of(extension.definition(it), TensorOperation::ElementType)
            .and_then(Expr::as_variable)
            == Some(tensor)
    };
    let is_fixed = |it: &Expr| matches!(it.kind, ExprKind::Library(_));
    let compares = exprs.iter().any(|it| match &it.kind {
        ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, left, right) => {
            is_own(left) && is_fixed(right) || is_own(right) && is_fixed(left)
        }
        _ => false,
    });
    let is_unread = |call: &Call| {
        call.object.is_none() && call.tensor_operation().is_none() && call.builtin.is_none()
    };
    compares || extension.is_given_away(tensor, &exprs, |it| !is_unread(it))
}

/// A branch in the lambda may be there for one of its types.
fn is_conditional(extension: &Extension, function: FunctionId, expr: &Expr) -> bool {
    let (model, mut is_found) = (extension.model, false);
    let is_about_types = |test: &Expr| {
        test.constant.is_some()
            || model.any_part(test, |it| {
                it.ty == Type::Unknown || it.ty == Type::Bool && it.as_variable().is_some()
            })
    };
    model[function].body.iter().for_each(|body| {
        model.walk(Node::Stmt(body), &mut |node| {
            is_found |= node.span().contains(expr.span)
                && match node {
                    Node::Stmt(stmt) => match &stmt.kind {
                        StmtKind::If { condition, .. } => is_about_types(condition),
                        kind => matches!(kind, StmtKind::Switch { .. }),
                    },
                    Node::Expr(it) => matches!(it.kind, ExprKind::Conditional(..)),
                };
            !is_found
        })
    });
    is_found
}
