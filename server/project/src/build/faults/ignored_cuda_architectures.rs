use gpulint_base::{Finding, Location, declare_rule};

declare_rule! {
    /// A default for `CMAKE_CUDA_ARCHITECTURES` comes too late to have any effect.
    ///
    /// Under policy CMP0104, from CMake 3.18 on, `project()` and `enable_language()` store nvcc's
    /// default architecture in that variable when they enable CUDA. A later `if(NOT DEFINED ...)`
    /// is false, and a later `set(... CACHE ...)` keeps the stored value. The code is then built
    /// for sm_52 with CUDA 11 and 12, and for sm_75 with CUDA 13.
    ///
    /// ## Example
    ///
    /// ```cmake
    /// cmake_minimum_required(VERSION 3.24)
    /// project(scan LANGUAGES CUDA)
    /// if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    ///   set(CMAKE_CUDA_ARCHITECTURES 80)
    /// endif()
    /// add_executable(scan scan.cu)
    /// ```
    ///
    /// ## Remedy
    ///
    /// Give the default before CUDA is enabled.
    ///
    /// ```cmake
    /// cmake_minimum_required(VERSION 3.24)
    /// if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    ///   set(CMAKE_CUDA_ARCHITECTURES 80)
    /// endif()
    /// project(scan LANGUAGES CUDA)
    /// add_executable(scan scan.cu)
    /// ```
    pub const IGNORED_CUDA_ARCHITECTURES = ("ignored-cuda-architectures", "build", Warning);
}

pub(in crate::build) fn finding(ignored: Location, enabled: Location) -> Finding {
    let message = "this list is never used: `CMAKE_CUDA_ARCHITECTURES` already holds nvcc's default \
                   architecture, and the code is built for that";
    Finding::new(&IGNORED_CUDA_ARCHITECTURES, ignored, message)
        .with_related(enabled, "CUDA is enabled here, which sets the variable")
        .with_help("set the default before CUDA is enabled")
}
