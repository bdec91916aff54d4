//! What a rule can see.

use super::Neighbours;
use super::live::LiveCode;
use crate::thresholds::QUOTED_CHARACTERS;
use gpulint_analysis::Pass;
use gpulint_analysis::passes::Audience;
use gpulint_base::{Finding, Language, Location, RuleInfo, Unit};
use gpulint_model::{FunctionId, Model, Span};
use gpulint_syntax::preprocess::Preprocessed;
use std::cell::OnceCell;

pub struct Context<'a> {
    pub unit: &'a Unit,
    pub audience: &'a Audience,
    pub source: &'a Preprocessed,
    pub model: &'a Model,
    pub neighbours: &'a dyn Neighbours,
    live: OnceCell<LiveCode<'a>>,
}

impl<'a> Context<'a> {
    pub fn new(unit: &'a Unit, pass: &'a Pass) -> Self {
        Self {
            unit,
            audience: &pass.audience,
            source: &pass.source,
            model: &pass.model,
            neighbours: &(),
            live: OnceCell::new(),
        }
    }

    pub fn with_neighbours(self, neighbours: &'a dyn Neighbours) -> Self {
        Self { neighbours, ..self }
    }

    pub fn live(&self) -> &LiveCode<'a> {
        self.live.get_or_init(|| LiveCode::new(self.model, self.audience.is_device))
    }

    /// HIP is also CUDA, whose syntax and execution model it has.
    pub fn is(&self, language: Language) -> bool {
        self.model.language == language || self.model.library == language
    }

    /// The names of the pass's targets that are known to lack a feature.
    pub fn targets_lacking(&self, feature: &str) -> Vec<&'a str> {
        let lacking = self.audience.targets.iter().filter(|target| target.lacks(feature));
        lacking.map(|target| target.name.as_str()).collect()
    }

    /// The instance of a template that a function is or is written in, and where that was made.
    pub fn instantiation_of(&self, function: FunctionId) -> Option<(FunctionId, Span)> {
        let around = |&id: &FunctionId| self.model[self.model[id].closure?].parent;
        let mut outwards = std::iter::successors(Some(function), around);
        outwards.find_map(|id| Some((id, self.model[id].instantiated_at?)))
    }

    pub fn locate(&self, span: Span) -> Location {
        self.source.locate(span)
    }

    /// A finding at the user's text for `span`, with the macros that it came through.
    pub fn finding(&self, rule: &RuleInfo, span: Span, message: impl Into<String>) -> Finding {
        let mut finding = Finding::new(rule, self.locate(span), message);
        if let Some(innermost) = self.source.expansions(span).pop()
            && let Some(location) = innermost.location
        {
            finding =
                finding.with_related(location, format!("from the macro `{}`", innermost.name));
        }
        finding
    }

    /// A finding in a function, with how a kernel comes to run it.
    pub fn finding_in(
        &self,
        rule: &RuleInfo,
        function: FunctionId,
        span: Span,
        message: impl Into<String>,
    ) -> Finding {
        self.with_origin(self.finding(rule, span, message), function)
    }

    /// Adds how a kernel comes to run `function`, and where its template was instantiated.
    pub fn with_origin(&self, mut finding: Finding, function: FunctionId) -> Finding {
        let mut outermost = function;
        for (caller, call) in self.model.calls_leading_to(function) {
            let message = format!("called here, by `{}`", self.model.function_name(caller));
            finding = finding.with_related(self.locate(call), message);
            outermost = caller;
        }
        if let Some((instance, span)) = self.instantiation_of(outermost) {
            let message = format!("`{}` is instantiated here", self.model.function_name(instance));
            finding = finding.with_related(self.locate(span), message);
        }
        finding
    }

    /// Adds the call that gives a wrapper's launch its sizes.
    pub fn with_caller(&self, finding: Finding, caller: Option<(FunctionId, Span)>) -> Finding {
        match caller {
            Some((_, call)) => {
                finding.with_related(self.locate(call), "the size comes from this call")
            }
            None => finding,
        }
    }

    /// The user's own words for a span, on one line and short enough to quote in a message.
    pub fn quote(&self, span: Span) -> String {
        let location = self.source.spelling(span).unwrap_or_else(|| self.locate(span));
        let text = location.text().split_whitespace().collect::<Vec<_>>().join(" ");
        match text.char_indices().nth(QUOTED_CHARACTERS) {
            Some((cut, _)) => format!("{}...", &text[..cut]),
            None => text,
        }
    }

    /// What the language calls a thread, a group of them, and the memory that a group shares.
    pub fn terms(&self) -> Terms {
        match self.model.language {
            Language::Cuda => Terms { thread: "thread", group: "block", local: "shared" },
            _ => Terms { thread: "work-item", group: "work-group", local: "local" },
        }
    }
}

pub struct Terms {
    pub thread: &'static str,
    pub group: &'static str,
    pub local: &'static str,
}
