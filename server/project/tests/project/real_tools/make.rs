use super::{Random, output_of, settings};
use crate::{Checkout, KERNEL};
use gpulint_test_support::toolchains;
use std::process::Command;

const PROJECTS: usize = 100;

/// `A` may refer to `B` and `B` to `C`, and never the other way, which would be an error.
const GRAMMAR: &[(&str, &[&str])] = &[
    (
        "makefile",
        &["«any»\n«any»\n«any»\nall: «goal»\n«any»\n«any»\n«rule»\n«for target»\n«any»\n"],
    ),
    ("goal", &["k.o", "$(patsubst %.cu,%.o,$(wildcard *.cu))"]),
    (
        "rule",
        &[
            "k.o: k.cu\n\t«command»",
            "%.o: %.cu\n\t«command»",
            "k.o: %.o: %.cu\n\t@«command»",
            ".SUFFIXES: .cu\n.cu.o:\n\t«command»",
            "k.o: k.cu\n«if»\n\t«command» -DTHEN\nelse\n\t«command»\nendif",
        ],
    ),
    ("command", &["nvcc $(FLAGS) $(addprefix -DA_,$(A)) $(B:%=-DB_%) -c $< -o $@"]),
    ("for target", &["", "k.o: FLAGS += «flag»", "all: C = «word»", "%.o: C := «word»"]),
    (
        "any",
        &[
            "«simple»\n«simple»",
            "«if»\n«simple»\nendif",
            "«if»\n  «simple»\nelse «if»\n  «simple»\nelse\n«simple»\nendif",
            "define more\nFLAGS += -DE_$(1)\nendef\n$(foreach n,$(C) «word»,$(eval $(call more,$(n))))",
        ],
    ),
    (
        "simple",
        &[
            "A «operator» «of B»",
            "B «operator» «of C»",
            "C «operator» «words»",
            "export C «operator» «words» # a comment",
            "FLAGS «operator» «flag»",
            "FLAGS += «flag» \\\n  «flag»",
            "undefine «name»",
        ],
    ),
    ("name", &["A", "B", "C"]),
    ("operator", &["=", ":=", "+=", "?=", "::="]),
    ("word", &["a", "b", "ab", "1"]),
    ("words", &["«word»", "«word» «word»", "", "«word» «word» «word»"]),
    ("of B", &["«words»", "$(B)", "${B} «of C»", "$(sort $(B) $(C))", "$(filter-out $(C),$(B))"]),
    (
        "of C",
        &[
            "«words»",
            "$(subst a,«word»,$(C))",
            "$(filter a%,$(C))",
            "$(firstword $(C))",
            "$(word 2,$(C))",
            "$(words $(C))",
            "$(if $(strip $(C)),«word»,«word»)",
            "$(or $(strip $(C)),«word»)",
            "$(foreach x,$(C),$(x)_«word»)",
            "$(findstring «word»,$(C))",
            "$(C:a=z)",
        ],
    ),
    (
        "flag",
        &[
            "-DM_«word»",
            "-DN=$(words $(A))",
            "-UM_«word»",
            "-Iinclude_«word»",
            "-gencode arch=compute_80,code=sm_80",
            "-std=c++20",
            "-rdc=true",
            "-Xcompiler -DH_«word»",
        ],
    ),
    (
        "if",
        &[
            "ifdef «name»",
            "ifndef «name»",
            "ifeq ($(strip $(«name»)),«word»)",
            "ifneq (,$(strip $(«name»)))",
            "ifeq \"$(firstword $(«name»))\" '«word»'",
            "ifneq ($(filter «word»,$(«name»)),)",
        ],
    ),
];

#[test]
fn generated_makefiles_are_read_as_make_reads_them() {
    let Some(_) = toolchains::require("make") else { return };
    for index in 0..PROJECTS {
        let makefile = Random::for_project(index).expand("«makefile»", GRAMMAR);
        let checkout = Checkout::new(&[("Makefile", &makefile), ("k.cu", KERNEL)]);
        let read = settings(checkout.unit("k.cu"));
        let mut make = Command::new("make");
        make.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        let command = output_of(make.args(["--dry-run", "all"]).current_dir(&checkout.root));
        let entry = serde_json::json!([{ "directory": ".", "file": "k.cu", "command": command }]);
        checkout.write("real.json", &entry.to_string());
        checkout.write("Makefile", "");
        checkout.use_database(&checkout.root.join("real.json"));
        assert_eq!(read, settings(checkout.unit("k.cu")), "{makefile}\n{command}");
    }
}
