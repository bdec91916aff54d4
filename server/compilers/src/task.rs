//! One unit for one target: the compiles that it takes to reach a verdict.

use crate::backend::{self, Setup};
use crate::discovery::Discovery;
use crate::log::{self, End, Level, Message};
use crate::program::{Program, is_plain};
use crate::runner::{Run, Runner};
use crate::{CancelToken, Outcome, Request, Status, verdict};
use gpulint_base::{Language, Location, Target, Unit};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread;

#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub request: &'a Request<'a>,
    pub program: &'a Program,
    pub target: Option<&'a Target>,
    /// The host's half of the unit has built for another target, and need not be built again.
    pub host_code_builds: bool,
    pub discovery: &'a Discovery,
    pub runner: &'a Runner,
    pub cancel: &'a CancelToken,
}

/// One compile, with its log read.
pub(crate) struct Attempt {
    pub setup: Setup,
    pub run: Arc<Run>,
    pub messages: Vec<Message>,
}

/// Why a compiler's verdict cannot be had, or would mean nothing.
pub(crate) struct Skip {
    pub reason: String,
    pub help: String,
    pub location: Option<Location>,
}

impl Skip {
    pub fn new(reason: impl Into<String>, help: impl Into<String>) -> Self {
        Self { reason: reason.into(), help: help.into(), location: None }
    }

    pub fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }
}

impl Attempt {
    pub fn errors(&self) -> impl Iterator<Item = &Message> {
        let has_failed = self.run.end == End::Failed;
        self.messages.iter().filter(move |message| has_failed && message.level == Level::Error)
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

    /// `None` where it was cancelled, here and below.
    pub fn attempt(&self, setup: Setup) -> Option<Attempt> {
        let job = setup.job(self);
        let run = self.runner.run(&job, self.program, self.request.timeout, self.cancel)?;
        Some(Attempt { setup, messages: log::parse(&run.log), run })
    }

    /// The outcomes for these targets, side by side; with none, for the default.
    pub fn outcomes_for_each(mut self, mut targets: &'a [Arc<Target>]) -> Option<Vec<Outcome>> {
        if targets.is_empty() {
            return self.outcomes();
        }
        let mut outcomes = Vec::new();
        // Most of nvcc's time goes on the host's half, so one target goes ahead to build that.
        if let [first, rest @ ..] = targets
            && (rest.is_empty() || self.unit().language == Language::Cuda)
        {
            outcomes.extend(Task { target: Some(first), ..self }.outcomes()?);
            self.host_code_builds = outcomes.iter().all(|it| it.status == Status::Passed);
            targets = rest;
        }
        thread::scope(|scope| {
            let tasks = targets.iter().map(|target| Task { target: Some(target), ..self });
            let running: Vec<_> = tasks.map(|task| scope.spawn(move || task.outcomes())).collect();
            for thread in running {
                outcomes.extend(thread.join().unwrap_or_else(|panic| resume_unwind(panic))?);
            }
            Some(outcomes)
        })
    }

    /// One outcome; or after a crash two, the second from another compiler.
    fn outcomes(&self) -> Option<Vec<Outcome>> {
        let mut setups = match backend::candidates(self) {
            Ok(setups) => setups.into_iter(),
            Err(skip) => {
                return Some(vec![verdict::skipped(self, backend::usual_compiler(self), skip)]);
            }
        };
        let Some(first) = self.first_able(&mut setups)? else { return Some(Vec::new()) };
        let outcome = verdict::reach(self, first)?;
        if !verdict::blames_compiler(&outcome) {
            return Some(vec![outcome]);
        }
        let mut others = setups.filter(|setup| setup.tool.compiler() != outcome.compiler);
        Some(match self.first_able(&mut others)? {
            Some(second) => verdict::after_crash(self, outcome, verdict::reach(self, second)?),
            None => vec![outcome],
        })
    }

    /// The first compiler that can judge the text, or else the last that was tried.
    fn first_able(&self, setups: &mut dyn Iterator<Item = Setup>) -> Option<Option<Attempt>> {
        let mut last = None;
        for setup in setups {
            let attempt = last.insert(self.attempt(setup)?);
            if !verdict::wants_another_compiler(self, attempt) {
                break;
            }
        }
        Some(last)
    }
}
