//! Fixes as a unified diff.

use super::terminal::{self, BOLD, printable};
use clap::builder::styling::{AnsiColor, Style};
use gpulint_base::relative_path;
use gpulint_engine::encoding;
use similar::TextDiff;
use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

/// A patch for `git apply` or `patch -p1`, run in `folder`, from each file's old and new bytes.
pub fn render<'a>(
    changes: impl Iterator<Item = (&'a Path, [&'a [u8]; 2])>,
    folder: &Path,
) -> Vec<u8> {
    let mut patch = Vec::new();
    for (path, change) in changes {
        write_file(&mut patch, &printable(&relative_path(path, folder)), change)
            .expect("writing to memory does not fail");
    }
    patch
}

fn write_file(patch: &mut Vec<u8>, name: &str, change: [&[u8]; 2]) -> io::Result<()> {
    // A tab tells `patch` where a name with spaces ends.
    let end = if name.contains(' ') { "\t" } else { "" };
    writeln!(patch, "--- a/{name}{end}\n+++ b/{name}{end}")?;
    let [before, after] = change.map(diffable);
    let diff = TextDiff::from_lines(&*before, &*after);
    diff.unified_diff().iter_hunks().try_for_each(|hunk| hunk.to_writer(&mut *patch))
}

/// UTF-16 has no lines that a patch could hold, so it is shown as text.
fn diffable(bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding::decode(bytes) {
        Ok(text) if bytes.contains(&0) => text.into_bytes().into(),
        _ => bytes.into(),
    }
}

/// A pipe gets the exact bytes, so that the patch applies. A terminal gets them as coloured text.
pub fn print(patch: &[u8]) -> anyhow::Result<()> {
    if !io::stdout().is_terminal() {
        return terminal::print_bytes(patch);
    }
    let coloured = |line: &str| {
        let style = match line.as_bytes() {
            _ if line.starts_with("--- a/") || line.starts_with("+++ b/") => BOLD,
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'-', ..] => AnsiColor::Red.on_default(),
            [b'@', ..] => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        format!("{style}{}{style:#}\n", printable(line))
    };
    terminal::print(&String::from_utf8_lossy(patch).lines().map(coloured).collect::<String>())
}
