//! What `torch.utils.cpp_extension` adds to the options for nvcc.

use super::extensions::traced;
use crate::traced::Traced;
use gpulint_base::{Location, SourceFile};
use gpulint_scripts::TorchBuild;
use std::sync::Arc;

/// They come first, so a `-U` of the user's undoes one.
const OWN_OPTIONS: [&str; 6] = [
    "-D__CUDA_NO_HALF_OPERATORS__",
    "-D__CUDA_NO_HALF_CONVERSIONS__",
    "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
    "-D__CUDA_NO_HALF2_OPERATORS__",
    "--expt-relaxed-constexpr",
    "-DTORCH_API_INCLUDE_EXTENSION_H",
];

const NAMED_ARCHITECTURES: [(&str, &[&str]); 10] = [
    ("Maxwell", &["50", "52"]),
    ("Pascal", &["60", "61"]),
    ("Volta+Tegra", &["72"]),
    ("Volta", &["70"]),
    ("Turing", &["75"]),
    ("Ampere+Tegra", &["87"]),
    ("Ampere", &["80", "86"]),
    ("Ada", &["89"]),
    ("Hopper", &["90"]),
    ("Blackwell", &["100", "120"]),
];

/// `is_whole` says that `given` are all of the user's options.
pub(super) fn with_own_options(
    given: Vec<Traced>,
    torch: &TorchBuild,
    is_whole: bool,
    at: &Location,
) -> Vec<Traced> {
    let own = |word: &str| Traced::at(word, at.clone());
    let has = |part: &str| given.iter().any(|word| word.contains(part));
    // An extension in a package is named by the last part.
    let name = torch.name.as_deref().map_or("extension", |it| it.rsplit('.').next().unwrap_or(it));
    let mut words = Vec::from(OWN_OPTIONS.map(own));
    words.push(own(&format!("-DTORCH_EXTENSION_NAME={name}")));
    words.extend((!has("-std=") && is_whole).then(|| own("-std=c++17")));
    if let Some(list) = torch
        .architectures
        .as_ref()
        .filter(|it| it.known().is_some() && (torch.is_just_in_time || !has("arch")))
    {
        for entry in traced(list).items(&[';', ' ']) {
            let named = NAMED_ARCHITECTURES.iter().find(|it| it.0 == entry.as_str());
            let number = entry.trim_end_matches("+PTX").replace('.', "");
            for number in named.map_or(&[number.as_str()][..], |it| it.1) {
                let option = format!("-gencode=arch=compute_{number},code=sm_{number}");
                words.push(Traced::at(option, entry.location().unwrap_or(at.clone())));
            }
        }
    }
    // On ROCm the sources are hipified, and built for these.
    let for_amd = torch.amd_architectures.as_ref().filter(|it| it.known().is_some());
    for entry in
        for_amd.iter().filter(|_| !has("offload-arch")).flat_map(|it| traced(it).items(&[';', ' ']))
    {
        let option = format!("--offload-arch={}", entry.as_str());
        words.push(Traced::at(option, entry.location().unwrap_or(at.clone())));
    }
    [words, given].concat()
}

/// Where `pyproject.toml` sets the variable for whichever tool runs the build, if it does so once.
pub(super) fn architectures_in_project(project: &Arc<SourceFile>) -> Option<Location> {
    let text = project.text();
    let values = text.match_indices("TORCH_CUDA_ARCH_LIST").filter_map(|(at, name)| {
        let is_comment = project.line_text(project.line_of(at)).trim_start().starts_with('#');
        let rest = text[at + name.len()..]
            .trim_start_matches(['"', ' '])
            .strip_prefix('=')
            .filter(|_| !is_comment)?;
        let rest = rest.trim_start().strip_prefix(['"', '\''])?;
        let start = text.len() - rest.len();
        Some(Location::new(project, start..start + rest.find(['"', '\''])?))
    });
    let values: Vec<_> = values.collect();
    values.first().filter(|first| values.iter().all(|it| it.text() == first.text())).cloned()
}
