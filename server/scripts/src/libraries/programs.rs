//! The programs and extensions that a script has built so far.

use crate::interpret::{Arguments, Interpreter, Item, Items, Kernel, Value};
use crate::{Extension, Options, Text, TorchBuild, Word};
use gpulint_base::run_time::UnknownSource;
use gpulint_base::{Loader, Location, RunTimeBuild};
use std::rc::Rc;

#[derive(Default)]
pub struct Builds {
    pub programs: Vec<Draft>,
    pub extensions: Vec<Extension>,
    /// `TORCH_CUDA_ARCH_LIST`. It has a hole where the script may set it in several ways.
    pub architectures: Option<Text>,
    pub amd_architectures: Option<Text>,
    /// The script was too much work to read to its end.
    pub is_cut_short: bool,
}

#[derive(Clone)]
pub struct Draft {
    pub source: Text,
    /// `None` until the program is compiled, where that is a step of its own.
    pub options: Option<Options>,
    pub torch: Option<TorchBuild>,
    pub build: RunTimeBuild,
    /// The script's callers give it the source, or another script builds it.
    pub is_elsewhere: bool,
}

impl Builds {
    pub fn mark(&self) -> [usize; 2] {
        [self.programs.len(), self.extensions.len()]
    }

    /// The programs stay, as the script may yet launch their kernels.
    pub fn forget_since(&mut self, [programs, extensions]: [usize; 2]) {
        for program in &mut self.programs[programs..] {
            program.is_elsewhere = true;
            program.build.launches.clear();
            program.build.lookups.clear();
        }
        self.extensions.truncate(extensions);
    }
}

impl Options {
    pub(super) fn push(&mut self, text: Text, is_certain: bool) {
        self.words.push(Word { text, is_certain });
    }
}

impl Interpreter<'_> {
    pub(super) fn add_program(
        &mut self,
        source: &Item,
        options: Option<Options>,
        build: RunTimeBuild,
    ) -> Value {
        let is_given = |it: &gpulint_base::run_time::Amount| {
            it.unknowns().iter().all(|it| it.source == UnknownSource::Parameter)
        };
        let is_elsewhere = matches!(&source.value, Value::Open(amount) if is_given(amount));
        let source = match &source.value {
            Value::List(_) => self
                .joined(&self.items(&source.value, &source.at), &Text::computed("\n", &source.at)),
            text => self.spelled(text, "", &source.at),
        };
        self.builds.programs.push(Draft { source, options, torch: None, build, is_elsewhere });
        Value::Program(self.builds.programs.len() - 1)
    }

    /// A program that is compiled once more is another.
    pub(super) fn compile(&mut self, mut program: usize, options: Options) -> Value {
        let programs = &mut self.builds.programs;
        if programs[program].options.as_ref().is_some_and(|old| *old != options) {
            let build = RunTimeBuild {
                lookups: Vec::new(),
                launches: Vec::new(),
                ..programs[program].build.clone()
            };
            programs.push(Draft { build, ..programs[program].clone() });
            program = programs.len() - 1;
        }
        programs[program].options = Some(options);
        Value::Program(program)
    }

    /// The options in some arguments, each of which comes with the text to put before its items.
    pub(super) fn options(
        &mut self,
        arguments: &Arguments,
        lists: &[(&str, Option<&Item>)],
    ) -> Options {
        let mut options = Options {
            words: Vec::new(),
            unknown: arguments.is_open().then(|| arguments.at.clone()),
        };
        for (prefix, list) in lists {
            list.iter().for_each(|list| self.add_words(&mut options, prefix, list));
        }
        options
    }

    pub(super) fn add_words(&mut self, options: &mut Options, prefix: &str, list: &Item) {
        let items = match list.value.as_text() {
            Some(_) => Items { items: vec![list.clone()], unknown: None },
            None => self.items(&list.value, &list.at),
        };
        options.unknown = options.unknown.take().or(items.unknown);
        for item in items.items {
            let word =
                Text::computed(prefix, &item.at).joined(&self.spelled(&item.value, "", &item.at));
            if word
                .split_once(crate::HOLE)
                .is_some_and(|it| ["", "-", "--", "-D", "-U"].contains(&it.0))
            {
                options.unknown.get_or_insert(item.at);
            }
            options.push(word, item.is_certain && list.is_certain);
        }
    }

    /// The kernel that a program is asked for by name.
    pub(super) fn kernel(&mut self, program: usize, name: &Value, at: &Location) -> Option<Value> {
        let name = name.as_str()?.to_owned();
        let lookups = &mut self.builds.programs[program].build.lookups;
        if lookups.iter().all(|it| it.0 != name) {
            lookups.push((name.clone(), at.clone()));
        }
        Some(Value::Kernel(Rc::new(Kernel { program, name, state: self.new_object() })))
    }

    pub(super) fn loader(&self, program: usize) -> Loader {
        self.builds.programs[program].build.loader
    }
}
