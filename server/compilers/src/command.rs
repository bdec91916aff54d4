//! The user's own compile command, where gpulint can repeat it. Nothing is then added or guessed.
//!
//! None of the options that are passed on can name a program or a file.

use crate::text::is_plain;
use gpulint_base::{CompileCommand, Language, Unit};
use std::path::PathBuf;

#[derive(Clone, Copy)]
pub(crate) struct KnownCommand<'a> {
    unit: &'a Unit,
    command: &'a CompileCommand,
}

impl<'a> KnownCommand<'a> {
    pub fn of(unit: &'a Unit) -> Option<Self> {
        let command = unit.command.as_deref()?;
        let known = Self { unit, command };
        let is_run_here = match unit.language {
            Language::Cuda => command.compiler == "nvcc",
            Language::Hip => matches!(command.compiler.as_str(), "hipcc" | "clang"),
            Language::Sycl => matches!(command.compiler.as_str(), "icpx" | "clang"),
            Language::OpenCl | Language::OpenClHost => false,
        };
        // A folder that is missing here may hold, on the user's machine, what was found elsewhere.
        let needs_other_folders = !unit.inferred_folders.is_empty() && known.lacks_a_folder();
        let knows_each_macro = unit.runtime_macros.is_empty();
        (is_run_here && knows_each_macro && !needs_other_folders && !known.has_opaque_option())
            .then_some(known)
    }

