//! How each kernel fares on each target, in a few words: `sm_80: 40 registers, 75% occupancy`.

use super::figures::{Detail, figures};
use super::launches::launches;
use crate::session::View;
use gpulint_base::{Finding, Language, Location, Severity, Unchecked};
use gpulint_compilers::{KernelResources, Outcome, Status};
use gpulint_ide::escaped;
use tower_lsp::lsp_types::{CodeLens, Command, InlayHint, InlayHintLabel, Range};

const MAX_LAUNCHES: usize = 8;

struct Kernel {
    qualified_name: String,
    language: Language,
    name: Location,
    whole: Location,
}

pub fn lenses(view: &View) -> Option<Vec<CodeLens>> {
    let lens = |(name, title): (Location, String)| CodeLens {
        range: view.workspace.addresses.range(&name),
        command: Some(Command { title, ..Default::default() }),
        data: None,
    };
    Some(summaries(view).into_iter().map(lens).collect())
}

pub fn hints(view: &View, range: Range) -> Option<Vec<InlayHint>> {
    let hint = |(name, title): (Location, String)| {
        let line_end = name.file.line_range(name.start().line).end;
        InlayHint {
            position: view.workspace.client_support.encoding.position(&name.file, line_end),
            label: InlayHintLabel::String(title),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            tooltip: None,
            data: None,
        }
    };
    let is_asked_for =
        |it: &InlayHint| (range.start.line..=range.end.line).contains(&it.position.line);
    Some(summaries(view).into_iter().map(hint).filter(is_asked_for).collect())
}

/// In Markdown, a kernel's result on each target, its launches and preconditions, and what was not checked.
pub fn details(view: &View, name: &Location) -> Option<String> {
    let kernel = kernels(view).find(|kernel| {
        kernel.name.file == name.file && kernel.name.range.contains(&name.range.start)
    })?;
    let row = |(target, verdict): (String, _)| format!("| {} | {verdict} |\n", plain(&target));
    let rows: String = verdicts(view, &kernel, Detail::Full).into_iter().map(row).collect();
    let table = (!rows.is_empty()).then(|| format!("| Target | Result |\n|:--|:--|\n{rows}\n"));
    let reasons = reasons(view, &kernel).map(|it| format!("- {}\n", it)).collect::<String>();
    let is_fault = |it: &&Finding| it.severity >= Severity::Warning && lies_in(it, &kernel);
    let faults = view.shown.iter().map(|it| &it.finding).filter(is_fault).count();
    let coverage = match faults {
        _ if !reasons.is_empty() => "Not fully checked:\n".to_owned(),
        0 => "Fully checked.".to_owned(),
        1 => "Fully checked, with 1 finding.".to_owned(),
        _ => format!("Fully checked, with {faults} findings."),
    };
    Some(
        table.unwrap_or_default()
            + &launch_list(view, &kernel)
            + &preconditions(view, &kernel)
            + &coverage
            + &reasons,
    )
}

fn launch_list(view: &View, kernel: &Kernel) -> String {
    let launches = launches(view, &kernel.name);
    let item = |(at, sizes): &(Location, String)| format!("- {sizes} ({})\n", link(view, at));
    let list: String = launches.iter().take(MAX_LAUNCHES).map(item).collect();
    match launches.len() {
        0 => "No launch was found.\n\n".into(),
        1..=MAX_LAUNCHES => format!("Launches:\n{list}\n"),
        count => format!("Launches:\n{list}- {} more\n\n", count - MAX_LAUNCHES),
    }
}

/// The values that a kernel's callers have to avoid: one example for each place.
fn preconditions(view: &View, kernel: &Kernel) -> String {
    let own =
        view.checked.preconditions.iter().filter(|it| it.kernel.in_host_file() == kernel.name);
    let mut lines: Vec<_> =
        own.map(|it| (link(view, &it.location.in_host_file()), &it.message)).collect();
    lines.sort();
    lines.dedup_by(|a, b| a.0 == b.0);
    let list: String = lines.iter().map(|(place, text)| format!("- {text} ({place})\n")).collect();
    if list.is_empty() {
        list
    } else {
        format!("Preconditions (it fails if a caller passes these):\n{list}\n")
    }
}

/// An underscore inside a name is no markup, and some editors would show its backslash.
fn plain(name: &str) -> String {
    escaped(name).replace("\\_", "_")
}

fn link(view: &View, location: &Location) -> String {
    let (path, line) = (location.file.path(), location.start().line);
    let name = plain(&path.file_name().unwrap_or_default().to_string_lossy());
    match view.workspace.addresses.uri(path) {
        Some(uri) => format!("[{name}:{line}](<{uri}#L{line}>)"),
        None => format!("{name}:{line}"),
    }
}

/// Why a kernel was not fully checked, each with the obstacle's place.
fn reasons(view: &View, kernel: &Kernel) -> impl Iterator<Item = String> {
    let unchecked = view.conclusion().unchecked_kernels.iter();
    let own =
        unchecked.filter(|it| it.kernel.as_ref().is_some_and(|it| it.location == kernel.name));
    own.map(|Unchecked { location, reason, .. }| format!("{reason} ({})", link(view, location)))
}

