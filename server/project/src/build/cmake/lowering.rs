//! Turns targets into the commands that a generator would write for them.

use super::cache::BUILD_TYPES;
use super::conditions::is_true;
use super::folders::EXACT_TOOLKIT;
use super::targets::Target;
use super::{generator, hip};
use crate::build::architectures::{self, CMAKE_PROPERTY};
use crate::build::command::{Command, Program, release_in};
use crate::build::graph::is_runtime_library;
use crate::build::options::{self, Flag};
use crate::build::reader::{Reader, path_of, spell};
use crate::build::shell;
use crate::paths::{FileKind, is_hip};
use crate::traced::Traced;
use gpulint_base::{Fix, Location, Safety, ToolkitVersion};
use std::path::PathBuf;

/// The targets of CMake's own modules, which define none of a project's macros.
const WITHOUT_MACROS: [&str; 4] = ["Threads::", "OpenMP::", "MPI::", "OpenCL::"];

pub(super) fn commands(
    targets: &[Target],
    has_unread_folder: bool,
    reader: &mut Reader,
) -> Vec<Command> {
    let mut commands = Vec::new();
    for target in targets {
        let lowering =
            Lowering { target, used: used_by(target, targets), all: targets, has_unread_folder };
        if !reader.spend(targets.len() * lowering.used.len() * 8 + lowering.used.len() * 1024) {
            break;
        }
        let compiles: Vec<_> =
            ["CUDA", "HIP", "CXX"].into_iter().filter_map(|it| lowering.compile(it)).collect();
        let link = lowering.link(&compiles);
        commands.extend(compiles.into_iter().chain([link]));
    }
    commands
}

/// The project's targets whose interface a target takes on.
fn used_by<'a>(target: &'a Target, all: &'a [Target]) -> Vec<&'a Target> {
    const MOST: usize = 64;
    let mut used: Vec<&Target> = Vec::new();
    let mut names = generator::evaluate(&target.property("LINK_LIBRARIES"), "CXX").items(&[';']);
    while let Some(name) = names.pop().filter(|_| used.len() < MOST) {
        if let Some(library) = all.iter().find(|it| it.is_named(&name))
            && !used.iter().any(|seen| std::ptr::eq(*seen, library))
        {
            used.push(library);
            names.extend(
                generator::evaluate(&library.property("INTERFACE_LINK_LIBRARIES"), "CXX")
                    .items(&[';']),
            );
        }
    }
    used
}

/// Stands for the file that a target's step makes.
fn output_of(target: &Target, step: &str) -> PathBuf {
    target.folder.join(format!("{}.{step}.o", target.name.replace('/', "-")))
}

struct Lowering<'a> {
    target: &'a Target,
    used: Vec<&'a Target>,
    all: &'a [Target],
    has_unread_folder: bool,
}

