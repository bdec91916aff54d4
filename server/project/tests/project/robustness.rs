//! Any text is survived, and what the readers report of it lies where they say.

use crate::{Checkout, Disk, KERNEL, SYCL};
use gpulint_base::Define;
use gpulint_project::config::edit;
use gpulint_test_support::mutations::{damaged, real_files};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const MAKE: &str = "A|B|a.cu|a.o|%.o|%.cu|s.cpp| | |\n|\n|\n\t|=|:=|+=|?=|:|;|,|(|)|$(|$(A)|$(B)|${|$<|$@|$$|\\\n|\r\n|#|\"|'|`|é|\
    ifeq (|ifdef |else|endif|define |endef|export |include Makefile|$(eval |$(call A,|$(foreach A,|$(if |$(subst |\
    $(word 1,|$(shell |$(wildcard *|nvcc |icpx -fsycl |-arch=sm_80|-gencode |-D|-I|-c |-o |@Makefile|\nall:\n\tnvcc a.cu ";
const CMAKE: &str = "A|B|a|a.cu| | |;|\"|é|\\|${A}|${|}|$<|>|:|(|)|)\n|)\n|[[|]]|#|set(A |list(APPEND A |if(|else()\n|endif()\n|\
    foreach(A |endforeach()\n|function(f |endfunction()\n|f(|return()\n|NOT |AND |RANGE 9|string(REPLACE |include(CMakeLists.txt)\n|\
    add_subdirectory(.)\n|add_executable(a a.cu)\n|target_compile_options(a |target_link_libraries(a |set_property(TARGET a |PROPERTY |\
    set_target_properties(a |PROPERTIES |set(CMAKE_CUDA_ARCHITECTURES 80 |cmake_parse_arguments(";
const HOST: &str = "s|o| |é|;|,|=|+|+=|<<|?|:|(|)|{|}|[|]|\"|\\|\n|R\"(|)\"|'|/*|//|%d|\"-DA=\"|\"k.cl\"|\"__kernel void k() {}\"|__kernel void |\
    STRINGIFY(|\n#define s |\n#if A\n|\n#else\n|\n#endif\n|\n#include \"k.cl\"\n|void f(char *s) {|f(|sprintf(o,|const char *|.append(|\
    cl::Program p(|p.build(|clBuildProgram(p,0,0,|clCreateProgramWithSource(c,1,|clCreateKernel(";
const JSON: &str = "[|]|{|}|,|:|\"|é|\\|\"file\"|\"a.cu\"|\"arguments\":[|{\"directory\":\".\",\"file\":\"a.cu\",\"command\":\"nvcc | -arch=sm_80|\"}| -optf | '";
const TOML: &str = "targets|defines|std|paths|overrides|severity|=|[|]|{|}|,|.|\"a\"|\"é|1|\n|#| ";

const CONFIGURATION: &str = r#"targets = ["sm_80"]
std = "CL1.2"
cuda-toolkit = "12.9"
compile-timeout = 60
exclude = ["third_party/**", "!*.{cu,cl}"]
severity = { performance = "hint" }
options.rule = { limit = 1.5, name = "é" }
[[overrides]]
paths = ["*.c[lu]"]
language = "opencl"
preludes = ["k.cl"]
[variants.double]
defines = ["REAL=double", "F(x)=x"]
"#;

/// Words in any order, or a real file with some of them put in.
fn text_of(vocabulary: &'static str, real: Vec<String>) -> impl Strategy<Value = String> {
    let words: Vec<_> = vocabulary.split('|').collect();
    let soup = prop::collection::vec(prop::sample::select(words.clone()), 0..60);
    prop_oneof![soup.prop_map(|words| words.concat()), damaged(real, words)]
}

/// Real files, with the sources that they name renamed to those of `survives`.
fn real(has_name: impl Fn(&str) -> bool, own: &str) -> Vec<String> {
    let source = regex::Regex::new(r"[\w/.-]*\w\.(?:(cu)|(cpp)|(cl))\b").unwrap();
    let renamed = |found: &regex::Captures| {
        ["a.cu", "s.cpp", "k.cl"][found.iter().skip(1).position(|it| it.is_some()).unwrap()]
    };
    let texts = real_files(has_name).into_iter().chain([own.to_owned()]);
    texts.map(|text| source.replace_all(&text, renamed).into_owned()).collect()
}

fn real_hosts(extensions: &[&str], own: &str) -> Vec<String> {
    let mut texts = real(|name| extensions.iter().any(|it| name.ends_with(it)), own);
    texts.retain(|text| text.contains("k.cl") || text.contains("__kernel"));
    texts
}

