//! Calls, constructions and launches.

use super::overloads::{Choice, ConstTwin};
use super::scopes::OverloadId;
use super::scopes::{Place, Symbol};
use super::{Lowerer, library};
use crate::{Call, Callee, Expr, ExprKind, FunctionId, Intrinsic, Span, Specifiers};
use crate::{Stmt, StmtKind, TemplateArgument, Type, TypeRole, UnaryOp};
use gpulint_base::Language;
use gpulint_library::{Effect, Host, Returns};
use gpulint_syntax::ast;

impl Call {
    fn new(callee: Callee, name_span: Span, object: Option<Expr>, arguments: Vec<Expr>) -> Self {
        Self {
            callee,
            name_span,
            object,
            arguments,
            template_arguments: Vec::new(),
            builtin: None,
            intrinsic: None,
            is_virtual: false,
            is_uncertain: false,
        }
    }
}

fn types_of(arguments: &[Expr]) -> Vec<Type> {
    arguments.iter().map(|argument| argument.ty.clone()).collect()
}

impl<'a> Lowerer<'a> {
    pub(super) fn has_references(&self) -> bool {
        self.language() != Language::OpenCl
    }

    /// Notes in its function what an expression calls or launches.
    pub(super) fn record_call(&mut self, expr: &Expr, place: Place) {
        let Some(function) = place.function.map(|id| &mut self.model[id]) else { return };
        match &expr.kind {
            ExprKind::Call(call) if matches!(call.effect(), Effect::Chooses(_)) => {
                function.undecided.extend(call.arguments.iter().map(|it| it.span));
            }
            ExprKind::Call(call) => {
                function.calls.extend(call.function().map(|callee| (callee, expr.span)));
                function.has_launches |= matches!(call.intrinsic, Some(Intrinsic::Submit(_)))
                    || call.host_effect() == Some(Host::Launches);
            }
            ExprKind::Construct { constructor: Some(constructor), .. } => {
                function.calls.push((*constructor, expr.span));
            }
            ExprKind::Launch { .. } => function.has_launches = true,
            // A choice by architecture that became a call.
            ExprKind::Statements(block)
                if let StmtKind::Block(stmts) = &block.kind
                    && let Some(Stmt { kind: StmtKind::Expr(last), span }) = stmts.last()
                    && *span == expr.span =>
            {
                self.record_call(last, place)
            }
            _ => {}
        }
    }

    pub(super) fn call(
        &mut self,
        callee: &'a ast::Expr,
        arguments: Vec<Expr>,
        span: Span,
        place: Place,
    ) -> Expr {
        match &callee.kind {
            ast::ExprKind::Name(path) => self.call_name(path, arguments, span, place),
            ast::ExprKind::Member { object, member, is_arrow } => {
                let object = self.object(object, *is_arrow, place);
                self.call_method(object, member, arguments, span, place)
            }
            _ => {
                let callee = self.expr(callee, place);
                self.call_value(callee, arguments, span)
            }
        }
    }

    pub(super) fn launch(
        &mut self,
        kernel: &'a ast::Expr,
        configuration: &'a [ast::Expr],
        arguments: &'a [ast::Expr],
        span: Span,
        place: Place,
    ) -> Expr {
        let configuration = self.exprs(configuration, place);
        let arguments = self.exprs(arguments, place);
        // A kernel's arguments are copied, whatever is known of it.
        let variables = arguments.iter().filter_map(Expr::as_variable);
        let unmodified: Vec<_> = variables.filter(|&id| !self.model[id].is_modified).collect();
        let call = self.call(kernel, arguments, span, place);
        unmodified.into_iter().for_each(|id| self.model[id].is_modified = false);
        match call.kind {
            ExprKind::Call(call) => {
                Expr::new(ExprKind::Launch { call, configuration }, Type::Void, span)
            }
            _ => call,
        }
    }

