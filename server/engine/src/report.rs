//! Where each of a file's kernels builds, and what it uses there.

use crate::compile::{Purpose, written_kernels};
use crate::{CancelToken, Checked, Engine};
use gpulint_base::{Finding, Language, Severity};
use gpulint_compilers::{Compiler, KernelResources, Outcome, Status};

pub struct KernelReport {
    pub rows: Vec<KernelRow>,
    /// What kept gpulint from checking the file.
    pub failures: Vec<Finding>,
}

/// One kernel on one target.
pub struct KernelRow {
    pub kernel: KernelResources,
    pub language: Language,
    pub target: Option<String>,
    pub compiler: Compiler,
    pub status: Status,
    /// `None` where neither a compiler nor a rule can tell.
    pub builds: Option<bool>,
    /// The first error that its file has on the target.
    pub error: Option<Finding>,
    /// What was guessed, or why there is no verdict.
    pub reason: Option<String>,
}

impl Engine {
    /// Runs the compilers, also where they are turned off.
    pub fn report(&self, checked: &Checked, cancel: &CancelToken) -> KernelReport {
        let compiled = self.compile_for(Purpose::Report, checked, cancel);
        let conclusion = self.conclude(compiled.record);
        // For a compiler that failed, or that tells nothing of its kernels.
        let mut written = Vec::new();
        for (kernel, location) in checked.analyses.iter().flat_map(|it| written_kernels(it)) {
            let kernel = KernelResources { kernel, location: Some(location), ..Default::default() };
            written.extend((!written.contains(&kernel)).then_some(kernel));
        }
        let languages = checked.analyses.iter().map(|it| it.unit.language);
        let language =
            languages.min_by_key(|&it| it == Language::OpenClHost).unwrap_or(Language::Cuda);
        let mut rows = Vec::new();
        for outcome in &compiled.outcomes {
            // What a baseline accepts still does not build.
            let mut findings = conclusion.faults.iter().chain(&conclusion.accepted);
            let error = findings.find(|finding| is_error_on(finding, outcome));
            let kernels = if outcome.resources.is_empty() { &written } else { &outcome.resources };
            rows.extend(kernels.iter().map(|kernel| KernelRow {
                kernel: kernel.clone(),
                language,
                target: outcome.target.clone(),
                compiler: outcome.compiler,
                status: outcome.status,
                builds: match outcome.status {
                    Status::Failed => Some(false),
                    // An error that the target's own compiler passes is one of linking or of running.
                    status if status.builds() && outcome.is_own_compiler => Some(true),
                    _ if error.is_some() => Some(false),
                    status => status.builds().then_some(true),
                },
                error: error.cloned(),
                reason: outcome.reason.clone(),
            }));
        }
        KernelReport { rows, failures: conclusion.failures }
    }
}

fn is_error_on(finding: &Finding, outcome: &Outcome) -> bool {
    let names_it = outcome.target.as_ref().is_some_and(|target| finding.targets.contains(target));
    finding.severity == Severity::Error
        && (names_it || finding.targets.is_empty() && outcome.status == Status::Failed)
}
