//! OpenCL's host side: what a program adds to a source before the driver sees it.

mod alternatives;
mod built_ins;
mod code;
mod definitions;
mod embedded;
mod fragments;
mod host;
mod literals;
mod names;
mod options;
mod recipe;
mod sites;
mod template;
mod values;

pub(crate) use definitions::defining_files;
pub(crate) use host::Host;
pub(crate) use literals::unwrapped;
pub(crate) use recipe::{Hosts, Recipe};
pub(crate) use template::placeholder;
