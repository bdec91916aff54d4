//! Enters declarations into their scopes, and lowers the ones that the model starts from.

use super::Lowerer;
use super::scopes::OverloadId;
use super::scopes::{Declared, Place, ScopeId, Symbol};
use crate::{RecordId, Specifiers, TypeRole};
use gpulint_syntax::ast::{self, Declaration, Item, TypeKind};

/// What is lowered even if nothing names it.
#[derive(Clone, Copy)]
pub enum Root<'a> {
    Function(OverloadId),
    Instantiation(Declared<'a, ast::Function>),
    ClassInstantiation(Declared<'a, ast::Type>),
    Variable(Declared<'a, ast::Variable>),
    Alias(Declared<'a, ast::Alias>),
    Record(Declared<'a, ast::Record>),
}

impl<'a> Lowerer<'a> {
    pub(super) fn declare_items(&mut self, items: &'a [Item], scope: ScopeId) {
        for item in items {
            match item {
                Item::Namespace { name: None, items } => self.declare_items(items, scope),
                Item::Namespace { name: Some(name), items } => {
                    let inner = match self.scopes[scope].names.get(name) {
                        Some(Symbol::Namespace(inner)) => *inner,
                        _ => self.scopes.open_named(scope, name),
                    };
                    self.scopes.declare(scope, name, Symbol::Namespace(inner));
                    self.declare_items(items, inner);
                }
                Item::Declarations { offset, declarations } => {
                    let place = Place { scope, offset: *offset, function: None };
                    let is_own = self.source.is_in_main_file(*offset);
                    for declaration in declarations.iter() {
                        let root = self.declare(declaration, place, None);
                        let root = root.filter(|&root| is_own || self.is_root_in_a_header(root));
                        self.roots.extend(root.filter(|&root| self.is_in_focus(root)));
                    }
                }
            }
        }
    }

    fn is_root_in_a_header(&self, root: Root) -> bool {
        match root {
            Root::Function(id) => {
                let overload = &self.overloads[id.0];
                overload.specifiers().contains(Specifiers::KERNEL) && overload.template.is_empty()
            }
            Root::Instantiation(_) => true,
            Root::ClassInstantiation(_) | Root::Variable(_) | Root::Alias(_) | Root::Record(_) => {
                false
            }
        }
    }

    /// Makes a declaration's names visible. A variable declared here has static storage.
    pub(super) fn declare(
        &mut self,
        declaration: &'a Declaration,
        place: Place,
        record: Option<RecordId>,
    ) -> Option<Root<'a>> {
        match declaration {
            Declaration::Function(ast) => {
                self.declare_function(Declared { ast, place }, record).map(Root::Function)
            }
            Declaration::Variable(ast) => self.declare_global(Declared { ast, place }),
            Declaration::Alias(ast) => {
                self.declare_tags(&ast.ty, place);
                let alias = Declared { ast: &**ast, place };
                self.scopes.declare(place.scope, &ast.name.text, Symbol::Alias(alias));
                Some(Root::Alias(alias))
            }
            Declaration::Type(ty) => self.declare_tags(ty, place).map(Root::Record),
            Declaration::Instantiation(ast) => Some(Root::Instantiation(Declared { ast, place })),
            Declaration::ClassInstantiation(ast) => {
                Some(Root::ClassInstantiation(Declared { ast, place }))
            }
            Declaration::UsingNamespace(path) => {
                self.use_namespace(path, place);
                None
            }
            Declaration::Using(path) => {
                let symbol = self.resolve(path, place, false);
                let names = &mut self.scopes[place.scope].names;
                names.entry(path.last().name.text.clone()).or_insert(symbol);
                None
            }
            Declaration::NamespaceAlias(name, path) => {
                let symbol = self.resolve(path, place, true);
                self.scopes.declare(place.scope, &name.text, symbol);
                None
            }
            Declaration::Damaged { span, holds_kernel: true } => {
                self.model.damaged_kernels.push(place.span(*span));
                None
            }
            Declaration::Damaged { span, .. } => {
                self.mark_damaged(place.span(*span), place);
                None
            }
            Declaration::Bindings(..) | Declaration::StaticAssert(_) => None,
        }
    }

    fn declare_global(&mut self, variable: Declared<'a, ast::Variable>) -> Option<Root<'a>> {
        let Declared { ast, place } = variable;
        self.declare_tags(&ast.ty, place);
        let name = &ast.name.as_ref()?.text;
        let symbol = match self.scopes[place.scope].names.get(name) {
            // Which specialisation of a variable template applies is not worked out.
            Some(Symbol::Global(_) | Symbol::Unknown) if ast.template.is_some() => Symbol::Unknown,
            Some(Symbol::Global(_)) if ast.specifiers.contains(Specifiers::EXTERN) => return None,
            Some(Symbol::Global(earlier)) => {
                self.redeclared.insert(variable.key(), earlier.ast.specifiers - Specifiers::EXTERN);
                Symbol::Global(variable)
            }
            _ => Symbol::Global(variable),
        };
        self.scopes.declare(place.scope, name, symbol);
        ast.template.is_none().then_some(Root::Variable(variable))
    }

    fn use_namespace(&mut self, path: &'a ast::Path, place: Place) {
        let name = match self.resolve(path, place, true) {
            Symbol::Namespace(used) => {
                if used != place.scope && !self.scopes[place.scope].inherited.contains(&used) {
                    self.scopes[place.scope].inherited.push(used);
                }
                // The project may only have added to a library's namespace.
                self.scopes[used].qualified_name.clone()
            }
            Symbol::Library(name) => name,
            _ => return,
        };
        self.scopes[place.scope].library_namespaces.push(name);
    }

    /// Declares the record or the enum that a type defines in place.
    pub(super) fn declare_tags(
        &mut self,
        ty: &'a ast::Type,
        place: Place,
    ) -> Option<Declared<'a, ast::Record>> {
        match &ty.kind {
            TypeKind::Pointer(inner) | TypeKind::Reference(inner) | TypeKind::Array(inner, _) => {
                self.declare_tags(inner, place)
            }
            TypeKind::Record(ast) => {
                let record = Declared { ast: &**ast, place };
                let name = ast.name.as_ref()?;
                let text = name.name.text.clone();
                if !ast.is_defined {
                    self.undefined_templates.insert((place.scope, text), record);
                    return None;
                } else if name.arguments.is_some() {
                    if let Some(&primary) =
                        self.undefined_templates.get(&(place.scope, text.clone()))
                    {
                        self.scopes[place.scope]
                            .tags
                            .entry(text.clone())
                            .or_insert(Symbol::Record(primary));
                    }
                    self.model.specialised.push(text.clone());
                    self.specialisations.entry((place.scope, text)).or_default().push(record);
                } else {
                    self.scopes[place.scope].tags.insert(text, Symbol::Record(record));
                }
                Some(record)
            }
            TypeKind::Enum(ast) => {
                let (declared, scope) = (Declared { ast: &**ast, place }, place.scope);
                if let Some(name) = &ast.name {
                    self.scopes[scope].tags.insert(name.text.clone(), Symbol::Enum(declared));
                }
                if !ast.is_scoped {
                    for (index, (name, _)) in ast.enumerators.iter().enumerate() {
                        self.scopes.declare(scope, &name.text, Symbol::Enumerator(declared, index));
                    }
                }
                None
            }
            _ => None,
        }
    }

    /// Lowers what is concrete first, so that only templates that nothing instantiates are read
    /// with unknown parameters.
    pub(super) fn lower_roots(&mut self) {
        self.add_roots_for_outside_members();
        let (templates, concrete): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.roots).into_iter().partition(|&root| self.is_template(root));
        // Later templates use earlier ones, and so instantiate them.
        for root in concrete.into_iter().chain(templates.into_iter().rev()) {
            self.lower_root(root);
            self.lower_pending_bodies();
        }
        self.lower_uncalled_lambdas();
        self.mark_kernels_submitted_elsewhere();
    }

    /// A class from a header is a root where the unit's own file defines its methods. The methods
    /// of a class that was not found are read as plain functions.
    fn add_roots_for_outside_members(&mut self) {
        let is_own =
            |it: &&Declared<'a, ast::Function>| self.source.is_in_main_file(it.place.offset);
        let own =
            self.outside_members.values().map(|all| all.iter().filter(is_own).copied().collect());
        let mut classes: Vec<Vec<_>> = own.filter(|it: &Vec<_>| !it.is_empty()).collect();
        classes.sort_by_key(|members| members[0].place.offset);
        let mut records = Vec::new();
        for members in classes {
            let Declared { ast, place } = members[0];
            let [qualifier @ .., _] = &ast.name.segments[..] else { continue };
            let Some(class) = qualifier.last().map(|it| &it.name.text) else { continue };
            let found = self.scopes.find_tag(place.scope, class).cloned();
            match found.unwrap_or_else(|| self.resolve_segments(qualifier, false, place, true)) {
                Symbol::Record(record) => records.push(record),
                Symbol::Library(_) => self.add_classless_methods(class, &members),
                _ => {}
            }
        }
        records.sort_by_key(|record| record.place.offset);
        self.roots.extend(records.into_iter().map(Root::Record));
    }

    fn add_classless_methods(&mut self, class: &str, methods: &[Declared<'a, ast::Function>]) {
        let scope = self.scopes.open_named(methods[0].place.scope, class);
        for &Declared { ast, place } in methods {
            let template = ast.template.as_deref().unwrap_or_default();
            let id = self.add_overload(
                Declared { ast, place: place.in_scope(scope) },
                template,
                None,
                scope,
            );
            self.overloads[id.0].is_classless = true;
            self.roots.extend(self.is_function_in_focus(id).then_some(Root::Function(id)));
        }
    }

    fn is_template(&self, root: Root) -> bool {
        match root {
            Root::Function(id) => !self.overloads[id.0].template.is_empty(),
            Root::Record(record) => record.ast.template.as_ref().is_some_and(|it| !it.is_empty()),
            Root::Instantiation(_)
            | Root::ClassInstantiation(_)
            | Root::Variable(_)
            | Root::Alias(_) => false,
        }
    }

    fn lower_root(&mut self, root: Root<'a>) {
        match root {
            Root::Function(overload) => self.lower_if_unused(overload),
            Root::Instantiation(declared) => self.instantiate_explicitly(declared),
            // The template's methods are then read for its first instance.
            Root::ClassInstantiation(Declared { ast, place }) => _ = self.ty(ast, place),
            Root::Variable(variable) => {
                self.global(variable, Vec::new());
            }
            Root::Alias(Declared { ast, place }) if ast.template.is_none() => {
                self.written_type(&ast.ty, place, TypeRole::Alias);
            }
            Root::Alias(_) => {}
            Root::Record(record) => self.lower_own_methods(record),
        }
    }
}
