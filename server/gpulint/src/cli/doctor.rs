//! `gpulint doctor`.

use super::options::{CompilerArgs, TextOrJson};
use crate::output::json;
use crate::output::terminal::{self, BOLD, DIM, GOOD, printable, severity_style};
use crate::status::FINDINGS;
use gpulint_base::Severity;
use gpulint_compilers::{Check, Health, examine};
use serde_json::json;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Status: 1 where something that is installed does not work, else 0.")]
pub struct Args {
    /// The report's format
    #[arg(long, default_value = "text")]
    format: TextOrJson,

    #[command(flatten)]
    compilers: CompilerArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let checks = examine(args.compilers.options(), args.compilers.timeout());
    terminal::print(&match args.format {
        TextOrJson::Text => text(&checks),
        TextOrJson::Json => json::to_text(&json!({ "checks": checks })),
    })?;
    let is_broken = checks.iter().any(|check| check.health == Health::Error);
    Ok(if is_broken { FINDINGS.into() } else { ExitCode::SUCCESS })
}

fn text(checks: &[Check]) -> String {
    let sections = checks.chunk_by(|a, b| a.language == b.language).map(|checks| {
        let lines: String = checks.iter().map(lines).collect();
        format!("{BOLD}{}{BOLD:#}\n{lines}\n", checks[0].language)
    });
    sections.collect::<String>() + "The rules need none of these: only the compiles do.\n"
}

fn lines(Check { subject, health, detail, help, .. }: &Check) -> String {
    let (word, style) = match health {
        Health::Ok => ("ok", GOOD),
        Health::Missing => ("missing", DIM),
        Health::Warning => ("warning", severity_style(Severity::Warning)),
        Health::Error => ("error", severity_style(Severity::Error)),
    };
    let help = help.as_ref().map(|help| format!("{:22}help: {}\n", "", printable(help)));
    let detail = printable(detail);
    format!("  {style}{word:7}{style:#}  {subject:9}  {detail}\n{}", help.unwrap_or_default())
}
