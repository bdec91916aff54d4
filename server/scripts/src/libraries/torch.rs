//! `torch.utils.cpp_extension`.

use crate::interpret::{Arguments, Interpreter, Item, Value};
use crate::{Extension, Options, Text, TorchBuild};
use gpulint_base::{Loader, RunTimeBuild};

const ARCHITECTURES: &str = "TORCH_CUDA_ARCH_LIST";
const AMD_ARCHITECTURES: &str = "PYTORCH_ROCM_ARCH";

impl Interpreter<'_> {
    pub fn set_environment(&mut self, name: &Value, value: &Value) {
        let list = match name.as_str() {
            Some(ARCHITECTURES) => &mut self.builds.architectures,
            Some(AMD_ARCHITECTURES) => &mut self.builds.amd_architectures,
            _ => return,
        };
        let old = list.take();
        let is_only = |new: &&Text| old.as_ref().is_none_or(|old| old.known() == new.known());
        let unknown =
            Text::hole(self.unknowns.computed(), &gpulint_base::Location::line(&self.file, 1));
        *list = Some(value.as_text().filter(is_only).cloned().unwrap_or(unknown));
    }

    pub(super) fn torch_call(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let own = name.strip_prefix("torch.utils.cpp_extension.").unwrap_or(name);
        let torch = |this: &Self, is_just_in_time| TorchBuild {
            name: arguments.get(0, "name").and_then(Value::as_str).map(str::to_owned),
            architectures: this.builds.architectures.clone(),
            amd_architectures: this.builds.amd_architectures.clone(),
            is_just_in_time,
        };
        let (options, is_just_in_time) = match own {
            "torch.cuda.is_available" => return Some(Value::Bool(true)),
            "os.environ.setdefault" | "os.putenv" => {
                self.set_environment(arguments.first()?, arguments.get(1, "")?);
                return None;
            }
            // The default is what the project builds for, unless its user says otherwise.
            "os.environ.get" | "os.getenv" if arguments.first()?.as_str()? == ARCHITECTURES => {
                return self
                    .builds
                    .architectures
                    .clone()
                    .map(Value::from)
                    .or(arguments.get(1, "default").cloned());
            }
            "CUDAExtension" => (self.extension_options(arguments), false),
            "load" if own != name => (
                self.options(
                    arguments,
                    &[
                        ("", arguments.given(3, "extra_cuda_cflags")),
                        ("-I", arguments.given(5, "extra_include_paths")),
                    ],
                ),
                true,
            ),
            "load_inline" => {
                let options = self.options(
                    arguments,
                    &[
                        ("", arguments.given(5, "extra_cuda_cflags")),
                        ("-I", arguments.given(7, "extra_include_paths")),
                    ],
                );
                let build = RunTimeBuild::new(Loader::Torch, arguments.at.clone());
                self.add_program(
                    arguments.given(2, "cuda_sources")?,
                    Some(options),
                    RunTimeBuild { is_exact: false, ..build },
                );
                self.builds.programs.last_mut()?.torch = Some(torch(self, true));
                return Some(self.open());
            }
            _ => return None,
        };
        let mut sources = Options::default();
        match arguments.given(1, "sources") {
            Some(listed) => self.add_words(&mut sources, "", listed),
            None => sources.unknown = Some(arguments.at.clone()),
        }
        let (location, folder, torch) =
            (arguments.at.clone(), self.folder().to_owned(), Some(torch(self, is_just_in_time)));
        self.builds.extensions.push(Extension { location, folder, sources, options, torch });
        Some(self.open())
    }

    fn extension_options(&mut self, arguments: &Arguments) -> Options {
        let mut options = self.options(arguments, &[("-I", arguments.given(2, "include_dirs"))]);
        let macros = arguments
            .given(3, "define_macros")
            .map(|it| self.items(&it.value, &it.at))
            .unwrap_or_default();
        options.unknown = options.unknown.or(macros.unknown);
        for Item { value, at, is_certain } in macros.items {
            let [name, value] = [0, 1].map(|index| self.element(&value, &Value::int(index)));
            let mut word = Text::computed("-D", &at).joined(&self.spelled(&name, "", &at));
            if value != Value::None {
                word =
                    word.joined(&Text::computed("=", &at)).joined(&self.spelled(&value, "", &at));
            }
            options.unknown = options.unknown.or(name.as_str().is_none().then_some(at));
            options.push(word, is_certain);
        }
        let flags = match arguments.keyword("extra_compile_args") {
            Some(Item { value: Value::Dict(dict), at, .. }) => {
                let unknown = (!self.entries(*dict).1).then(|| Item::new(self.open(), at));
                self.look_up(*dict, &Text::computed("nvcc", at).into()).or(unknown)
            }
            other => other.cloned(),
        };
        for (prefix, list) in [("-U", arguments.keyword("undef_macros")), ("", flags.as_ref())] {
            list.into_iter().for_each(|list| self.add_words(&mut options, prefix, list));
        }
        options
    }
}
