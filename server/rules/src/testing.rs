//! Runs the rules on snippets whose expected findings are marked in place, between `«` and `»`.

use super::{Neighbourhood, Neighbours};
use gpulint_analysis::{Analysis, Analyzer};
use gpulint_base::{Finding, Fix, Language, MemorySources, RuleInfo, Target, Unit};
use std::collections::BTreeSet;
use std::sync::Arc;

pub struct Snippet {
    marked: String,
    unit: Unit,
    sources: MemorySources,
    targets: Vec<Arc<Target>>,
    neighbours: Vec<Arc<Analysis>>,
}

pub fn opencl(marked: &str) -> Snippet {
    Snippet::new("/project/main.cl", Language::OpenCl, marked)
}

pub fn cuda(marked: &str) -> Snippet {
    Snippet::new("/project/main.cu", Language::Cuda, marked)
}

pub fn sycl(marked: &str) -> Snippet {
    Snippet::new("/project/main.cpp", Language::Sycl, marked)
}

/// Host code, and the one program that it builds.
pub fn opencl_host(marked: &str, program: &str) -> Snippet {
    Snippet::new("/project/host.cpp", Language::OpenClHost, marked).with_neighbour(&opencl(program))
}

impl Neighbours for Snippet {
    fn programs(&self) -> Neighbourhood {
        Neighbourhood { analyses: self.neighbours.clone(), is_complete: true }
    }

    fn hosts(&self) -> Vec<Arc<Analysis>> {
        self.neighbours.clone()
    }

    fn callers(&self, _: &[&str]) -> Neighbourhood {
        self.programs()
    }

    fn definers(&self, _: &str) -> Vec<Arc<Analysis>> {
        self.neighbours.clone()
    }

    fn linked(&self, _: &[&str]) -> Neighbourhood {
        self.programs()
    }
}

impl Snippet {
    pub fn new(path: &str, language: Language, marked: &str) -> Self {
        let mut sources = MemorySources::default();
        let file = sources.add(path, marked.replace(['«', '»'], ""));
        Self {
            marked: marked.into(),
            unit: Unit::new(file, language),
            sources,
            targets: Vec::new(),
            neighbours: Vec::new(),
        }
    }

    pub fn with_header(mut self, name: &str, text: &str) -> Self {
        self.sources.add(format!("/project/{name}"), text);
        self
    }

    pub fn with_neighbour(mut self, other: &Self) -> Self {
        self.neighbours.push(Arc::new(other.analysis()));
        self
    }

    pub fn with_target(mut self, target: Target) -> Self {
        self.unit.targets.push(target.name.clone());
        self.targets.push(Arc::new(target));
        self
    }

    pub fn with_unit(mut self, change: impl FnOnce(&mut Unit)) -> Self {
        change(&mut self.unit);
        self
    }

    pub fn analysis(&self) -> Analysis {
        let analysis =
            Analyzer::default().analyse(&self.unit, &self.targets, &self.sources).unwrap();
        let damaged =
            analysis.passes.iter().flat_map(|pass| &pass.model.functions).find(|it| it.is_damaged);
        let is_meant = self.marked.contains("/* does not parse */");
        assert!(damaged.is_some() == is_meant, "the snippet does not parse:\n{}", self.marked);
        analysis
    }

    pub fn findings(&self, rule: &RuleInfo) -> Vec<Finding> {
        super::check(&self.analysis(), self, &Default::default(), &|_| true)
            .findings
            .into_iter()
            .filter(|it| it.rule == rule.name)
            .collect()
    }

    /// Asserts that the rule reports the marked ranges and no others, and returns its findings.
    #[track_caller]
    pub fn check(&self, rule: &RuleInfo) -> Vec<Finding> {
        let findings = self.findings(rule);
        let mut marks = BTreeSet::new();
        for finding in &findings {
            assert_eq!(finding.location.file, self.unit.file, "{finding:#?}");
            marks.extend([(finding.location.range.start, '«'), (finding.location.range.end, '»')]);
        }
        let mut reported = self.unit.file.text().to_owned();
        marks.into_iter().rev().for_each(|(offset, mark)| reported.insert(offset, mark));
        let messages: Vec<_> = findings.iter().map(|finding| &finding.message).collect();
        assert!(
            reported == self.marked,
            "expected:\n{}\nreported:\n{reported}\n{messages:#?}",
            self.marked
        );
        findings
    }

    /// Applies the first finding's first fix, asserts that the rule then reports less, and returns
    /// the new text.
    #[track_caller]
    pub fn fix(mut self, rule: &RuleInfo) -> String {
        let before = self.check(rule);
        let Fix { mut edits, .. } =
            before[0].fixes.first().expect("the finding has no fix").clone();
        edits.sort_by_key(|edit| std::cmp::Reverse(edit.location.range.start));
        let mut text = self.unit.file.text().to_owned();
        for edit in edits {
            assert_eq!(edit.location.file, self.unit.file);
            text.replace_range(edit.location.range, &edit.text);
        }
        self.unit.file = self.sources.add(self.unit.file.path(), text.as_str());
        assert!(self.findings(rule).len() < before.len(), "the fix did not help:\n{text}");
        text
    }
}
