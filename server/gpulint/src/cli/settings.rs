//! `gpulint check --show-settings`.

use crate::output::terminal::{self, printable};
use crate::run::paths::working_folder;
use anyhow::Context;
use gpulint_base::{Location, Unit, relative_path};
use gpulint_engine::{Engine, Redactor};
use gpulint_project::{Origin, Provenance, Value};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// A longer value pushes its own origin to the right, and no other's.
const WIDEST_COLUMN: usize = 40;

pub fn show(engine: &Engine, files: &[PathBuf]) -> anyhow::Result<ExitCode> {
    let folder = working_folder()?;
    let mut units = Vec::new();
    for path in files {
        let file = engine.sources().read(path);
        let file = file.with_context(|| format!("cannot read {}", relative_path(path, &folder)))?;
        units.extend(engine.project_for(&file).explain(&file, engine.sources()));
    }
    let redactor = engine.redactor();
    for (unit, settings) in &mut units {
        unit.not_compilable.iter_mut().for_each(|reason| redactor.redact(reason));
        settings.iter_mut().for_each(|setting| redact(setting, &redactor));
    }
    let blocks: Vec<_> =
        units.iter().map(|(unit, settings)| block(unit, settings, &folder)).collect();
    if blocks.is_empty() {
        terminal::print_aside("There is no OpenCL, CUDA, HIP or SYCL code to show settings for.\n");
    }
    terminal::print(&blocks.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn redact(setting: &mut Provenance, redactor: &Redactor) {
    if let Value::Text(text) = &mut setting.value {
        redactor.redact(text);
    }
    if let Origin::Inferred(_, how) = &mut setting.origin {
        redactor.redact(how);
    }
}

fn block(unit: &Unit, settings: &[Provenance], folder: &Path) -> String {
    let name = match unit.file.embedding() {
        Some(embedding) => place(&embedding.to_host(0..0), folder),
        None => relative_path(unit.file.path(), folder),
    };
    let variant = unit.variant.as_ref().map(|name| format!(", variant {name}"));
    let mut lines = vec![format!("{name}: {}{}", unit.language, variant.unwrap_or_default())];
    let value = |setting: &Provenance| match &setting.value {
        Value::Text(text) => text.clone(),
        Value::Path(path) => relative_path(path, folder),
    };
    let widths = settings.iter().map(|setting| value(setting).chars().count());
    let width = widths.filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or(0);
    for setting in settings {
        let origin = origin(&setting.origin, folder);
        lines.push(format!("  {:14}  {:width$}  {origin}", setting.setting, value(setting)));
    }
    lines.extend(
        unit.not_compilable.iter().map(|reason| format!("  may not build alone: {reason}")),
    );
    lines.iter().map(|line| printable(line) + "\n").collect()
}

fn origin(origin: &Origin, folder: &Path) -> String {
    match origin {
        Origin::Options => "the command line".to_owned(),
        Origin::Stated(location) => place(location, folder),
        Origin::Inferred(Some(location), how) => format!("{} ({how})", place(location, folder)),
        Origin::Inferred(None, how) => format!("({how})"),
    }
}

fn place(location: &Location, folder: &Path) -> String {
    format!("{}:{}", relative_path(location.file.path(), folder), location.start().line)
}
