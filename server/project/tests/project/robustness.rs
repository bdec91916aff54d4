//! Any text is survived, and what the readers report of it lies where they say.

use crate::{Checkout, KERNEL, SYCL};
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

fn text_of(vocabulary: &'static str) -> impl Strategy<Value = String> {
    let words = prop::sample::select(vocabulary.split('|').collect::<Vec<_>>());
    prop::collection::vec(words, 0..60).prop_map(|words| words.concat())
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
    checkout.linked("a.cu");
}

fn config() -> Config {
    Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_makefile(text in text_of(MAKE)) {
        survives("Makefile", &text);
    }

    #[test]
    fn any_cmake_file(text in text_of(CMAKE)) {
        survives("CMakeLists.txt", &text);
    }

    #[test]
    fn any_host_program(text in text_of(HOST)) {
        survives("host.cpp", &text);
    }

    #[test]
    fn any_database(text in text_of(JSON)) {
        survives("compile_commands.json", &text);
    }

    #[test]
    fn any_configuration(text in text_of(TOML)) {
        survives("gpulint.toml", &text);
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
