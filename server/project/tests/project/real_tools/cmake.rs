use super::{Random, output_of, settings};
use crate::{Checkout, KERNEL};
use gpulint_test_support::toolchains::{self, Toolchain};
use std::process::Command;

const PROJECTS: usize = 60;

/// `§` becomes the project's number, since all of them share one cache.
const GRAMMAR: &[(&str, &[&str])] = &[
    (
        "project",
        &["cmake_minimum_required(VERSION «version»)\n«helper»\n«any»\n«any»\n«any»\n«any»\n\
           add_library(t§ «kind» k.cu)\nadd_library(i§ INTERFACE)\n\
           «any»\n«of target»\n«any»\n«of target»\nif(«condition»)\n«of target»\nendif()\n«show»\n\
           configure_file(config.h.in config.h «only»)\n"],
    ),
    ("version", &["3.10", "3.13", "3.18", "3.21", "3.10...3.24"]),
    ("kind", &["STATIC", "SHARED", "OBJECT"]),
    ("only", &["", "@ONLY"]),
    ("name", &["A§", "B§", "C§"]),
    ("value", &["ON", "OFF", "0", "1", "2", "fast", "x-NOTFOUND", "«name»", "a b"]),
    ("word", &["ON", "1", "2", "fast", "a"]),
    ("macro", &["M1", "M2", "M3", "M4", "M5", "M6"]),
    ("architecture", &["70", "75 80", "86-real"]),
    (
        "helper",
        &[
            "function(help x)\n«simple»\nset(«name» ${x} PARENT_SCOPE)\nendfunction()",
            "function(help x)\nif(«condition»)\nreturn()\nendif()\n«simple»\nendfunction()",
            "macro(help x)\nlist(APPEND «name» ${x} ${ARGN})\n«simple»\nendmacro()",
        ],
    ),
    (
        "any",
        &[
            "«simple»\n«simple»",
            "«simple»\n«show»",
            "help(«word» «word»)",
            "if(«condition»)\n«simple»\n«flag»\nendif()",
            "if(«condition»)\n«flag»\nelseif(«condition»)\n«simple»\nelse()\n«flag»\nendif()",
            "foreach(i «word» «word» ${«name»})\nif(«test»)\n«leave»\nendif()\n«simple»\nendforeach()",
        ],
    ),
    ("leave", &["break()", "continue()"]),
    (
        "simple",
        &[
            "set(«name» «value»)",
            "set(«name» «value» ${«name»})",
            "set(«name»)",
            "set(«name» «value» CACHE STRING \"\")",
            "set(«name» «value» CACHE STRING \"\" FORCE)",
            "option(«name» \"\" «word»)",
            "option(«name» \"\")",
            "cmake_dependent_option(«name»D \"\" ON \"«name»;NOT «name»\" OFF)\nset(«name» ${A§D})",
            "unset(«name»)",
            "unset(«name» CACHE)",
            "list(APPEND «name» «value»)",
            "list(PREPEND «name» «value»)",
            "list(APPEND A§ a)\nlist(«in place» A§)",
            "list(APPEND B§ 2)\nlist(REMOVE_ITEM B§ «word»)",
            "string(TOUPPER \"${«name»}\" «name»)",
            "string(APPEND «name» «word»)",
            "«flag»",
            "«flag»",
        ],
    ),
    ("in place", &["REVERSE", "SORT", "REMOVE_DUPLICATES"]),
    (
        "flag",
        &[
            "add_definitions(-D«macro»)",
            "remove_definitions(-D«macro»)",
            "add_compile_definitions(C«macro»)",
            "add_compile_options($<$<COMPILE_LANGUAGE:«language»>:-DO«macro»>)",
            "include_directories(«macro»)",
            "string(APPEND CMAKE_CUDA_FLAGS \" -DF«macro»\")",
            "set(CMAKE_CUDA_FLAGS \"-DLATE\" CACHE STRING \"\")",
            "set(CMAKE_CUDA_ARCHITECTURES «architecture»)",
            "set(CMAKE_CUDA_ARCHITECTURES «architecture» CACHE STRING \"\")",
            "set(CMAKE_CUDA_STANDARD 14)",
            "set(CMAKE_BUILD_TYPE Release)",
            "set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)",
        ],
    ),
    ("language", &["CUDA", "CXX"]),
    ("visibility", &["PRIVATE", "PUBLIC", "INTERFACE"]),
    (
        "of target",
        &[
            "target_compile_definitions(t§ «visibility» T«macro» -DU«macro»=2)",
            "target_compile_options(t§ «visibility» --extended-lambda)",
            "target_compile_options(t§ PRIVATE $<$<BOOL:«word»>:-DG«macro»>)",
            "target_include_directories(t§ «visibility» «macro»)",
            "target_compile_definitions(i§ INTERFACE I«macro»)\ntarget_link_libraries(t§ «visibility» i§)",
            "set_property(TARGET t§ PROPERTY CUDA_ARCHITECTURES «architecture»)",
            "set_property(TARGET t§ APPEND PROPERTY COMPILE_DEFINITIONS P«macro»)",
            "set_property(DIRECTORY APPEND PROPERTY COMPILE_DEFINITIONS D«macro»)",
        ],
    ),
    ("show", &["string(REPLACE \";\" _ S \"${«name»}\")\nadd_compile_definitions(S_${S}_)"]),
    (
        "condition",
        &[
            "«test»",
            "«test» «join» «test»",
            "«test» «join» «test» «join» «test»",
            "«test» «join» «test» «join» «test» «join» «test»",
            "NOT («test» «join» «test») «join» «test»",
        ],
    ),
    ("join", &["AND", "OR"]),
    (
        "test",
        &[
            "«name»",
            "NOT «name»",
            "DEFINED «name»",
            "NOT DEFINED CMAKE_CUDA_ARCHITECTURES",
            "«name» STREQUAL \"«word»\"",
            "\"${«name»}\" STREQUAL \"\"",
            "«name» MATCHES \"^«word»\"",
            "\"«word»\" IN_LIST «name»",
        ],
    ),
];

