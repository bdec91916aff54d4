//! Rust's own macros and conversions, cudarc, opencl3, ocl, and what a `build.rs` runs nvcc with.

use crate::interpret::{Arguments, Id, Interpreter, Item, Items, Value, numbers};
use crate::{Extension, Options, Text};
use gpulint_base::run_time::Amount;
use gpulint_base::{Loader, RunTimeBuild};
use std::path::PathBuf;

/// The functions and methods that hand their value on.
const WRAPPERS: &str = "Ok Some String.from CString.new Box.new Arc.new Rc.new";
const CONVERSIONS: &str = "unwrap expect clone into to_string to_owned as_str as_ref as_mut to_vec \
    iter into_iter map_err context with_context ok try_into to_str display as_bytes to_path_buf";
/// The threads of a block in cudarc's `LaunchConfig::for_num_elems`.
const BLOCK_FOR_ELEMENTS: i64 = 1024;
const CONFIGURATION: [&str; 3] = ["grid_dim", "block_dim", "shared_mem_bytes"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builder {
    /// It holds the words of a command line: `cc::Build`, or a `Command` for nvcc.
    Compiler,
    /// ocl's. It holds options, and each source as a list of one.
    Program,
    /// cudarc's. It holds the kernel, and then its arguments.
    Launch,
}

fn ends_with(path: &str, names: &str) -> bool {
    names
        .split_whitespace()
        .any(|name| path.strip_suffix(name).is_some_and(|it| it.is_empty() || it.ends_with('.')))
}

impl Interpreter<'_> {
    fn builder(&mut self, kind: Builder, items: Items) -> Value {
        let id = self.new_object();
        self.store(id, items);
        Value::Builder(kind, id)
    }

    /// The nearest folder with a manifest.
    fn crate_folder(&mut self) -> PathBuf {
        let own = self.folder().to_owned();
        let found = own.ancestors().find(|it| self.files.read(&it.join("Cargo.toml")).is_some());
        found.unwrap_or(&own).to_owned()
    }

    pub(super) fn rust_call(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let (at, first, is) = (&arguments.at, arguments.first(), |names| ends_with(name, names));
        let build = |loader| RunTimeBuild::new(loader, at.clone());
        Some(match name {
            _ if is(WRAPPERS) => first?.clone(),
            _ if is("Path.new PathBuf.from") => Value::Path(self.spelled(first?, "", at).into()),
            _ if is("String.new") => Text::default().into(),
            _ if is("Vec.new vec!") => self.list(arguments.positional.clone()),
            _ if is("include_str! read_to_string") => self.file_text(first?.as_text()?)?,
            "concat!" => self.joined(&arguments.positional, &Text::default()).into(),
            "env!" if first?.as_str()? == "CARGO_MANIFEST_DIR" => {
                Text::computed(&super::spell(&self.crate_folder()), at).into()
            }
            "format!" => {
                let (format, values) = arguments.positional.exact()?.split_first()?;
                let positional = Items { items: values.to_vec(), unknown: None };
                let values =
                    Arguments { positional, named: arguments.named.clone(), ..Arguments::none(at) };
                self.braces(format.value.as_text()?, &values)?.into()
            }
            _ if is("compile_ptx compile_ptx_with_opts") => {
                let options = self.compile_options(arguments);
                self.add_program(arguments.given(0, "")?, Some(options), build(Loader::Nvrtc))
            }
            _ if is("CompileOptions CompileOptions.default LaunchConfig") => {
                self.rest_by_name(arguments.named.clone(), false, at)
            }
            _ if is("Default.default") => Value::None,
            _ if is("LaunchConfig.for_num_elems") => {
                let block = Amount::Constant(BLOCK_FOR_ELEMENTS);
                let sizes = [numbers::divided_up(self.any_amount(first?), block.clone()), block];
                let named = CONFIGURATION
                    .into_iter()
                    .zip(sizes)
                    .map(|(name, size)| (name.into(), Item::new(Value::Int(size), at)));
                self.rest_by_name(named.collect(), false, at)
            }
            _ if is(
                "Program.create_and_build_from_source Program.create_and_build_from_sources",
            ) =>
            {
                let options = self.options(arguments, &[("", arguments.given(2, ""))]);
                self.add_program(arguments.given(1, "")?, Some(options), build(Loader::OpenCl))
            }
            _ if is("Program.create_from_source Program.create_from_sources") => {
                self.add_program(arguments.given(1, "")?, None, build(Loader::OpenCl))
            }
            _ if is("Kernel.create")
                && let Some(Value::Program(program)) = first =>
            {
                let name = arguments.given(1, "")?;
                self.kernel(*program, &name.value, &name.at)?
            }
            _ if is("ProQue.builder Program.builder ProgramBuilder.new") => {
                self.builder(Builder::Program, Items::default())
            }
            _ if is("cc.Build.new") || is("Command.new") && first?.as_text()?.ends_with("nvcc") => {
                self.builder(Builder::Compiler, Items::default())
            }
            _ => {
                self.give_away(arguments);
                return None;
            }
        })
    }

    /// The fields of cudarc's `CompileOptions`.
    fn compile_options(&mut self, arguments: &Arguments) -> Options {
        let mut options = Options::default();
        let entries = match arguments.given(1, "") {
            Some(Item { value: Value::Dict(dict), .. }) => self.entries(*dict).0,
            other => return Options { unknown: other.map(|it| it.at.clone()), ..options },
        };
        for (key, item) in entries.into_iter().filter(|it| it.1.value != Value::None) {
            match key.as_str().unwrap_or_default() {
                "options" => self.add_words(&mut options, "", &item),
                "include_paths" => self.add_words(&mut options, "-I", &item),
                "arch" => self.add_words(&mut options, "-arch=", &item),
                ".." if !matches!(item.value, Value::Dict(dict) if self.entries(dict).0.is_empty()) => {
                    options.unknown = Some(item.at)
                }
                _ => {}
            }
        }
        options
    }

    pub(super) fn rust_method(
        &mut self,
        object: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        match (object, name, arguments.first()) {
            (Value::List(_), "clone" | "to_vec", _) => {
                Some(self.list(self.items(object, &arguments.at)))
            }
            _ if ends_with(name, CONVERSIONS) => Some(object.clone()),
            (Value::Builder(kind, id), ..) => {
                self.builder_method(*kind, *id, name, arguments).or(Some(object.clone()))
            }
            (Value::List(_), "join" | "concat", separator) => {
                let separator = separator.and_then(Value::as_text).cloned().unwrap_or_default();
                Some(self.joined(&self.items(object, &arguments.at), &separator).into())
            }
            (_, "div_ceil", Some(divisor)) => {
                let quotient = numbers::divided_up(self.amount(object)?, self.amount(divisor)?);
                Some(Value::Int(self.bounded(quotient)))
            }
            (_, "load_module", Some(program @ Value::Program(_))) => Some(program.clone()),
            (_, "load_ptx", Some(Value::Program(program))) => {
                for name in self.items(arguments.get(2, "")?, &arguments.at).items {
                    self.kernel(*program, &name.value, &name.at);
                }
                Some(Value::None)
            }
            (_, "launch_builder", Some(kernel)) => {
                Some(self.builder(Builder::Launch, Items::of([kernel.clone()], &arguments.at)))
            }
            _ => None,
        }
    }

    /// `None` where the method gives the builder back.
    fn builder_method(
        &mut self,
        kind: Builder,
        id: Id,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (at, mut items) = (&arguments.at, self.stored(id)?);
        let (first, mut words) = (arguments.item(0, ""), Options::default());
        match (kind, name) {
            (Builder::Launch, "arg") => items.items.push(first?.clone()),
            (Builder::Launch, "launch" | "launch_cooperative") => {
                let kernel = items.items.first()?.value.clone();
                items.items.remove(0);
                self.launch_configured(&kernel, first?, CONFIGURATION, items, at);
                return Some(self.open());
            }
            (Builder::Program, "src" | "source" | "src_file" | "source_file") => {
                let text = if name.ends_with("file") {
                    first?.value.as_text().and_then(|it| self.file_text(it))
                } else {
                    Some(first?.value.clone())
                };
                let text = Items::of([text.unwrap_or_else(|| self.open())], &first?.at);
                items.items.push(Item::new(self.list(text), at));
            }
            (Builder::Program, "prog_bldr") => match first?.value {
                Value::Builder(_, inner) => items.extend(&self.stored(inner)?),
                _ => items.unknown = Some(at.clone()),
            },
            (Builder::Program, "bo") => items.unknown = Some(at.clone()),
            (Builder::Program, "build") => return Some(self.build_with_ocl(items, arguments)),
            (_, "cmplr_def" | "define") => {
                let mut word =
                    Text::computed("-D", at).joined(&self.spelled(&first?.value, "", at));
                if let Some(value) = arguments.get(1, "") {
                    word =
                        word.joined(&Text::computed("=", at)).joined(&self.spelled(value, "", at));
                }
                words.push(word, true);
            }
            (_, "cmplr_opt" | "flag" | "flag_if_supported" | "file" | "files" | "arg" | "args") => {
                self.add_words(&mut words, "", first?)
            }
            (_, "include" | "includes") => self.add_words(&mut words, "-I", first?),
            (_, "std") => self.add_words(&mut words, "-std=", first?),
            (Builder::Compiler, "compile" | "try_compile" | "status" | "output" | "spawn") => {
                let (list, mut options) = (self.list(items), Options::default());
                self.add_words(&mut options, "", &Item::new(list, at));
                let sources = Options {
                    words: options.words.extract_if(.., |it| it.text.ends_with(".cu")).collect(),
                    unknown: None,
                };
                let extension = Extension {
                    location: at.clone(),
                    folder: self.crate_folder(),
                    sources,
                    options,
                    torch: None,
                };
                self.builds.extensions.push(extension);
                return Some(self.open());
            }
            _ => return None,
        }
        let added = words
            .words
            .into_iter()
            .map(|it| Item { is_certain: it.is_certain, ..Item::new(it.text.into(), at) });
        items.extend(&Items { items: added.collect(), unknown: words.unknown });
        self.store(id, items);
        None
    }

    fn build_with_ocl(&mut self, Items { items, unknown }: Items, arguments: &Arguments) -> Value {
        let (sources, words): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|it| matches!(it.value, Value::List(_)));
        let sources = sources
            .into_iter()
            .map(|it| Item { value: self.element(&it.value, &Value::int(0)), ..it });
        let lists =
            [Items { items: sources.collect(), unknown: None }, Items { items: words, unknown }];
        if lists[0].items.is_empty() {
            return self.open();
        }
        let [sources, words] = lists.map(|it| Item::new(self.list(it), &arguments.at));
        let options = self.options(arguments, &[("", Some(&words))]);
        self.add_program(
            &sources,
            Some(options),
            RunTimeBuild::new(Loader::OpenCl, arguments.at.clone()),
        )
    }
}
