//! What is known of the builds that see a pass: their targets, and the text that was not read.

use super::Context;
use gpulint_base::{Finding, Language, Target};

impl<'a> Context<'a> {
    /// Each target, or `None` once where the pass has none.
    pub fn devices(&self) -> impl Iterator<Item = Option<&'a Target>> + use<'a> {
        let targets = &self.audience.targets;
        targets.iter().map(|target| Some(&**target)).chain(targets.is_empty().then_some(None))
    }

    /// What `check` finds for each of [`Self::devices`], with that target named.
    pub fn on_each_device(
        &self,
        mut check: impl FnMut(Option<&'a Target>) -> Option<Finding>,
    ) -> impl Iterator<Item = Finding> {
        self.devices().filter_map(move |target| {
            Some(check(target)?.with_targets(target.map(|target| target.name.as_str())))
        })
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.unit.flags.iter().any(|given| given.contains(flag))
    }

    /// Whether text that was not read, with its pragmas and its functions, is part of the program.
    pub fn is_fragment(&self) -> bool {
        self.unit.not_compilable.is_some()
            || !self.source.errors.is_empty()
            || self.source.includes.iter().any(|include| {
                include.file.is_none() && (!include.is_angled || self.is(Language::OpenCl))
            })
    }

    /// Whether a header that was not read may add overloads to the language's own functions.
    pub fn may_have_unread_overloads(&self) -> bool {
        let mut unread = self.source.includes.iter().filter(|include| include.file.is_none());
        self.is_fragment() || unread.any(|include| !gpulint_library::is_own_header(&include.name))
    }
}
