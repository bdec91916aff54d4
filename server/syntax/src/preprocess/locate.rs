//! From the output to the user's text, and back.

use super::source_map::{Chunk, Segment};
use super::token::IN_FILE;
use super::{Expansion, Macro, MacroUse, Preprocessed};
use crate::Span;
use gpulint_base::{Location, SourceFile};
use std::ops::Range;
use std::sync::Arc;

/// Macros reorder tokens, so the ends of a span's text are looked for among this many segments.
const SEGMENTS_AT_EACH_END: usize = 32;

impl Preprocessed {
    /// The user's text for a span. What came from a macro's argument points at the argument, and
    /// what came from its body points at the whole outermost use.
    pub fn locate(&self, span: Span) -> Location {
        let Some((chunk, output)) = self.chunk_for(span.start, span) else {
            let file = self.main.clone().unwrap_or_else(|| SourceFile::new("", ""));
            return Location::new(&file, 0..0);
        };
        let mut range = user_range(chunk, &output);
        if let Some((last, output)) =
            self.chunk_for(span.end.saturating_sub(1).max(span.start), span)
            && !std::ptr::eq(last, chunk)
            && last.file == chunk.file
        {
            range.end = range.end.max(user_range(last, &output).end);
        }
        chunk.location(range)
    }

    /// Where the span's tokens are written side by side, in a file or in one macro's definition,
    /// so that a fix can edit them. `None` where they were pasted, pieced together or predefined.
    pub fn spelling(&self, span: Span) -> Option<Location> {
        let (chunk, output) = self.chunk_for(span.start, span)?;
        let segments = chunk.segments_in(&output);
        let (first, last) = (segments.first()?, segments.last()?);
        let text = chunk.source_of(first.origin).text();
        let are_neighbours = |pair: &[Segment]| {
            let between = text.get(pair[0].written_end as usize..pair[1].written_start as usize);
            between.is_some_and(|between| super::tokens(between).next().is_none())
        };
        let is_whole = output.end <= last.end + 1
            && segments.iter().all(|it| it.origin == first.origin && !it.is_made)
            && segments.windows(2).all(are_neighbours);
        let range = first.written(&output).start..last.written(&output).end;
        match chunk.use_of(first.origin) {
            _ if !is_whole => None,
            Some(used) => used.definition.place(range.start as usize..range.end as usize),
            None => Some(chunk.location(range)),
        }
    }

    /// The macros whose bodies the span's first token came through, the outermost first.
    pub fn expansions(&self, span: Span) -> Vec<Expansion> {
        let mut expansions = Vec::new();
        let Some((chunk, output)) = self.chunk_for(span.start, span) else { return expansions };
        let Some(first) = chunk.segments_in(&output).first() else { return expansions };
        let (mut origin, mut start) = (first.origin, first.written(&output).start);
        while let Some(used) = chunk.use_of(origin) {
            let definition = &used.definition;
            let token = definition.body.iter().map(|it| it.token).find(|it| it.end > start);
            let location =
                token.and_then(|it| definition.place(it.start as usize..it.end as usize));
            expansions.push(Expansion { name: definition.name.clone(), location });
            (origin, start) = (used.parent, used.name_start);
        }
        expansions.reverse();
        expansions
    }

    pub fn expanded_macros(&self) -> impl Iterator<Item = &Macro> {
        self.chunks.iter().flat_map(|(_, chunk)| &chunk.uses).map(|used| &*used.definition)
    }

    /// The macro in whose body the span's first token is written.
    pub fn innermost_macro(&self, span: Span) -> Option<&Macro> {
        let (chunk, output) = self.chunk_for(span.start, span)?;
        Some(&chunk.use_of(chunk.segments_in(&output).first()?.origin)?.definition)
    }

    /// Whether the text at an offset comes from the unit's own file, not a header or a prelude.
    pub fn is_in_main_file(&self, offset: u32) -> bool {
        self.chunk_for(offset, Span::default()).is_some_and(|(chunk, _)| chunk.is_main)
    }

    /// The parts of the output that come from the unit's own file.
    pub fn main_spans(&self) -> impl Iterator<Item = Span> {
        self.chunks.iter().filter(|(_, chunk)| chunk.is_main).filter_map(|(start, chunk)| {
            Some(Span { start: *start, end: start + chunk.segments.last()?.end })
        })
    }

