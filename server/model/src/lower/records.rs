//! Structs, classes and unions, and instances of their templates.

use super::Lowerer;
use super::functions::is_allocator;
use super::scopes::{Declared, Place, Symbol};
use super::templates::Deduction;
use crate::thresholds::BYTES_PER_MEMBER;
use crate::{Field, Record, RecordId, Specifiers, TemplateArgument, Type, TypeRole};
use gpulint_syntax::ast::{self, Declaration, TypeKind};

impl<'a> Lowerer<'a> {
    pub(super) fn record_type(
        &mut self,
        primary: Declared<'a, ast::Record>,
        given: Vec<TemplateArgument>,
    ) -> Type {
        let key = (primary.key(), given.clone());
        if let Some(&record) = self.records.get(&key) {
            return Type::Record(record);
        }
        if !given.is_empty() && self.is_out_of_budget() {
            return Type::Unknown;
        }
        let record = self.nested(|this| {
            let parameters = primary.ast.template.as_deref().unwrap_or_default();
            let (place, arguments) =
                this.bind(parameters, given.into_iter().map(Some).collect(), primary.place);
            let complete_key = (primary.key(), arguments.clone());
            if let Some(&record) = this.records.get(&complete_key) {
                return Some(record);
            }
            let general = primary.ast.is_defined.then_some(Declared { ast: primary.ast, place });
            let chosen = this.definition_for(primary, general, &arguments);
            let definition = chosen.or(general.filter(|it| is_only_methods(it.ast)))?;
            let record = RecordId(this.model.records.len() as u32);
            this.records.insert(complete_key, record);
            this.define_record(definition, arguments);
            Some(record)
        });
        let Some(record) = record.flatten() else { return Type::Unknown };
        self.records.insert(key, record);
        Type::Record(record)
    }

