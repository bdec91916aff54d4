//! One file's verdicts from the real compilers, joined with its static findings.

mod outline;
mod withdrawal;

use crate::filter::Filter;
use crate::panics::{guard, internal_error};
use crate::{Checked, Engine, Record};
use gpulint_analysis::{Analysis, passes};
use gpulint_base::{Finding, Location};
use gpulint_compilers::{CancelToken, DEFAULT_TIMEOUT, Outcome, Request, drop_explained};

pub struct Compiled {
    /// The static findings and the compilers' together: they replace [`Checked::findings`].
    pub findings: Vec<Finding>,
    /// Each compile's status and its kernels' resources. Its findings have moved to `findings`.
    pub outcomes: Vec<Outcome>,
    /// Replaces [`Checked::record`].
    pub record: Record,
}

impl Engine {
    /// Whether [`Engine::compile`] has anything to do.
    pub fn wants_compile(&self, checked: &Checked) -> bool {
        self.options.compile.unwrap_or(!checked.settings.no_compile) && !checked.analyses.is_empty()
    }

    /// Blocks until the compilers are done. Once `cancel` is set, the result means nothing.
    pub fn compile(&self, checked: &Checked, cancel: &CancelToken) -> Compiled {
        let mut record = checked.record.clone();
        let mut outcomes = Vec::new();
        for analysis in checked.analyses.iter().filter(|_| self.wants_compile(checked)) {
            match guard(|| self.compile_unit(analysis, checked, cancel)) {
                Ok(verdicts) => outcomes.extend(verdicts),
                Err(cause) => {
                    record.failures.push(internal_error(Location::line(&checked.file, 1), &cause));
                }
            }
        }
        let mut messages = Vec::new();
        for outcome in &mut outcomes {
            messages.append(&mut outcome.findings);
            for kernel in &mut outcome.resources {
                kernel.location = kernel.location.as_ref().map(Location::in_host_file);
            }
        }
        withdrawal::withdraw(&mut record.findings, checked, &outcomes);
        drop_explained(&mut messages, &checked.raw);

        let mut filter = Filter::new(self, checked, record);
        messages.into_iter().for_each(|message| filter.add(message));
        if !outcomes.is_empty() && outcomes.iter().all(|it| it.status.is_verdict()) {
            filter.track_suppressions(true);
        }
        Compiled { findings: self.findings_of(&filter.record), outcomes, record: filter.record }
    }

    fn compile_unit(
        &self,
        analysis: &Analysis,
        checked: &Checked,
        cancel: &CancelToken,
    ) -> Vec<Outcome> {
        let timeout = self.options.compile_timeout.or(checked.settings.compile_timeout);
        let (mut targets, _) = self.resolve_targets(&analysis.unit, &checked.catalogue);
        // There is no translated text to compile.
        targets.retain(|target| target.runs(analysis.unit.language));
        let request = Request {
            targets: &targets,
            headers: &passes::headers(analysis),
            outline: &outline::of(analysis),
            timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
            unit: &analysis.unit,
            sources: &self.files,
        };
        self.compilers.compile(&request, cancel)
    }
}
