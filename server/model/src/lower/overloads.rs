//! Picks the overload that a call means, or admits that it cannot tell.

use super::functions::Overload;
use super::scopes::OverloadId;
use super::templates::Deduction;
use super::{Lowerer, packs};
use crate::typing::decayed;
use crate::{AddressSpace, RecordId, TemplateArgument, Type};
use gpulint_base::Language;
use gpulint_library::ClassTraits;
use gpulint_syntax::ast::{self, Specifiers, TemplateParameter, TypeKind};

pub struct Choice {
    pub overload: OverloadId,
    pub arguments: Vec<TemplateArgument>,
    /// Every argument has its parameter's own type.
    pub is_exact: bool,
    /// Another overload may fit as well or better.
    pub is_uncertain: bool,
    pub const_twin: Option<ConstTwin>,
}

/// The same function for what is const.
#[derive(Clone, Copy)]
pub struct ConstTwin {
    pub overload: OverloadId,
    /// The parameter that refers to it, or none for a method's object.
    pub parameter: Option<usize>,
}

/// From the worst to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    No,
    /// At best by a constructor, which any conversion of the language's own comes before.
    Constructed,
    Unknown,
    Converted,
    Exact,
}

struct Candidate {
    choice: Choice,
    /// Each parameter's type, and how well its argument fits that.
    fits: Vec<(Type, Fit)>,
    /// Compared in order: how well the arguments fit, being no template, how many parameters are
    /// more than a bare `T`, having a body.
    rank: (usize, bool, usize, bool),
}

impl Candidate {
    /// Whether the choice between the two rests on a type that is not known.
    fn may_yield_to(&self, other: &Self) -> bool {
        let mut pairs = self.fits.iter().zip(&other.fits);
        !self.choice.is_exact
            && pairs
                .any(|(own, other)| own.0 != other.0 && [own.1, other.1].contains(&Fit::Unknown))
    }
}

/// Whether a parameter takes any type at all.
fn is_bare(ty: &ast::Type, template: &[TemplateParameter]) -> bool {
    match &ty.kind {
        TypeKind::Reference(inner) => is_bare(inner, template),
        TypeKind::Named(path) => {
            matches!(&path.segments[..], [only] if only.arguments.is_none() && template.iter().flat_map(|it| &it.name).any(|it| it.text == only.name.text))
        }
        _ => false,
    }
}

/// Whether a type is written `Name<T>`, with one of these for `T` that has no default.
fn has_argument_among(ty: &ast::Type, parameters: &[TemplateParameter]) -> bool {
    let is_among = |argument: &ast::TemplateArgument| match argument {
        ast::TemplateArgument::Type(ty) => parameters
            .iter()
            .any(|it| it.default.is_none() && is_bare(ty, std::slice::from_ref(it))),
        ast::TemplateArgument::Value(_) => false,
    };
    match &ty.kind {
        TypeKind::Reference(inner) => has_argument_among(inner, parameters),
        TypeKind::Named(path) => path.last().arguments.iter().flatten().any(is_among),
        _ => false,
    }
}

/// Whether `enable_if`, or an expression that has to be well-formed, may take a template out of
/// the choice. Such conditions are not evaluated.
fn is_constrained(overload: &Overload) -> bool {
    let is_condition = |ty: &ast::Type| {
        let ty = if let TypeKind::Pointer(inner) = &ty.kind { inner } else { ty };
        matches!(&ty.kind, TypeKind::Named(path) if path.segments.iter().any(|it| {
            it.name.text.starts_with("enable_if") || it.name.text == "void_t"
        }))
    };
    let has_condition = |parameter: &TemplateParameter| {
        parameter.value_type.as_ref().is_some_and(is_condition)
            || matches!(&parameter.default, Some(ast::TemplateArgument::Type(ty))
                if is_condition(ty) || matches!(ty.kind, TypeKind::Decltype(_) | TypeKind::Unknown))
    };
    overload.template.iter().any(has_condition) || is_condition(&overload.declared.ast.result)
}

fn refers_to_const(ty: &ast::Type) -> bool {
    matches!(&ty.kind, TypeKind::Pointer(target) | TypeKind::Reference(target)
        if target.qualifiers.contains(ast::Qualifiers::CONST))
}

