use crate::{Checkout, KERNEL, SYCL};

fn built_with(lists: &str) -> Checkout {
    Checkout::new(&[("CMakeLists.txt", lists), ("a.cu", KERNEL), ("b.cu", KERNEL), ("s.cpp", SYCL)])
}

#[test]
fn a_target_takes_flags_from_its_folders_and_libraries() {
    let checkout = Checkout::new(&[
        (
            "CMakeLists.txt",
            "project(demo LANGUAGES CUDA)\nset(CMAKE_CUDA_ARCHITECTURES 75 86-real)\nset(CMAKE_CUDA_STANDARD 20)\n\
             list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)\ninclude(Helpers)\n\
             add_definitions(-DTOP=\"a\")\nadd_subdirectory(lib)\nadd_subdirectory(app)\n",
        ),
        (
            "cmake/Helpers.cmake",
            "function(add_app name)\n  cmake_parse_arguments(A \"\" \"\" \"FILES\" ${ARGN})\n  add_executable(${name} ${A_FILES})\nendfunction()\n",
        ),
        (
            "lib/CMakeLists.txt",
            "add_library(lib STATIC lib.cu)\nadd_library(demo::lib ALIAS lib)\n\
             target_include_directories(lib PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/api> PRIVATE own)\n\
             target_compile_definitions(lib INTERFACE USES_LIB)\n",
        ),
        (
            "app/CMakeLists.txt",
            "file(GLOB S *.cu)\nADD_APP(app FILES ${S})\ntarget_link_libraries(app PRIVATE demo::lib CUDA::cublas)\n\
             target_compile_options(app PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda -DCU> $<$<COMPILE_LANGUAGE:CXX>:-DCXX>)\n\
             set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)\n",
        ),
        ("lib/lib.cu", KERNEL),
        ("app/a.cu", KERNEL),
    ]);
    let unit = checkout.unit("app/a.cu");
    assert_eq!(unit.targets, ["sm_75", "sm_86"]);
    assert!(unit.targets_from_build);
    assert_eq!(unit.flags, ["--extended-lambda"]);
    assert_eq!(unit.cpp_standard.as_deref(), Some("c++20"));
    assert_eq!(unit.relocatable_device_code, Some(true));
    assert_eq!(checkout.defines("app/a.cu"), ["USES_LIB=1", "TOP=a", "CU=1"]);
    assert_eq!(checkout.folders("app/a.cu"), ["lib/api"]);
    assert_eq!(checkout.folders("lib/lib.cu"), ["lib/api", "lib/own"]);
    assert_eq!(checkout.unit("lib/lib.cu").relocatable_device_code, Some(false));
    assert_eq!(checkout.linked("app/a.cu"), (vec!["lib/lib.cu".into()], true));
    assert_eq!(
        checkout.builds("CMakeLists.txt")[0].architectures[1].name.location.text(),
        "86-real"
    );
}

#[test]
fn architectures_that_depend_on_the_toolkit_are_left_out() {
    let checkout = built_with(
        "find_package(CUDAToolkit)\nif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)\n\
         if(CUDAToolkit_VERSION VERSION_LESS 12)\nset(A 35)\nendif()\nlist(APPEND A 75)\n\
         foreach(N 90 100)\nif(CMAKE_CUDA_COMPILER_VERSION LESS ${N})\ncontinue()\nendif()\nlist(APPEND A ${N})\nendforeach()\n\
         set(CMAKE_CUDA_ARCHITECTURES ${A})\nendif()\nadd_executable(a a.cu)\n",
    );
    assert_eq!(checkout.unit("a.cu").targets, ["sm_75"]);
}

#[test]
fn options_have_their_defaults() {
    let checkout = built_with(
        "option(OLD \"\")\noption(FAST \"\" ON)\nset(KIND gpu CACHE STRING \"\")\nadd_executable(a a.cu)\n\
         if(OLD OR NOT (FAST AND KIND STREQUAL \"gpu\"))\nset_property(TARGET a PROPERTY CUDA_ARCHITECTURES 35)\n\
         elseif(KIND MATCHES \"^g\")\nset_property(TARGET a PROPERTY CUDA_ARCHITECTURES 80)\nendif()\n",
    );
    assert_eq!(checkout.unit("a.cu").targets, ["sm_80"]);
}

#[test]
fn a_branch_is_certain_for_the_targets_made_in_it() {
    let checkout = built_with(
        "add_executable(b b.cu)\nfind_package(OpenGL)\nif(OPENGL_FOUND)\nset(CMAKE_CUDA_FLAGS \"-arch=sm_70\")\n\
         add_executable(a a.cu)\nadd_compile_definitions(GL)\nendif()\n",
    );
    assert_eq!(checkout.unit("a.cu").targets, ["sm_70"]);
    assert_eq!(checkout.defines("a.cu"), ["GL=1"]);
    assert!(checkout.unit("b.cu").targets.is_empty() && checkout.defines("b.cu").is_empty());
}