    fn call_name(
        &mut self,
        path: &'a ast::Path,
        arguments: Vec<Expr>,
        span: Span,
        place: Place,
    ) -> Expr {
        let (segment, name_span) = (path.last(), place.span(path.span));
        let name = match self.resolve(path, place, false) {
            Symbol::Functions(candidates)
                if self.overloads[candidates[0].0].is_constructor(&self.model) =>
            {
                let symbol = self.resolve(path, place, true);
                return self.call_type(symbol, path, arguments, span, place);
            }
            // A prototype of a built-in, as some projects give their editor, adds nothing.
            Symbol::Functions(candidates)
                if (segment.name.text.starts_with("__") || self.language() == Language::OpenCl)
                    && library::may_overload(self.model.library, &segment.name.text)
                    && candidates
                        .iter()
                        .all(|it| self.overloads[it.0].declared.ast.body.is_none()) =>
            {
                segment.name.text.clone()
            }
            Symbol::Functions(candidates) => {
                let written = self.template_arguments(segment, place);
                if let Some(mut choice) = self.choose(&candidates, &written, &types_of(&arguments))
                {
                    // The project's function may be one more overload of a library's.
                    choice.is_uncertain |= !choice.is_exact
                        && library::may_overload(self.model.library, &segment.name.text);
                    let overload = &self.overloads[choice.overload.0];
                    let is_method = overload.record.is_some()
                        && !overload.specifiers().contains(Specifiers::STATIC);
                    let object = if is_method { self.own_object(name_span, place) } else { None };
                    let is_dispatched = path.segments.len() == 1;
                    return self.call_overload(
                        choice,
                        object,
                        arguments,
                        is_dispatched,
                        name_span,
                        span,
                    );
                }
                segment.name.text.clone()
            }
            Symbol::Library(name) if !library::is_type(self.language(), &name) => name,
            symbol if symbol.is_type_or_namespace() => {
                return self.call_type(symbol, path, arguments, span, place);
            }
            symbol => {
                let callee = self.value_of_symbol(symbol, path, place);
                return self.call_value(callee, arguments, span);
            }
        };
        // What the arguments' namespaces have fits them better than what `using namespace` brings.
        let bare = if path.segments.len() == 1 { &segment.name.text } else { &name };
        let name = library::qualify_by_arguments(self.language(), bare, &arguments).unwrap_or(name);
        let mut call = Call::new(Callee::Library(name), name_span, None, arguments);
        call.template_arguments = self.template_arguments(segment, place);
        self.call_library(call, span)
    }

    /// `T(x)`, `(T)(x)` or `T(x, y)`.
    fn call_type(
        &mut self,
        symbol: Symbol<'a>,
        path: &'a ast::Path,
        mut arguments: Vec<Expr>,
        span: Span,
        place: Place,
    ) -> Expr {
        let named = self.type_of_symbol(symbol, path.last(), place);
        let ty = named.ty.clone();
        self.record_type_use(named, place.span(path.span), false, place, TypeRole::Conversion);
        if arguments.len() == 1
            && !matches!(ty, Type::Record(_) | Type::Library(_) | Type::Vector(..))
        {
            return self.cast(ty, arguments.remove(0), Default::default(), span, place);
        }
        self.construct(ty, arguments, span)
    }

    pub(super) fn construct(&mut self, ty: Type, mut arguments: Vec<Expr>, span: Span) -> Expr {
        let mut constructor = None;
        if let Type::Record(record) = ty
            && let Some(Symbol::Functions(candidates)) =
                self.record_member(&ty, &self.model[record].name)
            && !matches!(&arguments[..], [only] if only.ty == ty)
            && let Some(choice) = self.choose(&candidates, &[], &types_of(&arguments))
        {
            let function = self.instantiate(choice.overload, choice.arguments, Some(span));
            self.pass_arguments(function, &arguments);
            // A value of unknown type may be of the class itself, which needs no constructor.
            let may_copy = matches!(&arguments[..], [only] if only.ty == Type::Unknown && !is_list_of_several(only));
            constructor = Some(function).filter(|_| !choice.is_uncertain && !may_copy);
        }
        let ty = library::constructed_type(ty, &mut arguments);
        let can_fold = matches!(&arguments[..], [only] if only.constant.is_some());
        self.folded(Expr::new(ExprKind::Construct { constructor, arguments }, ty, span), can_fold)
    }

    fn call_method(
        &mut self,
        object: Expr,
        member: &'a ast::Segment,
        arguments: Vec<Expr>,
        span: Span,
        place: Place,
    ) -> Expr {
        let (name, name_span) = (&member.name.text, place.span(member.name.span));
        let written = self.template_arguments(member, place);
        match self.record_member(&object.ty, name) {
            Some(Symbol::Functions(candidates)) => {
                if let Some(choice) = self.choose(&candidates, &written, &types_of(&arguments)) {
                    return self.call_overload(
                        choice,
                        Some(object),
                        arguments,
                        true,
                        name_span,
                        span,
                    );
                }
            }
            Some(Symbol::Field(_)) => {
                let field_span = object.span.to(name_span);
                let callee = self.field(object, member, field_span, place);
                return self.call_value(callee, arguments, span);
            }
            _ => {}
        }
        // SYCL's `v.x()` is a reference to the lane.
        if matches!((&object.ty, name.as_str()), (Type::Vector(..), "x" | "y" | "z" | "w")) {
            return self.field(object, member, span, place);
        }
        let mut call = Call::new(Callee::Method(name.clone()), name_span, Some(object), arguments);
        call.template_arguments = written;
        self.call_library(call, span)
    }

