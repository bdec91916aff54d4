//! The functions of an extension that take tensors, and how those reach its launches.

use crate::Context;
use gpulint_library::torch::{self, TensorOperation};
use gpulint_model::{Call, Expr, ExprKind, FunctionId, Model, Type, VariableId};

pub struct Extension<'a, 'pass> {
    pub context: &'a Context<'pass>,
    pub model: &'pass Model,
    pub launches: Vec<Launch<'pass>>,
    /// Those that take a tensor and lead to a launch, and that nothing in the unit calls.
    pub entries: Vec<Entry<'pass>>,
}

pub struct Launch<'a> {
    pub host: FunctionId,
    pub expr: &'a Expr,
    pub call: &'a Call,
    pub configuration: &'a [Expr],
}

pub struct Entry<'a> {
    pub id: FunctionId,
    /// Itself, and all that it runs on the host.
    pub functions: Vec<FunctionId>,
    pub exprs: Vec<&'a Expr>,
}

pub fn is_tensor(ty: &Type) -> bool {
    ty.library_name().is_some_and(torch::is_tensor)
}

/// The tensor that a call does this to.
pub fn object_of(expr: &Expr, operation: TensorOperation) -> Option<&Expr> {
    expr.as_call().filter(|it| it.tensor_operation() == Some(operation))?.object.as_ref()
}

impl<'a, 'pass> Extension<'a, 'pass> {
    pub fn new(context: &'a Context<'pass>) -> Self {
        let (model, live) = (context.model, context.live());
        let hosts =
            || live.all().filter(|it| it.function.on_device.is_none() && !it.function.is_kernel);
        let launches = hosts().flat_map(|body| {
            body.exprs.iter().filter_map(|&expr| match &expr.kind {
                ExprKind::Launch { call, configuration } => {
                    Some(Launch { host: body.id, expr, call, configuration })
                }
                _ => None,
            })
        });
        let launches: Vec<_> = launches.collect();
        let is_called =
            |id| model.functions.iter().any(|it| it.calls.iter().any(|call| call.0 == id));
        let entry = |id: FunctionId| {
            let function = &model[id];
            let takes_tensor = function.parameters.iter().any(|&it| is_tensor(&model[it].ty));
            (takes_tensor
                && function.closure.is_none()
                && context.source.is_in_main_file(function.name_span.start)
                && !is_called(id))
            .then_some(())?;
            let functions = model.reached_from([id]);
            launches.iter().any(|it| functions.contains(&it.host)).then_some(())?;
            let exprs = functions.iter().flat_map(|&it| &live.body(it).exprs).copied().collect();
            Some(Entry { id, functions, exprs })
        };
        let entries = hosts().filter_map(|body| entry(body.id)).collect();
        Self { context, model, launches, entries }
    }

    pub fn launches_of(&self, entry: &Entry) -> impl Iterator<Item = &Launch<'pass>> {
        self.launches.iter().filter(|it| entry.functions.contains(&it.host))
    }

    /// The function that a lambda is written in, however deep.
    pub fn owner(&self, function: FunctionId) -> FunctionId {
        let around = |&id: &FunctionId| self.model[self.model[id].closure?].parent;
        std::iter::successors(Some(function), around).last().unwrap_or(function)
    }

    /// Of a function and of its lambdas.
    pub fn exprs_of(&self, owner: FunctionId) -> Vec<&'pass Expr> {
        let bodies = self.context.live().all().filter(|body| self.owner(body.id) == owner);
        bodies.flat_map(|body| &body.exprs).copied().collect()
    }

    /// What a variable that is never assigned starts as, and otherwise the expression itself.
    /// Unlike the model's own answer, it holds for a tensor that is given to a library.
    pub fn definition(&self, expr: &'pass Expr) -> &'pass Expr {
        let next = |expr: &&'pass Expr| {
            let variable = expr.as_variable().filter(|&it| !self.is_assigned(it))?;
            self.model[variable].initializer.as_ref()
        };
        const MOST_COPIES: usize = 8;
        std::iter::successors(Some(expr), next).take(MOST_COPIES).last().unwrap_or(expr)
    }

    pub fn is_assigned(&self, variable: VariableId) -> bool {
        let owner = self.model[variable].function.filter(|_| self.model[variable].is_modified);
        owner.is_some_and(|it| {
            self.exprs_of(self.owner(it)).iter().any(|it| it.assigned() == Some(variable))
        })
    }

    /// The tensor whose memory a launch's argument is.
    pub fn pointed_into(&self, argument: &'pass Expr) -> Option<&'pass Expr> {
        object_of(self.definition(argument), TensorOperation::Pointer)
    }

    /// Whether a tensor goes where anything may be done or demanded of it.
    pub fn is_given_away(
        &self,
        tensor: VariableId,
        exprs: &[&'pass Expr],
        is_harmless: impl Fn(&Call) -> bool,
    ) -> bool {
        let is_it = |it: &Expr| it.as_variable() == Some(tensor);
        exprs.iter().any(|expr| match &expr.kind {
            ExprKind::Call(call) => {
                call.object.iter().chain(&call.arguments).any(is_it) && !is_harmless(call)
            }
            ExprKind::Construct { arguments, .. } | ExprKind::Unknown(arguments) => {
                arguments.iter().any(is_it)
            }
            ExprKind::Assign(_, target, value) => is_it(target) || is_it(value),
            ExprKind::Index(object, _) | ExprKind::Unary(_, object) => is_it(object),
            _ => false,
        })
    }
}
