//! Walks a script with values that may be unknown.
//!
//! Both arms of a test that cannot be decided are taken, and what they leave is joined. A loop over
//! known items is unrolled, and any other runs once. The file's own statements run first, and then
//! each function that they did not call, with unknown arguments.

mod calls;
mod expressions;
mod heap;
mod imports;
pub mod numbers;
mod statements;
mod unknowns;
mod values;

pub use calls::Arguments;
pub use heap::Id;
pub use values::{Array, Float, Item, Items, Kernel, Value};

use crate::libraries::Builds;
use crate::syntax::Module;
use crate::{Files, ScriptLanguage};
use calls::Entry;
use gpulint_base::SourceFile;
use gpulint_base::run_time::Amount;
use heap::Heap;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use unknowns::Unknowns;

/// Counted in expressions, and in the bytes of text that are copied. It is gone within a second.
const FUEL: usize = 64 << 20;
const STEP: usize = 128;
/// Of expressions and calls together.
const MOST_DEPTH: usize = 200;

pub struct Interpreter<'a> {
    pub language: ScriptLanguage,
    pub file: Arc<SourceFile>,
    pub files: &'a mut dyn Files,
    pub builds: Builds,
    pub unknowns: Unknowns,
    /// They hold where the code being run is reached.
    pub conditions: Vec<Amount>,
    pub loop_depth: usize,
    heap: Heap,
    frames: Vec<Frame>,
    modules: FxHashMap<PathBuf, Option<Id>>,
    entries: Vec<Entry>,
    entered: FxHashSet<*const crate::syntax::Function>,
    /// The last instance of each class.
    instances: FxHashMap<Id, Id>,
    fuel: usize,
    depth: usize,
}

/// A module, a class, a function or a comprehension that is being run.
struct Frame {
    scope: Id,
    /// What the functions that are defined here can see, and their class.
    enclosing: Id,
    class: Option<Id>,
    globals: Vec<SmolStr>,
    result: Option<Value>,
    /// What a comprehension adds to.
    collected: Option<Id>,
}

impl Frame {
    fn new(scope: Id) -> Self {
        Self {
            scope,
            enclosing: scope,
            class: None,
            globals: Vec::new(),
            result: None,
            collected: None,
        }
    }
}

pub fn run(module: &Module, language: ScriptLanguage, files: &mut dyn Files) -> Builds {
    let (builds, unknowns, conditions, heap, frames, modules, entries, entered, instances) =
        Default::default();
    let mut interpreter = Interpreter {
        language,
        file: Arc::clone(&module.file),
        files,
        builds,
        unknowns,
        conditions,
        loop_depth: 0,
        heap,
        frames,
        modules,
        entries,
        entered,
        instances,
        fuel: FUEL,
        depth: 0,
    };
    interpreter.run_module(module, "__main__");
    interpreter.run_entries();
    Builds { is_cut_short: interpreter.fuel == 0, ..interpreter.builds }
}

impl Interpreter<'_> {
    /// Pays for a step that copies so many bytes. Once this fails, it always does.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(bytes.saturating_add(STEP));
        self.fuel > 0
    }

    /// Of the script that was asked about. It is taken to be run from there.
    pub fn folder(&self) -> &Path {
        self.file.path().parent().unwrap_or(self.file.path())
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("code runs in a frame")
    }

    fn in_frame(&mut self, frame: Frame, work: impl FnOnce(&mut Self)) -> Option<Value> {
        let conditions = self.conditions.len();
        self.frames.push(frame);
        work(self);
        // What a callee goes on to assume is not known to hold on its other ways out.
        for condition in self.conditions.split_off(conditions) {
            self.unknowns.tested.extend(condition.unknowns().iter().map(|it| it.id));
        }
        self.frames.pop()?.result
    }
}