impl<'a> Lowerer<'a> {
    pub(super) fn choose(
        &mut self,
        overloads: &[OverloadId],
        written: &[TemplateArgument],
        types: &[Type],
    ) -> Option<Choice> {
        let mut viable: Vec<_> = overloads
            .iter()
            .filter_map(|&id| self.nested(|this| this.rate(id, written, types))?)
            .collect();
        // Of the object first, and then of each argument.
        let constness = |it: &Candidate| {
            let overload = &self.overloads[it.choice.overload.0];
            let parameters = overload.declared.ast.parameters.iter().take(types.len());
            std::iter::once(overload.specifiers().contains(Specifiers::CONST_METHOD))
                .chain(parameters.map(|it| refers_to_const(&it.ty)))
        };
        viable.sort_by_cached_key(|it| {
            (std::cmp::Reverse(it.rank), constness(it).filter(|&it| it).count())
        });
        let mut best = (!viable.is_empty()).then(|| viable.remove(0))?;
        let twin = viable.iter().enumerate().find_map(|(at, other)| {
            (other.rank == best.rank && other.fits == best.fits).then_some(())?;
            let first =
                constness(other).zip(constness(&best)).position(|it| it == (true, false))?;
            Some((at, first.checked_sub(1)))
        });
        let twin = twin.map(|(at, parameter)| ConstTwin {
            overload: viable.remove(at).choice.overload,
            parameter,
        });
        let is_prototype_of_best =
            |other: &&Candidate| best.rank.3 && !other.rank.3 && best.rank.0 == other.rank.0;
        let mut rivals = viable.iter().filter(|other| !is_prototype_of_best(other));
        let may_drop_out = is_constrained(&self.overloads[best.choice.overload.0]);
        let is_uncertain = rivals
            .any(|other| may_drop_out || other.rank == best.rank || best.may_yield_to(other))
            || self.may_have_unparsed_rival(best.choice.overload);
        (best.choice.is_uncertain, best.choice.const_twin) = (is_uncertain, twin);
        Some(best.choice)
    }

    fn may_have_unparsed_rival(&self, id: OverloadId) -> bool {
        let overload = &self.overloads[id.0];
        let name = &overload.declared.ast.name.last().name.text;
        let mut damaged = overload.record.iter().flat_map(|&it| &self.model[it].damaged);
        damaged.any(|it| self.source.text[it.range()].contains(name.as_str()))
    }

    fn rate(
        &mut self,
        id: OverloadId,
        written: &[TemplateArgument],
        types: &[Type],
    ) -> Option<Candidate> {
        let overload = &self.overloads[id.0];
        let Overload { declared, template, .. } = *overload;
        let parameters = &declared.ast.parameters;
        let is_variadic = declared.ast.is_variadic;
        let required = parameters.len().saturating_sub(is_variadic.into());
        let is_possible = !overload.is_specialisation()
            && (is_variadic || types.len() <= parameters.len())
            && (types.len()..required).all(|index| overload.default_argument(index).is_some())
            && (written.len() <= template.len()
                || template.iter().any(|parameter| parameter.is_pack)
                || declared.ast.template.as_ref().is_some_and(Vec::is_empty));
        if !is_possible {
            return None;
        }
        let mut found = Deduction::new(template, written);
        if !template.is_empty() {
            for (parameter, ty) in parameters.iter().zip(types) {
                self.deduce_from_argument(&parameter.ty, ty, &mut found);
            }
        }
        if let Some(pack) = packs::pack_of(declared.ast, template) {
            found.arguments[pack] = packs::deduced(declared.ast, types);
        }
        let (place, arguments) = self.bind(template, found.arguments, declared.place);
        let to_deduce = template.get(written.len()..).unwrap_or_default();
        let mut fits = Vec::with_capacity(types.len());
        for (parameter, ty) in parameters.iter().zip(types) {
            let expected = self.ty(&parameter.ty, place);
            let expected = decayed(&expected);
            // No class of a library's derives from the project's, and deduction converts nothing.
            let is_not_deduced = ty.without_reference().class().is_some()
                && matches!(expected, Type::Record(_))
                && has_argument_among(&parameter.ty, to_deduce);
            let fit = if is_not_deduced { Fit::No } else { self.fit(&decayed(ty), &expected) };
            fits.push((expected, fit));
        }
        let is_exact = fits.iter().all(|it| it.1 == Fit::Exact);
        let shaped =
            parameters.iter().take(types.len()).filter(|it| !is_bare(&it.ty, template)).count();
        let rank = (
            fits.iter().map(|it| it.1 as usize).sum(),
            template.is_empty(),
            shaped,
            declared.ast.body.is_some(),
        );
        let choice =
            Choice { overload: id, arguments, is_exact, is_uncertain: false, const_twin: None };
        fits.iter().all(|it| it.1 != Fit::No).then_some(Candidate { choice, fits, rank })
    }

