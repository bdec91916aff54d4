//! The fix that puts a barrier between two accesses.

use super::traced::Traced;
use gpulint_base::{Fix, Language, Location, Safety};
use gpulint_flow::kernel::{Binding, Conflict, Fault, Kernel, Shown};
use gpulint_flow::launch::Reach;
use gpulint_flow::trace::{Site, SiteId, SiteKind};
use gpulint_model::Span;
use gpulint_syntax::preprocess::token_ranges;

pub fn insert(traced: &Traced, shown: &Shown, conflict: &Conflict) -> Option<Fix> {
    let site = statement_between(traced, &shown.fault, conflict)?;
    let SiteKind::Statement { condition, .. } = site.kind else { return None };
    // Another caller of a helper may be under a condition.
    (site.function == traced.function && traced.kernel.is_uniform(condition)).then_some(())?;
    let (context, safety) = (traced.context, safety(traced, &shown.fault, site.span)?);
    let barrier = match context.model.language {
        Language::Cuda | Language::Hip => "__syncthreads();".to_owned(),
        Language::OpenCl => "barrier(CLK_LOCAL_MEM_FENCE);".to_owned(),
        Language::Sycl | Language::OpenClHost => {
            let parameters =
                context.model[site.function].parameters.iter().map(|&it| &context.model[it]);
            let mut items = parameters
                .filter(|it| it.ty.library_name() == Some("sycl::nd_item") && !it.name.is_empty());
            format!("{}.barrier();", items.next()?.name)
        }
    };
    let (at, text) = insertion(traced, site.span, &barrier)?;
    Some(Fix::new("Insert a barrier", safety, at, &text))
}

/// The outermost statement that holds the second access and comes after the first.
fn statement_between<'a>(
    traced: &Traced<'a, '_>,
    fault: &Fault,
    conflict: &Conflict,
) -> Option<&'a Site> {
    let trace = traced.trace;
    let [of_first, of_second] =
        [conflict.earlier, fault.event].map(|event| trace.sites(event).collect::<Vec<_>>());
    let is_between = |id: &&SiteId| match (trace[**id].kind, conflict.across) {
        (SiteKind::Statement { within, .. }, Some(_)) => within == conflict.across,
        (SiteKind::Statement { .. }, None) => !of_first.contains(id),
        (SiteKind::Call(_), _) => false,
    };
    of_second.iter().rev().find(is_between).map(|&id| &trace[id])
}

/// Checks the kernel again with the barrier in it. `None` where that does not mend the race, or
/// adds a fault. It is safe only where nothing was left unchecked.
fn safety(traced: &Traced, race: &Fault, statement: Span) -> Option<Safety> {
    let places = |kernel: &Kernel, fault: &Fault| {
        (
            std::mem::discriminant(&fault.kind),
            fault.events().map(|it| kernel.trace[it].span).collect::<Vec<_>>(),
        )
    };
    let fixed = Kernel::new(traced.program, traced.function, Some(statement));
    let before = traced.kernel.verdicts(traced.binding, traced.memo);
    let after = fixed.verdicts(&Binding::new(&fixed, traced.launch, Reach::Whole), traced.memo);
    let others: Vec<_> = before
        .faults
        .iter()
        .map(|it| places(traced.kernel, &it.fault))
        .filter(|it| *it != places(traced.kernel, race))
        .collect();
    // A race that the first one hid may come to light, and is none of the barrier's making.
    let is_older = |it: &Shown| {
        others.contains(&places(&fixed, &it.fault))
            || it.fault.earlier().is_some()
                && places(&fixed, &it.fault) != places(traced.kernel, race)
    };
    // Another instance of a template may take other branches.
    let is_only_form = traced.context.model[traced.function].template_arguments.is_empty()
        || traced.trace.sites.iter().any(|it| {
            it.span == statement && matches!(it.kind, SiteKind::Statement { condition: None, .. })
        });
    after.faults.iter().all(is_older).then_some(if after.doubts.is_empty() && is_only_form {
        Safety::Safe
    } else {
        Safety::Unsafe
    })
}

/// A pragma has to stay next to its loop, however it is spelled and whatever is around it. So the
/// barrier goes above all that stands between the statement and the one before.
fn insertion(traced: &Traced, span: Span, barrier: &str) -> Option<(Location, String)> {
    let (source, statement) = (traced.context.source, traced.context.locate(span));
    let first = source.spelling(Span { end: span.start + 1, ..span })?;
    (first.file == statement.file && first.range.start == statement.range.start).then_some(())?;
    let last_before = source.text[..span.start as usize].trim_end().len() as u32;
    let before = source.locate(Span { start: last_before.checked_sub(1)?, end: last_before });
    let file = &statement.file;
    let gap = file
        .text()
        .get(before.range.end..statement.range.start)
        .filter(|_| before.file == *file)?;
    let tokens: Vec<_> =
        token_ranges(gap).map(|it| (before.range.end + it.start, &gap[it])).collect();
    // From the statement upwards, the last place that is under the same conditionals as it is.
    let (mut depth, mut at) = (0, statement.range.start);
    for (index, &(offset, token)) in tokens.iter().enumerate().rev() {
        let is_first_on_line =
            index == 0 || file.line_of(tokens[index - 1].0) < file.line_of(offset);
        match (token, tokens.get(index + 1).map(|it| it.1)) {
            ("#", Some("endif")) => depth += 1,
            ("#", Some("if" | "ifdef" | "ifndef" | "else" | "elif")) if depth == 0 => break,
            ("#", Some("if" | "ifdef" | "ifndef")) => depth -= 1,
            _ => {}
        }
        let is_continued = file.line_of(offset) > 1
            && file.line_text(file.line_of(offset) - 1).trim_end().ends_with('\\');
        if depth == 0 && is_first_on_line && !is_continued {
            at = offset;
        }
    }
    let is_left_behind = |it: &gpulint_syntax::preprocess::Pragma| {
        (last_before..=span.start).contains(&it.offset)
            && it.location.file == *file
            && (before.range.end..at).contains(&it.location.range.start)
    };
    (!source.pragmas.iter().any(is_left_behind)).then_some(())?;
    let line_start = file.line_range(file.line_of(at)).start;
    let indentation = statement.indentation();
    Some(match file.text()[line_start..at].trim().is_empty() {
        true => (Location::new(file, line_start..line_start), format!("{indentation}{barrier}\n")),
        false => (Location::new(file, at..at), format!("{barrier} ")),
    })
}
