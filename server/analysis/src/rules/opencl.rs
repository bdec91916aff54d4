//! The version of OpenCL C that a pass is built as, and the extensions that it enables.

use super::Context;
use gpulint_base::{ClVersion, Finding, Fix, Language, Location, Safety, SourceFile, Target};
use gpulint_syntax::preprocess::Pragma;
use std::sync::Arc;

/// `#pragma OPENCL EXTENSION name : enable` or `disable`.
pub struct ExtensionPragma<'a> {
    pub pragma: &'a Pragma,
    pub extension: &'a str,
    pub enables: bool,
}

impl<'a> Context<'a> {
    /// Each target, or `None` once where the pass has none.
    pub fn devices(&self) -> impl Iterator<Item = Option<&'a Target>> + use<'a> {
        let targets = &self.audience.targets;
        targets.iter().map(|target| Some(&**target)).chain(targets.is_empty().then_some(None))
    }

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

    /// Whether text that was not read, with its pragmas and its functions, is part of the program.
    pub fn is_fragment(&self) -> bool {
        self.unit.not_compilable.is_some()
            || self.source.includes.iter().any(|include| {
                include.file.is_none() && (!include.is_angled || self.is(Language::OpenCl))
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
        finding.with_help(format!("put `{pragma}` at the top of the file")).with_fix(Fix::new(
            format!("Enable `{extension}`"),
            Safety::Safe,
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
