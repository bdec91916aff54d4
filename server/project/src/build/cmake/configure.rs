//! The commands that write headers: `configure_file` and `file`.

use super::CMake;
use super::conditions::is_true;
use super::values::position;
use crate::build::command::Command;
use crate::build::generated::GeneratedHeader;
use crate::build::reader::path_of;
use crate::paths::is_header;
use crate::traced::{Traced, UNKNOWN};
use regex::{Captures, Regex};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

static CMAKEDEFINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"#([ \t]*)cmakedefine(01)?[ \t]+([A-Za-z0-9_]+)(.*)").unwrap());
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"@([A-Za-z0-9_./+-]+)@|\$(ENV)?\{([^${}]*)\}").unwrap());

#[derive(Clone, Default, PartialEq)]
struct Draft {
    text: String,
    possible_macros: Vec<String>,
}

/// The headers that the scripts write. One whose text cannot be worked out has no draft.
#[derive(Default)]
pub(super) struct Written(BTreeMap<PathBuf, Option<Draft>>);

impl Written {
    /// Gives each command the headers, and takes away what else it names among the build's output.
    pub fn add_to(&self, commands: &mut [Command], binary_root: &Path) {
        let header = |(path, draft): (&PathBuf, &Option<Draft>)| {
            let Draft { text, possible_macros } = draft.as_ref()?;
            GeneratedHeader::new(path, text, possible_macros.clone()).map(Arc::new)
        };
        let headers: Vec<_> = self.0.iter().filter_map(header).collect();
        for command in commands {
            let is_output = |path: &PathBuf| path.starts_with(binary_root);
            let mut uses_output = command.sources.iter().any(is_output);
            command.sources.retain(|source| !is_output(source));
            command.flags.retain(|flag| {
                let is_path = matches!(flag.name.as_str(), "-I" | "-isystem" | "-include");
                let path = flag.value.as_ref().and_then(|it| path_of(&command.folder, it));
                let Some(path) = path.filter(|path| is_path && is_output(path)) else {
                    return true;
                };
                uses_output = true;
                headers.iter().any(|header| header.file.path().starts_with(&path))
            });
            if !command.sources.is_empty() {
                command.generated.clone_from(&headers);
                command.hides_macros |= headers.len() < self.0.len();
            }
            let is_partial = |it: &Arc<GeneratedHeader>| {
                !it.unknown_macros.is_empty() || !it.possible_macros.is_empty()
            };
            command.complete &=
                !uses_output && !command.hides_macros && !command.generated.iter().any(is_partial);
        }
    }
}

impl CMake<'_, '_> {
    pub(super) fn configure_command(&mut self, command: &str, arguments: &[Traced]) -> Option<()> {
        let (first, rest) = arguments.split_first()?;
        let after = |keyword| arguments.get(position(arguments, keyword)? + 1);
        let has = |keyword| position(arguments, keyword).is_some();
        let as_it_is = |text: &str| Draft { text: text.to_owned(), ..Draft::default() };
        let (path, draft) = match (command, first.as_str(), rest) {
            ("configure_file", _, [output, ..]) => {
                let input = path_of(&self.folder.path, first);
                let mut path = path_of(&self.folder.binary, output)?;
                if path.extension().is_none() || path == self.binary_root {
                    path.push(input.as_ref()?.file_name()?);
                }
                let template =
                    input.filter(|_| is_header(&path)).and_then(|it| self.reader.read(&it));
                let draft = template.map(|template| match has("COPYONLY") {
                    true => as_it_is(template.text()),
                    false => self.configured(template.text(), has("@ONLY")),
                });
                (path, draft)
            }
            ("file", "CONFIGURE", _) => {
                let draft = after("CONTENT")?.decided().map(|it| self.configured(it, has("@ONLY")));
                (path_of(&self.folder.binary, after("OUTPUT")?)?, draft)
            }
            ("file", "GENERATE", _) => {
                let content = after("CONTENT").filter(|it| !it.undecided && !it.contains("$<"));
                (path_of(&self.folder.binary, after("OUTPUT")?)?, content.map(|it| as_it_is(it)))
            }
            ("file", "WRITE" | "APPEND", [output, parts @ ..]) => {
                let path = path_of(&self.folder.path, output)?;
                let old = self.written.0.get(&path).filter(|_| **first == *"APPEND");
                let text = Traced::join(parts.iter().cloned(), "");
                let draft = old.cloned().unwrap_or_else(|| Some(Draft::default()));
                let draft = draft.filter(|_| !text.undecided);
                (path, draft.map(|old| Draft { text: old.text + &text, ..old }))
            }
            ("add_custom_command", "OUTPUT", [output, ..]) => {
                (path_of(&self.folder.binary, output)?, None)
            }
            _ => return None,
        };
        if is_header(&path) && !self.reader.workspace.is_file(&path) {
            self.reader.spend(draft.as_ref().map_or(0, |it| it.text.len()));
            let differs = self.written.0.get(&path).is_some_and(|old| *old != draft);
            self.written.0.insert(path, draft.filter(|_| self.branch.is_empty() || !differs));
        }
        Some(())
    }

    fn configured(&mut self, template: &str, is_at_only: bool) -> Draft {
        let mut possible_macros = Vec::new();
        let defined = CMAKEDEFINE.replace_all(template, |found: &Captures| {
            let (indent, name, rest) = (&found[1], &found[3], &found[4]);
            match (self.value(name).decided_or_word().map(is_true), found.get(2)) {
                (Some(is_on), Some(_)) => format!("#{indent}define {name} {}", u8::from(is_on)),
                (None, Some(_)) => format!("#{indent}define {name} {UNKNOWN}"),
                (Some(true), None) => format!("#{indent}define {name}{rest}"),
                (is_on, None) => {
                    possible_macros.extend(is_on.is_none().then(|| name.to_owned()));
                    format!("/* #undef {name} */")
                }
            }
        });
        let text = REFERENCE.replace_all(&defined, |found: &Captures| {
            let value = match (found.get(1), found.get(2)) {
                (Some(name), _) => self.value(name.as_str()),
                _ if is_at_only => return found[0].to_owned(),
                (_, Some(_)) => Traced::unknown(),
                _ => self.value(&found[3]),
            };
            let known = value.decided().filter(|it| self.reader.spend(it.len()));
            known.map_or_else(|| UNKNOWN.to_string(), str::to_owned)
        });
        Draft { text: text.into_owned(), possible_macros }
    }
}