impl Lowering<'_> {
    fn property(&self, name: &str, language: &str) -> Traced {
        let inherited =
            self.used.iter().map(|library| library.property(&format!("INTERFACE_{name}")));
        let all = Traced::join(std::iter::once(self.target.property(name)).chain(inherited), ";");
        generator::evaluate(&all, language)
    }

    fn command(&self, program: Option<Program>) -> Command {
        let name = self.target.name.location().filter(|name| {
            name.file == self.target.location.file
                && self.target.location.range.contains(&name.range.start)
        });
        let mut command = Command::new(
            name.unwrap_or_else(|| self.target.location.clone()),
            &self.target.folder,
            program,
        );
        // A package's target, apart from the CUDA toolkit's, may bring options of any kind.
        let is_foreign = |name: &Traced| {
            name.has_unknown()
                || (name.contains("::")
                    || self.has_unread_folder
                        && !name.starts_with('-')
                        && !is_runtime_library(name))
                    && !name.starts_with("CUDA::")
                    && !name.starts_with("hip::")
                    && !self.all.iter().any(|it| it.is_named(name))
        };
        let is_opaque = self.target.is_opaque || self.used.iter().any(|library| library.is_opaque);
        let mut foreign = self.property("LINK_LIBRARIES", "CXX").items(&[';']);
        foreign.retain(is_foreign);
        let is_plain = |name: &Traced| WITHOUT_MACROS.iter().any(|it| name.starts_with(it));
        command.complete = !is_opaque && foreign.is_empty();
        command.hides_macros = is_opaque || !foreign.iter().all(is_plain);
        command
    }

    fn cxx_program(&self) -> Option<Program> {
        let is_acpp = !self.target.property("SYCL").is_empty()
            && !self.target.setting("ACPP_TARGETS").is_empty();
        if is_acpp {
            Some(Program::Acpp)
        } else {
            Program::named(&self.target.setting("CMAKE_CXX_COMPILER"))
        }
    }

    /// `lines` are split as a shell would split them, and `lists` are CMake's.
    fn add_options(command: &mut Command, lines: &[Traced], lists: &[Traced]) {
        let mut words: Vec<_> = lines.iter().flat_map(shell::words).collect();
        for item in lists.iter().flat_map(|list| list.items(&[';'])) {
            match item.strip_prefix("SHELL:") {
                Some(line) => words.extend(shell::words(&item.part(line))),
                None if item.starts_with("-gencode ") || item.starts_with("-arch ") => {
                    words.extend(item.words())
                }
                None => words.push(item),
            }
        }
        command.complete &= lines.iter().chain(lists).all(|text| text.decided().is_some());
        command.hides_macros |= lines.iter().chain(lists).any(Traced::may_hide_words);
        command.flags.extend(options::parse(words).0);
    }

    fn sources(&self, language: &str) -> Vec<PathBuf> {
        let paths = |list: Traced| -> Vec<_> {
            list.items(&[';']).iter().filter_map(|it| path_of(&self.target.folder, it)).collect()
        };
        let as_cuda = paths(self.target.property("CUDA_SOURCES"));
        let as_hip = paths(self.target.property("HIP_SOURCES"));
        let language_of = |path: &PathBuf| match FileKind::of(path) {
            Some(FileKind::Cuda | FileKind::Cpp | FileKind::C) if as_cuda.contains(path) => "CUDA",
            Some(FileKind::Cuda | FileKind::Cpp | FileKind::C) if as_hip.contains(path) => "HIP",
            Some(FileKind::Cuda) if is_hip(path) => "HIP",
            Some(FileKind::Cuda) => "CUDA",
            Some(FileKind::Cpp | FileKind::C) => "CXX",
            _ => "",
        };
        paths(self.property("SOURCES", language))
            .into_iter()
            .filter(|it| language_of(it) == language)
            .collect()
    }

    fn compile(&self, language: &str) -> Option<Command> {
        let sources = Some(self.sources(language)).filter(|sources| !sources.is_empty())?;
        let named = || Program::named(&self.target.setting(&format!("CMAKE_{language}_COMPILER")));
        let mut command = self.command(match language {
            "CUDA" => named().or(Some(Program::Nvcc)),
            "HIP" => named().or(Some(Program::Clang)),
            _ => self.cxx_program(),
        });
        command.sources = sources;
        command.outputs = vec![output_of(self.target, language)];
        let mut are_lists_known = true;
        let mut items = |property| {
            let list = self.property(property, language);
            are_lists_known &= list.decided().is_some();
            list.items(&[';']).into_iter()
        };
        command.flags.extend(items("INCLUDE_DIRECTORIES").map(|folder| Flag::new("-I", folder)));
        command.flags.extend(
            items("COMPILE_DEFINITIONS")
                .chain(items("DEFINE_SYMBOL"))
                .map(|it| Flag::new("-D", it.part(it.trim_start_matches("-D")))),
        );
        command.complete &= are_lists_known;
        command.hides_macros |= self.property("COMPILE_DEFINITIONS", language).may_hide_words();
        command.flags.extend(self.standard(language));
        let lines = [
            self.target.setting(&format!("CMAKE_{language}_FLAGS")),
            self.flags_of_build_type(language),
            self.property("COMPILE_FLAGS", language),
        ];
        Self::add_options(&mut command, &lines, &[self.property("COMPILE_OPTIONS", language)]);
        if language == "CUDA" {
            self.add_cuda_options(&mut command);
        } else if command.program == Some(Program::Acpp) {
            command.flags.push(Flag::new("--acpp-targets", self.target.setting("ACPP_TARGETS")));
        } else {
            hip::add_options(
                &mut command,
                self.target,
                language,
                &self.property("LINK_LIBRARIES", "CXX"),
            );
        }
        Some(command)
    }

    /// Where the user chooses the build type, what the project adds for any is in doubt.
    fn flags_of_build_type(&self, language: &str) -> Traced {
        let flags = |name: &str| self.target.setting(&format!("CMAKE_{language}_FLAGS_{name}"));
        match self.target.setting("CMAKE_BUILD_TYPE").decided() {
            Some(name) if !name.is_empty() => flags(&name.to_ascii_uppercase()),
            _ => {
                let words = BUILD_TYPES.iter().flat_map(|(name, _)| flags(name).words());
                let is_neutral = |word: &Traced| {
                    word.starts_with("-O") || ["-g", "-DNDEBUG"].contains(&word.as_str())
                };
                Traced::join(words.filter(|word| !is_neutral(word)).map(Traced::into_doubt), " ")
            }
        }
    }

    /// The highest that the target asks for.
    fn standard(&self, language: &str) -> Option<Flag> {
        let features = self.property("COMPILE_FEATURES", language).items(&[';']);
        let features = features.iter().filter_map(|it| Some(it.part(it.split_once("_std_")?.1)));
        let own = self.target.property(&format!("{language}_STANDARD")).items(&[';']);
        // CMake passes no flag for the features that the compiler's default standard has.
        let is_past_default = |year: &Traced| !own.is_empty() || year.as_str() >= "17";
        let year = features
            .filter(is_past_default)
            .chain(own.iter().cloned())
            .filter(|year| !year.has_unknown() && **year != *"98")
            .max_by(|a, b| a.cmp(b))?;
        Some(Flag::new("-std", year.respelled(format!("c++{}", year.as_str()))))
    }

    fn add_cuda_options(&self, command: &mut Command) {
        Self::add_options(command, &[self.target.setting("CUDA_NVCC_FLAGS")], &[]);
        command.toolkit = self.toolkit();
        self.add_architectures(command);
        for separable in [
            self.target.property("CUDA_SEPARABLE_COMPILATION"),
            self.target.setting("CUDA_SEPARABLE_COMPILATION"),
        ] {
            match separable.decided().map(is_true) {
                Some(false) => {}
                Some(true) => {
                    command.flags.push(Flag::new("-rdc", separable.respelled("true".into())))
                }
                None => command.flags.push(Flag::new("-rdc", Traced::unknown())),
            }
        }
    }

    fn add_architectures(&self, command: &mut Command) {
        let mut list = self.target.property(CMAKE_PROPERTY);
        if list.is_unknown_word() {
            list = match &command.toolkit {
                Some((version, at)) if version.major >= 11 => {
                    Traced::at(if version.major >= 13 { "75" } else { "52" }, at.clone())
                }
                // With no architecture, the nvcc that checks the file takes the same default.
                _ if architectures::of(command).is_empty() => return,
                _ => list,
            };
        }
        let names = list.items(&[';']);
        let is_known =
            |name: &Traced| name.starts_with(|c: char| c.is_ascii_digit()) || !is_true(name);
        command.complete &= list.decided().is_some() && names.iter().all(is_known);
        command.flags.extend(names.into_iter().map(|name| Flag::new(CMAKE_PROPERTY, name)));
    }

    fn toolkit(&self) -> Option<(ToolkitVersion, Location)> {
        let exact = self.target.setting(EXACT_TOOLKIT);
        let paths = ["CMAKE_CUDA_COMPILER", "CUDAToolkit_ROOT", "CUDA_TOOLKIT_ROOT_DIR"];
        let version =
            exact.decided().filter(|text| text.contains('.')).and_then(|text| text.parse().ok());
        version.zip(exact.location()).or_else(|| {
            paths.iter().find_map(|name| release_in(&self.target.setting(name), "cuda"))
        })
    }

    /// For a static library this only gathers the objects.
    fn link(&self, compiles: &[Command]) -> Command {
        let is_sycl = compiles.iter().any(|compile| compile.has("-fsycl"));
        let program = self.cxx_program().or(is_sycl.then_some(Program::Icpx));
        let mut command =
            self.command(if self.target.links { program } else { Some(Program::Archiver) });
        command.links = self.target.links;
        command.outputs = vec![output_of(self.target, "target")];
        command.inputs =
            compiles.iter().flat_map(|compile| &compile.outputs).map(|path| spell(path)).collect();
        let (libraries, sources) =
            (self.property("LINK_LIBRARIES", "CXX"), self.property("SOURCES", "CXX"));
        command.complete &= libraries.decided().is_some() && sources.decided().is_some();
        let own = |name: &Traced| self.all.iter().find(|target| target.is_named(name));
        command.inputs.extend(
            sources.items(&[';']).iter().filter_map(own).map(|it| spell(&output_of(it, "target"))),
        );
        for item in libraries.items(&[';']) {
            match own(&item) {
                Some(library) => command.inputs.push(spell(&output_of(library, "target"))),
                None if item.starts_with('-') => Self::add_options(&mut command, &[item], &[]),
                None if item.contains(['.', ':']) => command.inputs.push(item),
                None => command.flags.push(Flag::new("-l", item)),
            }
        }
        let settings = [
            "CMAKE_CXX_FLAGS",
            "CMAKE_EXE_LINKER_FLAGS",
            "CMAKE_SHARED_LINKER_FLAGS",
            "CMAKE_CXX_STANDARD_LIBRARIES",
        ];
        let mut lines = Vec::from(settings.map(|name| self.target.setting(name)));
        lines.push(self.target.property("LINK_FLAGS"));
        Self::add_options(&mut command, &lines, &[self.property("LINK_OPTIONS", "CXX")]);
        command.fsycl_fix = self.fsycl_fix();
        command
    }

    fn fsycl_fix(&self) -> Option<Fix> {
        let call = &self.target.location;
        let name = call.text().split_once('(')?.1.split_whitespace().next()?.trim_end_matches(')');
        let end = call.file.line_range(call.end().line).end;
        let text = format!("\n{}target_link_options({name} PRIVATE -fsycl)", call.indentation());
        Some(Fix::new(
            "link with `-fsycl`",
            Safety::Safe,
            Location::new(&call.file, end..end),
            &text,
        ))
    }
}
