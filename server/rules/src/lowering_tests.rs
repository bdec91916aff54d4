//! What the lowering makes of each language.

use crate::testing::{Snippet, cuda, opencl, sycl};
use gpulint_model::{AddressSpace, Axis, ExprKind, Geometry, Model, Quantity, Variable};
use gpulint_model::{AtomicKind, Intrinsic, Scope, TemplateArgument};

fn model(snippet: Snippet) -> Model {
    // The engine gives its threads a large stack, and a test's own is small.
    let thread = std::thread::Builder::new().stack_size(64 << 20);
    thread.spawn(move || snippet.analysis().passes.swap_remove(0).model).unwrap().join().unwrap()
}

fn variable<'a>(model: &'a Model, name: &str) -> &'a Variable {
    model.variables.iter().find(|it| it.name == name).unwrap()
}

fn type_of(model: &Model, name: &str) -> String {
    model.type_name(&variable(model, name).ty)
}

fn kernels(model: &Model) -> Vec<String> {
    model.kernels().map(|(id, _)| model.function_name(id)).collect()
}

#[test]
fn types_go_through_aliases_auto_and_templates() {
    let model = model(cuda(
        "namespace n { template <class T> struct Wide { using type = T; };
                       template <> struct Wide<float> { typedef double type; }; }
         template <class T> __device__ typename n::Wide<T>::type widen(T v) { return v; }
         __global__ void k(const float *p, short *q) { auto a = widen(p[0]); auto b = widen(*q); auto c = b + 1; }",
    ));
    assert_eq!(["a", "b", "c"].map(|name| type_of(&model, name)), ["double", "short", "int"]);
}

#[test]
fn constants_are_folded_through_enums_functions_and_sizes() {
    let model = model(cuda(
        "enum { A = 2, B }; struct S { char c; double d; };
         constexpr int up(int n, int m) { if (n % m == 0) return n; return (n / m + 1) * m; }
         __global__ void k() { __shared__ int a[up(B, 8)][sizeof(S)]; }",
    ));
    assert_eq!(type_of(&model, "a"), "int[8][16]");
    assert_eq!(variable(&model, "a").space, AddressSpace::Local);
}

#[test]
fn a_template_is_read_once_for_each_use_or_else_as_it_stands() {
    let model = model(cuda(
        "template <class T, int N = 4> __global__ void used(T *p) {}
         template <class T> __global__ void unused(T *p) {}
         template __global__ void used<int, 2>(int *);
         void run(double *p) { used<<<1, 1>>>(p); }",
    ));
    assert_eq!(kernels(&model), ["used<int, 2>", "used<double, 4>", "unused"]);
}

#[test]
fn endless_templates_and_recursive_types_end() {
    let model = model(cuda(
        "template <int N> struct Deep { static const int v = Deep<N + 1>::v; };
         template <int N> __device__ int down() { return down<N + 1>() + down<N + 2>(); }
         typedef struct node node; struct node { node *next; };
         __global__ void k(node *n) { int a[Deep<0>::v]; down<0>(); }",
    ));
    assert_eq!((type_of(&model, "a"), type_of(&model, "n")), ("int[]".into(), "node *".into()));
}

#[test]
fn a_launch_knows_the_sizes_that_never_change() {
    let model = model(cuda(
        "__global__ void k(int n) {}
         void run(int n) { int t = 16; dim3 block(t, 2), grid(4); grid.x = n; k<<<grid, block, 64>>>(t * 2); }",
    ));
    let launch = &model.launches[0];
    assert_eq!(launch.group_size.unwrap().axes, [Some(16), Some(2), Some(1)]);
    assert_eq!(launch.groups.unwrap().total(), None);
}

#[test]
fn sycl_kernels_are_lambdas_and_functors_also_through_a_wrapper() {
    let model = model(sycl(
        "using namespace sycl;
         struct Fill { int *p; void operator()(id<1> i) const { p[i] = 0; } };
         int helper() { return 1; } int host_only() { return 2; }
         template <class F> void start(queue &q, F body) { q.single_task<class named>(body); }
         void run(queue &q, int *p) {
             q.parallel_for(range<1>(8), Fill{p});
             start(q, [=] { *p = helper(); });
             host_only();
         }",
    ));
    assert_eq!(kernels(&model), ["Fill", "named"]);
    let on_device: Vec<_> = model.device_functions().map(|(_, it)| it.name.as_str()).collect();
    assert!(on_device.contains(&"helper") && !on_device.contains(&"host_only"), "{on_device:?}");
}

#[test]
fn the_fastest_axis_is_the_same_in_each_language() {
    let snippets = [
        opencl("kernel void k() { size_t t = get_local_id(0); }"),
        cuda("__global__ void k() { auto t = threadIdx.x; }"),
        sycl("void f(sycl::nd_item<3> it) { auto t = it.get_local_id()[2]; }"),
    ];
    for model in snippets.map(model) {
        let expected = Geometry { quantity: Quantity::LocalId, axis: Axis::Number(0) };
        let value = variable(&model, "t").initializer.as_ref().unwrap();
        assert!(matches!(value.kind, ExprKind::Geometry(found) if found == expected), "{value:?}");
    }
}

