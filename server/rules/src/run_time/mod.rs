//! Faults in how a host program builds a source while it runs, and launches it from a script.

mod kernel_lookup;
mod launch_arguments;
mod nvrtc_header;

use crate::{Check, Context};
use gpulint_base::RunTimeBuild;
use gpulint_model::FunctionId;

pub const CHECKS: &[Check] = &[kernel_lookup::CHECK, launch_arguments::CHECK, nvrtc_header::CHECK];

impl<'a> Context<'a> {
    /// Set in the passes that stand for what the device's compiler is given.
    pub fn run_time_build(&self) -> Option<&'a RunTimeBuild> {
        self.unit
            .run_time_build
            .as_deref()
            .filter(|_| self.audience.is_device && !self.audience.is_speculative)
    }

    /// Unless it is a template, or has overloads.
    pub fn kernel_named(&self, name: &str) -> Option<FunctionId> {
        let mut named = self.model.kernels().filter(|(_, it)| it.name == name);
        let (id, kernel) = named.next().filter(|_| named.next().is_none())?;
        (kernel.template_arguments.is_empty() && !kernel.is_uninstantiated).then_some(id)
    }
}
