//! `gpulint check --show-settings`.

use crate::output::terminal::{self, printable};
use crate::run::paths::working_folder;
use anyhow::Context;
use gpulint_base::{Location, Unit, relative_path};
use gpulint_engine::Engine;
use gpulint_project::{Origin, Provenance, Value};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// A longer value pushes its own origin to the right, and no other's.
const WIDEST_COLUMN: usize = 40;

pub fn show(engine: &Engine, files: &[PathBuf]) -> anyhow::Result<ExitCode> {
    let folder = working_folder()?;
    let mut blocks = Vec::new();
    for path in files {
        let file = engine.sources().read(path);
        let file = file.with_context(|| format!("cannot read {}", relative_path(path, &folder)))?;
        for (unit, settings) in engine.project().explain(&file, engine.sources()) {
            blocks.push(block(&unit, &settings, &folder));
        }
    }
    if blocks.is_empty() {
        terminal::print_aside("There is no OpenCL, CUDA or SYCL code to show settings for.\n");
    }
    terminal::print(&blocks.join("\n"))?;
    Ok(ExitCode::SUCCESS)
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
