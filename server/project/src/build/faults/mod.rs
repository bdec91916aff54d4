//! The faults in a build that need no knowledge of a vendor's hardware.

mod ignored_architecture;
pub(super) mod ignored_cuda_architectures;
mod missing_fsycl;

pub(crate) use ignored_architecture::IGNORED_ARCHITECTURE_FLAG;
pub(crate) use ignored_cuda_architectures::IGNORED_CUDA_ARCHITECTURES;
pub(crate) use missing_fsycl::LINK_WITHOUT_FSYCL;

use super::{Command, Graph};
use gpulint_base::{Finding, Sources};

pub(crate) fn of(command: &Command, graph: &Graph, sources: &dyn Sources) -> Vec<Finding> {
    let mut findings = ignored_architecture::check(command);
    findings.extend(missing_fsycl::check(command, graph, sources));
    findings
}
