use super::*;
use crate::launch::{self, LaunchContext, Reach};
use crate::trace::Obstacle;
use gpulint_analysis::Analyzer;
use gpulint_base::{Language, MemorySources, Unit};

const LAUNCH: &str = "void run(int *p, int n) { k<<<n, 64>>>(p, n); }";

/// The one kernel of a CUDA text, and its verdicts for each launch or for none.
fn judge(text: &str) -> (Kernel, Vec<(Binding, Arc<Verdicts>)>) {
    let mut sources = MemorySources::default();
    let unit = Unit::new(sources.add("/project/k.cu", text), Language::Cuda);
    let analysis = Analyzer::default().analyse(&unit, &[], &sources).unwrap();
    let pass = analysis.passes.iter().find(|pass| pass.audience.is_device).unwrap();
    let program = Program::new(&pass.model, &pass.source.text, false);
    let kernel = Kernel::new(&program, pass.model.kernels().next().unwrap().0, None);
    let launches = launch::launches(&program, &|span| pass.source.locate(span));
    let launches: Vec<Option<&LaunchContext>> =
        if launches.is_empty() { vec![None] } else { launches.iter().map(Some).collect() };
    let bindings = launches.into_iter().map(|it| Binding::new(&kernel, it, Reach::Whole));
    let verdicts =
        bindings.map(|it| (it.clone(), kernel.verdicts(&it, &Memo::default()))).collect();
    (kernel, verdicts)
}

fn verdicts(body: &str, host: &str) -> Arc<Verdicts> {
    let head = "__global__ void k(int *p, int n) { __shared__ int s[64]; int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;";
    judge(&format!("{head} {body} }} {host}")).1.remove(0).1
}

/// Faults, preconditions and doubts.
fn counts(verdicts: &Verdicts) -> [usize; 3] {
    [verdicts.faults.len(), verdicts.preconditions.len(), verdicts.doubts.len()]
}

#[test]
fn a_loop_that_is_run_again_leaves_no_range_of_events_behind() {
    let (Kernel { trace, .. }, _) = judge(
        "__device__ void add(int &sum) { sum += 1; }
        __global__ void k(int *p, int n) { int sum = 0; for (int i = 0; i < n; i++) { add(sum); p[i] = sum; } }",
    );
    let lengths: Vec<_> = trace.loops.iter().map(|it| it.events.len()).collect();
    assert_eq!(lengths, [0, 1]);
}

#[test]
fn ties_and_references_in_parentheses_leave_no_doubt() {
    let (_, verdicts) = judge(
        "__global__ void k(int2 *p) {
            const int2 &own(p[threadIdx.x]); int a, b;
            thrust::tie(a, b) = thrust::make_tuple(own.x, own.y); p[threadIdx.x].x = a + b;
        }",
    );
    assert_eq!(counts(&verdicts[0].1), [0, 0, 0]);
}

#[test]
fn a_trace_has_the_events_of_helpers_in_order() {
    let (kernel, _) = judge(
        "__device__ void put(int *to) { *to = 1; __syncthreads(); }
        __global__ void k(int *p) { put(p); p[1] += p[2]; }",
    );
    let kinds: Vec<_> =
        kernel.trace.events.iter().map(|it| it.access().map(|it| it.kind)).collect();
    assert_eq!(
        kinds,
        [Some(AccessKind::Write), None, Some(AccessKind::Read), Some(AccessKind::Update)]
    );
}

#[test]
fn a_read_races_with_a_write_until_the_next_barrier() {
    let faults = |between: &str| {
        let body = format!("s[t] = t; __syncthreads(); p[i] = s[63 - t]; {between} s[t] = n;");
        verdicts(&body, LAUNCH).faults.len()
    };
    assert_eq!(["", "p[i] += s[t];", "__syncthreads();"].map(faults), [1, 1, 0]);
}

#[test]
fn a_library_s_access_that_is_not_followed_is_a_doubt() {
    assert_eq!(counts(&verdicts("memset(p + i, 0, n);", LAUNCH)), [0, 0, 1]);
    assert_eq!(counts(&verdicts("memset(p + i, 0, 4);", LAUNCH)), [0, 0, 0]);
}

#[test]
fn a_race_is_found_behind_a_barrier_that_is_in_doubt() {
    let doubted = "s[t] = t; if (unknown()) __syncthreads(); p[i] = s[63 - t];";
    let alone = verdicts(doubted, LAUNCH);
    assert!(alone.faults.is_empty() && !alone.doubts.is_empty());
    assert_eq!(verdicts(&format!("{doubted} s[t] = n;"), LAUNCH).faults.len(), 1);
}

#[test]
fn each_question_ends_in_one_of_three_ways() {
    assert_eq!(
        counts(&verdicts("s[t] = t; __syncthreads(); p[i] = s[63 - t];", LAUNCH)),
        [0, 0, 0]
    );
    assert_eq!(counts(&verdicts("s[t] = t; p[i] = s[63 - t];", LAUNCH)), [1, 0, 0]);
    assert_eq!(counts(&verdicts("s[t] = t; checksum(); p[i] = s[63 - t];", LAUNCH)), [0, 0, 1]);
}

