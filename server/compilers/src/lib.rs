//! Finds, runs and supervises the vendors' compilers, and reads their logs.
//!
//! A [`Request`] is staged as a `program`. For each target a `task` asks `backend` what to run,
//! has `runner` run it under `supervise`, and has `verdict` judge what `log` reads in its output.

/// A pattern that is compiled when it is first used.
macro_rules! regex {
    ($pattern:literal) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a valid pattern"));
        &*REGEX
    }};
}

mod api;
mod backend;
mod cache;
mod cancel;
mod discovery;
mod doctor;
mod explain;
mod installed;
mod libraries;
mod log;
mod overlap;
mod program;
pub mod rules;
mod runner;
mod supervise;
mod system_headers;
mod task;
mod verdict;
mod worker;

pub use api::{Compiler, DEFAULT_TIMEOUT, KernelResources, Options, Outcome, Request, Status};
pub use cancel::CancelToken;
pub use doctor::{Check, Health, examine};
pub use explain::explain_log;
pub use overlap::drop_explained;
pub use rules::RULES;
pub use verdict::undefined_macros;
pub use worker::worker_main;

use discovery::Discovery;
use gpulint_base::{Language, Target};
use program::Program;
use runner::Runner;
use std::sync::Arc;
use task::{Skip, Task};

/// The hidden subcommand of this executable that must call [`worker_main`].
pub const WORKER_SUBCOMMAND: &str = "worker";

/// Every compiler on this machine. It looks for none until it is asked to compile. Dropping it
/// ends its workers and removes their files.
pub struct Compilers {
    discovery: Discovery,
    runner: Runner,
}

impl Compilers {
    pub fn new(options: Options) -> Self {
        Self { discovery: Discovery::new(&options), runner: Runner::new(&options) }
    }

    fn task<'a>(
        &'a self,
        request: &'a Request<'a>,
        program: &'a Program,
        cancel: &'a CancelToken,
    ) -> Task<'a> {
        let Self { discovery, runner } = self;
        Task { request, program, target: None, host_code_builds: false, discovery, runner, cancel }
    }

    /// Blocks until each target has a verdict. A cancelled request gives no outcomes.
    pub fn compile(&self, request: &Request<'_>, cancel: &CancelToken) -> Vec<Outcome> {
        if request.unit.language == Language::OpenClHost || cancel.is_cancelled() {
            return Vec::new();
        }
        let program = &Program::new(request);
        let task = self.task(request, program, cancel);
        let targets = match self.targets(request) {
            Ok(targets) => targets,
            Err(skip) => {
                return vec![verdict::skipped(&task, backend::usual_compiler(&task), skip)];
            }
        };
        let mut outcomes = task.outcomes_for_each(&targets).unwrap_or_default();
        if backend::cuda::lacks_each_architecture(&task) {
            outcomes.extend(task.outcomes_for_each(&[]).unwrap_or_default());
        }
        if let Some(reason) = &request.unit.not_compilable {
            outcomes = verdict::passes_only(&task, outcomes, reason);
        }
        overlap::unify_wording(&mut outcomes);
        outcomes
    }

    /// Those of the request, or else the OpenCL devices that the user chose.
    fn targets(&self, request: &Request<'_>) -> Result<Vec<Arc<Target>>, Skip> {
        let is_open = request.targets.is_empty() && request.unit.language == Language::OpenCl;
        let Some(choice) = self.discovery.device_choice.as_deref().filter(|_| is_open) else {
            return Ok(request.targets.to_vec());
        };
        let chosen = installed::chosen(
            self.discovery.opencl_devices(&self.runner).unwrap_or_default(),
            choice,
        );
        if chosen.is_empty() {
            return Err(Skip::new(
                format!("no OpenCL device matches `{choice}`"),
                "`gpulint doctor` lists the devices",
            ));
        }
        Ok(chosen)
    }

    /// What `--target installed` stands for. `known` gives a plugin's target by name, and the
    /// device's own properties are laid over it. The error says why there is none.
    pub fn installed_targets(
        &self,
        known: &dyn Fn(&str) -> Option<Arc<Target>>,
    ) -> Result<Vec<Arc<Target>>, String> {
        installed::targets(&self.discovery, &self.runner, known)
    }
}
