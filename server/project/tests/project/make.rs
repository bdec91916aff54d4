use crate::{Checkout, KERNEL};

fn made_with(makefile: &str) -> Checkout {
    Checkout::new(&[
        ("Makefile", makefile),
        ("a.cu", KERNEL),
        ("b.cu", KERNEL),
        ("src/c.cu", KERNEL),
    ])
}

fn targets(makefile: &str) -> Vec<String> {
    made_with(makefile).unit("a.cu").targets
}

#[test]
fn flags_come_from_variables_includes_and_pattern_rules() {
    let checkout = Checkout::new(&[
        ("common/flags.mk", "CUDA ?= /opt/cuda-12.9\nFLAGS = -std=c++17 $(MORE) # -DNO\n"),
        (
            "app/Makefile",
            "include ../common/flags.mk\nMORE := -I../include \\\n\t-DN=4 -D'F(x)=(x)'\nFLAGS+=--expt-extended-lambda\n\
             app: $(patsubst %.cu,obj/%.o,$(wildcard *.cu))\n\n\
             obj/%.o: %.cu | obj\n# why\n\t@mkdir -p $(@D) && ccache $(CUDA)/bin/nvcc $(FLAGS) -c $< -o $@\n",
        ),
        ("app/a.cu", KERNEL),
    ]);
    let unit = checkout.unit("app/a.cu");
    assert_eq!(checkout.defines("app/a.cu"), ["N=4", "F(x)=(x)"]);
    assert_eq!(checkout.folders("app/a.cu"), ["include"]);
    assert_eq!(unit.flags, ["--extended-lambda"]);
    assert_eq!(unit.cpp_standard.as_deref(), Some("c++17"));
    assert_eq!(unit.cuda_toolkit, "12.9".parse().ok());
    assert_eq!(unit.relocatable_device_code, Some(false));
    let read = checkout.units("app/a.cu").depends_on.into_iter().filter(|path| path.exists());
    assert_eq!(checkout.names(read), ["app/Makefile", "common/flags.mk"]);
}

#[test]
fn every_architecture_is_kept_with_the_place_that_names_it() {
    let makefile = "SMS ?= 75 86\n$(foreach sm,$(SMS),$(eval GEN += -gencode arch=compute_$(sm),code=sm_$(sm)))\n\
                    GEN += --generate-code=arch=compute_90,code=[compute_90,sm_90]\na.o: a.cu\n\tnvcc $(GEN) -c $<\n";
    for text in
        [makefile.to_owned(), makefile.replace('\n', "\r\n"), makefile.trim_end().to_owned()]
    {
        let checkout = made_with(&text);
        assert_eq!(checkout.unit("a.cu").targets, ["sm_75", "sm_86", "sm_90"]);
        let build = &checkout.builds("Makefile")[0];
        let places: Vec<_> = build.architectures.iter().map(|it| it.name.location.text()).collect();
        assert_eq!(places, ["75", "86", "compute_90"]);
        assert!(build.architectures[2].spelling.is_literal());
    }
}

#[test]
fn the_shorthand_for_a_specific_architecture_also_builds_the_plain_one() {
    assert_eq!(targets("a:\n\tnvcc -arch sm_90a a.cu\n"), ["sm_90a", "compute_90"]);
    assert_eq!(targets("a:\n\tnvcc -gencode arch=compute_90a,code=sm_90a a.cu\n"), ["sm_90a"]);
    assert_eq!(targets("a:\n\tnvcc -arch=compute_70 -code=sm_70,sm_80 a.cu\n"), ["sm_70"]);
    assert!(targets("a:\n\tnvcc -arch=native a.cu\n").is_empty());
}

#[test]
fn conditions_are_decided_as_with_no_arguments() {
    let makefile = "GPU = new\nifeq ($(GPU),old)\n  A = 35\nelse ifneq \"$(GPU)\" \"\"\n\tA = 80\nelse\n  A = 50\nendif\n\
                    ifdef LEGACY\nA = 30\nendif\na:\nifndef QUIET\n\tnvcc -arch=sm_$(A) a.cu\nendif\n";
    assert_eq!(targets(makefile), ["sm_80"]);
}

#[test]
fn what_depends_on_a_program_is_unknown() {
    let makefile = "V := $(shell nvcc --version | grep -o '1[0-9]')\nG = -gencode arch=compute_80,code=sm_80\n\
                    ifeq ($(V),11)\nG += -gencode arch=compute_35,code=sm_35 -DOLD -Icompat\nendif\n\
                    a:\n\tnvcc $(G) -DV=$(V) `pkg-config --cflags x` a.cu\n";
    let checkout = made_with(makefile);
    assert_eq!(checkout.unit("a.cu").targets, ["sm_80"]);
    assert_eq!(checkout.unit("a.cu").relocatable_device_code, None);
    assert!(checkout.defines("a.cu").is_empty());
    assert_eq!(checkout.folders("a.cu"), ["compat"]);
    assert!(!checkout.builds("Makefile")[0].complete);
    assert!(targets("a:\n\tnvcc -arch=sm_$(SM) a.cu\n").is_empty());
    assert!(targets("include absent.mk\nSM ?= 35\na:\n\tnvcc -arch=sm_$(SM) a.cu\n").is_empty());
}

