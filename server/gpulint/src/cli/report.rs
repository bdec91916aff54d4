//! `gpulint report`.

use super::options::{BuildArgs, CompilerArgs, TextOrJson, validate_names};
use crate::output::json;
use crate::output::terminal::{self, BOLD, printable};
use crate::run::discover::{Inputs, Scope};
use crate::run::parallel::in_parallel;
use crate::run::paths;
use crate::status::FAILURE;
use gpulint_base::{Finding, Severity, relative_path};
use gpulint_compilers::{Compiler, KernelResources, Outcome, Status};
use gpulint_engine::{BaselineChoice, CancelToken, Checked, Engine, Options};
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders [default: .]
    paths: Vec<PathBuf>,

    /// The report's format
    #[arg(long, default_value = "text")]
    format: TextOrJson,

    #[command(flatten)]
    build: BuildArgs,

    #[command(flatten)]
    compilers: CompilerArgs,
}

/// One kernel on one target.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Row {
    file: String,
    line: Option<u32>,
    kernel: String,
    target: Option<String>,
    compiler: Compiler,
    status: Status,
    /// `None` where neither a compiler nor a rule can tell.
    builds: Option<bool>,
    reason: Option<String>,
    registers: Option<u32>,
    spill_bytes: Option<u64>,
    local_memory_bytes: Option<u64>,
    private_memory_bytes: Option<u64>,
    occupancy_percent: Option<u32>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    terminal::handle_interrupts();
    let (named, folder) = (paths::named(&args.paths)?, paths::working_folder()?);
    let options = args.build.options(&args.compilers, &named)?;
    // What a baseline accepts still does not build.
    let engine =
        Engine::new(Options { compile: Some(true), baseline: BaselineChoice::None, ..options });
    let inputs = Inputs::find(&engine, &named, &Scope::default())?;
    validate_names(&engine, &inputs.files)?;

    let results = in_parallel(&engine, "Compiling", &inputs.own_files(), |path| {
        examine(&engine, &inputs.check(&engine, path), &folder)
    });
    let redactor = engine.redactor();
    let (mut rows, mut errors) = (BTreeSet::new(), BTreeSet::from_iter(inputs.errors.clone()));
    let told = |mut finding: Finding| {
        redactor.redact_finding(&mut finding, "It has an error.");
        finding.message
    };
    for (file_rows, failures) in results {
        for (mut row, error) in file_rows {
            redactor.redact_name(&mut row.kernel);
            row.reason.iter_mut().for_each(|reason| redactor.redact(reason));
            rows.insert(Row { reason: error.map(told).or(row.reason), ..row });
        }
        errors.extend(failures.into_iter().map(|failure| {
            let file = relative_path(failure.location.file.path(), &folder);
            format!("{file}: {}", told(failure))
        }));
    }
    terminal::print(&match args.format {
        TextOrJson::Text if rows.is_empty() => "No kernels were found.\n".to_owned(),
        TextOrJson::Text => table(&rows) + &reasons(&rows),
        TextOrJson::Json => json::to_text(&json!({ "kernels": rows })),
    })?;
    errors.iter().for_each(|error| terminal::print_error(error));
    Ok(if errors.is_empty() { ExitCode::SUCCESS } else { FAILURE.into() })
}

/// A file's rows, each with the error that it fails on, and what kept gpulint from checking it.
fn examine(
    engine: &Engine,
    checked: &Checked,
    folder: &Path,
) -> (Vec<(Row, Option<Finding>)>, Vec<Finding>) {
    let compiled = engine.compile(checked, &CancelToken::new());
    let conclusion = engine.conclude(compiled.record);
    let written = written_kernels(checked);
    let mut rows = Vec::new();
    for outcome in &compiled.outcomes {
        let error = conclusion.faults.iter().find(|finding| is_error_on(finding, outcome));
        let kernels = if outcome.resources.is_empty() { &written } else { &outcome.resources };
        rows.extend(kernels.iter().map(|kernel| {
            let path = kernel.location.as_ref().map_or(checked.file.path(), |it| it.file.path());
            (row(relative_path(path, folder), kernel, outcome, error.is_some()), error.cloned())
        }));
    }
    (rows, conclusion.failures)
}

