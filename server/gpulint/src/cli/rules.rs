//! `gpulint rules`.

use super::options::PluginArgs;
use crate::output::json;
use crate::output::terminal::{self, BOLD, printable, severity_style};
use gpulint_engine::Rule;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// `json` and `markdown` hold each rule's whole documentation
    #[arg(long, default_value = "text")]
    format: Format,

    #[command(flatten)]
    plugins: PluginArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let catalogue = args.plugins.catalogue()?;
    let rules = catalogue.rules();
    terminal::print(&match args.format {
        Format::Text => table(rules),
        Format::Json => json::to_text(&rules.iter().map(describe).collect::<Vec<_>>()),
        Format::Markdown => reference(rules),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn by_group(rules: &[Rule]) -> BTreeMap<&str, Vec<&Rule>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for rule in rules {
        groups.entry(&*rule.info.group).or_default().push(rule);
    }
    groups
}

fn table(rules: &[Rule]) -> String {
    let width = rules.iter().map(|rule| rule.info.name.len()).max().unwrap_or_default();
    let mut text = String::new();
    for (group, rules) in by_group(rules) {
        text += &format!("{BOLD}{}{BOLD:#}\n", printable(group));
        for Rule { info, .. } in rules {
            let (name, summary) = (printable(&info.name), printable(info.summary()));
            let (severity, style) = (info.severity.to_string(), severity_style(info.severity));
            text += &format!("  {name:width$}  {style}{severity:7}{style:#}  {summary}\n");
        }
        text += "\n";
    }
    text + "`gpulint explain RULE` gives a rule's reason, an example and the remedy.\n"
}

fn describe(Rule { info, origin }: &Rule) -> Value {
    json!({
        "name": info.name,
        "group": info.group,
        "severity": info.severity,
        "source": origin.to_string(),
        "summary": info.summary(),
        "documentation": info.markdown(),
    })
}

fn reference(rules: &[Rule]) -> String {
    let mut text = String::from(
        "# Rules\n\n\
         <!-- Generated: cargo run -- rules --format markdown > docs/rules.md -->\n\n\
         `--select`, `--ignore`, `gpulint.toml` and suppression comments take a rule's name or its\n\
         group's. The severity is the highest that the rule reports. `gpulint explain RULE` prints\n\
         a rule's section of this page. A rule whose severity is `hint` is off until it is selected.\n\n\
         | Group | Rule | Severity | Finds |\n|---|---|---|---|\n",
    );
    for Rule { info, .. } in by_group(rules).into_values().flatten() {
        let (name, summary) = (&info.name, info.summary().replace('|', "\\|"));
        text +=
            &format!("| {} | [{name}](#{name}) | {} | {summary} |\n", info.group, info.severity);
    }
    for Rule { info, origin } in rules {
        let body = info.markdown().replace("\n## ", "\n### ");
        let facts =
            format!("Severity: {}. Group: {}. Source: {origin}.", info.severity, info.group);
        text += &format!("\n## {}\n\n{facts}\n\n{}\n", info.name, body.trim());
    }
    text
}
