//! Conditional groups: from `#if` to `#endif`.

use super::condition::{Condition, Fault, Term};
use super::limits::{Limit, Limited};
use super::reader::{Directive, Reader};
use super::{Conditional, Skipped};
use crate::Span;
use gpulint_base::Location;
use std::sync::Arc;

/// How many of the conditions before a skipped group are recorded with it.
const MAX_RECORDED_CONDITIONS: usize = 64;

/// An `#if` whose `#endif` has not come yet.
#[derive(Default)]
pub(super) struct Chain {
    /// Those of its conditions that were evaluated, as indexes into the output's.
    conditionals: Vec<usize>,
    /// The conditions of its groups so far, for the record of a skipped one.
    conditions: Vec<Arc<Condition>>,
    is_decided: bool,
    /// The conditional whose group is being read.
    open: Option<usize>,
}

impl Reader<'_, '_> {
    pub fn open_chain(&mut self, directive: &Directive) -> Limited<()> {
        self.chains.push(Chain::default());
        self.next_group(directive)
    }

    /// Enters or skips the group that an `#if`, `#elif` or `#else` opens.
    pub fn next_group(&mut self, directive: &Directive) -> Limited<()> {
        let Some(mut chain) = self.chains.pop() else { return Ok(()) };
        self.end_group(&mut chain);
        let earlier = chain.conditions.len();
        let mut is_taken = !chain.is_decided;
        // In the unit's own file, an `#elif` that decides nothing is still read for the record.
        if directive.name != "else" && (is_taken || self.run.depth == 0) {
            let conditional = self.evaluate(directive)?;
            chain.conditions.push(Arc::clone(&conditional.condition));
            if is_taken {
                let index = self.run.output.conditionals.len();
                is_taken = conditional.is_taken;
                chain.conditionals.push(index);
                chain.open = Some(index);
                self.run.output.conditionals.push(conditional);
            }
        }
        if !is_taken {
            self.skip_group(directive, &chain.conditions, earlier);
        }
        chain.is_decided |= is_taken;
        self.chains.push(chain);
        Ok(())
    }

    pub fn close_chain(&mut self) {
        let Some(mut chain) = self.chains.pop() else { return };
        self.end_group(&mut chain);
        let end = self.run.output.offset();
        for index in chain.conditionals {
            let conditional = &mut self.run.output.conditionals[index];
            conditional.otherwise = Span { start: conditional.span.end, end };
        }
    }

    fn end_group(&mut self, chain: &mut Chain) {
        if let Some(index) = chain.open.take() {
            self.run.output.conditionals[index].span.end = self.run.output.offset();
        }
    }

    fn evaluate(&mut self, directive: &Directive) -> Limited<Conditional> {
        let line = self.load_line(directive.operands);
        self.tested = Some(Vec::new());
        let condition = if directive.name.ends_with("def") {
            let negation = directive.name.ends_with("ndef").then(|| Term::Symbol("!".into()));
            let test = self.defined_term(line.first().copied());
            Condition { terms: negation.into_iter().chain([test]).collect() }
        } else {
            self.read_condition(&line)?
        };
        let mut macros = self.tested.take().unwrap_or_default();
        let mut seen = rustc_hash::FxHashSet::default();
        macros.retain(|name| seen.insert(name.clone()));
        let is_taken = match condition.evaluate(&|_| None) {
            Ok(holds) => holds,
            Err(Fault::Malformed) => false,
            Err(Fault::TooDeep) => return Err(self.over(Limit::ConditionNesting)),
        };
        let here = Span { start: self.run.output.offset(), end: self.run.output.offset() };
        Ok(Conditional {
            span: here,
            otherwise: here,
            location: self.operands_location(directive),
            macros,
            is_taken,
            condition: Arc::new(condition),
        })
    }

    /// The first `earlier` of `conditions` govern the groups before this one.
    fn skip_group(&mut self, directive: &Directive, conditions: &[Arc<Condition>], earlier: usize) {
        let lexemes = &self.lexed.lexemes;
        let (first, end) = (self.at, self.lexed.group_end(directive.hash));
        self.at = end;
        if first == end {
            return;
        }
        let range = lexemes[first].start as usize..lexemes[end - 1].end as usize;
        let needs = conditions.iter().enumerate().rev().take(MAX_RECORDED_CONDITIONS);
        let needs = needs.map(|(at, condition)| (Arc::clone(condition), at >= earlier)).collect();
        self.run.output.skipped.push(Skipped { location: Location::new(self.file, range), needs });
    }
}
