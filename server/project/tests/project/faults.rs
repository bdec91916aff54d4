use crate::{Checkout, SYCL, fixed};
use gpulint_base::Finding;

fn findings(name: &str, text: &str) -> Vec<Finding> {
    Checkout::new(&[(name, text), ("s.cpp", SYCL), ("host.cpp", "int main() {}")]).findings(name)
}

/// The one finding's rule and line. Its fix must leave none.
fn fault(name: &str, text: &str) -> (String, u32) {
    let found = findings(name, text);
    assert_eq!(found.len(), 1, "{found:?}");
    let after = fixed(&found[0].fixes[0]);
    assert_eq!(findings(name, &after), [], "{after}");
    (found[0].rule.clone(), found[0].location.start().line)
}

#[test]
fn a_link_without_fsycl() {
    let makefile = "CXX = icpx\nCXXFLAGS = -fsycl\napp: s.o\n\t$(CXX) $(LDFLAGS) $^ -lsycl -o $@\n";
    assert_eq!(fault("Makefile", makefile), ("link-without-fsycl".into(), 4));
    let makefile = "app: s.o\n\t@ icpx s.o \\\n\t-lsycl\ns.o:\n\ticpx -fsycl -c s.cpp\n";
    assert_eq!(fault("Makefile", makefile), ("link-without-fsycl".into(), 2));
    let lists = "add_executable(app s.cpp) # why\ntarget_compile_options(app PRIVATE -fsycl)\n";
    assert_eq!(fault("CMakeLists.txt", lists), ("link-without-fsycl".into(), 1));
    let by_gcc = findings("Makefile", "app: s.o\n\tg++ s.o -lsycl\ns.o:\n\ticpx -fsycl -c s.cpp\n");
    assert!(by_gcc[0].fixes.is_empty());
}

#[test]
fn links_that_have_the_flag_or_might_have_it_are_clean() {
    for link in [
        "icpx -fsycl s.o",
        "dpcpp s.o",
        "icpx $(SITE_FLAGS) s.o",
        "icpx `flags` s.o",
        "mpicxx s.o -o a",
        "icpx host.o",
    ] {
        let makefile = format!("a: s.o host.o\n\t{link}\n%.o: %.cpp\n\ticpx -fsycl -c $<\n");
        assert_eq!(findings("Makefile", &makefile), [], "{link}");
    }
    for more in [
        "set(CMAKE_CXX_FLAGS \"${CMAKE_CXX_FLAGS} -fsycl\")",
        "target_link_libraries(app -fsycl)",
        "target_link_libraries(app IntelSYCL::SYCL_CXX)",
        "set_target_properties(app PROPERTIES LINK_FLAGS \"-fsycl -O2\")",
        "add_sycl_to_target(TARGET app)",
        "from_elsewhere(app)",
        "if(X_FOUND)\ntarget_link_options(app PRIVATE -fsycl)\nendif()",
    ] {
        let lists = format!(
            "add_executable(app s.cpp)\ntarget_compile_options(app PRIVATE -fsycl)\n{more}\n"
        );
        assert_eq!(findings("CMakeLists.txt", &lists), [], "{more}");
    }
}

#[test]
fn an_architecture_flag_that_icpx_ignores() {
    let makefile = |flags: &str| format!("F = {flags}\na:\n\ticpx -fsycl $(F) s.cpp\n");
    for flags in [
        "-fsycl-targets=nvptx64-nvidia-cuda --cuda-gpu-arch=sm_80",
        "-fsycl-targets=spir64,nvptx64-nvidia-cuda --offload-arch=sm_80",
        "-fsycl-targets=nvptx64-nvidia-cuda -Xs --cuda-gpu-arch=sm_80",
        "-Xsycl-target-backend --cuda-gpu-arch=sm_80",
        "-Xs \"-device pvc\"",
    ] {
        assert_eq!(fault("Makefile", &makefile(flags)), ("ignored-architecture-flag".into(), 1));
    }
    for flags in [
        "--offload-new-driver --offload-arch=sm_80",
        "-fsycl-targets=nvidia_gpu_sm_80 --cuda-gpu-arch=sm_80",
        "-fsycl-targets=spir64_gen -Xs \"-device pvc\"",
        "-Xs -ze-opt-large-register-file",
    ] {
        assert_eq!(findings("Makefile", &makefile(flags)), [], "{flags}");
    }
}
