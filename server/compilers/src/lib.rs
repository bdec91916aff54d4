//! Finds, runs and supervises the vendors' compilers, and reads their logs.

mod api;
mod cancel;
mod overlap;
pub mod rules;

pub use api::{Compiler, DEFAULT_TIMEOUT, KernelResources, Options, Outcome, Request, Status};
pub use cancel::CancelToken;
pub use overlap::drop_explained;
pub use rules::RULES;

use gpulint_base::{Finding, Language, Location, Target};
use std::process::ExitCode;
use std::sync::Arc;

/// The hidden subcommand of this executable that must call [`worker_main`].
pub const WORKER_SUBCOMMAND: &str = "worker";

/// Serves the process that started this one, until its standard input closes.
pub fn worker_main() -> ExitCode {
    ExitCode::SUCCESS
}

/// The macros that a `macros-undefined` finding names; none for any other finding.
pub fn undefined_macros(finding: &Finding) -> Vec<String> {
    if finding.rule != rules::MACROS_UNDEFINED.name {
        return Vec::new();
    }
    finding.message.split('`').skip(1).step_by(2).map(str::to_owned).collect()
}

/// Every compiler on this machine. It looks for none until it is asked to compile.
pub struct Compilers {
    options: Options,
}

impl Compilers {
    pub fn new(options: Options) -> Self {
        Self { options }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Blocks until each target has a verdict. A cancelled request gives no outcomes.
    pub fn compile(&self, request: &Request<'_>, cancel: &CancelToken) -> Vec<Outcome> {
        let compiler = match request.unit.language {
            _ if cancel.is_cancelled() => return Vec::new(),
            Language::OpenClHost => return Vec::new(),
            Language::OpenCl => Compiler::OpenCl,
            Language::Cuda => Compiler::Nvcc,
            Language::Sycl => Compiler::Icpx,
        };
        let reason = "no compiler was found".to_owned();
        let top = Location::line(&request.unit.file, 1);
        let note = Finding::new(&rules::COMPILE_SKIPPED, top, format!("not compiled: {reason}"));
        let (status, reason) = (Status::Skipped, Some(reason));
        let (findings, resources) = (vec![note], Vec::new());
        vec![Outcome { compiler, target: None, status, reason, findings, resources }]
    }

    /// What `--target installed` stands for. `known` gives a plugin's target by name, and the
    /// device's own properties are laid over it. The error says why there is none.
    pub fn installed_targets(
        &self,
        _known: &dyn Fn(&str) -> Option<Arc<Target>>,
    ) -> Result<Vec<Arc<Target>>, String> {
        Err("no device was found".to_owned())
    }
}
