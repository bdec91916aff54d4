//! `gpulint explain`.

use super::options::{PluginArgs, unknown_rule};
use crate::output::terminal::{self, BOLD, DIM, printable};
use anyhow::bail;
use gpulint_engine::Rule;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// A name from `gpulint rules`
    rule: String,

    #[command(flatten)]
    plugins: PluginArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let catalogue = args.plugins.catalogue()?;
    match catalogue.rule(&args.rule) {
        Some(rule) => terminal::print(&page(rule))?,
        None if catalogue.is_selector(&args.rule) => {
            bail!("`{}` is a group; `gpulint rules` lists the rules in it", args.rule)
        }
        None => return Err(unknown_rule(&args.rule, &catalogue)),
    }
    Ok(ExitCode::SUCCESS)
}

/// The rule's Markdown, which reads well as it is, with its headings and fences set off.
fn page(Rule { info, origin }: &Rule) -> String {
    let facts = printable(&format!("{}; group {}; from {origin}", info.severity, info.group));
    let mut page = format!("{BOLD}# {}{BOLD:#} {DIM}({facts}){DIM:#}\n\n", printable(&info.name));
    for line in info.markdown().lines().map(printable) {
        page += &match line {
            _ if line.starts_with("## ") => format!("{BOLD}{line}{BOLD:#}\n"),
            _ if line.starts_with("```") => format!("{DIM}{line}{DIM:#}\n"),
            _ => line + "\n",
        };
    }
    page
}