    pub(super) fn call_value(&mut self, callee: Expr, arguments: Vec<Expr>, span: Span) -> Expr {
        let name_span = callee.span;
        if let Some(function) = self.model.function_of(&callee) {
            return self.call_function(
                Call::new(Callee::Function(function), name_span, None, arguments),
                span,
            );
        }
        if let Type::Closure(closure) = callee.ty
            && let Some(function) = self.closure_function(closure, &types_of(&arguments))
        {
            let call = Call::new(Callee::Function(function), name_span, Some(callee), arguments);
            return self.call_function(call, span);
        }
        if let Some(Symbol::Functions(candidates)) = self.record_member(&callee.ty, "operator()")
            && let Some(choice) = self.choose(&candidates, &[], &types_of(&arguments))
        {
            return self.call_overload(choice, Some(callee), arguments, true, name_span, span);
        }
        self.call_library(
            Call::new(Callee::Indirect(Box::new(callee)), name_span, None, arguments),
            span,
        )
    }

    pub(super) fn call_overload(
        &mut self,
        mut choice: Choice,
        object: Option<Expr>,
        mut arguments: Vec<Expr>,
        is_dispatched: bool,
        name_span: Span,
        span: Span,
    ) -> Expr {
        let takes_twin = |twin: &ConstTwin| match twin.parameter.map(|it| &arguments[it]) {
            None => object.as_ref().is_some_and(|it| self.is_const(it)),
            Some(argument) if argument.ty.pointee().is_some() => self.points_at_const(argument),
            Some(argument) => self.is_const(argument),
        };
        if let Some(twin) = choice.const_twin.filter(takes_twin) {
            choice.overload = twin.overload;
        }
        let function = self.instantiate(choice.overload, choice.arguments, Some(name_span));
        while let Some(default) =
            self.overloads[choice.overload.0].default_argument(arguments.len())
        {
            let value = self.nested(|this| this.expr(default.ast, default.place));
            arguments.push(value.unwrap_or_else(|| Expr::unknown(Vec::new(), span)));
        }
        let is_virtual =
            is_dispatched && object.as_ref().is_some_and(|it| self.is_virtual(choice.overload, it));
        if let Some(object) = &object
            && !self.model[function].specifiers.contains(Specifiers::CONST_METHOD)
        {
            self.mark_modified(object);
        }
        let call = Call::new(Callee::Function(function), name_span, object, arguments);
        self.call_function(Call { is_virtual, is_uncertain: choice.is_uncertain, ..call }, span)
    }

    fn is_const(&self, object: &Expr) -> bool {
        match &object.kind {
            ExprKind::Variable(id) => self.model[*id].is_const,
            ExprKind::Field(whole, _) => self.is_const(whole),
            _ => object.dereferenced().is_some_and(|id| {
                let method = self.model[id]
                    .function
                    .map(|it| &self.model[it])
                    .filter(|it| it.this == Some(id));
                self.model[id].points_at_const
                    || method.is_some_and(|it| it.specifiers.contains(Specifiers::CONST_METHOD))
            }),
        }
    }

    fn points_at_const(&self, pointer: &Expr) -> bool {
        match &pointer.kind {
            _ if matches!(pointer.ty, Type::Array(..)) => self.is_const(pointer),
            ExprKind::Variable(id) => self.model[*id].points_at_const,
            ExprKind::Binary(_, inner, _) => self.points_at_const(inner),
            ExprKind::Unary(UnaryOp::AddressOf, target) => match &target.kind {
                ExprKind::Index(inner, _) => self.points_at_const(inner),
                _ => self.is_const(target),
            },
            _ => false,
        }
    }

    fn is_virtual(&self, method: OverloadId, object: &Expr) -> bool {
        let specifiers = self.overloads[method.0].specifiers();
        let is_final = specifiers.contains(Specifiers::FINAL)
            || matches!(object.ty, Type::Record(record) if self.model[record].is_final);
        let may_be_derived = match &object.kind {
            ExprKind::Variable(variable) => matches!(self.model[*variable].ty, Type::Reference(_)),
            ExprKind::Unary(UnaryOp::Deref, _) => true,
            _ => false,
        };
        specifiers.contains(Specifiers::VIRTUAL) && !is_final && may_be_derived
    }