#[test]
fn defined_templates_target_variables_and_search_paths() {
    let makefile = "define build\n$(1).o: $(1).cu\n\tnvcc $$(F) -DNAME=$(1) -c $$<\nendef\nall: a.o b.o c.o\n\
                    $(foreach n,a b,$(eval $(call build,$(n))))\nb.o: F += -DB\nexport VPATH = lib:src\n\
                    .cu.o:\n\tnvcc -DSUFFIX -c $<\n";
    let checkout = made_with(makefile);
    assert_eq!(checkout.defines("a.cu"), ["NAME=a"]);
    assert_eq!(checkout.defines("b.cu"), ["B=1", "NAME=b"]);
    assert_eq!(checkout.defines("src/c.cu"), ["SUFFIX=1"]);
}

#[test]
fn a_pattern_rule_serves_sources_that_a_program_lists() {
    let makefile = "S := $(shell find src -name '*.cu')\napp: $(S:.cu=.o)\n%.o: %.cu\n\tnvcc -arch=sm_80 -c $<\n";
    assert_eq!(made_with(makefile).unit("src/c.cu").targets, ["sm_80"]);
}

#[test]
fn linked_sources_are_followed_through_objects_and_archives() {
    let rules = "O = a.o b.o\n$(O): %.o: %.cu\n\tnvcc -dc $<\nc.o:\n\tnvcc -dc src/c.cu\nlibc.a: c.o\n\t$(AR) rcs $@ $^\n";
    let checkout = made_with(&format!("{rules}app: $(O) libc.a\n\tnvcc $^ -lm -o $@\n"));
    assert_eq!(checkout.linked("a.cu"), (vec!["b.cu".into(), "src/c.cu".into()], true));
    assert_eq!(checkout.unit("a.cu").relocatable_device_code, Some(true));
    let checkout = made_with(&format!("{rules}app: $(O)\n\tnvcc $^ -lother -o $@\n"));
    assert_eq!(checkout.linked("a.cu"), (vec!["b.cu".into()], false));
}

#[test]
fn nothing_is_run_and_only_allowed_flags_pass() {
    let makefile = "X := $(shell touch ran)\nY != touch ran\n$(file >ran,x)\na:\n\ttouch ran; \
                    nvcc -ccbin ./cc -Xcompiler -fplugin=x.so,-DH --run -maxrregcount 32 --default-stream=../x a.cu\n";
    let checkout = made_with(makefile);
    assert_eq!(checkout.unit("a.cu").flags, ["--maxrregcount=32"]);
    assert_eq!(checkout.defines("a.cu"), ["H=1"]);
    assert!(!checkout.root.join("ran").exists());
}

#[test]
fn an_edit_of_the_makefile_reaches_its_sources() {
    let checkout = made_with("a:\n\tnvcc -arch=sm_70 a.cu\n");
    assert_eq!(checkout.unit("a.cu").targets, ["sm_70"]);
    assert!(!checkout.write("a.cu", "__global__ void other() {}"));
    assert!(checkout.write("Makefile", "a:\n\tnvcc -arch=sm_80 a.cu\n"));
    assert_eq!(checkout.unit("a.cu").targets, ["sm_80"]);
}

#[test]
fn a_makefile_that_asks_for_a_variable_is_read_with_each_value_that_builds() {
    let makefile = "ifeq ($(GPU),amd)\nCC = hipcc\nF = -DAMD\nelse ifeq ($(GPU),old)\nCC = nvcc\n\
                    F = -DNV -DOLD -arch=sm_35\nelse ifeq ($(GPU),new)\nCC = nvcc\nF = -DNV -arch=sm_80\n\
                    else\n$(error set GPU)\nendif\na:\n\t$(CC) $(F) a.cu\n";
    let checkout = made_with(makefile);
    assert_eq!(checkout.defines("a.cu"), ["NV=1"]);
    assert_eq!(checkout.unit("a.cu").possible_macros, ["OLD"]);
    assert!(checkout.unit("a.cu").targets.is_empty());
    let unit =
        made_with("ifndef N\n$(error set N)\nendif\na:\n\tnvcc -DN=$(N) a.cu\n").unit("a.cu");
    assert_eq!((unit.defines, unit.runtime_macros), (vec![], vec!["N".to_owned()]));
}

#[test]
fn a_branch_that_fails_leaves_no_doubt() {
    let makefile = "ifneq ($(shell which nvcc),)\nF = -DNV\nelse\n$(error no nvcc)\nendif\na:\n\tnvcc $(F) a.cu\n";
    assert_eq!(made_with(makefile).defines("a.cu"), ["NV=1"]);
}

#[test]
fn a_source_behind_an_option_gets_the_macros_that_come_with_it() {
    let makefile = "GPU = 0\nifeq ($(GPU),1)\nF += -DGPU\nO += a.o\nendif\nall: $(O)\n%.o: %.cu\n\tnvcc $(F) -c $<\n";
    assert_eq!(made_with(makefile).defines("a.cu"), ["GPU=1"]);
}
