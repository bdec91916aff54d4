//! Puts a help that serves every vendor and system in the terms of the one that the log shows.

use super::pattern::Pattern;
use super::prefilter::Indexed;
use serde::Deserialize;
use std::sync::LazyLock;

static DIALECTS: LazyLock<Vec<Dialect>> =
    LazyLock::new(|| super::table::rows(include_str!("dialects.toml"), "dialect"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Dialect {
    /// The log must match this, somewhere.
    with: Pattern,
    /// The log must not match this anywhere.
    without: Pattern,
    /// Words of a help, each with what stands for them here.
    swaps: Vec<(Pattern, String)>,
}

/// The swaps that suit one log.
pub struct Swaps(Vec<&'static (Pattern, String)>);

impl Swaps {
    pub fn of(log: &Indexed) -> Self {
        let spoken = DIALECTS.iter().filter(|it| it.with.is_in(log) && !it.without.is_in(log));
        Self(spoken.flat_map(|it| &it.swaps).collect())
    }

    pub fn applied(&self, help: &str) -> String {
        let swapped = self.0.iter().fold(help.as_bytes().to_vec(), |help, (words, own)| {
            words.regex().replace_all(&help, own.as_bytes()).into_owned()
        });
        String::from_utf8_lossy(&swapped).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use crate::explain::tests::explained;

    #[test]
    fn a_help_names_the_tools_of_the_log_s_vendor_and_system() {
        let cases = [
            ("Error: cuInit failed", "alone with `nvidia-smi`;", "rocminfo"),
            ("Error: hipSetDevice failed", "alone with `rocminfo`;", "nvidia-smi"),
            ("Error: clCreateContext failed", "alone with `clinfo -l`;", "nvidia-smi"),
            ("oneAPI 2025\nError: no devices found", "`--device /dev/dri`", "--gpus"),
            ("ROCm 6.2\nCUDA error: device-side assert triggered", "AMD_SERIALIZE", "CUDA_"),
            ("Error: could not load library C:\\a\\b.dll", "`dumpbin /dependents`", "LD_LIBRARY"),
            (
                "C:\\a.cpp(1): fatal error C1083: Cannot open include file: 'GL/glew.h': No such file",
                "vcpkg",
                "Debian",
            ),
            ("a.exe: 0xC0000005: Access violation", "Visual Studio", "gdb"),
            ("/usr/bin/ld: cannot find -lcuda", "stubs", "belongs to the CUDA toolkit"),
        ];
        for (log, wanted, unwanted) in cases {
            let help = explained(log).remove(0).help.unwrap();
            assert!(help.contains(wanted) && !help.contains(unwanted), "{log}: {help}");
        }
    }
}