#[test]
fn what_is_not_followed_is_named() {
    let obstacles =
        |body: &str| judge(&format!("__global__ void k(int *p) {{ {body} }}")).0.trace.obstacles;
    assert_eq!(
        obstacles("mix(p);"),
        [Obstacle::Call { callee: Some("mix".into()), may_synchronise: true }]
    );
    assert_eq!(obstacles("again: if (--*p) goto again;"), [Obstacle::Goto]);
    assert_eq!(obstacles("if (*p) goto end; *p = 1; end:;"), []);
}

#[test]
fn a_write_to_a_library_s_object_is_followed_only_if_it_stays_inside() {
    let obstacles = |parameter: &str, body: &str| {
        judge(&format!("__global__ void k({parameter}) {{ {body} }}")).0.trace.obstacles
    };
    assert_eq!(obstacles("lib::View<float> v", "v[0] = 1;"), [Obstacle::StrayWrite]);
    assert_eq!(obstacles("glm::vec3 *p", "p[0][1] = 1;"), [Obstacle::StrayWrite]);
    assert_eq!(obstacles("", "glm::mat3 m(1); m[0][1] += 1; m = glm::transpose(m);"), []);
    assert_eq!(obstacles("", "Eigen::Matrix3f m; m(0, 1) = m(1, 0);"), []);
    assert_eq!(obstacles("float *p", "cub::BlockReduce<float, 64>().Sum(*p);"), []);
}

#[test]
fn tiles_and_grids_know_their_sizes() {
    let strided = |stride: &str| {
        let body = format!(
            "auto w = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
            int row = cooperative_groups::this_grid().block_rank() * w.meta_group_size() + w.meta_group_rank();
            for (int c = w.thread_rank(); c < 128; c += w.size()) p[row * {stride} + c] = i;"
        );
        counts(&verdicts(&body, LAUNCH))
    };
    assert_eq!(strided("128"), [0, 0, 0]);
    assert_eq!(strided("96")[0], 1);
}

#[test]
fn a_pipeline_s_copy_writes_shared_memory() {
    let body =
        "__pipeline_memcpy_async(&s[t], &p[i], 4); __pipeline_wait_prior(0); p[i] = s[63 - t];";
    assert_eq!(counts(&verdicts(body, LAUNCH)), [1, 0, 0]);
}

#[test]
fn an_obstacle_covers_only_what_it_can_touch() {
    assert_eq!(counts(&verdicts("checksum(); s[t] = t; p[i] = s[63 - t];", LAUNCH)), [1, 0, 1]);
}

#[test]
fn a_witness_meets_the_hosts_conditions() {
    let host =
        "int main(int, char **words) { int *p, n = atoi(words[1]); if (n < 5000 || n % 7) return 1;
        cudaMalloc(&p, n * sizeof(int)); k<<<(n + 63) / 64, 64>>>(p, n); }";
    let Shown { fault, execution, .. } = &verdicts("p[i] = n;", host).faults[0];
    let (n, Thread { group, local }) = (execution.leaves[0], fault.threads[0]);
    assert!(n >= 5000 && n % 7 == 0, "{n}");
    assert_eq!((execution.grid, execution.block), ([(n + 63) / 64, 1, 1], [64, 1, 1]));
    assert_eq!(group[0] * 64 + local[0], n);
}

#[test]
fn a_fault_that_needs_an_argument_is_a_precondition_until_a_caller_passes_it() {
    let body = "for (int j = 0; j < n; j++) if (t == 0) s[j] = 0;";
    assert_eq!(counts(&verdicts(body, "")), [0, 1, 0]);
    assert_eq!(counts(&verdicts(body, "void run(int *p) { k<<<1, 64>>>(p, 64); }")), [0, 0, 0]);
    assert_eq!(counts(&verdicts(body, "void run(int *p) { k<<<1, 64>>>(p, 65); }")), [1, 0, 0]);
}

#[test]
fn a_launch_is_followed_through_wrappers_members_and_loops() {
    let (kernel, launches) = judge(
        "__global__ void k() { __shared__ int s[512]; s[threadIdx.x] = 0; }
        struct Plan { int threads = 32; void run() { k<<<1, threads>>>(); } };
        template <class F> void twice(F work) { work(); work(); }
        int main() { Plan plan; plan.threads = 32; while (plan.threads < 200) plan.threads *= 2;
            twice([&] { plan.run(); plan.threads /= 4; }); }",
    );
    let block = |(binding, _): &(Binding, _)| {
        binding.execution(&kernel, vec![1; binding.unknowns.variables.len()]).unwrap().block[0]
    };
    assert_eq!(launches.iter().map(block).collect::<Vec<_>>(), [256, 64]);
}

#[test]
fn a_long_loop_is_followed_to_its_last_iteration() {
    let host = "void run() { int *p; cudaMalloc(&p, 4000000); k<<<1, 1>>>(p, 1000000); }";
    assert_eq!(counts(&verdicts("for (int j = 0; j < n; j++) p[j] = 0;", host)), [0, 0, 0]);
    let fault = &verdicts("for (int j = 0; j <= n; j++) p[j] = 0;", host).faults[0].fault;
    assert!(matches!(fault.kind, FaultKind::Overrun { offset: 4_000_000, .. }), "{fault:?}");
}

#[test]
fn a_barrier_that_made_up_data_never_splits_is_not_called_clean() {
    let body = "int d = p[i]; s[t] = 0; __syncthreads(); p[i] = s[d & 63]; if (d != 5000000 + n) __syncthreads();";
    assert_ne!(counts(&verdicts(body, LAUNCH)), [0, 0, 0]);
}
