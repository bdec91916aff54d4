//! What gpulint knows of the code or the build under check.

use crate::contract::host;
use crate::{Fact, Location};

/// The facts of a kind that have one of the names, in the order in which they are written. A name
/// may start or end with `*`. With no names, all of the kind.
///
/// Code has `kernel`, `function`, `variable`, `type`, `call`, `project-call`, `launch`,
/// `attribute`, `asm`, `operator`, `literal`, `field`, `geometry`, `library-name`, `conditional`,
/// `include`, `pragma` and more. A build has `build`, `architecture`, `flag` and `library`.
pub fn find(kind: &str, names: &[&str]) -> Vec<Fact> {
    host::find(kind, &names.iter().map(|&name| name.into()).collect::<Vec<_>>())
}

/// The captures of each match of a tree-sitter query on the preprocessed code. A capture's `name`
/// is the one that the query gives it. A query that is wrong stops the plugin.
pub fn query(source: &str) -> Vec<Vec<Fact>> {
    host::query(source).unwrap_or_else(|problem| crate::fail(&problem))
}

impl Fact {
    /// Whether it has a tag, such as `device`, `host`, `live` or `uncertain`.
    pub fn is(&self, tag: &str) -> bool {
        self.tags.split(' ').any(|own| own == tag)
    }

    /// Whether a device compiler certainly checks it.
    pub fn is_device_code(&self) -> bool {
        self.is("device") && !self.is("uncertain")
    }

    /// Its `argument`s, `operand`s, `parameter`s, `use`s and so on.
    pub fn all(&self, relation: &str) -> Vec<Fact> {
        host::related(self.id, relation)
    }

    /// Its `function`, `object`, `parent`, `declaration` and so on.
    pub fn get(&self, relation: &str) -> Option<Fact> {
        self.nth(relation, 0)
    }

    pub fn nth(&self, relation: &str, index: usize) -> Option<Fact> {
        self.all(relation).into_iter().nth(index)
    }

    /// The user's text for it. Inside a macro's body, that is the macro's use.
    pub fn location(&self) -> Location {
        host::locate(self.id)
    }

    /// Where it is spelled out, so that a fix can edit it.
    pub fn spelling(&self) -> Option<Location> {
        host::spelling(self.id)
    }
}

impl Location {
    pub fn text(self) -> String {
        host::text(self)
    }

    /// The whole lines that hold it, without the last line end.
    pub fn lines(self) -> Self {
        host::lines(self)
    }

    /// A part of it, in bytes from its start.
    pub fn slice(self, range: std::ops::Range<usize>) -> Self {
        Self { start: self.start + range.start as u32, end: self.start + range.end as u32, ..self }
    }

    /// The empty range at the start, for inserting text.
    pub fn before(self) -> Self {
        Self { end: self.start, ..self }
    }

    /// The empty range at the end, for inserting text.
    pub fn after(self) -> Self {
        Self { start: self.end, ..self }
    }
}
