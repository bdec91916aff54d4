//! `gpulint init`.

use crate::output::terminal::{self, printable};
use crate::run::discover::{Inputs, Scope};
use crate::run::paths::{existing, working_folder};
use crate::run::save::save;
use anyhow::{Context, bail};
use gpulint_base::relative_path;
use gpulint_engine::{Engine, Options};
use gpulint_project::config::{FILE_NAME, starter};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// The project's top folder
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (folder, here) = (existing(&args.folder)?, working_folder()?);
    let path = folder.join(FILE_NAME);
    let name = relative_path(&path, &here);
    if !folder.is_dir() {
        bail!("{} is not a folder", relative_path(&folder, &here));
    } else if path.symlink_metadata().is_ok() {
        bail!("{name} exists already");
    }
    let roots = vec![folder.clone()];
    let engine =
        Engine::new(Options { roots: roots.clone(), is_one_run: true, ..Options::default() });
    let inputs = Inputs::find(&engine, &roots, &Scope::default())?;
    let files = inputs.own_files().into_iter().filter_map(|path| engine.sources().read(&path).ok());
    let units: Vec<_> =
        files.flat_map(|file| engine.project().units(&file, engine.sources()).units).collect();
    let catalogue = engine.catalogue(&engine.settings(&path));
    let text = starter(&units, &folder, &|target| catalogue.plugins().target(target).is_ok());
    save(&path, text.as_bytes()).with_context(|| format!("cannot write {name}"))?;
    terminal::print(&format!(
        "Wrote {}. Check its `targets`, then run `gpulint check`.\n",
        printable(&name)
    ))?;
    Ok(ExitCode::SUCCESS)
}
