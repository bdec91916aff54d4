//! The contract's types, and how they become gpulint's own.

use gpulint_base::facts::Fact;
use gpulint_base::{ClVersion, Define, Language, RejectedBy, Severity, Target};

wasmtime::component::bindgen!({
    path: "../../plugins/wit",
    world: "plugin",
    imports: { default: trappable },
});

pub use gpulint::plugin::host::Host;
pub use gpulint::plugin::types as wit;

pub const SOURCE: &str = include_str!("../../../plugins/wit/plugin.wit");
/// What a plugin exports, up to the version.
pub const GUEST_INTERFACE: &str = "gpulint:plugin/guest@";
/// The major and minor version of the package in [`SOURCE`].
pub const VERSION: (u32, u32) = (1, 1);

impl From<wit::Severity> for Severity {
    fn from(severity: wit::Severity) -> Self {
        match severity {
            wit::Severity::Hint => Self::Hint,
            wit::Severity::Info => Self::Info,
            wit::Severity::Warning => Self::Warning,
            wit::Severity::Error => Self::Error,
        }
    }
}

impl From<wit::RejectedBy> for RejectedBy {
    fn from(compiler: wit::RejectedBy) -> Self {
        match compiler {
            wit::RejectedBy::AnyCompiler => Self::AnyCompiler,
            wit::RejectedBy::OwnCompiler => Self::OwnCompiler,
        }
    }
}

impl From<Fact> for wit::Fact {
    fn from(Fact { id, kind, name, type_name, value, tags }: Fact) -> Self {
        Self { id, kind: kind.into(), name, type_name, value, tags: tags.join(" ") }
    }
}

impl From<&Target> for wit::BuildTarget {
    fn from(target: &Target) -> Self {
        Self {
            name: target.name.clone(),
            vendor: target.vendor.clone(),
            architecture: target.architecture.clone(),
            sub_group_sizes: target.sub_group_sizes.clone(),
        }
    }
}

impl From<wit::Target> for Target {
    fn from(target: wit::Target) -> Self {
        let predefined = |it: wit::PredefinedMacro| {
            Some((language(&it.language)?, Define::new(it.name, it.value)))
        };
        Self {
            name: target.name,
            vendor: target.vendor,
            description: target.description,
            architecture: target.architecture,
            languages: target.languages.iter().filter_map(|key| language(key)).collect(),
            opencl_versions: target.opencl_versions.into_iter().map(ClVersion).collect(),
            features: target.features.map(|features| features.into_iter().collect()),
            limits: target.limits.into_iter().collect(),
            sub_group_sizes: target.sub_group_sizes,
            macros: target.macros.into_iter().filter_map(predefined).collect(),
        }
    }
}

/// A plugin made for a later gpulint may name a language that this one does not have.
fn language(key: &str) -> Option<Language> {
    Language::ALL.into_iter().find(|it| it.key() == key)
}

#[cfg(test)]
mod tests {
    use super::{SOURCE, VERSION};

    #[test]
    fn the_version_is_the_contracts() {
        assert!(SOURCE.contains(&format!("package gpulint:plugin@{}.{}.", VERSION.0, VERSION.1)));
    }
}
