//! Functions: their declarations, and the instances that the model holds.

use super::Lowerer;
use super::bodies::{Need, PendingBody};
use super::scopes::{Declared, OverloadId, Place, ScopeId, Symbol};
use super::templates::Deduction;
use crate::thresholds::{BYTES_PER_TEMPLATE, MIN_INSTANCES, NEW_TYPES_SHARE};
use crate::{AddressSpace, Attribute, Function, FunctionId, Model, RecordId, Span};
use crate::{Specifiers, Storage, TemplateArgument, Type, TypeRole, Variable};
use gpulint_syntax::ast::{self, TemplateParameter, TypeKind};
use smallvec::smallvec;

/// A function or a function template, with all its declarations.
pub struct Overload<'a> {
    /// The definition, where there is one.
    pub declared: Declared<'a, ast::Function>,
    pub prototypes: Vec<Declared<'a, ast::Function>>,
    /// Without its class's parameters.
    pub template: &'a [TemplateParameter],
    pub record: Option<RecordId>,
    /// Where its name is declared.
    pub scope: ScopeId,
    /// It is a method of a class that was not found.
    pub is_classless: bool,
    instances: Vec<FunctionId>,
}

impl<'a> Overload<'a> {
    pub fn declarations(&self) -> impl Iterator<Item = Declared<'a, ast::Function>> {
        std::iter::once(self.declared).chain(self.prototypes.iter().copied())
    }

    pub fn specifiers(&self) -> Specifiers {
        let written: Specifiers = self.declarations().map(|it| it.ast.specifiers).collect();
        // Only its class says on which side a method runs.
        written | if self.is_classless { Specifiers::UNKNOWN_MACRO } else { Specifiers::empty() }
    }

    /// Whether it is `template <> f<int>(...)`, which is reached only through its template.
    pub fn is_specialisation(&self) -> bool {
        self.declared.ast.name.last().arguments.is_some()
    }

    pub fn is_constructor(&self, model: &Model) -> bool {
        self.record
            .is_some_and(|record| model[record].name == self.declared.ast.name.last().name.text)
    }

    pub fn default_argument(&self, index: usize) -> Option<Declared<'a, ast::Expr>> {
        self.declarations().find_map(|Declared { ast, place }| {
            Some(Declared { ast: ast.parameters.get(index)?.initializer.as_ref()?, place })
        })
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn declare_function(
        &mut self,
        declared: Declared<'a, ast::Function>,
        record: Option<RecordId>,
    ) -> Option<OverloadId> {
        let Declared { ast, mut place } = declared;
        if ast.specifiers.contains(Specifiers::FRIEND) || is_deduction_guide(ast) {
            return None;
        }
        self.model.replaces_allocator |= record.is_none() && replaces_allocator(ast);
        if let [qualifier @ .., _] = &ast.name.segments[..]
            && let Some(owner) = qualifier.last()
        {
            let is_template = qualifier.iter().any(|segment| segment.arguments.is_some());
            match (!is_template).then(|| self.resolve_segments(qualifier, false, place, true)) {
                Some(Symbol::Namespace(scope)) => place.scope = scope,
                _ => {
                    self.outside_members.entry(owner.name.text.clone()).or_default().push(declared);
                    return None;
                }
            }
        }
        let template = ast.template.as_deref().unwrap_or_default();
        let id = self.add_overload(Declared { ast, place }, template, record, place.scope);
        ast.body.is_some().then_some(id)
    }

    pub(super) fn add_overload(
        &mut self,
        declared: Declared<'a, ast::Function>,
        template: &'a [TemplateParameter],
        record: Option<RecordId>,
        scope: ScopeId,
    ) -> OverloadId {
        let name = &declared.ast.name.last().name.text;
        let mut siblings = match self.scopes[scope].names.remove(name) {
            Some(Symbol::Functions(siblings)) => siblings,
            _ => smallvec![],
        };
        let same = siblings.iter().copied().find(|id| {
            let other = &self.overloads[id.0];
            other.template.len() == template.len() && redeclares(declared.ast, other.declared.ast)
        });
        let id = same.unwrap_or(OverloadId(self.overloads.len()));
        match self.overloads.get_mut(id.0) {
            Some(known) if declared.ast.body.is_some() => {
                known.prototypes.push(std::mem::replace(&mut known.declared, declared));
                known.template = template;
            }
            Some(known) => known.prototypes.push(declared),
            None => {
                let (prototypes, instances) = (Vec::new(), Vec::new());
                self.overloads.push(Overload {
                    declared,
                    prototypes,
                    template,
                    record,
                    scope,
                    is_classless: false,
                    instances,
                });
                siblings.push(id);
            }
        }
        self.scopes.declare(scope, name, Symbol::Functions(siblings));
        id
    }

    pub(super) fn lower_if_unused(&mut self, id: OverloadId) {
        let overload = &self.overloads[id.0];
        if overload.instances.is_empty() && overload.declared.ast.body.is_some() {
            self.instantiate(id, vec![TemplateArgument::Unknown; overload.template.len()], None);
        }
    }

    pub(super) fn instantiate_explicitly(
        &mut self,
        Declared { ast, place }: Declared<'a, ast::Function>,
    ) {
        let Symbol::Functions(candidates) = self.resolve(&ast.name, place, false) else { return };
        let written = self.template_arguments(ast.name.last(), place);
        let types: Vec<_> = ast.parameters.iter().map(|it| self.ty(&it.ty, place)).collect();
        let types: Vec<_> = types.iter().map(|ty| ty.without_reference().clone()).collect();
        if let Some(choice) = self.choose(&candidates, &written, &types) {
            self.instantiate(choice.overload, choice.arguments, Some(place.span(ast.name.span)));
        }
    }

    /// A function that is named and not called.
    pub(super) fn function_value(
        &mut self,
        candidates: &[OverloadId],
        written: &[TemplateArgument],
        span: Span,
    ) -> Option<FunctionId> {
        let mut general = candidates.iter().filter(|id| !self.overloads[id.0].is_specialisation());
        let (Some(&id), None) = (general.next(), general.next()) else { return None };
        let Overload { template, declared, .. } = self.overloads[id.0];
        let (_, arguments) =
            self.bind(template, Deduction::new(template, written).arguments, declared.place);
        Some(self.instance(id, arguments, Some(span), Need::Address))
    }

    pub(super) fn instantiate(
        &mut self,
        id: OverloadId,
        arguments: Vec<TemplateArgument>,
        at: Option<Span>,
    ) -> FunctionId {
        self.instance(id, arguments, at, Need::Body)
    }

    fn instance(
        &mut self,
        id: OverloadId,
        mut arguments: Vec<TemplateArgument>,
        at: Option<Span>,
        need: Need,
    ) -> FunctionId {
        if let Some(&function) = self.functions.get(&(id, arguments.clone())) {
            return function;
        }
        if let Some(specialisation) = self.specialisation_of(id, &arguments) {
            return self.instance(specialisation, Vec::new(), None, need);
        }
        if !arguments.is_empty() && !self.can_afford(id, &arguments) {
            self.generalise(id, &mut arguments);
            if let Some(&function) = self.functions.get(&(id, arguments.clone())) {
                return function;
            }
        }
        let function = FunctionId(self.model.functions.len() as u32);
        self.functions.insert((id, arguments.clone()), function);
        self.overloads[id.0].instances.push(function);
        let shell = self.shell_of(id, arguments.clone(), at);
        self.model.functions.push(shell);

        let Overload { template, declared, record, .. } = self.overloads[id.0];
        if !template.is_empty() || record.is_some() {
            self.instantiated_bytes += declared.ast.span.range().len();
        }
        let (place, _) =
            self.bind(template, arguments.into_iter().map(Some).collect(), declared.place);
        self.define_function(function, declared.ast, place, &[], need);
        for prototype in self.overloads[id.0].prototypes.clone() {
            self.add_attributes(function, prototype.ast, prototype.place.in_scope(place.scope));
        }
        function
    }

    /// Makes unknown each argument that the instances so far do not all share. The instance for
    /// the result then counts among them, so there is at most one more for each parameter.
    fn generalise(&self, id: OverloadId, arguments: &mut [TemplateArgument]) {
        for &instance in &self.overloads[id.0].instances {
            for (own, other) in arguments.iter_mut().zip(&self.model[instance].template_arguments) {
                if own != other {
                    *own = TemplateArgument::Unknown;
                }
            }
        }
    }

    fn shell_of(
        &self,
        id: OverloadId,
        arguments: Vec<TemplateArgument>,
        at: Option<Span>,
    ) -> Function {
        let overload = &self.overloads[id.0];
        let name = overload.declared.ast.name.last().name.text.clone();
        let specifiers = overload.specifiers() | self.inherited_sides(id);
        let is_unknown = |argument: &TemplateArgument| *argument == TemplateArgument::Unknown;
        let mut own = overload.template.iter().zip(&arguments);
        let mut of_class =
            overload.record.iter().flat_map(|&it| &self.model[it].template_arguments);
        // Unnamed parameters only select an overload, and a pack need not be worked out.
        let is_uninstantiated = of_class.any(is_unknown)
            || own.any(|(it, argument)| it.name.is_some() && !it.is_pack && is_unknown(argument));
        Function {
            qualified_name: self.scopes.qualify(overload.scope, &name),
            name,
            specifiers,
            is_kernel: specifiers.contains(Specifiers::KERNEL),
            is_uninstantiated,
            instantiated_at: at.filter(|_| !arguments.is_empty() && !is_uninstantiated),
            template_arguments: arguments,
            record: overload.record,
            ..Function::default()
        }
    }

    /// A `template <>` that names no side is built for those of its template.
    fn inherited_sides(&self, id: OverloadId) -> Specifiers {
        let sides = Specifiers::DEVICE | Specifiers::HOST;
        let overload = &self.overloads[id.0];
        let ast = overload.declared.ast;
        let inherits = ast.template.as_ref().is_some_and(Vec::is_empty)
            && !overload.specifiers().intersects(sides | Specifiers::KERNEL);
        match self.scopes[overload.scope].names.get(&ast.name.last().name.text) {
            Some(Symbol::Functions(siblings)) if inherits => {
                let siblings = siblings.iter().map(|it| &self.overloads[it.0]);
                let templates = siblings.filter(|it| {
                    !it.template.is_empty()
                        && it.declared.ast.parameters.len() == ast.parameters.len()
                });
                templates.map(|it| it.specifiers() & sides).collect()
            }
            _ => Specifiers::empty(),
        }
    }

    fn specialisation_of(
        &mut self,
        id: OverloadId,
        arguments: &[TemplateArgument],
    ) -> Option<OverloadId> {
        let Overload { declared, scope, .. } = self.overloads[id.0];
        let name = &declared.ast.name.last().name.text;
        let Some(Symbol::Functions(siblings)) = self.scopes[scope].names.get(name) else {
            return None;
        };
        if arguments.is_empty() || arguments.contains(&TemplateArgument::Unknown) {
            return None;
        }
        siblings.clone().into_iter().find(|sibling| {
            let Declared { ast, place } = self.overloads[sibling.0].declared;
            self.overloads[sibling.0].is_specialisation()
                && ast.parameters.len() == declared.ast.parameters.len()
                && arguments.starts_with(&self.template_arguments(ast.name.last(), place))
        })
    }

    fn can_afford(&self, id: OverloadId, arguments: &[TemplateArgument]) -> bool {
        let overload = &self.overloads[id.0];
        let has_same_types = |function: &FunctionId| {
            let mut pairs = self.model[*function].template_arguments.iter().zip(arguments);
            pairs.all(|(old, new)| old == new || !matches!(new, TemplateArgument::Type(_)))
        };
        let share = if overload.instances.iter().any(has_same_types) { 1 } else { NEW_TYPES_SHARE };
        let size = overload.declared.ast.span.range().len().max(1);
        let allowed = share * MIN_INSTANCES.max(BYTES_PER_TEMPLATE / size);
        overload.instances.len() < allowed && !self.is_out_of_budget()
    }

    /// Fills in a function's signature and body. `argument_types` stand for `auto` parameters.
    pub(super) fn define_function(
        &mut self,
        id: FunctionId,
        ast: &'a ast::Function,
        outside: Place,
        argument_types: &[Type],
        need: Need,
    ) {
        let place = Place { scope: self.scopes.open(outside.scope), function: Some(id), ..outside };
        let function = &mut self.model[id];
        function.name_span = place.span(ast.name.last().name.span);
        function.span = place.span(ast.span);
        function.is_variadic = ast.is_variadic;
        if let Some(record) =
            function.record.filter(|_| !function.specifiers.contains(Specifiers::STATIC))
        {
            let this = Variable {
                name: "this".into(),
                name_span: function.name_span,
                ty: Type::Record(record).pointer_to(AddressSpace::Generic),
                storage: Storage::Parameter,
                function: Some(id),
                ..Variable::default()
            };
            self.model[id].this = Some(self.add_variable(this, place));
        }
        self.nested(|this| {
            let pack = this.packed_types(id, ast);
            let (single, packed) =
                ast.parameters.split_at(ast.parameters.len() - usize::from(pack.is_some()));
            for (index, parameter) in single.iter().enumerate() {
                let parameter = this.parameter(parameter, argument_types.get(index), place);
                this.model[id].parameters.push(parameter);
            }
            if let Some(pack) = pack {
                let parameters = this.pack_parameters(&packed[0], pack, place);
                this.model[id].parameters.extend(parameters.iter());
                this.model[id].is_variadic = false;
            }
            this.model[id].result = this.written_type(&ast.result, place, TypeRole::Result);
            if this.may_be_macro(&ast.result, &this.model[id].result, place) {
                this.model[id].specifiers |= Specifiers::UNKNOWN_MACRO;
            }
            this.add_attributes(id, ast, place);
        });
        self.add_body(id, PendingBody { ast, place }, need);
    }

    /// A name that nothing declares may stand for the specifiers too, as for `__global__ void`.
    fn may_be_macro(&self, written: &ast::Type, result: &Type, place: Place) -> bool {
        let ast::TypeKind::Named(path) = &written.kind else { return false };
        let [only] = &path.segments[..] else { return false };
        result.as_library().is_some()
            && result.class().is_none()
            && only.arguments.is_none()
            && self.scopes.find(place.scope, &only.name.text, true).is_none()
    }

    fn add_attributes(&mut self, id: FunctionId, ast: &'a ast::Function, place: Place) {
        for attribute in &ast.attributes {
            let arguments =
                attribute.arguments.iter().map(|it| self.expr(it, place).constant).collect();
            let (name, span) = (attribute.name.clone(), place.span(attribute.span));
            self.model[id].attributes.push(Attribute { name, arguments, span });
        }
    }
}

