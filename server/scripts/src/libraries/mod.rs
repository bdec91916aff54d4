//! What the calls of each library do, a file for each job.

mod arrays;
mod builtins;
mod formats;
mod launches;
mod paths;
mod programs;
mod python;
mod rust;
mod strings;
mod torch;

pub use arrays::scalar_named;
pub use paths::spell;
pub use programs::{Builds, Draft};
pub use rust::Builder;

use crate::interpret::{Arguments, Interpreter, Value};
use crate::{ScriptLanguage, Text};
use gpulint_base::Location;
use smol_str::SmolStr;

/// Whether a module is a library's, even where its own sources are being checked.
pub fn is_known(module: &str) -> bool {
    const PACKAGES: &str =
        "cupy pycuda pyopencl torch numpy os sys math glob pathlib string setuptools itertools";
    PACKAGES.split(' ').any(|it| module.split('.').next() == Some(it))
}

impl Interpreter<'_> {
    /// A build is read as on Linux, with CUDA installed.
    pub fn library_value(&mut self, name: SmolStr, at: &Location) -> Value {
        let text = |text: &str| Text::computed(text, at).into();
        match name.as_str() {
            "os.name" => text("posix"),
            "sys.platform" => text("linux"),
            "os.sep" | "os.path.sep" => text("/"),
            "os.curdir" | "os.path.curdir" => text("."),
            "os.pardir" | "os.path.pardir" => text(".."),
            "torch.version.hip" | "torch.utils.cpp_extension.ROCM_HOME" => Value::None,
            "torch.utils.cpp_extension.IS_HIP_EXTENSION" => Value::Bool(false),
            "torch.utils.cpp_extension.CUDA_HOME" => text("/usr/local/cuda"),
            _ => match name.rsplit_once("CL_STD_").filter(|it| it.0.starts_with("opencl3")) {
                Some((_, version)) => text(&format!("-cl-std=CL{} ", version.replace('_', "."))),
                None => Value::Library(name),
            },
        }
    }

    pub fn library_call(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        if self.language == ScriptLanguage::Rust {
            return self.rust_call(name, arguments);
        }
        let (package, last) = (name.split('.').next()?, name.rsplit('.').next()?);
        let result = (self.builtin_call(name, arguments))
            .or_else(|| self.path_call(name, arguments))
            .or_else(|| self.torch_call(name, arguments))
            .or_else(|| self.gpu_call(package, last, arguments))
            .or_else(|| self.array_call(package, last, arguments));
        if result.is_none() && package != last && !is_known(package) {
            self.give_away(arguments);
        }
        result
    }

    pub fn library_attribute(
        &mut self,
        object: &Value,
        name: &str,
        at: &Location,
    ) -> Option<Value> {
        match object {
            Value::Path(path) => self.path_attribute(path, name, at),
            Value::Array(array) => self.array_attribute(array, name),
            Value::Program(program) => self.program_attribute(*program, name, at),
            _ => None,
        }
    }

    pub fn library_method(
        &mut self,
        object: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        if self.language == ScriptLanguage::Rust
            && let Some(result) = self.rust_method(object, name, arguments)
        {
            return Some(result);
        }
        match object {
            Value::Text(text) => self.string_method(text, name, arguments),
            Value::Template(package, text) => self.fill_template(package, text, name, arguments),
            Value::Path(path) | Value::File(path) => self.path_method(path, name, arguments),
            Value::List(list) => self.list_method(*list, name, arguments),
            Value::Dict(dict) => self.dict_method(*dict, name, arguments),
            Value::Array(_) | Value::Open(_) => self.array_method(object, name, arguments),
            Value::Program(program) => self.program_method(*program, name, arguments),
            Value::Kernel(kernel) => self.kernel_method(kernel, name, arguments),
            _ => None,
        }
    }
}
