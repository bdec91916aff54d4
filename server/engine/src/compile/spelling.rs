//! "Did you mean", for a name that a compiler finds undeclared.

use crate::Checked;
use gpulint_base::{Finding, Fix, Safety};
use gpulint_compilers::rules::COMPILE_ERROR;

pub fn with_suggestion(finding: Finding, checked: &Checked) -> Finding {
    let name = finding.location.in_host_file();
    let is_undeclared = finding.rule == COMPILE_ERROR.name && finding.names == [name.text()];
    // An error that has help is known to have another cause. A missing member's help is a guess.
    let is_named = |meant: &String| finding.message.contains(&format!("'{meant}'"));
    let meant = is_undeclared.then(|| gpulint_ide::name_meant(&checked.analyses, &name));
    let is_member = name.file.text()[..name.range.start].trim_end().ends_with(['.', '>', ':']);
    let meant = meant.flatten().filter(|it| finding.help.is_none() || is_member || is_named(it));
    let Some(meant) = meant else { return finding };
    let fix =
        Fix::new(format!("Change to `{meant}`"), Safety::Unsafe, finding.location.clone(), &meant);
    // clang may have said so itself.
    let help = (!is_named(&meant)).then(|| format!("did you mean `{meant}`?"));
    Finding { help, ..finding.with_fix(fix) }
}