/// A placement form takes more than a size, and leaves plain `new` as it is.
fn replaces_allocator(function: &ast::Function) -> bool {
    is_allocator(function) && function.name.segments.len() == 1 && function.parameters.len() == 1
}

pub fn is_allocator(function: &ast::Function) -> bool {
    let name = function.name.last().name.text.trim_end_matches(['[', ']', ' ']);
    matches!(name, "operator new" | "operator delete")
}

fn is_deduction_guide(function: &ast::Function) -> bool {
    let ast::TypeKind::Named(result) = &function.result.kind else { return false };
    let (result, name) = (result.last(), &function.name.last().name.text);
    function.body.is_none() && result.arguments.is_some() && result.name.text == *name
}

/// Whether two declarations, at most one of them a definition, are spelled as the same function.
fn redeclares(new: &ast::Function, old: &ast::Function) -> bool {
    let is_general = |function: &ast::Function| function.name.last().arguments.is_none();
    (new.body.is_none() || old.body.is_none())
        && is_general(new)
        && is_general(old)
        && new.parameters.len() == old.parameters.len()
        && new
            .parameters
            .iter()
            .zip(&old.parameters)
            .all(|(new, old)| same_spelling(&new.ty, &old.ty))
}

fn same_spelling(left: &ast::Type, right: &ast::Type) -> bool {
    use TypeKind::{Array, Keyword, Named, Pointer, Reference};
    match (&left.kind, &right.kind) {
        (Keyword(left), Keyword(right)) => left == right,
        (Named(left), Named(right)) => left.last().name.text == right.last().name.text,
        (Pointer(left) | Array(left, _), Pointer(right) | Array(right, _))
        | (Reference(left), Reference(right)) => same_spelling(left, right),
        (left, right) => std::mem::discriminant(left) == std::mem::discriminant(right),
    }
}
