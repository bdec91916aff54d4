//! `gpulint report`.

use super::options::{BuildArgs, CompilerArgs, TextOrJson, validate_names};
use crate::output::json;
use crate::output::terminal::{self, BOLD, printable};
use crate::run::discover::{Inputs, Scope};
use crate::run::parallel::in_parallel;
use crate::run::paths;
use crate::status::FAILURE;
use gpulint_base::{Finding, relative_path};
use gpulint_compilers::{Compiler, Limiter, Status};
use gpulint_engine::{BaselineChoice, CancelToken, Engine, KernelRow, Options};
use serde::Serialize;
use serde_json::json;
use std::collections::{BTreeSet, HashSet};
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
    block_size: Option<u64>,
    dynamic_local_memory_bytes: Option<u64>,
    resident_blocks: Option<u64>,
    limiter: Option<Limiter>,
    advice: Option<String>,
    #[serde(skip)]
    limiter_name: Option<&'static str>,
    #[serde(skip)]
    is_upper_bound: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    terminal::handle_interrupts();
    let (named, folder) = (paths::named(&args.paths)?, paths::working_folder()?);
    let options = args.build.options(&args.compilers, &named)?;
    let engine = Engine::new(Options { baseline: BaselineChoice::None, ..options });
    let inputs = Inputs::find(&engine, &named, &Scope::default())?;
    validate_names(&engine, &inputs.files)?;

    let results = in_parallel(&engine, "Compiling", &inputs.own_files(), |path| {
        (path.to_owned(), engine.report(&inputs.check(&engine, path), &CancelToken::new()))
    });
    let redactor = engine.redactor();
    let (mut rows, mut errors) = (BTreeSet::new(), BTreeSet::from_iter(inputs.errors.clone()));
    let told = |mut finding: Finding| {
        redactor.redact_finding(&mut finding, "It has an error.");
        finding.message
    };
    let key = |row: &KernelRow| Some((row.kernel.location.clone()?, row.target.clone()));
    let is_included = |path: &Path, row: &KernelRow| {
        row.kernel.location.as_ref().is_some_and(|it| it.file.path() != path)
    };
    let included: HashSet<_> = results
        .iter()
        .flat_map(|(path, report)| {
            report.rows.iter().filter(|it| is_included(path, it)).filter_map(key)
        })
        .collect();
    for (path, mut report) in results {
        // A header's kernel is shown as the files that include it build it.
        report.rows.retain(|it| {
            is_included(&path, it) || key(it).is_none_or(|it| !included.contains(&it))
        });
        for found in report.rows {
            let location = found.kernel.location.as_ref();
            let file = relative_path(location.map_or(&path, |it| it.file.path()), &folder);
            let (mut row, error) = (row(file, &found), found.error);
            redactor.redact_name(&mut row.kernel);
            row.reason.iter_mut().for_each(|reason| redactor.redact(reason));
            rows.insert(Row { reason: error.map(told).or(row.reason), ..row });
        }
        errors.extend(report.failures.into_iter().map(|failure| {
            let file = relative_path(failure.location.file.path(), &folder);
            format!("{file}: {}", told(failure))
        }));
    }
    terminal::print(&match args.format {
        TextOrJson::Text if rows.is_empty() => "No kernels were found.\n".to_owned(),
        TextOrJson::Text => table(&rows) + &reasons(&rows) + &advice(&rows),
        TextOrJson::Json => json::to_text(&json!({ "kernels": rows })),
    })?;
    errors.iter().for_each(|error| terminal::print_error(error));
    Ok(if errors.is_empty() { ExitCode::SUCCESS } else { FAILURE.into() })
}

fn row(file: String, found: &KernelRow) -> Row {
    let (kernel, occupancy) = (&found.kernel, found.kernel.occupancy.as_ref());
    let limiter = occupancy.and_then(|it| it.limiter);
    Row {
        file,
        line: kernel.location.as_ref().map(|location| location.start().line),
        kernel: kernel.kernel.clone(),
        target: found.target.clone(),
        compiler: found.compiler,
        status: found.status,
        builds: found.builds,
        reason: found.reason.clone(),
        registers: kernel.registers,
        spill_bytes: kernel.spill_bytes,
        local_memory_bytes: kernel.local_memory_bytes,
        private_memory_bytes: kernel.private_memory_bytes,
        occupancy_percent: occupancy.map(|it| it.percent),
        block_size: occupancy.and_then(|it| it.block_size),
        dynamic_local_memory_bytes: occupancy.and_then(|it| it.dynamic_bytes),
        resident_blocks: occupancy.map(|it| it.blocks),
        limiter,
        advice: occupancy.and_then(|it| it.advice.clone()),
        limiter_name: limiter.map(|it| it.name(found.language)),
        is_upper_bound: occupancy.is_some_and(|it| it.is_upper_bound()),
    }
}

const HEADINGS: [&str; 12] = [
    "kernel",
    "file",
    "target",
    "compiler",
    "builds",
    "registers",
    "spills",
    "shared",
    "stack",
    "block",
    "occupancy",
    "limited by",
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
        figure(
            row.local_memory_bytes
                .map(|it| it.saturating_add(row.dynamic_local_memory_bytes.unwrap_or(0))),
            " B",
        ),
        figure(row.private_memory_bytes, " B"),
        figure(row.block_size, ""),
        if row.is_upper_bound { "<= " } else { "" }.to_owned()
            + &figure(row.occupancy_percent.map(u64::from), "%"),
        row.limiter_name.unwrap_or("-").into(),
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

fn advice(rows: &BTreeSet<Row>) -> String {
    let line = |row: &Row| {
        let (kernel, target, advice) = (&row.kernel, target_of(row), row.advice.as_ref()?);
        Some(printable(&format!("`{kernel}` on {target} would reach {advice}.")) + "\n")
    };
    let mut lines: String = rows.iter().filter_map(line).collect();
    if rows.iter().any(|row| row.builds == Some(true) && row.occupancy_percent.is_none()) {
        lines += "Occupancy needs an NVIDIA or AMD `--target`, and a compiler that reports the kernel's registers for it.\n";
    }
    if rows.iter().any(|row| row.is_upper_bound) {
        lines += "`<=` marks an upper bound: no launch was found with a constant block size and shared memory.\n";
    }
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}