    /// Whether an option that cannot be passed on changes what is read, or what is accepted.
    fn has_opaque_option(&self) -> bool {
        let opaque = regex!(
            r"(?x)^--?(?:imacros|iquote|idirafter|iprefix|iwithprefix|i?sysroot|nostdinc|stdlib|target(?:=|$)
                |m32|specs|fplugin|fmodules|fsycl-host-compiler|Wp,|Xarch_|Xclang|Xpreprocessor
                |Xsycl-target-frontend)"
        );
        let is_for_the_host_alone = |it: &str| it.starts_with("-std") || it.starts_with("-include");
        let is_gcc = regex!(r"(?:^|[/-])(?:gcc|g\+\+|cc|c\+\+)(?:-[0-9.]+)?$|/bin/?$");
        self.names().chain(self.values("-Xcompiler")).any(|name| opaque.is_match(name))
            || self.values("-Xcompiler").any(is_for_the_host_alone)
            || self.values("-ccbin").any(|program| !is_gcc.is_match(program))
    }

    fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.command.options.iter().map(|(name, _)| name.as_str())
    }

    /// The items of each list that an option is given.
    fn values(&self, option: &'static str) -> impl Iterator<Item = &'a str> + use<'a> {
        let given = self.command.options.iter().filter(move |(name, _)| name == option);
        given.filter_map(|(_, value)| value.as_deref()).flat_map(|list| list.split([',', ' ']))
    }

    /// Those with a value as `-name=value`.
    fn spelled(&self) -> impl Iterator<Item = String> + use<'a> {
        self.command.options.iter().map(|(name, value)| match value {
            Some(value) => format!("{name}={value}"),
            None => name.clone(),
        })
    }

    pub fn has(&self, option: &str) -> bool {
        self.names().any(|name| name.trim_start_matches('-') == option)
    }

    /// The include folders that the command or the user names.
    pub fn include_folders(&self) -> impl Iterator<Item = &'a PathBuf> + use<'a> {
        let unit = self.unit;
        unit.include_folders.iter().filter(move |folder| !unit.inferred_folders.contains(folder))
    }

    /// Whether one of them is not on this machine, or has not been generated yet.
    pub fn lacks_a_folder(&self) -> bool {
        self.include_folders().any(|folder| !folder.is_dir())
    }

    /// The folders whose headers must give no warnings, as those would stop the build.
    pub fn system_folders(&self) -> &'a [PathBuf] {
        if self.fails_on_warnings() { &self.command.system_folders } else { &[] }
    }

    /// The headers of the system that `-include` names. The project's are the unit's preludes.
    pub fn forced_headers(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let preludes = &self.unit.preludes;
        self.values("-include").filter(move |name| {
            let file_name = std::path::Path::new(name).file_name();
            is_plain(name) && preludes.iter().all(|it| it.path().file_name() != file_name)
        })
    }

    /// Whether CMake may be told more when it configures, or have its own reasons to add an option.
    pub fn is_configurable(&self) -> bool {
        self.command.is_configurable
    }

    /// Whether the build takes the architecture that nvcc chooses when it is told none.
    pub fn has_default_architecture(&self) -> bool {
        !self.is_configurable() && !["arch", "gencode", "code"].iter().any(|it| self.has(it))
    }

    fn fails_on_warnings(&self) -> bool {
        let promotes = regex!(r"^--?(?:Werror|pedantic-errors)");
        self.names().chain(self.values("-Xcompiler")).any(|name| promotes.is_match(name))
    }

    /// Whether the host's compiler must optimise, for the warnings that only then appear.
    pub fn needs_host_code_generated(&self) -> bool {
        self.values("-Xcompiler").any(|name| name.starts_with("-Werror"))
    }

    /// For GCC or clang. Warnings that only inform are left off.
    fn is_for_host(&self, option: &str) -> bool {
        let language = regex!(
            r"(?x)^-(?:O[0-3sgz]?|pthread|Wno-[a-z0-9+=-]+|march=[a-z0-9-]+
                |m(?:avx[a-z0-9]*|s?sse[0-9.]*|fma|f16c|bmi2?|popcnt|aes|pclmul)
                |f(?:no-)?(?:openmp|permissive|exceptions|rtti|(?:un)?signed-char|ms-extensions
                    |fast-math|char8_t|coroutines|concepts|operator-names|access-control)
                |f(?:constexpr|template|bracket)-(?:depth|steps|ops-limit|loop-limit)=[0-9]+)$"
        );
        // `-Wa`, `-Wl` and `-Wp` are not warnings.
        let warning = regex!(r"^-(?:w|pedantic(?:-errors)?|W[a-z][a-z0-9+=-]{2,})$");
        language.is_match(option) || self.fails_on_warnings() && warning.is_match(option)
    }

    /// The command's `-U` options, but for macros that are defined again.
    fn undefined(&self) -> impl Iterator<Item = String> + use<'a> {
        let defines = &self.unit.defines;
        let is_left_undefined =
            move |name: &&str| is_plain(name) && defines.iter().all(|it| it.name != *name);
        self.values("-U").filter(is_left_undefined).map(|name| format!("-U{name}"))
    }

    pub fn nvcc_options(&self) -> Vec<String> {
        let own = regex!(
            r"(?x)^--?(?:G|device-debug|ewp|extensible-whole-program|O[0-3]|w|disable-warnings
                |allow-unsupported-compiler|diag-(?:suppress|error|warn)=[a-z0-9_,]+
                |W(?:no-deprecated-declarations|reorder|default-stream-launch|missing-launch-bounds
                    |ext-lambda-captures-this)
                |Werror=(?:(?:all-warnings|cross-execution-space-call|default-stream-launch|reorder
                    |deprecated-declarations|ext-lambda-captures-this|missing-launch-bounds),?)+)$"
        );
        let for_front_end = regex!(r"^--diag_(?:suppress|error|warning)=[a-z0-9_,]+$");
        let for_ptxas = regex!(r"^--?(?:Werror|warn[a-z-]+|O[0-3]|maxrregcount=[0-9]+)$");
        let (mut options, others): (Vec<_>, Vec<_>) =
            self.spelled().partition(|it| own.is_match(it));
        options.extend(self.undefined());
        let front_end = self.command.options.iter().filter(|(name, _)| name == "-Xcudafe");
        let front_end = front_end.filter_map(|(_, value)| value.as_deref());
        let front_end =
            front_end.flat_map(str::split_whitespace).filter(|it| for_front_end.is_match(it));
        for (option, items) in front_end.filter_map(|it| it.split_once('=')) {
            options.extend(items.split(',').map(|item| format!("-Xcudafe={option}={item}")));
        }
        let ptxas = self.values("-Xptxas").filter(|it| for_ptxas.is_match(it));
        options.extend(ptxas.map(|option| format!("-Xptxas={option}")));
        // CMake has nvcc forward the options that it does not know.
        let host = others.iter().map(String::as_str).chain(self.values("-Xcompiler"));
        let host = host.filter(|it| !it.contains("gpu-targets") && self.is_for_host(it));
        options.extend(host.map(|option| format!("-Xcompiler={option}")));
        options
    }

    pub fn hip_options(&self) -> Vec<String> {
        let own =
            regex!(r"^-f(?:no-)?(?:gpu-rdc|gpu-allow-device-init|gpu-defer-diag)$|^-mcumode$");
        // These are for the host's processor, and the device's pass refuses some.
        let is_shared =
            |it: &String| self.is_for_host(it) && !it.starts_with("-m") && it != "-fopenmp";
        let given = self.spelled().filter(|it| own.is_match(it) || is_shared(it));
        given.chain(self.undefined()).collect()
    }

    pub fn icpx_options(&self) -> Vec<String> {
        let own = regex!(
            r"^-f(?:no-)?sycl-(?:unnamed-lambda|allow-func-ptr|id-queries-fit-in-int|rdc)$|^-fpreview-breaking-changes$"
        );
        let given = self.spelled().filter(|it| own.is_match(it) || self.is_for_host(it));
        given.chain(self.undefined()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpulint_base::SourceFile;
    use std::sync::Arc;

    fn unit(options: &[(&str, &str)]) -> Unit {
        let option = |&(name, value): &(&str, &str)| {
            (name.to_owned(), Some(value.to_owned()).filter(|it| !it.is_empty()))
        };
        let options = options.iter().map(option).collect();
        let command = CompileCommand { compiler: "nvcc".into(), options, ..Default::default() };
        let unit = Unit::new(SourceFile::new("k.cu", ""), Language::Cuda);
        Unit { command: Some(Arc::new(command)), ..unit }
    }

    #[test]
    fn no_option_that_runs_or_writes_anything_gets_through() {
        let unit = unit(&[
            ("-Xcompiler", "-Werror,-wrapper,./cc -B. -o/x -Wl,-z -Wall;id"),
            ("-Xptxas", "-o=/x,-O2"),
            ("-Xcudafe", "--gen_c_file_name=/x --diag_suppress=177,$(id)"),
            ("-U", "`id`"),
            ("-Werror", "all-warnings;id"),
            ("-ccbin", "./g++"),
        ]);
        let command = KnownCommand::of(&unit).unwrap();
        assert_eq!(command.nvcc_options(), ["-Xptxas=-O2", "-Xcompiler=-Werror"]);
        assert!(command.icpx_options().is_empty());
    }

    #[test]
    fn a_command_that_cannot_be_repeated_is_not_known() {
        for option in [("-ccbin", "clang++"), ("-Xcompiler", "-imacros,a.h"), ("-iquote", "inc")] {
            assert!(KnownCommand::of(&unit(&[option])).is_none(), "{option:?}");
        }
    }
}