    fn call_function(&mut self, call: Call, span: Span) -> Expr {
        let mut ty = Type::Unknown;
        if let Some(function) = call.function() {
            self.need_body(function);
            self.pass_arguments(function, &call.arguments);
            if !call.is_uncertain {
                ty = self.model[function].result.without_reference().clone();
            }
        }
        let is_known = |it: &Expr| it.constant.is_some() || matches!(it.ty, Type::Record(_));
        let can_fold = ty.is_arithmetic() && call.arguments.iter().all(is_known);
        self.folded(Expr::new(ExprKind::Call(Box::new(call)), ty, span), can_fold)
    }

    fn pass_arguments(&mut self, function: FunctionId, arguments: &[Expr]) {
        for (index, argument) in arguments.iter().enumerate() {
            let parameter = self.model[function].parameters.get(index).map(|&it| &self.model[it]);
            if parameter.is_some_and(|it| matches!(it.ty, Type::Reference(_)) && !it.is_const) {
                self.mark_modified(argument);
            }
        }
    }

    fn call_library(&mut self, mut call: Call, span: Span) -> Expr {
        call.builtin = library::builtin(&self.model, &call);
        if self.repeats_tested_call(span) {
            return Expr::unknown(Vec::new(), span);
        }
        if let Some(geometry) = library::geometry(&self.model, &call, span) {
            return geometry;
        }
        if let Effect::Chooses(choice) = call.effect() {
            return self.choose_by_architecture(choice, call, span);
        }
        call.intrinsic = library::intrinsic(&call)
            .filter(|&it| it != Intrinsic::Inert || !self.runs_callback(&call));
        if call.intrinsic == Some(Intrinsic::Submit(None)) {
            call.intrinsic = Some(Intrinsic::Submit(self.submitted_kernel(&call)));
        }
        if self.has_references() && call.may_change_arguments() {
            call.arguments.iter().for_each(|argument| self.mark_modified(argument));
        }
        for argument in &call.arguments {
            if let Type::Closure(closure) = argument.ty
                && self.model[closure].functions.is_empty()
            {
                self.closure_function(closure, &library::callback_parameters(&call));
            }
        }
        let ty = library::result_type(self.language(), &call).unwrap_or_default();
        let can_fold = call.intrinsic == Some(Intrinsic::Pure) && ty.is_arithmetic();
        self.folded(Expr::new(ExprKind::Call(Box::new(call)), ty, span), can_fold)
    }

    /// Whether a library is given code of the project's to run, which may do anything.
    fn runs_callback(&self, call: &Call) -> bool {
        let is_code = |argument: &Expr| {
            matches!(argument.ty.innermost(), Type::Closure(_) | Type::Function)
                || self.record_member(&argument.ty, "operator()").is_some()
        };
        let passes_on = call.builtin.is_some_and(|it| matches!(it.returns, Returns::Argument(_)));
        !passes_on && call.arguments.iter().any(is_code)
    }

    /// The lambda or the functor that a `parallel_for` or a `single_task` runs.
    fn submitted_kernel(&mut self, call: &Call) -> Option<FunctionId> {
        let body = call.arguments.last()?;
        let parameters = library::kernel_parameters(&self.model, call);
        let (kernel, own_name) = match body.ty {
            Type::Closure(closure) => {
                (self.closure_function(closure, &parameters)?, "kernel".into())
            }
            Type::Record(record) => {
                let Symbol::Functions(candidates) = self.record_member(&body.ty, "operator()")?
                else {
                    return None;
                };
                let function = match self.choose(&candidates, &[], &parameters) {
                    Some(choice) => self.instantiate(
                        choice.const_twin.map_or(choice.overload, |it| it.overload),
                        choice.arguments,
                        Some(body.span),
                    ),
                    None => self.function_value(&candidates, &[], body.span)?,
                };
                (function, self.model[record].name.clone())
            }
            _ => return None,
        };
        let given_name = call.template_arguments.first().and_then(|name| match name {
            TemplateArgument::Type(Type::Record(record)) => Some(self.model[*record].name.clone()),
            TemplateArgument::Type(Type::Library(library)) => Some(library.name.clone()),
            _ => None,
        });
        self.need_body(kernel);
        let function = &mut self.model[kernel];
        (function.is_kernel, function.name) = (true, given_name.unwrap_or(own_name));
        Some(kernel)
    }
}

fn is_list_of_several(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Construct { arguments, .. } if arguments.len() > 1)
}
