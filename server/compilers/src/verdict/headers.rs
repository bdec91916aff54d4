//! Failures to read a file or to find a header, where the project is to blame.

use super::findings::{finding, tidy};
use super::place;
use crate::attempt::Attempt;
use crate::explain;
use crate::libraries::is_library_header;
use crate::rules::COMPILE_ERROR;
use crate::task::Task;
use crate::text;
use gpulint_base::{Finding, Location, SourceFile};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Shorter names are too often one letter from an unrelated one: `omp.h`, `gmp.h`.
const MIN_STEM_LETTERS: usize = 4;

/// The header that an attempt missed only because it was not staged.
pub(super) fn unstaged(task: &Task<'_>, attempt: &Attempt) -> Option<Arc<SourceFile>> {
    let (error, name) = attempt.errors().find_map(|it| Some((it, it.missing_header()?)))?;
    let includer = task.program.file_at(&error.place.as_ref()?.path);
    task.program.unstaged(name, includer.map(|file| &**file), task.request)
}

/// Only the user's own command shows that their build fails in the same way.
pub(super) fn fault(task: &Task<'_>, attempt: &Attempt) -> Option<Finding> {
    task.command?;
    missing(task, attempt).or_else(|| utf16(task, attempt)).or_else(|| shadow(task, attempt))
}

fn utf16(task: &Task<'_>, attempt: &Attempt) -> Option<Finding> {
    let file = task.program.file_at(&attempt.errors().next()?.place.as_ref()?.path)?;
    task.program.utf16_files().contains(file).then_some(())?;
    let message =
        format!("this file is saved as UTF-16, which {} cannot read", attempt.setup.tool.title());
    Some(
        Finding::new(&COMPILE_ERROR, Location::line(file, 1), message)
            .with_help("save it as UTF-8"),
    )
}

fn shadow(task: &Task<'_>, attempt: &Attempt) -> Option<Finding> {
    let (error, run) = (attempt.errors().next()?, &attempt.run);
    let is_outside = error.place.is_some() && place::of(task.program, error).is_none();
    let is_installed_well =
        error.missing_header().is_none() && explain::toolchain_fault(&run.log).is_none();
    (is_outside && is_installed_well).then_some(())?;
    let (header, _) = task.program.shadows().find(|(_, staged)| run.headers.holds(staged))?;
    let message = format!(
        "the project's `{}` hides the system's, and the system's headers then fail: {}",
        header.path().file_name()?.display(),
        tidy(&error.text)
    );
    let finding = Finding::new(&COMPILE_ERROR, Location::line(task.program.main(), 1), message)
        .with_related(Location::line(header, 1), "this is read in its place");
    Some(finding.with_help("rename the header, or take its folder out of the include path"))
}

/// Any other header that is not found may be a library's that is not installed here.
fn missing(task: &Task<'_>, attempt: &Attempt) -> Option<Finding> {
    let (error, name) = attempt.errors().find_map(|it| Some((it, it.missing_header()?)))?;
    (!task.command?.lacks_a_folder() && !is_library_header(name)).then_some(())?;
    let at = place::own(task.program, error)?;
    let is_quoted = text::directive(text::line_of(&at))?.1.starts_with('"');
    let inferred = task.unit().inferred_folders.iter().find(|folder| folder.join(name).is_file());
    let help = match inferred {
        Some(folder) => is_quoted.then(|| format!("add `-I{}` to the build", folder.display()))?,
        None => {
            let own_folder = at.file.path().parent().filter(|_| is_quoted);
            format!("did you mean `{}`?", meant(task, attempt, name, own_folder)?.display())
        }
    };
    Some(finding(&COMPILE_ERROR, task, error, at).with_help(help))
}

/// The header of the project, or the standard one, that a name is a misspelling of.
fn meant(task: &Task<'_>, attempt: &Attempt, name: &str, own: Option<&Path>) -> Option<PathBuf> {
    let folders =
        own.into_iter().chain(task.program.include_folders().iter().map(PathBuf::as_path));
    // One that is included already is a sibling of the missing header, as `table_a.h` is.
    let is_staged = |path: &Path| task.program.files().any(|file| file.path() == path);
    let mut in_project = folders.flat_map(|folder| {
        near_names(folder, name).into_iter().filter(move |it| !is_staged(&folder.join(it)))
    });
    let system = &attempt.setup.search_path;
    let is_standard = |header: &PathBuf| {
        let name = header.to_string_lossy();
        let in_cpp = format!("c{}", name.trim_end_matches(".h"));
        let is_own =
            regex!(r"^[a-z_]+$|^(?:cuda[_/]|cooperative_groups|thrust/|cub/|sycl/|CL/sycl)");
        is_own.is_match(&name) || system.iter().any(|folder| folder.join(&in_cpp).is_file())
    };
    let mut in_system = system.iter().flat_map(|folder| near_names(folder, name));
    in_project.next().or_else(|| in_system.find(is_standard))
}

/// The files under `folder` whose paths differ from `name` by a misspelling of one part.
fn near_names(folder: &Path, name: &str) -> Vec<PathBuf> {
    let parts: Vec<_> = name.split('/').collect();
    let path_of = |parts: &[&str]| PathBuf::from_iter(parts);
    let is_absent = |index: &usize| !folder.join(path_of(&parts[..=*index])).exists();
    let Some(wrong) = (0..parts.len()).find(is_absent) else { return Vec::new() };
    let entries =
        fs::read_dir(folder.join(path_of(&parts[..wrong]))).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|it| it.file_name().into_string().ok()).collect();
    names.retain(|real| is_misspelling(parts[wrong], real));
    names.sort();
    let paths =
        names.iter().map(|real| path_of(&[&parts[..wrong], &[real], &parts[wrong + 1..]].concat()));
    paths.filter(|path| folder.join(path).is_file()).collect()
}

fn is_misspelling(written: &str, real: &str) -> bool {
    let [(stem, extension), (real_stem, real_extension)] =
        [written, real].map(|name| name.rsplit_once('.').unwrap_or((name, "")));
    // Digits tell releases and formats apart: `cuda_fp4.h`, `cuda_fp8.h`.
    let letters = |name: &str| name.replace(char::is_numeric, "");
    written.eq_ignore_ascii_case(real)
        || extension == real_extension
            && real_stem.len() >= MIN_STEM_LETTERS
            && strsim::osa_distance(stem, real_stem) == 1
            && letters(stem) != letters(real_stem)
}
