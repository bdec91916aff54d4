//! The `__SYCL_TARGET_*__` macros, as icpx and its headers have them.

use super::Side;
use gpulint_base::{Language, Target, Unit};
use gpulint_syntax::preprocess::Predefined;
use std::sync::Arc;

const PREFIX: &str = "__SYCL_TARGET_";

/// SYCL's header defines each of these as 0, unless the compiler has defined it as 1.
const KNOWN: [(&str, &str); 4] = [
    ("INTEL", "X86_64"),
    (
        "INTEL_GPU",
        "BDW SKL KBL CFL APL GLK WHL AML CML ICLLP EHL TGLLP RKL ADL_S ADL_P ADL_N DG1 ACM_G10 \
         ACM_G11 ACM_G12 PVC PVC_VG MTL_U MTL_H ARL_H BMG_G21 BMG_G31 LNL_M PTL_H PTL_U WCL",
    ),
    ("NVIDIA_GPU_SM", "50 52 53 60 61 62 70 72 75 80 86 87 89 90"),
    (
        "AMD_GPU",
        "GFX700 GFX701 GFX702 GFX703 GFX704 GFX705 GFX801 GFX802 GFX803 GFX805 GFX810 GFX900 \
         GFX902 GFX904 GFX906 GFX908 GFX909 GFX90A GFX90C GFX940 GFX941 GFX942 GFX1010 GFX1011 \
         GFX1012 GFX1013 GFX1030 GFX1031 GFX1032 GFX1033 GFX1034 GFX1035 GFX1036 GFX1100 GFX1101 \
         GFX1102 GFX1103 GFX1150 GFX1151 GFX1200 GFX1201",
    ),
];

pub(super) fn add_defaults(macros: &mut Predefined) {
    for (family, names) in KNOWN {
        for name in names.split_whitespace() {
            macros.define(&format!("{PREFIX}{family}_{name}__"), "0");
        }
    }
}

/// A device's pass gets its own target's macro, and the host's gets them all. A target that the
/// build names only to a back end, as with `-device`, has none.
pub(super) fn add(unit: &Unit, targets: &[Arc<Target>], side: &Side, macros: &mut Predefined) {
    let seen = match side {
        _ if unit.language != Language::Sycl => &[],
        Side::Device(target) => target.as_slice(),
        Side::Host => targets,
    };
    for target in seen {
        let asked = unit.builds.iter().flat_map(|build| &build.architectures);
        let mut asked = asked.filter(|architecture| architecture.target == target.name).peekable();
        let is_named = asked.peek().is_none() || asked.any(|it| it.option == "-fsycl-targets");
        for (_, define) in target.macros.iter().filter(|(_, it)| it.name.starts_with(PREFIX)) {
            macros.define(&define.name, if is_named { &define.value } else { "0" });
        }
    }
}
