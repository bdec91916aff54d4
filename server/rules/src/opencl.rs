//! The version of OpenCL C that a pass is built as, and the extensions that it enables.

use super::Context;
use gpulint_base::{ClVersion, Edit, Finding, Fix, Location, Safety, SourceFile, Target};
use gpulint_model::Function;
use gpulint_syntax::preprocess::Pragma;
use std::sync::Arc;

pub use gpulint_library::{GENERIC_POINTERS, GLOBAL_VARIABLES};

/// `#pragma OPENCL EXTENSION name : enable` or `disable`.
pub struct ExtensionPragma<'a> {
    pub pragma: &'a Pragma,
    pub extension: &'a str,
    pub enables: bool,
}

pub struct Obstacle {
    pub reason: String,
    pub remedy: String,
    /// The preprocessor's test for the builds that have no such obstacle.
    pub condition: String,
}

impl<'a> Context<'a> {
    /// The newest version that the code may be built as. `None` where nothing bounds it.
    pub fn newest_version(&self, target: Option<&Target>) -> Option<ClVersion> {
        self.unit.opencl_version.or(match (target, self.unit.builds_without_cl_std) {
            (Some(target), true) => target.default_opencl_version().or(Some(ClVersion::V1_2)),
            (Some(target), false) => target.opencl_versions.iter().copied().max(),
            (None, true) => Some(ClVersion::V1_2),
            (None, false) => None,
        })
    }

    pub fn is_built_below(&self, version: ClVersion, target: Option<&Target>) -> bool {
        self.newest_version(target).is_some_and(|newest| newest < version)
    }

    /// Why the code cannot use something, as the end of a sentence, and the way out. `feature` is
    /// the macro under which OpenCL C 3.0 makes it optional.
    pub fn obstacle(
        &self,
        since: ClVersion,
        feature: Option<&str>,
        target: Option<&Target>,
    ) -> Option<Obstacle> {
        let newest = self.newest_version(target)?;
        let has = |version| target.is_none_or(|it| it.opencl_versions.contains(&version));
        if newest >= since {
            // A compiler that takes 2.0 has its address spaces, whatever built-ins it lacks.
            let may_be_2_0 = newest == ClVersion::V2_0
                || self.unit.opencl_version.is_none() && has(ClVersion::V2_0);
            let feature = feature
                .filter(|&it| !may_be_2_0 || it != GENERIC_POINTERS && it != GLOBAL_VARIABLES)
                .filter(|it| target.is_some_and(|target| target.lacks(it)))?;
            return Some(Obstacle {
                reason: format!("needs `{feature}`, which is missing on {{targets}}"),
                remedy: format!("put it under `#ifdef {feature}`"),
                condition: format!("defined({feature})"),
            });
        }
        let cause = match (self.unit.opencl_version, self.unit.builds_without_cl_std) {
            (Some(_), _) => "the program is built as",
            (None, true) => "with no `-cl-std` the program is built as",
            (None, false) => "the newest on {targets} is",
        };
        let condition = format!("__OPENCL_C_VERSION__ >= {}", since.0);
        let remedy = match [since, ClVersion::V3_0].into_iter().find(|&version| has(version)) {
            Some(version) => format!("build it with `-cl-std={}`", version.flag()),
            None => format!("put it under `#if {condition}`"),
        };
        let reason = format!("needs OpenCL C {since}, and {cause} {newest}");
        Some(Obstacle { reason, remedy, condition })
    }

    /// The unsafe fix that leaves a whole kernel out of the builds where a condition is false.
    pub fn guard_fix(&self, kernel: &Function, condition: &str) -> Option<Fix> {
        let whole = self.source.spelling(kernel.span).filter(|_| kernel.is_kernel)?;
        let starts_its_line = whole.start().column == 1 && whole == self.locate(kernel.span);
        starts_its_line.then(|| Fix {
            title: format!("Build `{}` only under `#if {condition}`", kernel.name),
            safety: Safety::Unsafe,
            edits: vec![
                Edit::new(whole.before(), &format!("#if {condition}\n")),
                Edit::new(whole.after(), "\n#endif\n"),
            ],
        })
    }

    pub fn extension_pragmas(&self) -> impl Iterator<Item = ExtensionPragma<'a>> + use<'a> {
        self.source.pragmas.iter().filter_map(|pragma| {
            let (name, behaviour) =
                pragma.text.strip_prefix("OPENCL EXTENSION")?.split_once(':')?;
            let enables = behaviour.trim() != "disable";
            Some(ExtensionPragma { pragma, extension: name.trim(), enables })
        })
    }

    /// Whether the last pragma for the extension before `offset` enables it. `None` with no pragma.
    pub fn extension_state(&self, extension: &str, offset: u32) -> Option<bool> {
        let before = self.extension_pragmas().take_while(|it| it.pragma.offset <= offset);
        let named = before.filter(|it| it.extension == extension || it.extension == "all");
        named.last().map(|it| it.enables)
    }

    /// Whether the preprocessor passed over a group whose condition tests the macro.
    pub fn skipped_a_test_of(&self, name: &str) -> bool {
        let mut skipped = self.source.conditionals.iter().filter(|it| !it.is_taken);
        skipped.any(|conditional| conditional.macros.iter().any(|tested| tested == name))
    }

    /// Adds the fix that enables an extension ahead of the finding's place, which is at `offset`.
    pub fn with_pragma_fix(
        &self,
        finding: Finding,
        extension: &str,
        offset: u32,
        is_guarded: bool,
    ) -> Finding {
        let pragma = format!("#pragma OPENCL EXTENSION {extension} : enable");
        if self.extension_state(extension, offset).is_some() {
            return finding.with_help("move the pragma that disables it below this use");
        }
        let text = match is_guarded {
            true => format!("#ifdef {extension}\n{pragma}\n#endif\n\n"),
            false => format!("{pragma}\n\n"),
        };
        let prelude = self.unit.preludes.iter().find(|&file| *file == finding.location.file);
        let top = below_opening_comment(prelude.unwrap_or(&self.unit.file));
        // Other programs share a prelude, and the pragma may change the type of their constants.
        let safety = if prelude.is_some() { Safety::Unsafe } else { Safety::Safe };
        finding.with_help(format!("put `{pragma}` at the top of the file")).with_fix(Fix::new(
            format!("Enable `{extension}`"),
            safety,
            top,
            &text,
        ))
    }
}

/// The top of a file, below a comment that a blank line sets apart, such as a licence.
fn below_opening_comment(file: &Arc<SourceFile>) -> Location {
    let (mut top, mut offset, mut is_in_block) = (0, 0, false);
    for line in file.text().split_inclusive('\n') {
        let content = line.trim();
        offset += line.len();
        if is_in_block || content.starts_with("/*") {
            match content.split_once("*/") {
                Some((_, rest)) if !rest.is_empty() => break,
                end => is_in_block = end.is_none(),
            }
        } else if content.is_empty() {
            top = offset;
        } else if !content.starts_with("//") {
            break;
        }
    }
    Location::new(file, top..top)
}
