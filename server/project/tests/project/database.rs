use crate::{Checkout, KERNEL, SYCL};

#[test]
fn real_command_lines_are_read_before_any_other_build_file() {
    let database = r#"[
  {"directory": "ROOT/build", "file": "../a.cu", "command": "/usr/local/cuda-12.9/bin/nvcc -forward-unknown-to-host-compiler -DS=\\\"x\\\" --options-file a.rsp \"--generate-code=arch=compute_70,code=[compute_70,sm_70]\" -gencode arch=compute_80,code=sm_80 -Xcompiler=-fPIC -rdc=true -x cu -c ../a.cu -o a.o"},
  {"directory": "ROOT", "file": "ROOT/b.cu", "arguments": ["clang++-19", "--cuda-gpu-arch=sm_86", "-include", "pre.h", "-c", "b.cu"]},
  {"directory": "ROOT", "file": "s.cpp", "arguments": ["icpx", "-fsycl", "-fsycl-targets=amdgcn-amd-amdhsa", "-Xsycl-target-backend", "--offload-arch=gfx90a", "-c", "s.cpp"]},
  {"directory": "ROOT", "file": "t.cpp", "command": "acpp --acpp-targets='omp;cuda:sm_75,sm_89;hip:gfx1100' -c t.cpp"},
  {"directory": "ROOT", "file": "u.cpp", "command": "icpx -fsycl -fsycl-targets=nvptx64-nvidia-cuda -c u.cpp"}
]"#;
    let checkout = Checkout::new(&[
        ("build/compile_commands.json", database),
        ("build/a.rsp", "-I../include -isystem \"../third party\"\n"),
        ("Makefile", "a:\n\tnvcc -arch=sm_50 a.cu\n"),
        ("pre.h", ""),
        ("a.cu", KERNEL),
        ("b.cu", KERNEL),
        ("s.cpp", SYCL),
        ("t.cpp", SYCL),
        ("u.cpp", SYCL),
    ]);
    let unit = checkout.unit("a.cu");
    assert_eq!(unit.targets, ["sm_70", "sm_80"]);
    assert_eq!(
        (unit.cuda_toolkit, unit.relocatable_device_code),
        ("12.9".parse().ok(), Some(true))
    );
    assert_eq!(checkout.defines("a.cu"), ["S=\"x\""]);
    assert_eq!(checkout.folders("a.cu"), ["include", "third party"]);
    assert_eq!(checkout.unit("b.cu").targets, ["sm_86"]);
    assert_eq!(checkout.preludes("b.cu"), ["pre.h"]);
    assert_eq!(checkout.unit("s.cpp").targets, ["gfx90a"]);
    assert_eq!(checkout.unit("t.cpp").targets, ["sm_75", "sm_89", "gfx1100"]);
    assert_eq!(checkout.unit("u.cpp").targets, ["nvptx64-nvidia-cuda"]);
    let builds = checkout.builds("build/compile_commands.json");
    assert_eq!(builds.len(), 5);
    assert_eq!(builds[1].architectures[0].name.location.text(), "sm_86");
}

#[test]
fn a_broken_entry_is_named_and_the_earlier_ones_are_used() {
    let database = "[{\"directory\": \".\", \"file\": \"a.cu\", \"command\": \"nvcc -DA -c a.cu\"},\n{\"directory\": \".\"}]";
    let checkout = Checkout::new(&[("compile_commands.json", database), ("a.cu", KERNEL)]);
    assert_eq!(checkout.defines("a.cu"), ["A=1"]);
    let finding = &checkout.findings("compile_commands.json")[0];
    assert_eq!(finding.location.start().line, 2);
    assert!(finding.message.ends_with("missing field `file`"), "{}", finding.message);
}
