//! Counts that the host squeezes through 32 bits on their way to a launch.

use super::{Family, LaunchContext, Reach, Unknowns};
use crate::limits;
use crate::symbols::Origin;
use gpulint_base::Location;
use gpulint_symbolic::{Formula, Function, Int, Number, Op, Term, TermId};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A conversion to 32 bits, or a product in them.
#[derive(Clone)]
pub struct Narrow {
    pub term: TermId,
    pub location: Location,
    /// A variable of 64 bits takes the result.
    pub is_widened: bool,
}

/// Inputs that the program accepts, for which a count does not fit.
pub struct Overflow {
    pub location: Location,
    pub is_product: bool,
    pub is_widened: bool,
    /// The host states a limit for each input, and these are within them.
    pub is_validated: bool,
    pub int: Int,
    pub value: i64,
    pub inputs: BTreeMap<String, i64>,
}

impl LaunchContext {
    /// The one that the smallest inputs show. One whose result is widened comes before the others,
    /// as there the program shows that it expects such sizes.
    pub fn overflow(&self) -> Option<Overflow> {
        let sizes = self.arguments.iter().flat_map(|it| self.unknowns.variables_of([it.1]));
        let sizes: Vec<_> =
            sizes.filter_map(|it| Some(self.unknowns[it].allocation.as_ref()?.0)).collect();
        let used = self.unknowns.terms.cone(
            self.arguments
                .iter()
                .map(|it| it.1)
                .chain(self.shape.terms())
                .chain(sizes.iter().copied()),
        );
        let narrow = self.narrow.iter().filter(|it| used.binary_search(&it.term).is_ok());
        let (widened, others): (Vec<_>, Vec<_>) = narrow.partition(|it| it.is_widened);
        [widened, others].into_iter().find_map(|narrow| {
            let found = narrow
                .into_iter()
                .take(limits::GOALS)
                .filter_map(|it| self.overflow_of(it, &sizes));
            found.min_by_key(|it| it.inputs.values().copied().max())
        })
    }

    fn overflow_of(&self, narrow: &Narrow, sizes: &[TermId]) -> Option<Overflow> {
        let (mut unknowns, mut copied) = (Unknowns::default(), FxHashMap::default());
        let term = unknowns.import(&self.unknowns, narrow.term, &mut copied);
        let chosen = unknowns.variables_of([term]);
        // A limit on the converted value shows nothing about sizes that do not fit it.
        let is_conversion = matches!(unknowns.terms[term], Term::Unary(..));
        let is_limited = |&it: &TermId| {
            let limited = self.unknowns.limit_in(it);
            limited.is_some_and(|it| self.unknowns.terms.cone([it.0]).contains(&narrow.term))
        };
        if is_conversion && self.conditions.iter().any(is_limited) {
            return None;
        }
        unknowns.free_validated(|_| true);
        let is_validated = chosen.iter().all(|&it| unknowns[it].is_validated);
        chosen.iter().all(|&it| unknowns[it].origin <= Origin::Tensor).then_some(())?;
        // A count is related to the dimensions beside it in a way that is not followed.
        (chosen.len() == 1 || chosen.iter().all(|&it| unknowns[it].origin != Origin::Elements))
            .then_some(())?;
        let (exact, int, is_product) = match unknowns.terms[term] {
            Term::Binary(Op::Mul, Number::Int(int), left, right) => {
                (unknowns.terms.wide(Op::Mul, left, right), int, true)
            }
            Term::Unary(Function::Wrap(int), operand) => (operand, int, false),
            _ => return None,
        };
        let fits = unknowns.terms.wide_by(Op::Le, exact, int.max() as i64);
        let mut conditions = unknowns.well_formed();
        conditions.retain(|&it| it != fits);
        let has_room = unknowns.terms.wide_by(Op::Le, exact, limits::BUFFER_BYTES);
        conditions.extend([unknowns.terms.not(fits), has_room]);
        conditions.extend(unknowns.import_conditions(
            &self.unknowns,
            &self.conditions,
            Reach::Whole,
            &mut copied,
        ));
        // A limit that comes from elsewhere may well be what rules such sizes out.
        let bounds = conditions.iter().map(|&it| unknowns.variables_of([it]));
        let mut bounds = bounds.filter(|all| all.iter().any(|it| chosen.contains(it))).flatten();
        bounds.all(|it| unknowns[it].origin <= Origin::Caller).then_some(())?;
        let sizes: Vec<_> =
            sizes.iter().map(|&it| unknowns.import(&self.unknowns, it, &mut copied)).collect();

        let mut chooser = unknowns.chooser(&conditions);
        let is_open =
            |it: &&_| !is_validated && (is_product || unknowns[**it].origin > Origin::User);
        for &variable in chosen.iter().filter(is_open) {
            chooser.limit(variable, unknowns[variable].origin.plausible_size());
        }
        let side = (int.max() as f64).powf(1.0 / chosen.len() as f64).ceil() as i64 + 1;
        let mut found =
            chooser.vary(&chooser.blank(), Family::Exactly(side), &chosen, |_| false)?;
        if let [only] = chosen[..] {
            chooser.search().stretch(&mut found, only, 1);
        }
        let mut formula = Formula::new(&unknowns.terms, sizes.iter().copied().chain([exact]));
        let values = formula.evaluate(&found);
        let value = values[exact.index()];
        // A number from the user is a count only where that much memory is allocated, or meant to be.
        let is_count = narrow.is_widened
            || is_validated
            || chosen.iter().all(|&it| unknowns[it].origin > Origin::User)
            || !is_product
                && sizes
                    .iter()
                    .any(|it| (value..=limits::BUFFER_BYTES).contains(&values[it.index()]));
        let named = chosen.iter().filter(|&&it| !unknowns[it].name.is_empty());
        let inputs = named.map(|&it| (unknowns[it].name.to_string(), found[it.index()])).collect();
        let (location, is_widened) = (narrow.location.clone(), narrow.is_widened);
        is_count.then_some(Overflow {
            location,
            is_product,
            is_widened,
            is_validated,
            int,
            value,
            inputs,
        })
    }
}
