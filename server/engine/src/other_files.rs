//! Answers the rules' questions about files other than the one being checked.

use crate::Engine;
use gpulint_analysis::Analysis;
use gpulint_base::run_time::Duty;
use gpulint_base::{Language, Sources, Unit};
use gpulint_project::mentioning;
use gpulint_rules::{Neighbourhood, Neighbours};
use std::path::PathBuf;
use std::sync::Arc;

/// A host program may choose from hundreds of sources. Past this many, none is read.
const MAX_UNITS: usize = 64;
/// The files that launch a kernel are read at each edit of it. Past this many, none is.
pub const MAX_LAUNCHERS: usize = 4;

pub(crate) struct OtherFiles<'a> {
    pub engine: &'a Engine,
    pub unit: &'a Unit,
    pub sources: &'a dyn Sources,
}

impl OtherFiles<'_> {
    fn units_naming(&self, paths: &[PathBuf], names: &[&str]) -> Vec<Unit> {
        let naming = mentioning(paths, names, self.sources);
        let files =
            paths.iter().filter(|it| naming.contains(it)).flat_map(|it| self.sources.read(it));
        let unit_of = |file| {
            // Plain C++ is read as this unit is, so that it sees the kernels in its headers.
            let own = self.engine.project.units(&file, self.sources).units.into_iter().next();
            let own = own.filter(|it| !it.is_host_only || self.unit.is_host_only);
            own.unwrap_or_else(|| Unit { file, ..self.unit.clone() })
        };
        files.map(unit_of).collect()
    }

    fn analyse_few(&self, units: Vec<Unit>) -> Vec<Arc<Analysis>> {
        let Engine { launchers, analyzer, .. } = self.engine;
        let few = units.iter().filter(|_| units.len() <= MAX_LAUNCHERS);
        few.filter_map(|unit| launchers.analyse(analyzer, unit, self.sources)).collect()
    }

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
        let is_alike = |it: &&Unit| {
            (it.language, &it.variant) == (self.unit.language, &self.unit.variant)
                && !it.is_host_only
        };
        self.engine.analyzer.analyse(units.iter().find(is_alike)?, &[], self.sources).ok()
    }

    fn hosts(&self) -> Vec<Arc<Analysis>> {
        let project = &self.engine.project;
        let files = project.hosts_of(&self.unit.file, self.sources);
        let units = files.iter().flat_map(|file| project.units(file, self.sources).units);
        self.analyse_few(units.filter(|unit| unit.language != Language::OpenCl).collect())
    }

    fn callers(&self, names: &[&str]) -> Neighbourhood {
        let files = self.engine.project.possible_callers(self.unit.file.path(), self.sources);
        let units = self.units_naming(&files, names);
        let count = units.len();
        let analyses = self.analyse_few(units);
        Neighbourhood { is_complete: analyses.len() == count, analyses }
    }

    fn calls_carelessly(&self, function: &str, duty: Duty) -> bool {
        self.engine.project.is_called_carelessly(&self.unit.file, function, duty, self.sources)
    }

    fn definers(&self, name: &str) -> Vec<Arc<Analysis>> {
        let callers = self.engine.project.possible_callers(self.unit.file.path(), self.sources);
        let naming = mentioning(&callers, &[name], self.sources);
        let defines = |path: &&PathBuf| {
            naming.contains(path)
                && self.sources.read(path).is_ok_and(|it| may_define(it.text(), name))
        };
        let files: Vec<_> = callers.iter().filter(defines).cloned().collect();
        let mut units = self.units_naming(&files, &[name]);
        // A macro that turns on a call may also turn on its definition.
        for unit in &mut units {
            unit.defines.extend_from_slice(&self.unit.defines);
            unit.runtime_macros.extend_from_slice(&self.unit.runtime_macros);
        }
        self.analyse_few(units)
    }

    fn linked(&self, names: &[&str]) -> Neighbourhood {
        let linked = self.engine.project.linked_sources(self.unit.file.path(), self.sources);
        self.analyse(&self.units_naming(&linked.files, names), linked.certain)
    }
}

/// Whether the name stands somewhere before parameters that a body follows.
fn may_define(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(start, _)| {
        let rest = text[start + name.len()..].trim_start();
        let mut depth = 0;
        let closes = |character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            depth == 0
        };
        let after = rest.starts_with('(').then(|| rest.split_once(closes)).flatten();
        after.is_some_and(|(_, it)| {
            it.trim_start().trim_start_matches("const").trim_start().starts_with('{')
        })
    })
}
