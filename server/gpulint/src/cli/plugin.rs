//! `gpulint plugin`.

use crate::output::terminal::{self, printable};
use anyhow::{Context, bail};
use gpulint_plugin_host::{built_in_names, is_kebab_case};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write a crate for a new plugin, with a working rule and a target
    New {
        /// Its name in kebab-case, which is also the new folder's; a path may lead up to it
        #[arg(value_name = "NAME")]
        folder: PathBuf,
    },
}

macro_rules! files {
    ($($path:literal from $source:literal,)*) => {
        &[$(($path, include_str!(concat!("../../../../plugins/", $source)))),*]
    };
}

/// The name that the template has.
const PLACEHOLDER: &str = "acme";

const TEMPLATE: &[(&str, &str)] = files![
    "Cargo.toml" from "template/Cargo.toml.in",
    "README.md" from "template/README.md",
    "example.cl" from "template/example.cl",
    "src/lib.rs" from "template/src/lib.rs",
];

/// A copy goes into each new crate, so that it builds against the contract that this binary has.
const SDK: &[(&str, &str)] = files![
    "gpulint/sdk/Cargo.toml" from "sdk/Cargo.toml",
    "gpulint/sdk/src/contract.rs" from "sdk/src/contract.rs",
    "gpulint/sdk/src/fact.rs" from "sdk/src/fact.rs",
    "gpulint/sdk/src/finding.rs" from "sdk/src/finding.rs",
    "gpulint/sdk/src/lib.rs" from "sdk/src/lib.rs",
    "gpulint/sdk/src/target.rs" from "sdk/src/target.rs",
    "gpulint/wit/plugin.wit" from "wit/plugin.wit",
];

pub fn run(Args { command: Command::New { folder } }: Args) -> anyhow::Result<ExitCode> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    if !is_kebab_case(&name) {
        bail!(
            "`{name}` cannot be a plugin's name: use lower-case words and hyphens, as in `acme-gpu`"
        );
    }
    if name == "gpulint-sdk" || built_in_names().any(|taken| taken == name) {
        bail!("the name `{name}` is taken by a part of gpulint");
    }
    if folder.exists() && !fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none()) {
        bail!("{} already exists, and is not an empty folder", folder.display());
    }
    let module = format!("target/wasm32-unknown-unknown/release/{}.wasm", name.replace('-', "_"));
    for (path, text) in TEMPLATE {
        let text = text.replace(PLACEHOLDER, &name);
        let text =
            text.replace(&format!("/{name}.wasm"), &format!("/{}.wasm", name.replace('-', "_")));
        write(&folder.join(path), &text)?;
    }
    for (path, text) in SDK.iter().chain(&[(".gitignore", "/target\n")]) {
        write(&folder.join(path), text)?;
    }
    terminal::print(&format!(
        "Wrote the plugin `{name}` to {}. To try it, run this in that folder:\n\n  \
         cargo build --release --target wasm32-unknown-unknown\n  \
         gpulint check example.cl --plugin {module}\n",
        printable(&folder.to_string_lossy())
    ))?;
    Ok(ExitCode::SUCCESS)
}

fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| fs::write(path, text))
        .with_context(|| format!("cannot write {}", path.display()))
}
