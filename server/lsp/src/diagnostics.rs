//! Findings as the protocol's diagnostics.

use crate::addresses::Addresses;
use gpulint_base::{Finding, Location, Origin, Severity};
use gpulint_engine::Checked;
use serde_json::json;
use std::path::Path;
use tower_lsp::lsp_types::{
    CodeDescription, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString,
    Url,
};

/// A finding, and its place in the document that shows it.
#[derive(Clone)]
pub struct Shown {
    pub finding: Finding,
    /// The finding's own location, unless that is in another file.
    pub place: Location,
    pub rule_page: Option<Url>,
}

/// Where in the checked file to show one of its findings. For one that lies in another file, that
/// is the code that it comes from, or else the `#include` that leads there, or else the first line.
pub fn place_in(checked: &Checked, finding: &Finding) -> Location {
    let related = finding.related.iter().map(|related| &related.location);
    let mut places = std::iter::once(&finding.location).chain(related);
    (places.find(|place| place.file.path() == checked.file.path()).cloned())
        .or_else(|| include_leading_to(checked, finding.location.file.path()))
        .unwrap_or_else(|| Location::line(&checked.file, 1))
}

fn include_leading_to(checked: &Checked, header: &Path) -> Option<Location> {
    let mut passes = checked.analyses.iter().flat_map(|analysis| &analysis.passes);
    passes.find_map(|pass| {
        // Includes are listed as they are reached, so a nested one follows the outermost.
        let includes = &pass.source.includes;
        let reached = (includes.iter())
            .position(|include| include.file.as_ref().is_some_and(|file| file.path() == header))?;
        let mut leading = includes[..=reached].iter().rev().map(|include| &include.location);
        leading.find(|it| it.file.path() == checked.file.path()).map(Location::in_host_file)
    })
}

impl Shown {
    pub fn is_elsewhere(&self) -> bool {
        self.place.file.path() != self.finding.location.file.path()
    }

    pub fn diagnostic(&self, addresses: &Addresses) -> Diagnostic {
        let Finding { rule, severity, origin, targets, witness, .. } = &self.finding;
        let mut data = json!({ "source": origin.to_string(), "targets": targets });
        if let Some(witness) = witness {
            data["witness"] = json!(witness);
        }
        Diagnostic {
            range: addresses.range(&self.place),
            severity: Some(match severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Info => DiagnosticSeverity::INFORMATION,
                Severity::Hint => DiagnosticSeverity::HINT,
            }),
            code: Some(NumberOrString::String(rule.clone())),
            code_description: self.rule_page.clone().map(|href| CodeDescription { href }),
            source: Some(match origin {
                Origin::Core => "gpulint".into(),
                _ => format!("gpulint {origin}"),
            }),
            message: self.message(),
            related_information: Some(self.related(addresses)).filter(|all| !all.is_empty()),
            tags: None,
            data: Some(data),
        }
    }

    fn message(&self) -> String {
        let Finding { message, help, targets, location, .. } = &self.finding;
        let mut text = message.clone();
        if self.is_elsewhere() {
            let name = location.file.path().file_name().unwrap_or_default().display();
            text = format!("in {name}:{}: {text}", location.start().line);
        }
        if !targets.iter().all(|target| message.contains(target)) {
            text += &format!(" (on {})", targets.join(", "));
        }
        text + &help.as_ref().map_or(String::new(), |help| format!("\nhelp: {help}"))
    }

    fn related(&self, addresses: &Addresses) -> Vec<DiagnosticRelatedInformation> {
        let own = self.is_elsewhere().then_some((&self.finding.location, "the finding is here"));
        let related = self.finding.related.iter().map(|it| (&it.location, it.message.as_str()));
        let information = |(location, message): (_, &str)| {
            let location = addresses.location(location)?;
            Some(DiagnosticRelatedInformation { location, message: message.to_owned() })
        };
        own.into_iter().chain(related).filter_map(information).collect()
    }
}
