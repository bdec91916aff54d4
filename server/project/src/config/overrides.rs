//! What the user's own options add to a file's context.

use super::{Overrides, Standard};
use crate::context::{Context, Origin, Sourced};

impl Context {
    pub fn of_options(options: &Overrides) -> Self {
        fn sourced<T: Clone>(value: &T) -> Sourced<T> {
            (value.clone(), Origin::Options)
        }
        let mut context = Self {
            defines: options.defines.iter().map(sourced).collect(),
            include_folders: options.includes.iter().map(sourced).collect(),
            cuda_toolkit: options.cuda_toolkit.as_ref().map(sourced),
            targets: (!options.targets.is_empty())
                .then(|| options.targets.iter().map(sourced).collect()),
            ..Self::default()
        };
        if let Some(standard) = &options.std {
            context.set_standard(standard.clone(), Origin::Options);
        }
        context
    }

    pub fn set_standard(&mut self, standard: Standard, origin: Origin) {
        match standard {
            Standard::OpenCl(version) => self.opencl_version = Some((version, origin)),
            Standard::Cpp(name) => self.cpp_standard = Some((name, origin)),
        }
    }
}
