//! From an OpenCL device's answers to its versions and features.

use gpulint_base::{ClVersion, feature};
use std::collections::BTreeSet;

/// What OpenCL C 2.0 obliges a device to have, under the names that 3.0 gave it.
const IN_OPENCL_2: [&str; 9] = [
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_generic_address_space",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_work_group_collective_functions",
];

/// What the full profile has had since OpenCL C 1.1, whether or not it lists the extension.
const IN_OPENCL_1_1: [&str; 5] = [
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

#[derive(Default)]
pub(super) struct Capabilities {
    /// `OpenCL C 1.2 ...`.
    pub c_version: String,
    /// Empty before OpenCL 3.0, as is `c_features`.
    pub c_versions: Vec<ClVersion>,
    pub c_features: Vec<String>,
    pub extensions: String,
    pub has_images: bool,
    pub is_full_profile: bool,
}

impl Capabilities {
    /// The highest version that it compiles with nothing left out.
    fn whole_version(&self) -> ClVersion {
        let named = self.c_version.split_whitespace().nth(2).and_then(|word| word.parse().ok());
        // Some drivers name 3.0 here, of which all of 2.0 is optional.
        named.map_or(ClVersion::V1_0, |it| if it > ClVersion::V2_0 { ClVersion::V1_2 } else { it })
    }

    pub fn versions(&self) -> Vec<ClVersion> {
        let older = [ClVersion::V1_0, ClVersion::V1_1, ClVersion::V1_2, ClVersion::V2_0];
        let older = older.into_iter().filter(|&it| it <= self.whole_version());
        Vec::from_iter(BTreeSet::from_iter(older.chain(self.c_versions.iter().copied())))
    }

    pub fn features(&self) -> BTreeSet<String> {
        let listed: Vec<_> = self.extensions.split_whitespace().collect();
        let has = |extension| listed.contains(&extension);
        let version = self.whole_version();
        let is_2 = version == ClVersion::V2_0;
        let writes_3d = self.has_images && (is_2 || has("cl_khr_3d_image_writes"));
        let implied: [(bool, &[&str]); 11] = [
            (has("cl_khr_fp64"), &[feature::FP64, "__opencl_c_fp64"]),
            (has("cl_amd_fp64"), &[feature::FP64]),
            (has("cl_khr_fp16"), &[feature::FP16]),
            (has("cl_khr_int64_base_atomics"), &[feature::ATOMIC64]),
            (has("cl_khr_subgroups"), &["__opencl_c_subgroups"]),
            (self.is_full_profile || has("cles_khr_int64"), &[feature::INT64, "__opencl_c_int64"]),
            (self.is_full_profile && version >= ClVersion::V1_1, &IN_OPENCL_1_1),
            (is_2, &IN_OPENCL_2),
            (self.has_images, &[feature::IMAGES]),
            (self.has_images && is_2, &["__opencl_c_read_write_images", "cl_khr_depth_images"]),
            (writes_3d, &["__opencl_c_3d_image_writes", "cl_khr_3d_image_writes"]),
        ];
        let implied = implied.into_iter().filter(|(holds, _)| *holds).flat_map(|(_, names)| names);
        let names = implied.chain(&listed).map(|&name| name.to_owned());
        names.chain(self.c_features.iter().cloned()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stand-in: no runtime that the tests can install stops at OpenCL 2.0.
    fn device(version: &str, has_images: bool) -> Capabilities {
        Capabilities {
            c_version: format!("OpenCL C {version} "),
            extensions: "cl_khr_fp64 cl_khr_subgroups".into(),
            has_images,
            is_full_profile: true,
            ..Capabilities::default()
        }
    }

    #[test]
    fn an_opencl_2_device_has_what_its_version_requires() {
        let features = device("2.0", true).features();
        for name in ["generic_address_space", "read_write_images", "subgroups", "fp64", "pipes"] {
            assert!(features.contains(&format!("__opencl_c_{name}")), "{name}");
        }
        assert_eq!(device("2.0", true).versions().last(), Some(&ClVersion::V2_0));
        assert!(device("2.0", false).features().iter().all(|name| !name.contains("image")));
    }

    #[test]
    fn other_versions_imply_none_of_it() {
        for version in ["1.2", "3.0"] {
            let features = device(version, true).features();
            assert!(features.contains(feature::IMAGES) && !features.contains("__opencl_c_pipes"));
            assert!(!device(version, true).versions().contains(&ClVersion::V2_0));
        }
    }
}
