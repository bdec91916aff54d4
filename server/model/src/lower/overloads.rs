//! Picks the overload that a call means, or admits that it cannot tell.

use super::Lowerer;
use super::functions::Overload;
use super::scopes::OverloadId;
use super::templates::Deduction;
use crate::typing::decayed;
use crate::{AddressSpace, RecordId, TemplateArgument, Type};
use gpulint_base::Language;

pub struct Choice {
    pub overload: OverloadId,
    pub arguments: Vec<TemplateArgument>,
    /// Every argument has its parameter's own type.
    pub is_exact: bool,
    /// Another overload may fit as well or better.
    pub is_uncertain: bool,
}

/// From the worst to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    No,
    Unknown,
    Converted,
    Exact,
}

struct Candidate {
    choice: Choice,
    has_unknown_fit: bool,
    /// Compared in order: how well the arguments fit, being no template, having a body.
    rank: (usize, bool, bool),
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
        viable.sort_by_key(|candidate| std::cmp::Reverse(candidate.rank));
        let mut viable = viable.into_iter();
        let mut best = viable.next()?;
        let is_prototype_of_best =
            |other: &Candidate| best.rank.2 && !other.rank.2 && best.rank.0 == other.rank.0;
        let mut rivals = viable.filter(|other| !is_prototype_of_best(other));
        let is_uncertain = rivals.any(|other| {
            other.rank == best.rank
                || (!best.choice.is_exact && (best.has_unknown_fit || other.has_unknown_fit))
        });
        best.choice.is_uncertain = is_uncertain;
        Some(best.choice)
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
        let (place, arguments) = self.bind(template, found.arguments, declared.place);
        let mut fits = Vec::with_capacity(types.len());
        for (parameter, ty) in parameters.iter().zip(types) {
            let expected = self.ty(&parameter.ty, place);
            fits.push(self.fit(&decayed(ty), &decayed(&expected)));
        }
        let is_exact = fits.iter().all(|&fit| fit == Fit::Exact);
        (!fits.contains(&Fit::No)).then(|| Candidate {
            choice: Choice { overload: id, arguments, is_exact, is_uncertain: false },
            has_unknown_fit: fits.contains(&Fit::Unknown),
            rank: (
                fits.iter().map(|&fit| fit as usize).sum(),
                template.is_empty(),
                declared.ast.body.is_some(),
            ),
        })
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
            (Record(_) | Library(_), _) | (_, Record(_) | Library(_)) => Fit::Unknown,
            // Zero is a null pointer.
            (Int(_), Pointer(..)) | (Pointer(..), Bool) => Fit::Converted,
            (_, Vector(..)) if given.is_arithmetic() => in_c,
            (Type::Closure(_) | Type::Function, Pointer(..)) => Fit::Converted,
            _ => Fit::No,
        }
    }
}
