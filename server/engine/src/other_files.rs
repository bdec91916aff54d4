//! Answers the rules' questions about files other than the one being checked.

use crate::Engine;
use gpulint_analysis::Analysis;
use gpulint_base::{Sources, Unit};
use gpulint_rules::{Neighbourhood, Neighbours};
use std::sync::Arc;

/// A host program may choose from hundreds of sources. Past this many, none is read.
const MAX_UNITS: usize = 64;

pub(crate) struct OtherFiles<'a> {
    pub engine: &'a Engine,
    pub unit: &'a Unit,
    pub sources: &'a dyn Sources,
}

impl OtherFiles<'_> {
    fn analyse(&self, units: &[Unit], is_certain: bool) -> Neighbourhood {
        if units.len() > MAX_UNITS {
            return Neighbourhood::default();
        }
        let analyse = |unit| self.engine.analyzer.analyse(unit, &[], self.sources).ok();
        let analyses: Vec<_> = units.iter().filter_map(analyse).map(Arc::new).collect();
        Neighbourhood { is_complete: is_certain && analyses.len() == units.len(), analyses }
    }
}

impl Neighbours for OtherFiles<'_> {
    fn programs(&self) -> Neighbourhood {
        let programs = self.engine.project.program_sources(&self.unit.file, self.sources);
        self.analyse(&programs.units, programs.certain)
    }

    fn includer(&self) -> Option<Analysis> {
        let project = &self.engine.project;
        let file = self.sources.read(&project.includer(self.unit.file.path())?).ok()?;
        let units = project.units(&file, self.sources).units;
        let is_alike =
            |it: &&Unit| it.language == self.unit.language && it.variant == self.unit.variant;
        self.engine.analyzer.analyse(units.iter().find(is_alike)?, &[], self.sources).ok()
    }

    fn linked(&self, names: &[&str]) -> Neighbourhood {
        let project = &self.engine.project;
        let linked = project.linked_sources(self.unit.file.path(), self.sources);
        let mut units = Vec::new();
        for file in linked.files.iter().filter_map(|path| self.sources.read(path).ok()) {
            if names.iter().any(|name| file.text().contains(name)) {
                // A SYCL program's plain C++ files have no unit of their own.
                let own = project.units(&file, self.sources).units.into_iter().next();
                units.push(own.unwrap_or_else(|| Unit { file, ..self.unit.clone() }));
            }
        }
        self.analyse(&units, linked.certain)
    }
}
