//! `gpulint server`.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// Some clients add this; there is no other transport
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(_: Args) -> anyhow::Result<ExitCode> {
    Ok(gpulint_lsp::serve())
}
