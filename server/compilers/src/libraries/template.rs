//! Headers that a build would write from a template, as `config.h` from `config.h.in`.

use crate::log::Message;
use crate::task::Task;
use gpulint_base::{SourceFile, TEMPLATE_SUFFIXES};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(crate) struct Template {
    /// As it is included.
    pub header: String,
    pub file: Arc<SourceFile>,
}

impl Template {
    /// That of the header which an error misses, beside its includer or in an include folder.
    pub fn wanted_by(task: &Task<'_>, error: &Message) -> Option<Self> {
        let header = error.missing_header()?;
        let path = Path::new(header);
        // It is written below the compile's folder, and must stay there.
        path.components().all(|part| matches!(part, Component::Normal(_))).then_some(())?;
        let includer = error.place.as_ref().and_then(|place| task.program.file_at(&place.path));
        let beside = includer.and_then(|file| file.path().parent());
        let names = [header, path.file_name()?.to_str()?];
        let names = names.map(|name| TEMPLATE_SUFFIXES.map(|suffix| format!("{name}{suffix}")));
        let file = (beside.into_iter())
            .chain(task.unit().include_folders.iter().map(PathBuf::as_path))
            .flat_map(|folder| names.as_flattened().iter().map(|name| folder.join(name)))
            .find_map(|path| task.request.sources.read(&path).ok())?;
        Some(Self { header: header.to_owned(), file })
    }

    /// With every option off, and 0 for every value. Autoconf marks its options with `#undef`.
    pub fn filled_in(&self) -> String {
        let text = self.file.text();
        let text = regex!(r"#[ \t]*cmakedefine01[ \t]+(\w+)").replace_all(text, "#define $1 0");
        let text = regex!(r"#[ \t]*(?:cmakedefine|mesondefine|undef)\b.*").replace_all(&text, "");
        regex!(r"@\w+@|\$\{\w+\}").replace_all(&text, "0").into_owned()
    }
}