#[test]
fn a_folder_that_is_off_by_default_is_still_read() {
    let checkout = Checkout::new(&[
        (
            "CMakeLists.txt",
            "include_directories(include)\noption(GPU \"\" OFF)\nif(GPU)\nadd_subdirectory(gpu)\nendif()\n",
        ),
        (
            "gpu/CMakeLists.txt",
            "find_package(CUDA 11.8 EXACT)\nset(CUDA_NVCC_FLAGS -gencode arch=compute_61,code=sm_61)\ncuda_add_library(g k.cu)\n",
        ),
        ("gpu/k.cu", KERNEL),
        ("gpu/unlisted.cu", KERNEL),
    ]);
    assert_eq!(checkout.folders("gpu/k.cu"), ["include"]);
    assert_eq!(checkout.unit("gpu/k.cu").targets, ["sm_61"]);
    assert_eq!(checkout.unit("gpu/k.cu").cuda_toolkit, "11.8".parse().ok());
    assert_eq!(checkout.folders("gpu/unlisted.cu"), ["include"]);
    assert!(checkout.unit("gpu/unlisted.cu").targets.is_empty());
}

#[test]
fn sycl_targets_come_from_options() {
    let checkout = built_with(
        "add_executable(s s.cpp)\ntarget_compile_options(s PRIVATE -fsycl -fsycl-targets=spir64_gen,nvidia_gpu_sm_80\n\
         \"SHELL:-Xsycl-target-backend=spir64_gen \\\"-device pvc,dg2\\\"\")\n",
    );
    assert_eq!(checkout.unit("s.cpp").targets, ["sm_80", "intel-pvc", "intel-dg2"]);
}

#[test]
fn a_folder_behind_an_option_is_read_with_that_option() {
    let targets = |condition: &str, folder: &str| {
        let lists = format!(
            "project(p CUDA)\noption(NEW \"\" OFF)\nSET( CMAKE_CUDA_ARCHITECTURES 60)\nif({condition})\n\
             SET( CMAKE_CUDA_ARCHITECTURES 80)\nset(F new)\nadd_subdirectory({folder})\nendif()\n"
        );
        let new = ("new/CMakeLists.txt", "add_library(k k.cu)\n");
        Checkout::new(&[("CMakeLists.txt", &lists), new, ("new/k.cu", KERNEL)])
            .unit("new/k.cu")
            .targets
    };
    assert_eq!(targets("NEW", "new"), ["sm_80"]);
    assert_eq!(targets("BACKEND STREQUAL \"cuda\"", "new"), ["sm_80"]);
    // No option is found for these, so what their skipped branches set is not known.
    assert!(targets("NEW AND OTHER", "new").is_empty() && targets("NEW", "${F}").is_empty());
}

#[test]
fn a_target_behind_an_option_gets_the_macros_that_come_with_it() {
    for lists in [
        "option(GPU \"\" OFF)\nif(GPU)\nadd_definitions(-DON_GPU)\nendif()\nif(GPU)\nadd_library(a a.cu)\nendif()",
        "if(NOT GPU)\nreturn()\nendif()\nadd_definitions(-DON_GPU)\nadd_library(a a.cu)",
        "if(KIND STREQUAL cuda)\nadd_definitions(-DON_GPU)\nelse()\nmessage(FATAL_ERROR \"no\")\nendif()\nadd_library(a a.cu)",
    ] {
        assert_eq!(built_with(lists).defines("a.cu"), ["ON_GPU=1"], "{lists}");
    }
}

#[test]
fn the_default_architecture_follows_a_toolkit_that_is_named() {
    let targets = |toolkit: &str| {
        let lists = format!(
            "cmake_minimum_required(VERSION 3.20)\nproject(p CUDA)\nfind_package(CUDAToolkit {toolkit} EXACT)\n\
             add_library(a a.cu)\n"
        );
        built_with(&lists).unit("a.cu").targets
    };
    assert_eq!([targets("12.9"), targets("13.0")], [["sm_52"], ["sm_75"]]);
}

#[test]
fn find_cuda_defines_its_macro_for_nvcc_alone() {
    let checkout = built_with("find_package(CUDA)\ncuda_add_executable(a a.cu s.cpp)\n");
    assert_eq!(
        (checkout.defines("a.cu"), checkout.defines("s.cpp")),
        (vec!["NVCC=1".into()], vec![])
    );
}

#[test]
fn what_a_template_takes_from_a_package_stays_unknown() {
    let checkout = built_with(
        "project(p CUDA)\nfind_package(MPI)\nconfigure_file(c.h.in gen/c.h)\nadd_library(a a.cu)\n\
         target_include_directories(a PRIVATE ${PROJECT_BINARY_DIR}/gen ${PROJECT_BINARY_DIR}/other)\n",
    );
    checkout.write(
        "c.h.in",
        "#cmakedefine MPI_FOUND\n#define V @MPI_VERSION@\n#define S \"@MPI_VERSION@\"\n",
    );
    let unit = checkout.unit("a.cu");
    assert_eq!(unit.generated_headers[0].text(), "/* #undef MPI_FOUND */\n\n#define S \"?\"\n");
    assert_eq!(
        (unit.possible_macros, unit.runtime_macros),
        (vec!["MPI_FOUND".into()], vec!["V".into()])
    );
    assert_eq!(checkout.folders("a.cu"), ["CMAKE_BINARY_DIR/gen"]);
}
