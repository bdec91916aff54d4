//! The small subcommands.

use crate::support::Sandbox;

#[test]
fn completions_name_the_subcommands_and_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let run = Sandbox::new().run(&["completions", shell]).expect_status(0);
        assert!(run.stdout.contains("explain") && run.stdout.contains("no-compile"), "{shell}");
    }
}
