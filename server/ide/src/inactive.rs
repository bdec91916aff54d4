//! The code that no build reads.

use crate::cursor::reads;
use gpulint_analysis::Analysis;
use gpulint_base::{Location, SourceFile};
use std::ops::Range;
use std::sync::Arc;

/// What every pass of every unit that reads the file leaves out.
pub fn inactive_ranges(analyses: &[Arc<Analysis>], file: &Arc<SourceFile>) -> Vec<Location> {
    let embedded = analyses.iter().map(|it| &it.unit.file);
    let embedded = embedded.filter(|it| it.embedding().is_some_and(|it| it.host() == file));
    let mut found = Vec::new();
    for file in std::iter::once(file).chain(embedded) {
        let passes = analyses.iter().filter(|it| reads(it, file)).flat_map(|it| &it.passes);
        let skipped = passes.map(|pass| {
            // A header that is included twice may be read once and skipped once.
            let is_unread =
                |at: &&Location| pass.source.output_offset(file, at.range.start).is_none();
            let own =
                pass.source.skipped.iter().map(|it| &it.location).filter(|it| it.file == *file);
            let is_header = !pass.source.includes.iter().all(|it| it.file.as_ref() != Some(file));
            let mut ranges: Vec<_> =
                own.filter(|it| !is_header || is_unread(it)).map(|it| it.range.clone()).collect();
            ranges.sort_by_key(|range| range.start);
            ranges
        });
        let common = skipped.reduce(|a, b| intersection(&a, &b)).unwrap_or_default();
        found.extend(common.into_iter().map(|range| Location::new(file, range)));
    }
    crate::navigation::in_order(found)
}

fn intersection(mut a: &[Range<usize>], mut b: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut common = Vec::new();
    while let ([x, after_x @ ..], [y, after_y @ ..]) = (a, b) {
        common.extend(Some(x.start.max(y.start)..x.end.min(y.end)).filter(|it| !it.is_empty()));
        if x.end < y.end {
            a = after_x;
        } else {
            b = after_y;
        }
    }
    common
}
