//! The text that a compiler is given, staged in a temporary folder.
//!
//! The unit's files, as the user sees them, are copied under `src/` at their absolute paths, so
//! that includes resolve as they do in the project. The compiler builds a small entry file that
//! includes them, and so reports the user's own lines.
//!
//! nvcc hands its arguments to a shell, and OpenCL splits its options at spaces. So only plain
//! text goes on a command line: other macros go in the entry file, and other folders get a link.

mod includes;
mod links;
pub(crate) mod text;

pub(crate) use links::Links;

use crate::Request;
use crate::log::{self, Level};
use blake3::{Hash, Hasher};
use gpulint_base::{Define, Language, Location, SourceFile, Unit};
use includes::Includes;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

const MIRROR: &str = "src";

pub(crate) struct Program {
    /// The unit's own file comes first.
    files: Vec<Staged>,
    by_path: BTreeMap<PathBuf, usize>,
    folders: BTreeSet<PathBuf>,
    links: Links,
    entry_name: &'static str,
    entry: String,
    arguments: Vec<String>,
    has_foreign_includes: bool,
    foreign_headers: BTreeSet<String>,
    /// Every header that it can get is staged: OpenCL C has none of the system's.
    is_self_contained: bool,
    digest: Hash,
}

struct Staged {
    path: PathBuf,
    file: Arc<SourceFile>,
    reached_from: Option<Location>,
}

/// Whether a shell or an OpenCL runtime would take the text as one word, unchanged.
pub(crate) fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "_-+./=".contains(c))
}

impl Program {
    pub fn new(request: &Request<'_>) -> Self {
        let unit = request.unit;
        let mut folders = unit.include_folders.clone();
        folders.retain(|folder| folder.is_absolute() && !belongs_to_a_toolchain(folder));
        let includes = Includes::of(request, &folders);
        let mut program = Self {
            files: Vec::new(),
            by_path: BTreeMap::new(),
            folders: folders
                .iter()
                .chain(&includes.passed_folders)
                .map(|it| mirrored(it))
                .collect(),
            links: Links::new("link"),
            entry_name: entry_name(unit.language),
            entry: String::new(),
            arguments: Vec::new(),
            has_foreign_includes: includes.has_foreign,
            foreign_headers: includes.foreign.difference(&includes.optional).cloned().collect(),
            is_self_contained: unit.language == Language::OpenCl && !includes.is_incomplete,
            digest: blake3::hash(&[]),
        };
        program.add_defines(unit);
        program.add_roots(unit);
        for header in includes.headers {
            let file = if is_still_open(&header.file, unit) {
                SourceFile::new(header.file.path(), "")
            } else {
                header.file
            };
            program.add(mirrored(file.path()), file, header.reached_from);
        }
        let mut searched: Vec<_> = folders.iter().map(|folder| mirrored(folder)).collect();
        if includes.is_incomplete {
            searched
                .extend(folders.into_iter().chain(unit.file.path().parent().map(PathBuf::from)));
        }
        for folder in searched {
            let option = format!("-I{}", program.links.plain_name(&folder));
            program.arguments.push(option);
        }
        program.digest = program.hash();
        program
    }

    fn add_defines(&mut self, unit: &Unit) {
        for Define { name, value } in &unit.defines {
            let option = format!("-D{name}={value}");
            // Only an option reaches the headers that a C++ compiler reads before the entry file.
            if unit.language != Language::OpenCl && is_plain(&option) {
                self.arguments.push(option);
            } else {
                let line = format!("#define {name} {value}").replace(char::is_control, " ");
                self.entry += &format!("{line}\n\n");
            }
        }
    }

    fn add_roots(&mut self, unit: &Unit) {
        let mut lines = Vec::new();
        for (index, file) in [&unit.file].into_iter().chain(&unit.preludes).enumerate() {
            let folder = mirrored(file.path().parent().unwrap_or(Path::new("")));
            let own_name = file.path().file_name().and_then(|name| name.to_str());
            let name = own_name.filter(|name| is_plain(name) && file.embedding().is_none());
            let name = name.map_or_else(|| format!("gpulint-{index}.h"), str::to_owned);
            lines.push(format!("#include \"{}/{name}\"\n", self.links.plain_name(&folder)));
            self.add(folder.join(name), Arc::clone(file), None);
        }
        lines.rotate_left(1);
        self.entry.extend(lines);
    }

    fn add(&mut self, path: PathBuf, file: Arc<SourceFile>, reached_from: Option<Location>) {
        self.folders.extend(path.parent().map(Path::to_owned));
        self.by_path.insert(path.clone(), self.files.len());
        self.files.push(Staged { path, file, reached_from });
    }

    fn hash(&self) -> Hash {
        let mut hasher = Hasher::new();
        hasher.update(format!("{:?}", (&self.entry, &self.arguments, &self.links)).as_bytes());
        for Staged { path, file, .. } in &self.files {
            hasher.update(format!("{path:?}{}", file.text().len()).as_bytes());
            hasher.update(file.text().as_bytes());
        }
        hasher.finalize()
    }

    pub fn write(&self, root: &Path) -> io::Result<()> {
        for folder in &self.folders {
            fs::create_dir_all(root.join(folder))?;
        }
        for Staged { path, file, .. } in &self.files {
            fs::write(root.join(path), file.text())?;
        }
        self.links.write(root)?;
        fs::write(root.join(self.entry_name), &self.entry)
    }

    pub fn digest(&self) -> &Hash {
        &self.digest
    }