    /// The specialisation that fits, or else the primary template. `None` where that is unknown.
    fn definition_for(
        &mut self,
        primary: Declared<'a, ast::Record>,
        general: Option<Declared<'a, ast::Record>>,
        arguments: &[TemplateArgument],
    ) -> Option<Declared<'a, ast::Record>> {
        let key = primary.ast.name.as_ref().map(|it| (primary.place.scope, it.name.text.clone()));
        let candidates = key.and_then(|key| self.specialisations.get(&key).cloned());
        let mut fitting = Vec::new();
        for candidate in candidates.into_iter().flatten().filter(|it| it.key() != primary.key()) {
            let parameters = candidate.ast.template.as_deref().unwrap_or_default();
            let pattern = candidate.ast.name.as_ref()?;
            let mut found = Deduction::new(parameters, &[]);
            for (written, actual) in pattern.arguments.iter().flatten().zip(arguments) {
                self.deduce_argument(written, actual, &mut found);
            }
            let is_deduced = found.arguments.iter().all(Option::is_some);
            let (place, _) = self.bind(parameters, found.arguments, candidate.place);
            let expected = self.template_arguments(pattern, place);
            let is_known = |argument: &TemplateArgument| *argument != TemplateArgument::Unknown;
            let pairs = || expected.iter().zip(arguments);
            if pairs().any(|(left, right)| is_known(left) && is_known(right) && left != right) {
                continue;
            }
            if pairs().all(|(left, right)| is_known(left) && is_known(right)) {
                fitting.push((parameters.len(), Declared { ast: candidate.ast, place }));
            } else if is_deduced || !arguments.iter().all(is_known) {
                return None;
            }
        }
        let most_special = fitting.into_iter().min_by_key(|(parameters, _)| *parameters);
        most_special.map(|(_, it)| it).or(general)
    }

    fn define_record(
        &mut self,
        declared: Declared<'a, ast::Record>,
        arguments: Vec<TemplateArgument>,
    ) {
        let Declared { ast, place } = declared;
        let id = RecordId(self.model.records.len() as u32);
        let name = ast.name.as_ref().map(|it| it.name.text.clone()).unwrap_or_default();
        self.instantiated_bytes += BYTES_PER_MEMBER * (ast.members.len() + 1);
        self.model.records.push(Record {
            name: name.clone(),
            span: place.span(ast.name.as_ref().map_or(ast.span, |it| it.name.span)),
            template_arguments: arguments,
            is_union: ast.is_union,
            is_final: ast.is_final,
            has_special_layout: !ast.attributes.is_empty() || self.is_packing_in_use(),
            ..Record::default()
        });
        let scope = self.scopes.open_named(place.scope, &name);
        self.record_scopes.insert(id, scope);
        self.scopes[scope].tags.insert(name, Symbol::Type(Type::Record(id)));
        for base in &ast.bases {
            let base = self.ty(base, place);
            if let Type::Record(inherited) = base {
                self.scopes[scope].inherited.extend(self.record_scopes.get(&inherited));
                self.model[id].has_virtual_methods |= self.model[inherited].has_virtual_methods;
            }
            self.model[id].has_own_allocator |= !self.model.uses_default_allocator(&base);
            self.model[id].bases.push(base);
        }
        let place = Place { scope, function: None, ..place };
        ast.members.iter().for_each(|member| self.declare_member(member, id, place));
        self.attach_outside_members(id, place);
    }

    fn is_packing_in_use(&self) -> bool {
        self.source.pragmas.iter().any(|pragma| pragma.text.starts_with("pack"))
    }

    fn declare_member(&mut self, member: &'a Declaration, record: RecordId, place: Place) {
        match member {
            Declaration::Variable(field) if !field.specifiers.contains(Specifiers::STATIC) => {
                return self.declare_field(field, record, place);
            }
            Declaration::Function(method) => {
                let owner = &mut self.model[record];
                owner.has_virtual_methods |= method.specifiers.contains(Specifiers::VIRTUAL);
                owner.has_constructor |= method.name.last().name.text == owner.name;
                owner.has_own_allocator |= is_allocator(method);
                owner.declares_copy |= may_copy(method, &owner.name);
                owner.has_custom_copy |= is_custom_copy(method, &owner.name);
            }
            Declaration::Type(ty @ ast::Type { kind: TypeKind::Record(inner), .. })
                if inner.name.is_none() =>
            {
                // An unnamed struct or union lends its fields to the record around it.
                if let Type::Record(inner) = self.ty(ty, place) {
                    self.scopes[place.scope].inherited.extend(self.record_scopes.get(&inner));
                }
                self.model[record].has_special_layout = true;
            }
            &Declaration::Damaged { span, .. } => {
                self.model[record].has_special_layout = true;
                self.model[record].damaged.push(place.span(span));
            }
            _ => {}
        }
        self.declare(member, place, Some(record));
    }

    fn declare_field(&mut self, field: &'a ast::Variable, record: RecordId, place: Place) {
        self.declare_tags(&field.ty, place);
        let ty = self.written_type(&field.ty, place, TypeRole::Field);
        self.model[record].has_special_layout |= field.is_bit_field || !field.attributes.is_empty();
        if let Some(name) = &field.name {
            self.scopes.declare(place.scope, &name.text, Symbol::Field(ty.clone()));
            let initializer = field.initializer.as_ref().map(|it| self.expr(it, place));
            let (name, span) = (name.text.clone(), place.span(name.span));
            self.model[record].fields.push(Field {
                name,
                span,
                ty,
                is_bit_field: field.is_bit_field,
                is_volatile: super::types::is_volatile(&field.ty),
                initializer,
            });
        }
    }

    fn attach_outside_members(&mut self, record: RecordId, inside: Place) {
        let members = self.outside_members.get(&self.model[record].name).cloned();
        for Declared { ast, place } in members.into_iter().flatten() {
            let arguments = self.model[record].template_arguments.clone();
            let parameters = ast.template.as_deref().unwrap_or_default();
            let class_segment = &ast.name.segments[ast.name.segments.len() - 2];
            let written = class_segment.arguments.as_ref().map_or(0, Vec::len);
            let (of_class, own) = parameters.split_at(written.min(parameters.len()));
            let place = place.in_scope(inside.scope);
            let (place, _) =
                self.bind(of_class, arguments.iter().cloned().map(Some).collect(), place);
            let is_for_another_instance = written > 0
                && of_class.is_empty()
                && self.template_arguments(class_segment, place) != arguments;
            if !is_for_another_instance {
                self.add_overload(Declared { ast, place }, own, Some(record), inside.scope);
            }
        }
    }

    /// Lowers the methods that the unit's own file defines and that nothing has called.
    pub(super) fn lower_own_methods(&mut self, declared: Declared<'a, ast::Record>) {
        let key = declared.key();
        let instances = self.records.iter().filter(|((of, _), _)| *of == key);
        let is_template = declared.ast.template.is_some();
        let known = if is_template { instances.map(|(_, &record)| record).min() } else { None };
        let record = match known {
            Some(record) => record,
            None => match self.record_type(declared, Vec::new()) {
                Type::Record(record) => record,
                _ => return,
            },
        };
        let members = self.scopes[self.record_scopes[&record]].names.values();
        let mut methods: Vec<_> = members
            .filter_map(|member| match member {
                Symbol::Functions(overloads) => Some(overloads.iter().copied()),
                _ => None,
            })
            .flatten()
            .collect();
        methods.sort_unstable();
        for method in methods {
            let offset = self.overloads[method.0].declared.place.offset;
            if self.source.is_in_main_file(offset) && self.is_function_in_focus(method) {
                self.lower_if_unused(method);
            }
        }
    }
}

/// Such a template has no constant, type or layout that a specialisation could contradict, so it
/// can stand for one that is not known. Typed views of dynamic shared memory are written so.
fn is_only_methods(record: &ast::Record) -> bool {
    let is_method = |it: &Declaration| matches!(it, Declaration::Function(it) if !it.specifiers.contains(Specifiers::STATIC) && it.parameters.is_empty());
    record.bases.is_empty() && !record.members.is_empty() && record.members.iter().all(is_method)
}

fn may_copy(method: &ast::Function, class: &str) -> bool {
    let name = &method.name.last().name.text;
    let takes_own = method.parameters.first().is_some_and(|it| match &it.ty.kind {
        TypeKind::Reference(inner) => {
            matches!(&inner.kind, TypeKind::Named(path) if path.last().name.text == class)
        }
        _ => false,
    });
    (name == class && takes_own || name == "operator=")
        && !method.specifiers.contains(Specifiers::DEFAULTED)
}

fn is_custom_copy(method: &ast::Function, class: &str) -> bool {
    let name = &method.name.last().name.text;
    let is_own_type = |ty: &ast::Type| match &ty.kind {
        TypeKind::Reference(inner) => {
            // With arguments or a namespace, the name may be that of another class.
            let TypeKind::Named(path) = &inner.kind else { return false };
            let [only] = &path.segments[..] else { return false };
            only.name.text == class && only.arguments.is_none()
        }
        _ => false,
    };
    let copies = name == class && matches!(&method.parameters[..], [only] if is_own_type(&only.ty));
    (copies || name.starts_with('~')) && !method.specifiers.contains(Specifiers::DEFAULTED)
}
