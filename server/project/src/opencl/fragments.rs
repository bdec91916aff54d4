//! Chooses the fragments that a host program must put in front of a source.
//!
//! A list of files in a host program may be one program or many, and the joining is often done far
//! from the list. So a fragment is taken where it declares a name that the source needs.

use super::names::Names;
use super::options::BuildOptions;
use crate::context::Origin;
use gpulint_base::SourceFile;
use std::sync::Arc;

const DEEPEST: usize = 8;

#[derive(Clone)]
pub(crate) struct Fragment {
    pub code: Arc<SourceFile>,
    pub names: Arc<Names>,
}

/// The fragments to read first, in order. `candidates` has the likeliest first.
pub(super) fn choose(
    own: &Names,
    candidates: &[Fragment],
    options: &BuildOptions,
) -> Vec<(Fragment, Origin)> {
    let mut chooser = Chooser { own, candidates, options, taken: Vec::new(), ordered: Vec::new() };
    if !candidates.is_empty() {
        chooser.satisfy(own, 0);
    }
    chooser.ordered
}

struct Chooser<'a> {
    own: &'a Names,
    candidates: &'a [Fragment],
    options: &'a BuildOptions,
    taken: Vec<&'a Fragment>,
    ordered: Vec<(Fragment, Origin)>,
}

impl Chooser<'_> {
    fn satisfy(&mut self, names: &Names, depth: usize) {
        for name in names.needs() {
            let is_provided =
                self.own.provides(name) || self.taken.iter().any(|it| it.names.provides(name));
            if is_provided || depth > DEEPEST {
                continue;
            }
            // A macro that the host passes as an option is no reason to add a fragment.
            let provides = |it: &&Fragment| {
                it.names.provides(name)
                    && (!self.options.defines(name) || it.names.tested.contains(name))
            };
            if let Some(fragment) = self.candidates.iter().filter(provides).find(|it| self.fits(it))
            {
                self.taken.push(fragment);
                self.satisfy(&fragment.names, depth + 1);
                let origin = Origin::Inferred(None, format!("it declares `{name}`"));
                self.ordered.push((fragment.clone(), origin));
            }
        }
    }

    /// One that defines the same function as the program is an alternative to it, and no part.
    fn fits(&self, fragment: &Fragment) -> bool {
        let mut program = std::iter::once(self.own).chain(self.taken.iter().map(|it| &*it.names));
        program.all(|names| names.globals.is_disjoint(&fragment.names.globals))
    }
}
