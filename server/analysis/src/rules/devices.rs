//! Made-up targets and builds for the tests of rules.

use super::testing::{Snippet, opencl};
use gpulint_base::{ClVersion, Language, Target};

/// A device that runs every language and version, and has only these features.
pub fn device(name: &str, features: &[&str]) -> Target {
    use ClVersion as V;
    Target {
        name: name.into(),
        vendor: "acme".into(),
        languages: vec![Language::OpenCl, Language::Cuda, Language::Sycl],
        opencl_versions: vec![V::V1_0, V::V1_1, V::V1_2, V::V2_0, V::V3_0],
        features: Some(features.iter().map(|&feature| feature.into()).collect()),
        ..Target::default()
    }
}

pub fn built_as(version: ClVersion, marked: &str) -> Snippet {
    opencl(marked).with_unit(|unit| unit.opencl_version = Some(version))
}
