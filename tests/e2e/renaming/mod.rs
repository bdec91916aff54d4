//! No finding rests on how the user spelled a name: renaming them all changes no rule and no line.

mod declarations;

use crate::support::{Sandbox, repository};
use declarations::Declarations;
use regex::{Captures, Regex};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Names that suggest a meaning, and that no language or library has.
const TEMPTING: [&str; 24] = [
    "checksum",
    "barrier_count",
    "sync_all",
    "tid",
    "lane_id",
    "warp_size",
    "wait_for",
    "d_ptr",
    "h_ptr",
    "host_data",
    "device_data",
    "num_bytes",
    "block_size",
    "grid_size",
    "is_done",
    "CHECK_OK",
    "atomic_total",
    "shared_part",
    "lock_taken",
    "fence_post",
    "free_list",
    "reduce_step",
    "cuda_thing",
    "ASSERT_SIZE",
];

/// Each gives the new name for a project's name of this number.
const SCHEMES: [fn(usize) -> String; 4] = [
    |number| format!("q{number}"),
    |number| {
        [format!("ZED_{number}"), format!("someName{number}"), format!("Kind{number}_t")]
            [number % 3]
            .clone()
    },
    |number| tempting(number, 0),
    |number| tempting(number, TEMPTING.len() / 2),
];

/// Names that a project declares and that the language or a library gives a meaning to as well.
static RESERVED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^((main|scalar_t|kernel|global|local)$|__|CL_|CUDA_|SYCL_|TORCH_)").unwrap()
});

/// A comment, a directive that names no identifier, a number, a string, or a name with what
/// qualifies it.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x) //.* | /\*(?s:.*?)\*/ | \#\s*(?:include|pragma\s+OPENCL).*
        | \#\s*(?:pragma\s+)?(?:if|else|define|line|error|unroll|once)\b
        | \d[\w.]* | '(?:\\.|[^'])'
        | R"\w*\( | \)\w*" | "(?<string>(?:\\.|[^"\\\n])*)"
        | (?<access>\.|->|::)? (?<name>[A-Za-z_]\w*)"#;
    Regex::new(pattern).unwrap()
});

fn tempting(number: usize, rotation: usize) -> String {
    let name = TEMPTING[(number + rotation) % TEMPTING.len()];
    if number < TEMPTING.len() { name.into() } else { format!("{name}{number}") }
}

struct Project {
    folder: PathBuf,
    arguments: Vec<String>,
    /// The text of each source file, by its path in the folder.
    sources: BTreeMap<PathBuf, String>,
    declarations: Declarations,
}

impl Project {
    fn read(folder: &Path, arguments: Vec<String>) -> Self {
        let (mut sources, mut declarations) = (BTreeMap::new(), Declarations::default());
        for path in ignore::Walk::new(folder).map(|entry| entry.unwrap().into_path()) {
            let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default();
            if ["c", "cl", "cpp", "cu", "cuh", "h", "hip", "hpp"].contains(&extension) {
                let text = std::fs::read_to_string(&path).unwrap();
                declarations.read(&text, extension == "cl");
                sources.insert(path.strip_prefix(folder).unwrap().to_owned(), text);
            }
        }
        let is_defined =
            |name: &str| arguments.iter().any(|it| it.starts_with(&format!("-D{name}=")));
        declarations.names.retain(|name| !RESERVED.is_match(name) && !is_defined(name));
        Self { folder: folder.to_owned(), arguments, sources, declarations }
    }

    fn renamed(&self, text: &str, names: &BTreeMap<&str, String>) -> String {
        let rename = |token: &Captures| {
            let before = &text[..token.get_match().start()];
            let names_kernel = before.rsplit(';').next().unwrap().contains("Kernel");
            if let Some(new) = token.name("string").and_then(|it| names.get(it.as_str()))
                && names_kernel
            {
                return format!("\"{new}\"");
            }
            let owner =
                before.rsplit(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap();
            let name = token.name("name").map_or("", |it| it.as_str());
            let access = token.name("access").map_or("", |it| it.as_str());
            let is_users = match access {
                "" => true,
                _ if ["threadIdx", "blockIdx", "blockDim", "gridDim"].contains(&owner) => false,
                "::" => self.declarations.scopes.contains(owner),
                _ => self.declarations.members.contains(name),
            };
            match names.get(name) {
                Some(new) if is_users => format!("{access}{new}"),
                _ => token[0].to_owned(),
            }
        };
        TOKEN.replace_all(text, rename).into_owned()
    }

    fn findings(&self, sandbox: &Sandbox) -> BTreeSet<String> {
        let arguments: Vec<_> = self.arguments.iter().map(String::as_str).collect();
        sandbox.lint(&arguments).outline().into_iter().collect()
    }

    /// What each scheme changes.
    fn differences(&self) -> Vec<String> {
        assert!(!self.declarations.names.is_empty(), "{} declares nothing", self.folder.display());
        let sandbox = Sandbox::copy_of(&self.folder);
        let before = self.findings(&sandbox);
        let mut differences = Vec::new();
        for scheme in SCHEMES {
            let numbered = self.declarations.names.iter().enumerate();
            let names = numbered.map(|(number, name)| (name.as_str(), scheme(number))).collect();
            for (path, text) in &self.sources {
                sandbox.write(path, self.renamed(text, &names));
            }
            let after = self.findings(&sandbox);
            for finding in before.symmetric_difference(&after) {
                let change = if before.contains(finding) { "lost" } else { "gained" };
                let path = finding.split(':').next().unwrap();
                let text = self.sources.get(Path::new(path)).map(|text| self.renamed(text, &names));
                let folder = self.folder.strip_prefix(repository()).unwrap().display();
                differences
                    .push(format!("{folder} {change} {finding}\n{}", text.unwrap_or_default()));
            }
        }
        differences
    }
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.is_dir()).collect()
}

fn assert_names_do_not_matter(projects: Vec<Project>) {
    let differences: Vec<_> = projects.iter().flat_map(Project::differences).collect();
    assert!(!projects.is_empty() && differences.is_empty(), "\n{}", differences.join("\n"));
}

#[test]
fn renaming_changes_no_finding_in_the_cases() {
    let mut projects = Vec::new();
    let mut kinds = folders_in(&repository().join("tests/cases"));
    // The names in a string are not renamed.
    kinds.retain(|it| !it.ends_with("strings"));
    for case in kinds.iter().flat_map(|it| folders_in(it)) {
        let settings = std::fs::read_to_string(case.join("case.toml")).unwrap();
        let settings: toml::Table = toml::from_str(&settings).unwrap();
        let arguments: Vec<String> = settings["args"].clone().try_into().unwrap();
        projects.extend(["bad", "good"].map(|it| Project::read(&case.join(it), arguments.clone())));
    }
    assert_names_do_not_matter(projects);
}

#[test]
fn renaming_changes_no_finding_in_the_sanitizers_programs() {
    let forms =
        |folder: PathBuf| [vec![], vec!["-DFAULT".into()]].map(|it| Project::read(&folder, it));
    let folders = folders_in(&repository().join("tests/sanitizers"));
    assert_names_do_not_matter(folders.into_iter().flat_map(forms).collect());
}