/// For a compiler that failed, or that tells nothing of its kernels.
fn written_kernels(checked: &Checked) -> Vec<KernelResources> {
    let passes = checked.analyses.iter().flat_map(|analysis| &analysis.passes);
    let kernels = passes.flat_map(|pass| {
        pass.model.kernels().map(|(_, kernel)| KernelResources {
            kernel: kernel.qualified_name.to_string(),
            location: Some(pass.source.locate(kernel.name_span).in_host_file()),
            ..KernelResources::default()
        })
    });
    kernels.collect()
}

fn is_error_on(finding: &Finding, outcome: &Outcome) -> bool {
    let names_it = outcome.target.as_ref().is_some_and(|target| finding.targets.contains(target));
    finding.severity == Severity::Error
        && (names_it || finding.targets.is_empty() && outcome.status == Status::Failed)
}

fn row(file: String, kernel: &KernelResources, outcome: &Outcome, has_error: bool) -> Row {
    let builds = match outcome.status {
        Status::Failed => Some(false),
        _ if has_error => Some(false),
        status if status.builds() => Some(true),
        _ => None,
    };
    Row {
        file,
        line: kernel.location.as_ref().map(|location| location.start().line),
        kernel: kernel.kernel.clone(),
        target: outcome.target.clone(),
        compiler: outcome.compiler,
        status: outcome.status,
        builds,
        reason: outcome.reason.clone(),
        registers: kernel.registers,
        spill_bytes: kernel.spill_bytes,
        local_memory_bytes: kernel.local_memory_bytes,
        private_memory_bytes: kernel.private_memory_bytes,
        occupancy_percent: kernel.occupancy_percent,
    }
}

const HEADINGS: [&str; 10] = [
    "kernel",
    "file",
    "target",
    "compiler",
    "builds",
    "registers",
    "spills",
    "shared",
    "stack",
    "occupancy",
];
const TEXT_COLUMNS: usize = 5;

fn cells(row: &Row) -> [String; HEADINGS.len()] {
    let figure =
        |value: Option<u64>, unit: &str| value.map_or("-".into(), |it| format!("{it}{unit}"));
    [
        printable(&row.kernel),
        printable(&row.file) + &row.line.map_or(String::new(), |line| format!(":{line}")),
        printable(target_of(row)),
        row.compiler.to_string(),
        row.builds
            .map_or(row.status.to_string(), |builds| if builds { "yes" } else { "no" }.into()),
        figure(row.registers.map(u64::from), ""),
        figure(row.spill_bytes, " B"),
        figure(row.local_memory_bytes, " B"),
        figure(row.private_memory_bytes, " B"),
        figure(row.occupancy_percent.map(u64::from), "%"),
    ]
}

fn target_of(row: &Row) -> &str {
    row.target.as_deref().unwrap_or("default")
}

fn table(rows: &BTreeSet<Row>) -> String {
    let lines: Vec<_> =
        [HEADINGS.map(str::to_owned)].into_iter().chain(rows.iter().map(cells)).collect();
    let widths: [usize; HEADINGS.len()] = std::array::from_fn(|column| {
        lines.iter().map(|line| line[column].chars().count()).max().unwrap_or_default()
    });
    let mut laid_out = lines.iter().map(|line| {
        let padded = line.iter().zip(widths).enumerate().map(|(column, (cell, width))| {
            // `format!` takes no greater width, and a template's name can be longer.
            let width = width.min(u16::MAX.into());
            if column < TEXT_COLUMNS { format!("{cell:width$}") } else { format!("{cell:>width$}") }
        });
        padded.collect::<Vec<_>>().join("  ")
    });
    let heading = format!("{BOLD}{}{BOLD:#}\n", laid_out.next().unwrap_or_default());
    heading + &laid_out.map(|line| line + "\n").collect::<String>()
}

/// Why files do not build, or were not compiled, each said once.
fn reasons(rows: &BTreeSet<Row>) -> String {
    let reasons = rows.iter().filter_map(|row| {
        Some(printable(&format!("{} on {}: {}", row.file, target_of(row), row.reason.as_ref()?)))
    });
    let lines: String =
        reasons.map(|line| line + "\n").collect::<BTreeSet<_>>().into_iter().collect();
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}
