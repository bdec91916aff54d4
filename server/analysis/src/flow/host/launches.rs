//! What a kernel is given, and what it does with it.

use super::Fault;
use super::runner::{Runner, Use};
use super::values::{Allocation, Memory, Value};
use crate::model::{
    Call, Expr, ExprKind, FunctionId, Intrinsic, Node, Span, Specifiers, Storage, Type, UnaryOp,
    VariableId,
};
use smol_str::{SmolStr, format_smolstr};
use std::rc::Rc;

impl<'a> Runner<'a, '_> {
    pub fn launch(&mut self, call: &'a Call, values: &[Value], span: Span) {
        let kernel = call.function().filter(|_| !call.is_uncertain);
        let mut uses = Vec::new();
        for (index, (argument, value)) in call.arguments.iter().zip(values).enumerate() {
            let parameter =
                kernel.and_then(|kernel| self.model[kernel].parameters.get(index).copied());
            let usage = kernel
                .zip(parameter)
                .filter(|_| matches!(value, Value::Pointer { .. } | Value::AddressOf(_)))
                .and_then(|(kernel, parameter)| self.kernel_use(kernel, parameter));
            self.check_named_directly(argument, parameter);
            let is_pointer = argument.ty.pointee().is_some()
                && parameter.is_none_or(|it| self.model[it].ty.pointee().is_some());
            if is_pointer
                && (usage.is_some() || kernel.is_some_and(|it| self.model[it].body.is_none()))
            {
                self.check_reachable(value, argument.span, None);
            }
            if let (Some(kernel), Type::Record(_)) = (kernel, &argument.ty) {
                self.check_fields(kernel, argument);
            }
            let is_shared = value
                .allocation()
                .is_some_and(|it| matches!(it.memory, Memory::Managed | Memory::Pinned));
            uses.extend(usage.filter(|_| is_shared).map(|usage| (value.clone(), usage)));
        }
        self.start_command(None, uses, span);
    }

    /// What a kernel is given for a pointer.
    pub fn check_reachable(&mut self, pointer: &Value, at: Span, capture: Option<VariableId>) {
        self.check_not_freed(pointer, at);
        let allocation = match pointer {
            Value::Pointer { into, .. } if into.memory == Memory::Host => Rc::clone(into),
            Value::AddressOf((variable, fields))
                if self.model[*variable].storage == Storage::Automatic && fields.is_empty() =>
            {
                Rc::new(Allocation::on_host("a local variable", self.model[*variable].name_span))
            }
            _ => return,
        };
        self.flow.faults.push(Fault::HostMemoryInKernel { at, allocation, capture });
    }

    /// A variable whose own address a launch passes: a device's, or one that is bound to a reference.
    fn check_named_directly(&mut self, argument: &Expr, parameter: Option<VariableId>) {
        let named = match &argument.without_casts().kind {
            ExprKind::Unary(UnaryOp::AddressOf, operand) => operand.as_variable(),
            _ => argument.as_variable().filter(|&id| matches!(self.model[id].ty, Type::Array(..))),
        };
        let is_symbol = |id: VariableId| {
            let specifiers = self.model[id].specifiers;
            specifiers.intersects(Specifiers::DEVICE | Specifiers::CONSTANT)
                && !specifiers.contains(Specifiers::MANAGED)
        };
        if named.is_some_and(is_symbol) {
            self.flow.faults.push(Fault::SymbolInKernel { at: argument.span });
        }
        let is_reference = |id: VariableId| matches!(self.model[id].ty, Type::Reference(_));
        if let Some(bound) = argument
            .as_variable()
            .filter(|&id| !is_reference(id) && parameter.is_some_and(is_reference))
        {
            self.check_reachable(
                &Value::AddressOf((bound, SmolStr::default())),
                argument.span,
                None,
            );
        }
    }

    /// The pointers in a record that is passed by value, where the kernel indexes them.
    fn check_fields(&mut self, kernel: FunctionId, argument: &Expr) {
        let Some((variable, fields)) = self.path(argument) else { return };
        let mut pointers = Vec::new();
        self.model.each_expr(kernel, |expr| {
            if let ExprKind::Index(pointer, _) = &expr.kind
                && let (ExprKind::Field(record, name), Type::Pointer(..)) =
                    (&pointer.kind, &pointer.ty)
                && record.ty == argument.ty
                && record
                    .as_variable()
                    .is_some_and(|it| self.model[it].storage == Storage::Parameter)
            {
                pointers.extend(
                    self.state.values.get(&(variable, format_smolstr!("{fields}.{name}"))).cloned(),
                );
            }
        });
        pointers.iter().for_each(|pointer| self.check_reachable(pointer, argument.span, None));
    }

    /// Whether a kernel surely writes through a pointer, or else uses it at all.
    pub fn kernel_use(&mut self, kernel: FunctionId, pointer: VariableId) -> Option<Use> {
        let known = self.flow.kernel_uses.get(&(kernel, pointer)).copied();
        let usage = known.unwrap_or_else(|| self.find_kernel_use(kernel, pointer));
        self.flow.kernel_uses.insert((kernel, pointer), usage);
        usage
    }

    fn find_kernel_use(&self, kernel: FunctionId, pointer: VariableId) -> Option<Use> {
        fn root(expr: &Expr) -> &Expr {
            match &expr.kind {
                ExprKind::Index(inner, _)
                | ExprKind::Field(inner, _)
                | ExprKind::Unary(UnaryOp::Deref | UnaryOp::AddressOf, inner) => root(inner),
                _ => expr,
            }
        }
        let is_through = |target: &Expr| {
            target.as_variable().is_none() && root(target).as_variable() == Some(pointer)
        };
        let mut usage = None;
        self.model.walk(Node::Stmt(self.model[kernel].body.as_ref()?), &mut |node| {
            let Node::Expr(expr) = node else { return true };
            let writes = match &expr.kind {
                ExprKind::Assign(_, target, _)
                | ExprKind::Unary(UnaryOp::PreIncrement | UnaryOp::PostIncrement, target) => {
                    is_through(target)
                }
                ExprKind::Call(call) if call.intrinsic == Some(Intrinsic::Atomic) => call
                    .arguments
                    .first()
                    .is_some_and(|target| root(target).as_variable() == Some(pointer)),
                _ => false,
            };
            if writes || (usage.is_none() && expr.as_variable() == Some(pointer)) {
                usage = Some(if writes { Use::Write } else { Use::Read });
            }
            true
        });
        usage
    }
}
