//! Rules, their findings and their fixes.

use crate::contract::gpulint::plugin::types;
use crate::contract::host;
use crate::{Edit, Fact, Fix, Location, RejectedBy, Severity};

pub struct Rule {
    /// In kebab-case.
    pub name: &'static str,
    /// Users can select or ignore a whole group.
    pub group: &'static str,
    /// The highest that it reports.
    pub severity: Severity,
    /// Markdown, for `gpulint explain`. The first line is the summary.
    pub documentation: &'static str,
    /// The keys that it reads with [`Rule::option`].
    pub options: &'static [&'static str],
    /// Set where its errors say that the code will not build, so that a passing compile withdraws
    /// them. Faults of linking and of running have `None`.
    pub rejected_by: Option<RejectedBy>,
}

/// Declares a [`Rule`] with its doc comment as the documentation. The keys of its options, if it
/// has any, follow the severity. `rejected by OwnCompiler` after that sets [`Rule::rejected_by`].
#[macro_export]
macro_rules! declare_rule {
    (
        $(#[doc = $doc:literal])+
        $vis:vis const $id:ident = ($name:literal, $group:literal, $severity:ident $(, $option:literal)*)
            $(rejected by $compiler:ident)?;
    ) => {
        $(#[doc = $doc])+
        $vis const $id: $crate::Rule = $crate::Rule {
            name: $name,
            group: $group,
            severity: $crate::Severity::$severity,
            documentation: concat!($($doc, "\n"),+),
            options: &[$($option),*],
            rejected_by: [$(Some($crate::RejectedBy::$compiler),)? None][0],
        };
    };
}

impl Rule {
    /// A key's value under `[options.RULE]` in gpulint.toml.
    pub fn option(&self, key: &str) -> Option<String> {
        host::option(self.name, key)
    }

    /// A finding at a fact, with notes on the macros, calls and instantiations that lead there.
    /// `{targets}` in the message stands for the list of its targets.
    pub fn finding(&self, fact: &Fact, message: impl Into<String>) -> Finding {
        let finding = types::Finding {
            rule: self.name.into(),
            severity: self.severity,
            location: fact.location(),
            message: message.into(),
            help: None,
            about: Some(fact.id),
            notes: Vec::new(),
            targets: Vec::new(),
            fixes: Vec::new(),
        };
        Finding(finding, self.rejected_by)
    }
}

#[must_use = "call `report`"]
pub struct Finding(types::Finding, Option<RejectedBy>);

impl Finding {
    /// Points somewhere other than at the whole fact.
    pub fn at(mut self, location: Location) -> Self {
        self.0.location = location;
        self
    }

    /// Lowers the severity from the rule's own.
    pub fn severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    /// The way out.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub fn note(mut self, location: Location, message: impl Into<String>) -> Self {
        self.0.notes.push(types::Note { location, message: message.into() });
        self
    }

    /// Names a target that it holds on. With none, it holds on all. gpulint merges the findings
    /// that differ only in their targets.
    pub fn target(mut self, name: &str) -> Self {
        self.0.targets.push(name.into());
        self
    }

    /// Adds a fix. Several are alternatives, the best first.
    pub fn fix(mut self, fix: impl Into<Option<Fix>>) -> Self {
        self.0.fixes.extend(fix.into());
        self
    }

    pub fn report(self) {
        match self.1 {
            Some(compiler) => host::report_compile_error(&self.0, compiler),
            None => host::report(&self.0),
        }
    }
}

impl Fix {
    /// A fix that keeps what the author meant, which `--fix` applies.
    pub fn safe(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_safe: true, edits: Vec::new() }
    }

    /// A fix that may change results, which takes `--unsafe-fixes`.
    pub fn risky(title: impl Into<String>) -> Self {
        Self { is_safe: false, ..Self::safe(title) }
    }

    /// Each `\n` in `text` becomes the file's own line end.
    pub fn replace(mut self, location: Location, text: impl Into<String>) -> Self {
        self.edits.push(Edit { location, text: text.into() });
        self
    }
}