fn survives(name: &str, text: &str) {
    let checkout =
        Checkout::new(&[(name, text), ("a.cu", KERNEL), ("s.cpp", SYCL), ("k.cl", "int a = A;")]);
    for name in [name, "a.cu", "s.cpp", "k.cl"] {
        let units = checkout.units(name).units;
        assert_eq!(units, checkout.units(name).units, "a cached answer differs");
        for architecture in
            units.iter().flat_map(|unit| &unit.builds).flat_map(|it| &it.architectures)
        {
            assert!(!architecture.name.location.text().is_empty());
        }
    }
    checkout.project.linked_sources(&checkout.root.join("a.cu"), &Disk);
    checkout.builds(name);
    checkout.project.program_sources(&checkout.file(name), &Disk);
}

fn config() -> Config {
    Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_makefile_is_survived(
        text in text_of(MAKE, real(|name| name == "Makefile" || name.ends_with(".mk"), "")),
    ) {
        survives("Makefile", &text);
    }

    #[test]
    fn any_cmake_file_is_survived(
        text in text_of(CMAKE, real(|name| name == "CMakeLists.txt" || name.ends_with(".cmake"), "")),
    ) {
        survives("CMakeLists.txt", &text);
    }

    #[test]
    fn any_host_program_is_survived(text in text_of(HOST, real_hosts(&[".c", ".cpp"], "\"k.cl\""))) {
        survives("host.cpp", &text);
    }

    #[test]
    fn any_host_script_is_survived(text in text_of(HOST, real_hosts(&[".py"], "'k.cl'"))) {
        survives("host.py", &text);
    }

    #[test]
    fn any_database_is_survived(
        text in text_of(JSON, real(|name| name == "compile_commands.json", include_str!("commands.json"))),
    ) {
        survives("compile_commands.json", &text);
    }

    #[test]
    fn any_configuration_is_survived(
        text in text_of(TOML, real(|name| name == "gpulint.toml", CONFIGURATION)),
    ) {
        survives("gpulint.toml", &text);
        let _ = edit::add_defines(&text, &[Define::parse("A")]);
        let _ = edit::set_targets(&text, &["sm_80".to_owned()]);
    }

    #[test]
    fn make_and_cmake_give_the_same_list(numbers in prop::collection::btree_set(50u8..99, 1..6)) {
        let list = numbers.iter().map(u8::to_string).collect::<Vec<_>>().join(" ");
        let makefile = format!("L = {list}\na:\n\tnvcc $(foreach n,$(L),-gencode arch=compute_$n,code=sm_$n) a.cu\n");
        let lists = format!("set(CMAKE_CUDA_ARCHITECTURES {list})\nadd_executable(a a.cu)\n");
        let expected: Vec<_> = numbers.iter().map(|number| format!("sm_{number}")).collect();
        for file in [("Makefile", &*makefile), ("CMakeLists.txt", &*lists)] {
            prop_assert_eq!(&Checkout::new(&[file, ("a.cu", KERNEL)]).unit("a.cu").targets, &expected);
        }
    }
}

#[test]
fn scripts_that_grow_without_end_give_no_facts() {
    let doubling = |line: &str| {
        (0..60)
            .map(|n| line.replace("NEW", &format!("V{}", n + 1)).replace("OLD", &format!("V{n}")))
            .collect::<String>()
    };
    for (name, text) in [
        (
            "Makefile",
            format!(
                "V0 = x\n{}a:\n\tnvcc -arch=sm_80 a.cu $(V60)\n",
                doubling("NEW = $(OLD) $(OLD)\n")
            ),
        ),
        ("Makefile", "include Makefile Makefile\na:\n\tnvcc -arch=sm_80 a.cu\n".to_owned()),
        (
            "CMakeLists.txt",
            format!("set(V0 x)\n{}add_executable(a a.cu)", doubling("set(NEW ${OLD} ${OLD})\n")),
        ),
        (
            "CMakeLists.txt",
            "function(f)\nf()\nf()\nendfunction()\nf()\nadd_executable(a a.cu)".to_owned(),
        ),
    ] {
        assert_eq!(Checkout::new(&[(name, &text), ("a.cu", KERNEL)]).builds(name), []);
    }
}

#[test]
fn a_statement_that_never_ends_is_not_searched_for_each_thing_in_it() {
    let build = r#"void f() { clBuildProgram(p, 0, 0, "-DA=1", 0, 0); }"#;
    let defines = |names: usize| {
        let host = format!("const char *names[] = {{ {} }}; {build}", "\"k.cl\", ".repeat(names));
        let unit = Checkout::new(&[("host.cpp", &host), ("k.cl", "int a = A;")]).unit("k.cl");
        (unit.defines.len(), unit.builds_without_cl_std)
    };
    assert_eq!(defines(100), (1, true));
    assert_eq!(defines(20_000), (1, false));
}

#[test]
fn an_edit_of_a_configuration_that_toml_edit_cannot_recover_from_is_refused() {
    let key = "k.\"".repeat(7855);
    let text = format!("severity = {{ p{key}k. limit = 1.5, name = \"é\" }}\n[[overrides]]\n");
    assert!(edit::ignore_rule(&text, "rule").is_err());
}
