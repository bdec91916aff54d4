//! Standard output and standard error: colour, progress, closed pipes and Ctrl-C.

use anstream::AutoStream;
use anyhow::Context;
use clap::builder::styling::{AnsiColor, Style};
use gpulint_base::Severity;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::BrightGreen.on_default().bold();

pub const fn severity_style(severity: Severity) -> Style {
    let colour = match severity {
        Severity::Error => AnsiColor::BrightRed,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Info | Severity::Hint => AnsiColor::BrightBlue,
    };
    colour.on_default().bold()
}

pub fn choose_colour(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
}

/// Whether a character would steer a terminal, break a line or reorder the text around it.
pub fn is_control(character: char) -> bool {
    let is_layout = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_not_xml = matches!(character, '\u{fffe}' | '\u{ffff}');
    (character.is_control() && character != '\t') || is_layout || is_not_xml
}

/// Text from a file, a compiler or a plugin, as one line in which each control is a visible sign.
pub fn printable(text: &str) -> String {
    let visible = |character| match u32::from(character) {
        _ if !is_control(character) => character,
        code @ ..0x20 => char::from_u32(0x2400 + code).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ => char::REPLACEMENT_CHARACTER,
    };
    text.chars().map(visible).collect()
}

/// Like [`printable`], but line breaks are kept.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Prints text that may hold styles, which are dropped where colour is not wanted.
pub fn print(text: &str) -> anyhow::Result<()> {
    write(AutoStream::auto(io::stdout().lock()), text.as_bytes())
}

pub fn print_bytes(bytes: &[u8]) -> anyhow::Result<()> {
    write(io::stdout().lock(), bytes)
}

/// A reader that has seen enough, as `head` has, is no failure.
fn write(mut stream: impl Write, bytes: &[u8]) -> anyhow::Result<()> {
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

/// Like [`print`], on standard error.
pub fn print_aside(text: &str) {
    _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn print_error(message: &str) {
    let style = severity_style(Severity::Error);
    print_aside(&format!("{style}error{style:#}: {}\n", printable(message)));
}

/// The bar that Ctrl-C must clear. Whoever holds this lock is not interrupted.
static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub fn hold_interrupts() -> MutexGuard<'static, Option<ProgressBar>> {
    SHOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes Ctrl-C wait for a file that is being saved. Compilers' workers end with this process.
pub fn handle_interrupts() {
    const INTERRUPTED: i32 = 130;
    _ = ctrlc::set_handler(|| {
        let shown = hold_interrupts();
        shown.iter().for_each(ProgressBar::finish_and_clear);
        std::process::exit(INTERRUPTED);
    });
}

/// A bar on standard error, where that is a terminal and the work takes long enough to need one.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(verb: &'static str, files: usize) -> Self {
        let bar = ProgressBar::with_draw_target(Some(files as u64), ProgressDrawTarget::hidden());
        if io::stderr().is_terminal() {
            let template = "{prefix:.bold} [{bar:24}] {pos}/{len} {elapsed} {wide_msg}";
            let style = ProgressStyle::with_template(template).expect("the template is valid");
            bar.set_style(style.progress_chars("=> "));
            bar.set_prefix(verb);
            *hold_interrupts() = Some(bar.clone());
            let late = bar.clone();
            std::thread::spawn(move || show_if_slow(&late));
        }
        Self(bar)
    }

    pub fn during<T>(&self, file: &Path, work: impl FnOnce() -> T) -> T {
        self.0.set_message(printable(&file.file_name().unwrap_or_default().to_string_lossy()));
        let result = work();
        self.0.inc(1);
        result
    }
}

fn show_if_slow(bar: &ProgressBar) {
    std::thread::sleep(Duration::from_millis(400));
    let _still_shown = hold_interrupts();
    if !bar.is_finished() {
        bar.set_draw_target(ProgressDrawTarget::stderr());
        bar.enable_steady_tick(Duration::from_millis(200));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let mut shown = hold_interrupts();
        self.0.finish_and_clear();
        *shown = None;
    }
}
