//! A kept result lapses with whatever the compiler read.

use super::{assert_builds, project, verdicts};

#[test]
fn a_header_that_only_the_compiler_s_macros_name_is_part_of_the_key() {
    let source = "#ifdef __clang__
#define TEXT(name) #name
#define HEADER(name) TEXT(name.h)
#include HEADER(tuning)
#endif
kernel void k() {}\n";
    let Some(sandbox) = project(&["pocl"], &[("k.cl", source), ("tuning.h", "")]) else { return };
    assert_builds(&sandbox.check(&["k.cl"]));
    sandbox.write("tuning.h", "int twice(int n) { return n * ; }\n");
    assert_eq!(sandbox.check(&["k.cl"]).only("compile-error").file, "tuning.h");
}

#[test]
fn a_new_header_earlier_on_the_search_path_ends_a_result() {
    let source = "#include <vendor/one.h>\n__global__ void k() {}\n";
    let Some(sandbox) = project(&["cuda12"], &[("k.cu", source)]) else { return };
    let system = tempfile::tempdir().unwrap();
    let [first, second] = ["first", "second"].map(|name| system.path().join(name));
    sandbox.write(first.join("vendor/other.h"), "");
    sandbox.write(second.join("vendor/one.h"), "");
    let sandbox = sandbox.env("CPATH", std::env::join_paths([&first, &second]).unwrap());
    assert_builds(&sandbox.check(&[]));
    sandbox.write(first.join("vendor/one.h"), "#error too new\n");
    assert_ne!(verdicts(&sandbox.check(&[])), ["nvcc passed"]);
}