#[test]
fn constants_are_folded_through_records_and_alignments() {
    let model = model(cuda(
        "struct Tile { int rows, columns; constexpr Tile(int r, int c) : rows(r), columns(c) {}
                       constexpr int area() const { return rows * columns; } };
         struct Pair { int first, second; };
         constexpr Tile tile(int n) { if (n == 1) return Tile(2, 3); return {4, 5}; }
         constexpr Pair pair{6, 7};
         __global__ void k() { __shared__ int a[tile(1).columns][tile(2).area()][pair.second][alignof(double)]; }",
    ));
    assert_eq!(type_of(&model, "a"), "int[3][20][7][8]");
}

#[test]
fn a_constant_function_pointer_is_called_directly() {
    let model = model(cuda(
        "__device__ double wide() { return 1; } typedef double (*Load)();
         struct Table { int width; Load load; };
         constexpr Table table() { return {1, wide}; }
         __global__ void k() { constexpr Load load = table().load; auto a = load(); }",
    ));
    assert_eq!(type_of(&model, "a"), "double");
}

#[test]
fn a_template_names_its_other_instances_and_overloads_tell_them_apart() {
    let model = model(cuda(
        "template <int N> struct Tile { __device__ Tile<2 * N> doubled(); };
         template <class T> __device__ short load(Tile<2> &, T) { return 0; }
         template <class T> __device__ double load(Tile<4> &, T) { return 0; }
         __global__ void k() { auto a = Tile<2>().doubled(); auto b = load(a, 0); }",
    ));
    assert_eq!(["a", "b"].map(|name| type_of(&model, name)), ["Tile<4>", "double"]);
}

/// What each library call in the kernels means, in the order in which they are written.
fn intrinsics(snippet: Snippet) -> Vec<Option<Intrinsic>> {
    let (model, mut found) = (model(snippet), Vec::new());
    for (kernel, _) in model.kernels() {
        model.each_stmt(kernel, |stmt| {
            if let gpulint_model::StmtKind::Expr(expr) = &stmt.kind {
                found.extend(expr.as_call().map(|call| call.intrinsic));
            }
        });
    }
    found
}

fn barrier(scope: Scope, fences_local: bool, fences_global: bool) -> Option<Intrinsic> {
    Some(Intrinsic::Barrier { scope, fences_local, fences_global })
}

#[test]
fn a_call_is_known_only_by_the_table() {
    let found = intrinsics(cuda(
        "namespace cg = cooperative_groups;
         __global__ void k(int *p, float x) {
           make_plan(1); atomic_helper(p); std::for_each(p, p + 1, [](int) { __syncthreads(); });
           printf(\"barrier\"); sincosf(x, &x, &x); __threadfence(); atomicCAS(p, 0, 1);
           __half2float(x); cg::this_grid().sync();
         }",
    ));
    let known = [Intrinsic::Inert, Intrinsic::Inert, Intrinsic::Fence];
    assert_eq!(found[..3], [None; 3]);
    assert_eq!(found[3..6], known.map(Some));
    assert_eq!(found[6], Some(Intrinsic::Atomic(AtomicKind::Exchange)));
    assert_eq!(found[7..], [Some(Intrinsic::Pure), barrier(Scope::Grid, true, true)]);
}

#[test]
fn a_sycl_barrier_fences_the_space_that_it_names() {
    let found = intrinsics(sycl(
        "using namespace sycl;
         void f(queue &q, nd_range<1> r) { q.parallel_for(r, [=](nd_item<1> it) {
           it.barrier(); it.barrier(access::fence_space::local_space);
           it.barrier(access::fence_space::global_space); group_barrier(it.get_sub_group());
         }); }",
    ));
    let of_group = [(true, true), (true, false), (false, true)];
    assert_eq!(found[..3], of_group.map(|(local, global)| barrier(Scope::Group, local, global)));
    assert_eq!(found[3], barrier(Scope::SubGroup, true, true));
}

#[test]
fn constants_get_the_usual_conversions() {
    let cases = [
        ("-1 < 1u", Some(0)),
        ("-1 < 1", Some(1)),
        ("-1L < 1u", Some(1)),
        ("-1 == 0xffffffff", Some(1)),
        ("-2 / 2u", Some(0x7fff_ffff)),
        ("-1 % 10u", Some(5)),
        ("min(-1, 1u)", Some(1)),
        ("(unsigned char)1 > -1", Some(1)),
        ("1 << 32", None),
    ];
    for (text, value) in cases {
        let model = model(cuda(&format!("__global__ void k() {{ long x = {text}; }}")));
        assert_eq!(variable(&model, "x").initializer.as_ref().unwrap().constant, value, "{text}");
    }
}

#[test]
fn instances_past_the_budget_keep_the_arguments_that_all_share() {
    let launches: String = (0..1000).map(|it| format!("k<{it}, 32><<<1, 1>>>();")).collect();
    let model = model(cuda(&format!(
        "template <int A, int B> __global__ void k() {{ int sum = A + B; }} void f() {{ {launches} }}"
    )));
    let last = model.launches.last().and_then(|launch| launch.kernel).unwrap();
    assert_eq!(
        model[last].template_arguments,
        [TemplateArgument::Unknown, TemplateArgument::Value(32)]
    );
}
