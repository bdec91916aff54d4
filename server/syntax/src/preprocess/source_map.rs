//! Where each stretch of the output was written, and which macros it came through.

use super::macros::Macro;
use super::token::{IN_FILE, Origin, Token};
use gpulint_base::{Location, SourceFile};
use std::ops::Range;
use std::sync::Arc;

/// What one file put out between two includes. Offsets in the output count from its start, so
/// every unit that includes a header can share its chunks.
#[derive(Debug)]
pub(super) struct Chunk {
    pub file: Arc<SourceFile>,
    pub is_main: bool,
    pub segments: Vec<Segment>,
    pub uses: Vec<Use>,
}

/// Tokens that stand in the output byte for byte as they are written, or one made token.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub start: u32,
    pub end: u32,
    pub written_start: u32,
    pub written_end: u32,
    pub origin: Origin,
    pub is_made: bool,
}

/// One use of a macro.
#[derive(Debug)]
pub(super) struct Use {
    pub definition: Arc<Macro>,
    /// Where its name came from, and where in that text it is written.
    pub parent: Origin,
    pub name_start: u32,
    /// The outermost use, in the chunk's file.
    pub range: Range<u32>,
}

impl Segment {
    pub fn new(token: &Token, output: Range<u32>) -> Self {
        Self {
            start: output.start,
            end: output.end,
            written_start: token.start,
            written_end: token.end,
            origin: token.origin,
            is_made: token.made.is_some(),
        }
    }

    /// Where the part of it that lies in `output` is written.
    pub fn written(&self, output: &Range<u32>) -> Range<u32> {
        if self.is_made {
            return self.written_start..self.written_end;
        }
        let moved = |at: u32| at.clamp(self.start, self.end) - self.start + self.written_start;
        moved(output.start)..moved(output.end)
    }
}

impl Chunk {
    pub fn new(file: &Arc<SourceFile>, is_main: bool) -> Self {
        Self { file: Arc::clone(file), is_main, segments: Vec::new(), uses: Vec::new() }
    }

    /// Leaves it empty. `None` where it held nothing.
    pub fn take(&mut self) -> Option<Self> {
        if self.segments.is_empty() && self.uses.is_empty() {
            return None;
        }
        self.segments.shrink_to_fit();
        self.uses.shrink_to_fit();
        Some(std::mem::replace(self, Self::new(&self.file, self.is_main)))
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.segments) + size_of_val(&*self.uses)
    }

    pub fn use_of(&self, origin: Origin) -> Option<&Use> {
        if origin == IN_FILE { None } else { Some(&self.uses[origin as usize - 1]) }
    }

    /// The text that tokens of this origin are written in.
    pub fn source_of(&self, origin: Origin) -> &SourceFile {
        match self.use_of(origin) {
            Some(used) => &used.definition.file,
            None => &self.file,
        }
    }

    /// `close` ends its arguments.
    pub fn add_use(
        &mut self,
        definition: &Arc<Macro>,
        name: &Token,
        close: Option<&Token>,
    ) -> Origin {
        let mut range = self.user_range(name.origin, name.start..name.end);
        if let Some(close) = close {
            let close = self.user_range(close.origin, close.start..close.end);
            range = range.start.min(close.start)..range.end.max(close.end);
        }
        let definition = Arc::clone(definition);
        self.uses.push(Use { definition, parent: name.origin, name_start: name.start, range });
        self.uses.len() as Origin
    }

    /// What stands in the chunk's file for text that is written at `written`.
    pub fn user_range(&self, origin: Origin, written: Range<u32>) -> Range<u32> {
        self.use_of(origin).map_or(written, |used| used.range.clone())
    }

    pub fn location(&self, range: Range<u32>) -> Location {
        Location::new(&self.file, range.start as usize..range.end as usize)
    }

    /// The segments that overlap `output`, or the nearest one where none does.
    pub fn segments_in(&self, output: &Range<u32>) -> &[Segment] {
        let first = self.segments.partition_point(|segment| segment.end <= output.start);
        let first = first.min(self.segments.len().saturating_sub(1));
        let end = self.segments.partition_point(|segment| segment.start < output.end);
        self.segments.get(first..end.max(first + 1)).unwrap_or_default()
    }
}
