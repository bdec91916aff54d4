//! Findings for a person, with excerpts of the source.

use super::report::Report;
use super::summary::{count, some_of};
use super::terminal::{BOLD, printable, printable_lines, severity_style};
use annotate_snippets::{
    Annotation, AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet,
};
use gpulint_base::{Finding, Location, Safety, Severity, SourceFile};
use gpulint_compilers::rules::COMPILE_SKIPPED;
use std::collections::{BTreeMap, HashMap};

/// How many findings of one rule in one file get an excerpt. The others get a line together.
const MAX_EXCERPTS: usize = 10;
/// A longer line is generated, and showing it helps nobody.
const MAX_LINE_BYTES: usize = 4096;

pub fn render(report: &Report) -> String {
    let findings = report.conclusion.findings.iter();
    let (skips, findings): (Vec<_>, Vec<_>) =
        findings.partition(|it| it.rule == COMPILE_SKIPPED.name);
    let files = findings.chunk_by(|a, b| a.location.file.path() == b.location.file.path());
    files.map(|findings| file(report, findings)).chain([skipped(report, &skips)]).collect()
}

fn file(report: &Report, findings: &[&Finding]) -> String {
    let mut text = String::new();
    let mut shown = HashMap::<_, usize>::new();
    let mut folded = BTreeMap::<_, Vec<_>>::new();
    for finding in findings {
        let key = (&finding.rule, finding.severity);
        let repeats = shown.entry(key).or_default();
        *repeats += 1;
        if *repeats <= MAX_EXCERPTS {
            text += &excerpt(report, finding);
        } else {
            folded.entry(key).or_default().push(finding.location.start().line);
        }
    }
    for ((rule, severity), mut lines) in folded {
        let (more, name) = (lines.len(), report.file_of(&findings[0].location));
        lines.dedup();
        let noun = if lines.len() == 1 { "line" } else { "lines" };
        let lines = some_of(lines.iter().map(u32::to_string), 20);
        let message = printable(&format!("{more} more in {name}, on {noun} {lines}"));
        let style = severity_style(severity);
        text += &format!("{style}{severity}[{rule}]{style:#}{BOLD}: {message}{BOLD:#}\n\n");
    }
    text
}

/// One missing compiler skips many files, and is told once.
fn skipped(report: &Report, notes: &[&Finding]) -> String {
    let mut reasons = BTreeMap::<_, Vec<&Finding>>::new();
    for note in notes {
        reasons.entry((&note.message, &note.help)).or_default().push(note);
    }
    let tell = |notes: Vec<&Finding>| {
        let mut files: Vec<_> = notes.iter().map(|note| report.file_of(&note.location)).collect();
        files.dedup();
        let list = format!("{}: {}", count(files.len(), "file"), some_of(files.into_iter(), 3));
        let list = Level::NOTE.no_name().message(printable(&list));
        draw(heading(notes[0]).element(list).elements(advice(notes[0])))
    };
    reasons.into_values().map(tell).collect()
}

fn excerpt(report: &Report, finding: &Finding) -> String {
    let mut files = vec![vec![Mark { location: &finding.location, label: None }]];
    for related in &finding.related {
        let mark = Mark { location: &related.location, label: Some(&related.message) };
        match files.iter_mut().find(|marks| marks[0].location.file == related.location.file) {
            Some(marks) => marks.push(mark),
            None => files.push(vec![mark]),
        }
    }
    let sources = files.iter().map(|marks| source(report, marks));
    draw(heading(finding).elements(sources).elements(advice(finding)))
}

fn heading(finding: &Finding) -> Group<'_> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
        Severity::Hint => Level::INFO.with_name("hint"),
    };
    let title = level.primary_title(printable_lines(&finding.message));
    Group::with_title(title.id(printable(&finding.rule)))
}

fn advice(finding: &Finding) -> impl Iterator<Item = Element<'_>> {
    let unnamed = finding.targets.iter().any(|target| !finding.message.contains(target));
    let targets = unnamed.then(|| ("targets", finding.targets.join(", ")));
    let compiler = match &finding.origin {
        gpulint_base::Origin::Compiler(name) if finding.severity >= Severity::Warning => {
            Some(("compiler", name.clone()))
        }
        _ => None,
    };
    let help = finding.help.clone().map(|help| ("help", help));
    let fix = finding.fixes.first().map(|fix| {
        (if fix.safety == Safety::Safe { "fix" } else { "unsafe fix" }, fix.title.clone())
    });
    let notes = [compiler, targets, help, fix].into_iter().flatten();
    notes.map(|(name, text)| Level::HELP.with_name(name).message(printable_lines(&text)).into())
}

fn draw(group: Group) -> String {
    Renderer::styled().render(&[group]) + "\n\n"
}

/// A place to underline. The finding's own has no label.
struct Mark<'a> {
    location: &'a Location,
    label: Option<&'a str>,
}

impl Mark<'_> {
    fn line(&self) -> u32 {
        self.location.file.line_of(self.location.range.start)
    }

    /// The mark on its first line, which starts at `offset` in the printable excerpt.
    fn annotation(&self, offset: usize) -> Annotation<'static> {
        let Location { file, range } = self.location;
        let line = file.line_range(self.line());
        let shown =
            |at: usize| offset + printable(&file.text()[line.start..at.min(line.end)]).len();
        let kind =
            if self.label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
        kind.span(shown(range.start)..shown(range.end)).label(self.label.map(printable))
    }
}

/// The marked lines of one file.
fn source(report: &Report, marks: &[Mark]) -> Element<'static> {
    let (file, path) = (&marks[0].location.file, printable(&report.file_of(marks[0].location)));
    let lines: Vec<_> = marks.iter().map(Mark::line).collect();
    if file.text().trim_start().is_empty()
        || lines.iter().any(|&n| file.line_range(n).len() > MAX_LINE_BYTES)
    {
        let start = marks[0].location.start();
        return Origin::path(path)
            .line(start.line as usize)
            .char_column(start.column as usize)
            .into();
    }
    let (text, first, starts) = sparse_text(file, &lines);
    let annotations =
        marks.iter().map(|mark| mark.annotation(starts[(mark.line() - first) as usize]));
    Snippet::source(text).path(path).line_start(first as usize).annotations(annotations).into()
}

/// The text from the first of `lines` to the last, that first line's number, and where each line
/// starts. The lines that the renderer will fold away are left empty.
fn sparse_text(file: &SourceFile, lines: &[u32]) -> (String, u32, Vec<usize>) {
    let first = lines.iter().copied().min().unwrap_or(1);
    let (mut text, mut starts) = (String::new(), Vec::new());
    for line in first..=lines.iter().copied().max().unwrap_or(1) {
        starts.push(text.len());
        if lines.iter().any(|marked| marked.abs_diff(line) <= 1) {
            text += &printable(file.line_text(line));
        }
        text.push('\n');
    }
    (text, first, starts)
}