    /// Where a byte of a token that is written in `file`, or the token's end, first stands in the
    /// output. `None` for comments, directives, skipped code and the names of expanded macros.
    pub fn output_offset(&self, file: &SourceFile, offset: usize) -> Option<u32> {
        let offset = offset as u32;
        let written = || self.segments_of(file).filter(|(_, _, it)| it.origin == IN_FILE);
        let (base, _, segment) = written()
            .find(|(_, _, it)| (it.written_start..it.written_end).contains(&offset))
            .or_else(|| written().find(|(_, _, it)| it.written_end == offset))?;
        Some(base + segment.end.min(segment.start + offset - segment.written_start))
    }

    /// As [`Self::output_offset`], else the end of the output of what comes before the offset.
    pub fn output_offset_near(&self, file: &SourceFile, offset: usize) -> Option<u32> {
        self.output_offset(file, offset).or_else(|| {
            let mut near = None;
            for (base, chunk, it) in self.segments_of(file) {
                let start = chunk.user_range(it.origin, it.written_start..it.written_end).start;
                if start as usize >= offset {
                    return near.or(Some(base + it.start));
                }
                near = Some(base + it.end);
            }
            near
        })
    }

    /// The uses of macros whose names are written in the unit's own file, in order.
    pub fn macro_uses(&self) -> Vec<MacroUse> {
        let main = self.chunks.iter().filter(|(_, chunk)| chunk.is_main);
        main.flat_map(|(base, chunk)| written_uses(chunk, *base)).collect()
    }

    fn segments_of(&self, file: &SourceFile) -> impl Iterator<Item = (u32, &Chunk, &Segment)> {
        let chunks = self.chunks.iter().filter(move |(_, chunk)| *chunk.file == *file);
        chunks.flat_map(|(base, chunk)| chunk.segments.iter().map(|it| (*base, &**chunk, it)))
    }

    /// The chunk that holds `offset`, and `span` counted from its start.
    fn chunk_for(&self, offset: u32, span: Span) -> Option<(&Chunk, Range<u32>)> {
        let before = &self.chunks[..self.chunks.partition_point(|(start, _)| *start <= offset)];
        let (start, chunk) = before.iter().rfind(|(_, chunk)| !chunk.segments.is_empty())?;
        Some((chunk, span.start.saturating_sub(*start)..span.end.saturating_sub(*start)))
    }
}

fn user_range(chunk: &Chunk, output: &Range<u32>) -> Range<u32> {
    let segments = chunk.segments_in(output);
    let (head, rest) = segments.split_at(segments.len().min(SEGMENTS_AT_EACH_END));
    let ends = head.iter().chain(rest.iter().rev().take(SEGMENTS_AT_EACH_END));
    ends.map(|segment| chunk.user_range(segment.origin, segment.written(output)))
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        .unwrap_or_default()
}

fn written_uses(chunk: &Chunk, base: u32) -> Vec<MacroUse> {
    let mut uses: Vec<_> = chunk.uses.iter().filter(|used| used.parent == IN_FILE).collect();
    uses.sort_by_key(|used| used.name_start);
    uses.dedup_by_key(|used| used.name_start);
    let start_of =
        |it: &Segment| chunk.user_range(it.origin, it.written_start..it.written_end).start;
    // An outermost use's output follows that of the text before it; an inner one's lies within.
    let (mut outer_first, mut outer_end) = (0, 0);
    let mut found = Vec::with_capacity(uses.len());
    for used in uses {
        if used.range.start >= outer_end {
            let rest = &chunk.segments[outer_first..];
            outer_first += rest.iter().take_while(|it| start_of(it) < used.range.start).count();
            outer_end = used.range.end;
        }
        let rest = &chunk.segments[outer_first..];
        let is_inside = |it: &&Segment| used.range.contains(&start_of(it));
        let outer = rest.iter().take_while(|it| start_of(it) < outer_end);
        let mut own = outer.skip_while(|it| !is_inside(it)).take_while(is_inside);
        let span = match own.next() {
            Some(first) => Span { start: first.start, end: own.last().unwrap_or(first).end },
            None => {
                let at = chunk.segments[..outer_first].last().map_or(0, |before| before.end);
                Span { start: at, end: at }
            }
        };
        let name_end = used.name_start + used.definition.name.len() as u32;
        found.push(MacroUse {
            definition: Arc::clone(&used.definition),
            name: chunk.location(used.name_start..name_end),
            location: chunk.location(used.range.clone()),
            span: span.shifted(base),
        });
    }
    found
}