    pub fn entry_name(&self) -> &'static str {
        self.entry_name
    }

    pub fn entry(&self) -> &str {
        &self.entry
    }

    /// The `-D` and `-I` options.
    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    pub fn has_foreign_includes(&self) -> bool {
        self.has_foreign_includes
    }

    /// The headers that it may include and that are not the project's. One that it tests for with
    /// `__has_include` is not needed, and is not among them.
    pub fn foreign_headers(&self) -> impl Iterator<Item = &str> {
        self.foreign_headers.iter().map(String::as_str)
    }

    /// Where a header that a compiler read lies, unless it is one of those that were staged.
    pub fn outside(&self, read: &Path) -> Option<PathBuf> {
        let path = self.links.followed(read);
        (!path.starts_with(MIRROR) && path != Path::new(self.entry_name)).then_some(path)
    }

    pub fn main(&self) -> &Arc<SourceFile> {
        &self.files[0].file
    }

    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.files.iter().map(|staged| &staged.file)
    }

    /// Each place where a name stands, in any file.
    pub fn uses<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Location> + 'a {
        self.files().flat_map(move |file| {
            let starts = text::occurrences(file.text(), name);
            starts.map(|start| Location::new(file, start..start + name.len()))
        })
    }

    /// The same, without comments and strings.
    pub fn uses_in_code<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Location> + 'a {
        self.files().filter(move |file| file.text().contains(name)).flat_map(move |file| {
            let found = text::names(file.text()).filter(move |&(_, other)| other == name);
            found.map(|(start, _)| Location::new(file, start..start + name.len()))
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files().flat_map(|file| text::names(file.text())).map(|(_, name)| name)
    }

    /// Each OpenCL runtime has its own name for the text that it is handed.
    pub fn is_entry(&self, logged: &str) -> bool {
        let name = logged.rsplit(['/', '\\']).next().unwrap_or(logged);
        [self.entry_name, "1", "<kernel>", "<source>", "<program source>"].contains(&name)
            || name.starts_with("tempfile_")
    }

    /// The user's file that a path in a log stands for.
    pub fn file_at(&self, logged: &str) -> Option<&Arc<SourceFile>> {
        let path = self.links.followed(Path::new(logged));
        let path = if path.is_absolute() { mirrored(&path) } else { normalised(&path) };
        self.by_path.get(&path).map(|&index| &self.files[index].file)
    }

    /// The `#include` in the unit's own file that leads to a header.
    pub fn include_of(&self, header: &SourceFile) -> Option<&Location> {
        self.files.iter().find(|staged| *staged.file == *header)?.reached_from.as_ref()
    }

    /// Whether a failed build's log blames this text, and not what is or is not installed.
    pub fn is_cause_of(&self, log: &str) -> bool {
        let messages = log::parse(log);
        let Some(first) = messages.iter().find(|it| it.level == Level::Error) else { return false };
        let is_placed = first.places().any(|place| self.file_at(&place.path).is_some());
        (self.is_self_contained || messages.iter().all(|it| it.missing_header().is_none()))
            && (is_placed || first.symbol().is_some())
    }
}

/// Whether the unit is read from the middle of this header, so that including it again adds nothing.
fn is_still_open(header: &SourceFile, unit: &Unit) -> bool {
    let is_its_start = |prelude: &Arc<SourceFile>| {
        prelude.embedding().is_some() && prelude.path() == header.path()
    };
    unit.language != Language::OpenCl && unit.preludes.iter().any(is_its_start)
}

fn entry_name(language: Language) -> &'static str {
    match language {
        Language::OpenCl => "main.cl",
        Language::Cuda => "main.cu",
        Language::Sycl | Language::OpenClHost => "main.cpp",
    }
}

/// The compiler brings its own copy of these headers, which may not mix with another release's.
fn belongs_to_a_toolchain(folder: &Path) -> bool {
    let marks = ["cuda_runtime_api.h", "sycl/sycl.hpp", "sycl.hpp", "gnu-versions.h"];
    marks.iter().any(|mark| folder.join(mark).exists())
}

fn mirrored(path: &Path) -> PathBuf {
    Path::new(MIRROR).join(normalised(path))
}

/// A relative path with no `..`. A drive becomes a folder.
fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => result.push(name),
            Component::ParentDir => drop(result.pop()),
            Component::Prefix(drive) => result.push(
                drive.as_os_str().to_string_lossy().replace(|c: char| !c.is_alphanumeric(), ""),
            ),
            Component::RootDir | Component::CurDir => {}
        }
    }
    result
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use gpulint_base::MemorySources;

    fn program(unit: &Unit, sources: &MemorySources) -> Program {
        let timeout = crate::DEFAULT_TIMEOUT;
        Program::new(&Request { unit, targets: &[], headers: &[], sources, timeout })
    }

    #[test]
    fn only_plain_text_reaches_a_command_line() {
        let mut sources = MemorySources::default();
        let mut unit = Unit::new(sources.add("/my work/$(a).cu", ""), Language::Cuda);
        unit.defines = ["N=4", "CMD=`b`", "LINES=1\n#error"].map(Define::parse).to_vec();
        unit.include_folders = vec!["/inc;c".into()];
        let program = program(&unit, &sources);
        assert_eq!(program.arguments(), ["-DN=4", "-Ilink1"]);
        assert!(program.entry().contains("#define LINES 1 #error\n"));
        assert_eq!(program.file_at("./link0/gpulint-0.h"), Some(&unit.file));
    }

    #[test]
    fn a_header_under_any_condition_is_part_of_the_key() {
        let digest = |header: &str| {
            let mut sources = MemorySources::default();
            sources.add("/p/a.h", "#ifdef __NVCC__\n#include \"b.h\"\n#endif");
            sources.add("/p/b.h", header);
            let unit = Unit::new(sources.add("/p/k.cu", "#include \"a.h\""), Language::Cuda);
            *program(&unit, &sources).digest()
        };
        assert_eq!(digest("int a;"), digest("int a;"));
        assert_ne!(digest("int a;"), digest("int b;"));
    }
}
