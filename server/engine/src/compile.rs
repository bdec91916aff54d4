//! One file's verdicts from the real compilers, joined with its static findings.

mod outline;
mod spelling;
mod withdrawal;

use crate::filter::Filter;
use crate::other_files::OtherFiles;
use crate::panics::guard;
use crate::{Checked, Engine, Record};
use gpulint_analysis::{Analysis, passes};
use gpulint_base::{Finding, Language, Launch, Location, SourceFile, Unit};
use gpulint_compilers::{CancelToken, DEFAULT_TIMEOUT, Outcome, Outline, Request, drop_explained};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub struct Compiled {
    /// The static findings and the compilers' together: they replace [`Checked::findings`].
    pub findings: Vec<Finding>,
    /// Each compile's status and its kernels' resources. Its findings have moved to `findings`.
    pub outcomes: Vec<Outcome>,
    /// Replaces [`Checked::record`].
    pub record: Record,
}

/// All that the compilers are told of a unit, and that their verdicts are read against.
#[derive(Serialize, Deserialize)]
pub(crate) struct Submission {
    pub unit: Unit,
    #[serde(with = "gpulint_base::file_table::each")]
    pub headers: Vec<Arc<SourceFile>>,
    outline: Outline,
    /// The groups that every build of it leaves out.
    unread_groups: Vec<Location>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Findings,
    /// Every figure is wanted, whatever it costs.
    Report,
}

impl Engine {
    /// Whether [`Engine::compile`] has anything to do.
    pub fn wants_compile(&self, checked: &Checked) -> bool {
        self.options.compile.unwrap_or(!checked.settings.no_compile) && !checked.analyses.is_empty()
    }

    /// Blocks until the compilers are done. Once `cancel` is set, the result means nothing.
    pub fn compile(&self, checked: &Checked, cancel: &CancelToken) -> Compiled {
        self.compile_for(Purpose::Findings, checked, cancel)
    }

    /// The launches of a unit's kernels, wherever they are.
    pub fn launches(&self, analysis: &Analysis) -> Vec<Launch> {
        let neighbours = OtherFiles { engine: self, unit: &analysis.unit, sources: &self.files };
        guard(|| gpulint_rules::launches(analysis, &neighbours, &self.memo)).unwrap_or_default()
    }

    pub(crate) fn compile_for(
        &self,
        purpose: Purpose,
        checked: &Checked,
        cancel: &CancelToken,
    ) -> Compiled {
        let mut record = checked.record.clone();
        let submissions = self.submissions(purpose, checked, &mut record);
        let outcomes = self.submit(&submissions, checked, cancel, &mut record);
        self.join(outcomes, &submissions, checked, record)
    }

    /// One for each unit, unless no compiler is to run.
    pub(crate) fn submissions(
        &self,
        purpose: Purpose,
        checked: &Checked,
        record: &mut Record,
    ) -> Vec<Submission> {
        let is_wanted = purpose == Purpose::Report || self.wants_compile(checked);
        let analyses = checked.analyses.iter().filter(|_| is_wanted);
        analyses.filter_map(|it| record.guard(checked, || self.submission(purpose, it))).collect()
    }

    fn submission(&self, purpose: Purpose, analysis: &Analysis) -> Submission {
        // An editor shows each kernel's occupancy, and `check` does not.
        let shows_occupancy = purpose == Purpose::Report || !self.options.is_one_run;
        let is_measured = purpose == Purpose::Report && analysis.unit.language == Language::Sycl;
        let outline = Outline {
            definitions: if shows_occupancy {
                gpulint_rules::definitions(analysis)
            } else {
                Vec::new()
            },
            launches: if shows_occupancy { self.launches(analysis) } else { Vec::new() },
            measured_kernels: if is_measured {
                written_kernels(analysis).collect()
            } else {
                Vec::new()
            },
            ..outline::of(analysis)
        };
        Submission {
            unit: analysis.unit.clone(),
            headers: passes::headers(analysis),
            outline,
            unread_groups: outline::unread_groups(analysis).cloned().collect(),
        }
    }

    pub(crate) fn submit(
        &self,
        submissions: &[Submission],
        checked: &Checked,
        cancel: &CancelToken,
        record: &mut Record,
    ) -> Vec<Outcome> {
        let timeout = self.options.compile_timeout.or(checked.settings.compile_timeout);
        let timeout = timeout.unwrap_or(DEFAULT_TIMEOUT);
        let compile = |Submission { unit, headers, outline, .. }: &Submission| {
            let (mut targets, _) = self.resolve_targets(unit, &checked.catalogue);
            // There is no translated text to compile.
            targets.retain(|target| target.runs(unit.language));
            let (targets, sources) = (&targets, &self.files);
            self.compilers
                .compile(&Request { targets, headers, outline, timeout, unit, sources }, cancel)
        };
        submissions
            .iter()
            .filter_map(|it| record.guard(checked, || compile(it)))
            .flatten()
            .collect()
    }

    /// Adds the compilers' messages to the static findings in `record`.
    pub(crate) fn join(
        &self,
        mut outcomes: Vec<Outcome>,
        submissions: &[Submission],
        checked: &Checked,
        mut record: Record,
    ) -> Compiled {
        let mut messages = Vec::new();
        for outcome in &mut outcomes {
            messages.append(&mut outcome.findings);
            for kernel in &mut outcome.resources {
                kernel.location = kernel.location.as_ref().map(Location::in_host_file);
            }
        }
        withdrawal::withdraw(&mut record.findings, &checked.raw, submissions, &outcomes);
        drop_explained(&mut messages, &checked.raw);
        let messages = messages.into_iter().map(|it| spelling::with_suggestion(it, checked));

        let mut filter = Filter::new(self, checked, record);
        messages.for_each(|message| filter.add(message));
        if !outcomes.is_empty() && outcomes.iter().all(|it| it.status.is_verdict()) {
            filter.track_suppressions(true);
        }
        Compiled { findings: self.findings_of(&filter.record), outcomes, record: filter.record }
    }
}

/// Each kernel's name and place, once for each pass and each instance.
pub(crate) fn written_kernels(analysis: &Analysis) -> impl Iterator<Item = (String, Location)> {
    analysis.passes.iter().flat_map(|pass| {
        pass.model.kernels().map(|(_, kernel)| {
            (kernel.qualified_name.to_string(), pass.source.locate(kernel.name_span).in_host_file())
        })
    })
}