fn summaries(view: &View) -> Vec<(Location, String)> {
    let mut written: Vec<_> =
        kernels(view).filter(|it| it.name.file == view.checked.file).collect();
    written.sort_by_key(|kernel| kernel.name.range.start);
    written.dedup_by_key(|kernel| kernel.name.range.start);
    let mut summaries = Vec::new();
    for kernel in written.iter().filter(|_| view.workspace.settings.kernel_summaries) {
        // Targets that fare alike share a summary.
        let mut groups: Vec<(Vec<String>, String)> = Vec::new();
        for (target, verdict) in verdicts(view, kernel, Detail::Brief) {
            match groups.iter_mut().find(|group| group.1 == verdict) {
                Some((targets, _)) => targets.push(target),
                None => groups.push((vec![target], verdict)),
            }
        }
        let title = |(targets, verdict): (Vec<_>, _)| format!("{}: {verdict}", targets.join(", "));
        summaries.extend(groups.into_iter().map(|group| (kernel.name.clone(), title(group))));
    }
    for unchecked in
        unchecked(view).into_iter().filter(|_| view.workspace.settings.kernel_summaries)
    {
        let place = unchecked.kernel.as_ref().map_or(&unchecked.location, |it| &it.location);
        if place.file == view.checked.file {
            summaries.push((place.clone(), format!("not fully checked: {}", unchecked.reason)));
        }
    }
    summaries
}

/// The first reason for each kernel, and the kernels in strings that were not read.
fn unchecked(view: &View) -> Vec<&Unchecked> {
    let mut kernels: Vec<_> = view.conclusion().unchecked_kernels.iter().collect();
    kernels.dedup_by(|a, b| a.kernel == b.kernel);
    kernels.into_iter().chain(&view.conclusion().unread).collect()
}

/// A kernel comes once for each pass and each instantiation.
fn kernels(view: &View) -> impl Iterator<Item = Kernel> {
    let passes = view.analyses.iter().flat_map(|analysis| &analysis.passes);
    passes.flat_map(|pass| {
        pass.model.kernels().map(|(_, kernel)| Kernel {
            qualified_name: kernel.qualified_name.to_string(),
            language: pass.model.language,
            name: pass.source.locate(kernel.name_span).in_host_file(),
            whole: pass.source.locate(kernel.span).in_host_file(),
        })
    })
}

/// For each target, or where none is named, for each compiler that gave a verdict.
fn verdicts(view: &View, kernel: &Kernel, detail: Detail) -> Vec<(String, String)> {
    let outcomes = view.last_compiled.as_ref().map_or(&[][..], |compiled| &compiled.outcomes);
    let verdict = |name: &str, is_its: &dyn Fn(&Outcome) -> bool| {
        let outcomes: Vec<_> = outcomes.iter().filter(|outcome| is_its(outcome)).collect();
        (name.to_owned(), verdict(view, kernel, name, &outcomes, detail))
    };
    let named = (view.checked.targets.iter())
        .map(|target| verdict(&target.name, &|it| it.target.as_ref() == Some(&target.name)));
    let unnamed =
        (outcomes.iter().filter(|it| it.target.is_none() && it.status != Status::Skipped))
            .map(|outcome| verdict(outcome.compiler.name(), &|it| it.compiler == outcome.compiler));
    let mut verdicts: Vec<_> = named.chain(unnamed).collect();
    verdicts.dedup();
    verdicts
}

fn verdict(
    view: &View,
    kernel: &Kernel,
    target: &str,
    outcomes: &[&Outcome],
    detail: Detail,
) -> String {
    // What a baseline accepts still does not build.
    let findings = view.shown.iter().map(|shown| &shown.finding).chain(&view.conclusion().accepted);
    let errors = findings.filter(|finding| is_error_in(finding, kernel, target)).count();
    let has = |status| outcomes.iter().any(|outcome| outcome.status == status);
    let all_resources = outcomes.iter().flat_map(|outcome| &outcome.resources);
    let resources: Vec<_> = all_resources.filter(|it| belongs_to(it, kernel)).collect();
    let mut figures = figures(&resources, kernel.language, detail).join(", ");
    let lowest =
        resources.iter().filter_map(|it| it.occupancy.as_ref()).min_by_key(|it| it.percent);
    if let Some(advice) =
        lowest.and_then(|it| it.advice.as_ref()).filter(|_| detail == Detail::Full)
    {
        figures += &format!("; it would reach {advice}");
    }
    match errors {
        1 => "1 error".into(),
        2.. => format!("{errors} errors"),
        _ if has(Status::Failed) => "the file does not build".into(),
        _ if !figures.is_empty() => figures,
        _ if has(Status::PassedWithGuesses) => "builds with guessed flags".into(),
        _ if has(Status::Passed) => "builds".into(),
        _ => "not compiled".into(),
    }
}

fn is_error_in(finding: &Finding, kernel: &Kernel, target: &str) -> bool {
    finding.severity == Severity::Error
        && (finding.targets.is_empty() || finding.targets.iter().any(|it| it == target))
        && lies_in(finding, kernel)
}

fn lies_in(finding: &Finding, Kernel { whole, .. }: &Kernel) -> bool {
    let mut places = finding.related.iter().map(|it| &it.location).chain([&finding.location]);
    places.any(|it| it.file == whole.file && whole.range.contains(&it.range.start))
}

fn belongs_to(resources: &KernelResources, kernel: &Kernel) -> bool {
    match resources.location.as_ref().filter(|it| it.file == kernel.name.file) {
        Some(location) => location.start().line == kernel.name.start().line,
        // They come from an earlier text, whose places mean nothing in this one.
        None => resources.kernel.split('<').next() == Some(&kernel.qualified_name),
    }
}