    /// Whether two instances of one template differ, with nothing to turn one into the other.
    fn are_unrelated(&self, given: RecordId, expected: RecordId) -> bool {
        let can_convert = self.record_member(&Type::Record(given), "operator cast").is_some();
        let (given, expected) = (&self.model[given], &self.model[expected]);
        let is_known = |it: &TemplateArgument| {
            matches!(it, TemplateArgument::Value(_))
                || matches!(it, TemplateArgument::Type(ty) if ty.scalar().is_arithmetic())
        };
        let mut pairs = given.template_arguments.iter().zip(&expected.template_arguments);
        given.name == expected.name
            && given.bases.is_empty()
            && !expected.has_constructor
            && !can_convert
            && pairs.any(|(left, right)| is_known(left) && is_known(right) && left != right)
    }

    fn fit(&self, given: &Type, expected: &Type) -> Fit {
        use Type::{Bool, Int, Library, Pointer, Record, Unknown, Vector, Void};
        // C converts between pointers, and OpenCL C widens a scalar to a vector.
        let in_c = if self.language() == Language::OpenCl { Fit::Converted } else { Fit::No };
        match (given, expected) {
            (Unknown, _) | (_, Unknown) => Fit::Unknown,
            (Int(given), Int(expected))
                if (given.bits, given.is_signed) == (expected.bits, expected.is_signed) =>
            {
                Fit::Exact
            }
            _ if given == expected => Fit::Exact,
            (Pointer(given, from), Pointer(expected, to)) => {
                let is_written = |space: &AddressSpace| *space != AddressSpace::Generic;
                match (&**given, &**expected, self.fit(given, expected)) {
                    // A fault, which a rule can report only if the call is resolved.
                    _ if is_written(from) && is_written(to) && from != to => in_c,
                    (_, _, fit @ (Fit::Exact | Fit::Unknown)) => fit,
                    (Void, _, _) | (_, Void, _) => Fit::Converted,
                    _ => in_c,
                }
            }
            _ if given.is_arithmetic() && expected.is_arithmetic() => Fit::Converted,
            (Record(given), Record(expected)) if self.are_unrelated(*given, *expected) => Fit::No,
            // `threadIdx` and `blockIdx` are `uint3`, and any `dim3` converts to that.
            (Library(class), Vector(element, lanes)) if class.name == "dim3" => {
                if **element == Type::UINT && *lanes == 3 { Fit::Exact } else { Fit::No }
            }
            (Library(class), _) if class.name == "dim3" && expected.is_arithmetic() => Fit::No,
            // A container's constructor from a count is explicit.
            _ if given.is_arithmetic() && expected.is_class(ClassTraits::CONTAINER)
                || expected.is_arithmetic() && given.is_class(ClassTraits::CONTAINER) =>
            {
                Fit::No
            }
            (Pointer(..), Record(_)) => Fit::Constructed,
            (_, Record(_)) if given.is_arithmetic() => Fit::Constructed,
            (Record(_) | Library(_), _) | (_, Record(_) | Library(_)) => Fit::Unknown,
            // Zero is a null pointer.
            (Int(_), Pointer(..)) | (Pointer(..), Bool) => Fit::Converted,
            (_, Vector(..)) if given.is_arithmetic() => in_c,
            (Type::Closure(_) | Type::Function, Pointer(..)) => Fit::Converted,
            _ => Fit::No,
        }
    }
}