const TEMPLATE: &str =
    "#cmakedefine A§\n# cmakedefine B§ \"@B§@\"\n#cmakedefine01 C§\n// ${A§} @C§@\n";

/// The folder with the real program's output. nvcc is identified, and not tested.
fn configure(checkout: &Checkout, cuda: &Toolchain) -> tempfile::TempDir {
    let build = tempfile::tempdir().unwrap();
    let mut cmake = Command::new("cmake");
    cmake.env("PATH", cuda.search_path()).env_remove("CUDAARCHS").env_remove("CUDAFLAGS");
    cmake.args([
        "-Wno-dev",
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
        "-DCMAKE_CUDA_COMPILER_FORCED=ON",
    ]);
    output_of(cmake.arg("-S").arg(&checkout.root).arg("-B").arg(build.path()));
    build
}

/// Where the reader leaves the architecture to nvcc, CMake writes out that default.
fn without_default(mut settings: Vec<String>) -> Vec<String> {
    settings.retain(|setting| setting != "sm_52");
    settings
}

#[test]
fn generated_projects_are_read_as_cmake_reads_them() {
    let (Some(_), Some(cuda)) = (toolchains::require("cmake"), toolchains::require("cuda12"))
    else {
        return;
    };
    let checkout = Checkout::new(&[]);
    let mut top = "cmake_minimum_required(VERSION 3.24)\nproject(top CUDA)\n\
                   include(CMakeDependentOption)\n"
        .to_owned();
    for index in 0..PROJECTS {
        let lists = Random::for_project(index).expand("«project»", GRAMMAR);
        for (name, text) in
            [("CMakeLists.txt", &*lists), ("config.h.in", TEMPLATE), ("k.cu", KERNEL)]
        {
            checkout.write(&format!("p{index}/{name}"), &text.replace('§', &index.to_string()));
        }
        top += &format!("add_subdirectory(p{index})\n");
    }
    checkout.write("CMakeLists.txt", &top);
    let build = configure(&checkout, &cuda);
    let unit = |index| checkout.unit(&format!("p{index}/k.cu"));
    let read: Vec<_> = (0..PROJECTS).map(unit).collect();
    checkout.use_database(&build.path().join("compile_commands.json"));
    for (index, read) in read.into_iter().enumerate() {
        let (header, lists) = (format!("p{index}/config.h"), format!("p{index}/CMakeLists.txt"));
        let lists = checkout.file(&lists);
        let written = read.generated_headers.iter().find(|it| it.path().ends_with(&header));
        let real = std::fs::read_to_string(build.path().join(&header)).unwrap();
        assert_eq!(written.map(|it| it.text()), Some(&*real), "{}", lists.text());
        assert_eq!(settings(read), without_default(settings(unit(index))), "{}", lists.text());
    }
}

#[test]
fn enabling_cuda_sets_the_architectures_as_cmake_does() {
    let (Some(_), Some(cuda)) = (toolchains::require("cmake"), toolchains::require("cuda12"))
    else {
        return;
    };
    let guarded =
        "if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)\nset(CMAKE_CUDA_ARCHITECTURES 80)\nendif()";
    let cached = "set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING \"\")";
    for (start, is_used) in [
        (format!("3.18)\nproject(p CUDA)\n{guarded}"), false),
        (format!("3.10...3.24)\nproject(p NONE)\nenable_language(CUDA)\n{cached}"), false),
        (format!("3.17)\nproject(p CUDA)\n{guarded}"), true),
        (format!("3.24)\nproject(p NONE)\n{guarded}\nenable_language(CUDA)"), true),
    ] {
        let lists = format!("cmake_minimum_required(VERSION {start}\nadd_library(k OBJECT k.cu)\n");
        let checkout = Checkout::new(&[("CMakeLists.txt", &lists), ("k.cu", KERNEL)]);
        let build = configure(&checkout, &cuda);
        let read = checkout.unit("k.cu").targets;
        assert_eq!(checkout.findings("CMakeLists.txt").is_empty(), is_used, "{lists}");
        checkout.use_database(&build.path().join("compile_commands.json"));
        assert_eq!(read == ["sm_80"], is_used, "{lists}");
        assert_eq!(read, without_default(checkout.unit("k.cu").targets), "{lists}");
    }
}
