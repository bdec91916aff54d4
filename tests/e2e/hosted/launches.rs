use crate::support::Sandbox;

const CUDA: &str = r#"extern "C" __global__ void k(float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    GUARD x[i] = n;
}"#;

/// The rules that a script breaks. It has the kernel in `CODE`.
fn rules(guard: &str, body: &str) -> Vec<String> {
    let imports = "import cupy as cp, numpy as np, pyopencl as cl, pycuda.driver as drv\nfrom pycuda.compiler import SourceModule";
    let script = format!("{imports}\nCODE = '''{}'''\n{body}\n", CUDA.replace("GUARD", guard));
    Sandbox::with(&[("k.py", &script)])
        .lint(&[])
        .problems()
        .iter()
        .map(|it| it.rule.clone())
        .collect()
}

const NONE: [&str; 0] = [];

#[test]
fn sizes_and_conditions_reach_the_kernel() {
    let launch = |guard: &str, before: &str, blocks: &str| {
        rules(
            guard,
            &format!(
                "def f(n):\n  {before}\n  x = cp.zeros(n, cp.float32)\n  cp.RawKernel(CODE, 'k')(({blocks},), (128,), (x, n))"
            ),
        )
    };
    assert_eq!(launch("", "pass", "(n + 127) // 128"), ["out-of-bounds"]);
    assert_eq!(launch("if (i < n)", "pass", "(n + 127) // 128"), NONE);
    assert_eq!(launch("", "assert n % 128 == 0", "-(-n // 128)"), NONE);
    assert_eq!(launch("", "if not is_supported(n): return", "(n + 127) // 128"), NONE);
    assert_eq!(launch("if (i < n)", "n = 1000", "n // 128"), ["grid-too-small"]);
}

#[test]
fn a_block_is_held_to_its_limit() {
    let launch =
        |block| rules("if (i < n)", &format!("cp.RawKernel(CODE, 'k')((1,), {block}, (x, n))"));
    assert_eq!([launch("(2048,)"), launch("(1024,)")], [vec!["group-size-over-limit"], vec![]]);
}

#[test]
fn each_library_has_its_own_way_with_arguments() {
    let cupy =
        |arguments: &str| rules("", &format!("cp.RawKernel(CODE, 'k')((1,), (8,), ({arguments}))"));
    let pycuda = |arguments: &str| {
        rules("", &format!("SourceModule(CODE).get_function('k')({arguments}, block=(8, 1, 1))"))
    };
    let wrong = [
        cupy("x,"),
        cupy("x, 1.5"),
        cupy("cp.zeros(8), 1"),
        cupy("np.zeros(8, 'float32'), 1"),
        cupy("x, np.float32(1)"),
        pycuda("x, 1"),
        pycuda("drv.Out(np.zeros(8)), np.int32(1)"),
    ];
    assert!(wrong.iter().all(|it| *it == ["launch-argument-mismatch"]), "{wrong:?}");
    let right = [
        cupy("x, 1"),
        cupy("*given"),
        cupy("x.data.ptr, np.int64(1)"),
        pycuda("drv.mem_alloc(32), np.uint32(1)"),
    ];
    assert!(right.iter().all(Vec::is_empty), "{right:?}");
    assert_eq!(pycuda("drv.mem_alloc(8), np.int32(1)"), ["out-of-bounds"]);
}

#[test]
fn pyopencl_takes_plain_numbers_once_it_is_told_their_types() {
    let check = |body: &str| {
        let script = format!(
            "import pyopencl as cl\np = cl.Program(c, 'kernel void fill(global int *x, int n) {{ x[get_global_id(0)] = n; }}').build()\n{body}\n"
        );
        Sandbox::with(&[("k.py", &script)])
            .lint(&[])
            .problems()
            .iter()
            .map(|it| it.rule.clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(check("p.fill(q, (8,), None, x, 1)"), ["launch-argument-mismatch"]);
    assert_eq!(
        check("k = p.fill\nk.set_scalar_arg_dtypes([None, 'int32'])\nk(q, (8,), None, x, 1)"),
        NONE
    );
    assert_eq!(check("p.fil(q, (8,), None, x, n)"), ["unknown-kernel-name"]);
}
