//! The architectures that oneAPI's `if_architecture_is` chooses by.

/// The compiler defines one macro that starts so for the architecture that it builds for.
pub const TARGET_MACRO: &str = "__SYCL_TARGET_";

const ALIASES: [(&str, &str); 11] = [
    ("bxt", "apl"),
    ("icl", "icllp"),
    ("jsl", "ehl"),
    ("tgl", "tgllp"),
    ("rpl_s", "adl_s"),
    ("dg2_g10", "acm_g10"),
    ("dg2_g11", "acm_g11"),
    ("dg2_g12", "acm_g12"),
    ("mtl_s", "mtl_u"),
    ("arl_u", "mtl_u"),
    ("arl_s", "mtl_u"),
];

/// Whether the build with this macro is for an `architecture`, or in an `arch_category`.
pub fn is_architecture(target_macro: &str, enumerator: &str) -> Option<bool> {
    let built = target_macro.strip_prefix(TARGET_MACRO)?.strip_suffix("__")?.to_ascii_lowercase();
    if let Some((_, category)) = enumerator.rsplit_once("arch_category::") {
        return Some(built.starts_with(category));
    }
    let (_, name) = enumerator.rsplit_once("architecture::")?;
    let (Some(built), Some(name)) =
        (built.strip_prefix("intel_gpu_"), name.strip_prefix("intel_gpu_"))
    else {
        return Some(built.ends_with(name));
    };
    // A part may also be named by its version, which is not listed here.
    let is_version = name.starts_with(|it: char| it.is_ascii_digit());
    (!is_version).then(|| name == built || ALIASES.contains(&(name, built)))
}
