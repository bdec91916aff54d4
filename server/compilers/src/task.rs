//! One unit for one target, and what is needed to compile it.

use crate::command::KnownCommand;
use crate::discovery::Discovery;
use crate::program::Program;
use crate::runner::Runner;
use crate::text::is_plain;
use crate::{CancelToken, Request};
use gpulint_base::{KnownMacros, Language, Location, Target, Unit};

#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub request: &'a Request<'a>,
    pub program: &'a Program,
    pub command: Option<KnownCommand<'a>>,
    pub target: Option<&'a Target>,
    /// The host's half of the unit has built for another target, and need not be built again.
    pub host_code_builds: bool,
    pub discovery: &'a Discovery,
    pub runner: &'a Runner,
    pub cancel: &'a CancelToken,
}

/// Why a compiler's verdict cannot be had, or would mean nothing.
pub(crate) struct Skip {
    pub reason: String,
    pub help: String,
    pub location: Option<Location>,
    /// The macros or the header that it lacks.
    pub names: Vec<String>,
}

impl Skip {
    pub fn new(reason: impl Into<String>, help: impl Into<String>) -> Self {
        Self { reason: reason.into(), help: help.into(), location: None, names: Vec::new() }
    }

    pub fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    pub fn lacking(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: names.into_iter().map(Into::into).collect(), ..self }
    }
}

impl<'a> Task<'a> {
    pub fn unit(&self) -> &'a Unit {
        self.request.unit
    }

    /// The target's, without AMD's `:xnack+` and the like. A plugin chose the name, and the
    /// checkout may have chosen the plugin.
    pub fn architecture(&self) -> Option<&'a str> {
        let name = self.target?.architecture.as_deref()?.split(':').next()?;
        (is_plain(name) && name.starts_with(char::is_alphanumeric)).then_some(name)
    }

    /// Whether NVRTC builds the unit at run time with known options, so that nvcc has no say.
    pub fn is_for_nvrtc(&self) -> bool {
        let unit = self.unit();
        unit.known_macros == KnownMacros::All
            && unit.run_time_build.as_ref().is_some_and(|it| it.uses_nvrtc)
    }

    /// Whether nothing says which GPU the code is built for.
    pub fn is_device_unknown(&self) -> bool {
        self.target.is_none() && !self.has_default_architecture()
    }

    /// Whether the user's build leaves the architecture to nvcc.
    pub fn has_default_architecture(&self) -> bool {
        self.unit().language == Language::Cuda
            && self.request.targets.is_empty()
            && self.command.is_some_and(|command| command.has_default_architecture())
    }
}
