use super::with_allocation;
use crate::Context;
use gpulint_base::{Finding, Language, RuleInfo, Severity, declare_rule, feature};
use gpulint_flow::host::{Allocation, Receiver};
use gpulint_model::Span;
use gpulint_syntax::preprocess::Pragma;

declare_rule! {
    /// A kernel is given a pointer to ordinary host memory.
    ///
    /// Most GPUs cannot access the host's heap, its stack or a `std::vector`, so the kernel fails
    /// with an illegal address. The same goes for a host pointer inside a struct that is copied to
    /// the device, and for arrays that are passed to `cudaMemset`, cuBLAS and cuFFT.
    ///
    /// A few systems do share all memory with the GPU. So a file that queries
    /// `pageableMemoryAccess` or `usm_system_allocations` is not reported.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void clear(float *data) { data[threadIdx.x] = 0.0f; }
    /// void run() {
    ///     float *data = new float[256];
    ///     clear<<<1, 256>>>(data);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Allocate device or managed memory, and pass that.
    ///
    /// ```cuda
    /// __global__ void clear(float *data) { data[threadIdx.x] = 0.0f; }
    /// void run() {
    ///     float *data;
    ///     cudaMallocManaged(&data, 256 * sizeof(float));
    ///     clear<<<1, 256>>>(data);
    ///     cudaFree(data);
    /// }
    /// ```
    pub const HOST_POINTER_IN_KERNEL = ("host-pointer-in-kernel", "host", Warning);
}

declare_rule! {
    /// Host code reads or writes device memory through its pointer.
    ///
    /// What `cudaMalloc` and `sycl::malloc_device` return is an address on the device. Touching it
    /// on the host crashes, except on a device that happens to share the host's memory.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// float first() {
    ///     float *data;
    ///     cudaMalloc(&data, sizeof(float));
    ///     return data[0];
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Copy it to or from the host, or use managed or shared memory.
    ///
    /// ```cuda
    /// float first() {
    ///     float *data, value;
    ///     cudaMalloc(&data, sizeof(float));
    ///     cudaMemcpy(&value, data, sizeof(float), cudaMemcpyDeviceToHost);
    ///     cudaFree(data);
    ///     return value;
    /// }
    /// ```
    pub const DEVICE_POINTER_ON_HOST = ("device-pointer-on-host", "host", Warning);
}

pub fn in_kernel(
    context: &Context,
    at: Span,
    allocation: &Allocation,
    receiver: Receiver,
) -> Option<Finding> {
    if gpulint_library::queries::SYSTEM_MEMORY
        .iter()
        .any(|query| context.source.text.contains(query))
        || context.source.pragmas.iter().any(maps_memory)
    {
        return None;
    }
    let (text, source) = (context.quote(at), &allocation.source);
    let message = match receiver {
        Receiver::Parameter => {
            format!("the kernel is given `{text}`, which is host memory from {source}")
        }
        Receiver::Capture => {
            format!("the kernel uses `{text}`, which is host memory from {source}")
        }
        Receiver::Held => {
            format!("the kernel follows a pointer in `{text}` to host memory from {source}")
        }
        Receiver::Library(name) => {
            format!("`{name}` is given `{text}`, which is host memory from {source}")
        }
    };
    let help = match (receiver, context.is(Language::Cuda)) {
        (Receiver::Held, _) => {
            "the copy includes the pointer but not the data behind it: copy that to the device too"
        }
        (_, true) => {
            "pass a copy in memory from `cudaMalloc`, or allocate it with `cudaMallocManaged`"
        }
        (_, false) => {
            "allocate it with `sycl::malloc_device` or `sycl::malloc_shared`, or use a buffer"
        }
    };
    Some(
        with_allocation(
            context,
            crossing(context, &HOST_POINTER_IN_KERNEL, at, message),
            allocation,
        )
        .with_help(help),
    )
}

/// OpenMP and OpenACC can put a device's address in a pointer's place, or share all memory.
fn maps_memory(pragma: &Pragma) -> bool {
    ["use_device", "unified_shared_memory"].iter().any(|clause| pragma.text.contains(clause))
}

/// Much HIP is written for GPUs on which either side reaches the other's memory.
fn crossing(context: &Context, rule: &RuleInfo, at: Span, message: String) -> Finding {
    let mut targets = context.audience.all_targets.iter();
    match context.is(Language::Hip) && !targets.any(|it| it.lacks(feature::UNIFIED_MEMORY)) {
        true => {
            let message =
                format!("{message}; this works only where the system unifies their memory");
            context.finding(rule, at, message).with_severity(Severity::Info)
        }
        false => context.finding(rule, at, message),
    }
}

pub fn symbol_in_kernel(context: &Context, at: Span) -> Finding {
    let message = format!(
        "the kernel is given `{}`, which in host code is not the variable's address on the device",
        context.quote(at)
    );
    context.finding(&HOST_POINTER_IN_KERNEL, at, message).with_help(
        "name the variable in the kernel, or get its address from `cudaGetSymbolAddress`",
    )
}

pub fn function_in_kernel(context: &Context, at: Span) -> Finding {
    let message = format!(
        "the kernel is given `{}`, which in host code is not the function's address on the device",
        context.quote(at)
    );
    context.finding(&HOST_POINTER_IN_KERNEL, at, message).with_help("make it a template argument, or copy its address from a `__device__` pointer with `cudaMemcpyFromSymbol`")
}

pub fn on_host(context: &Context, at: Span, allocation: &Allocation) -> Finding {
    let message = format!(
        "the host touches `{}`, which is device memory from {}",
        context.quote(at),
        allocation.source
    );
    let help = match context.is(Language::Cuda) {
        true => "copy it with `cudaMemcpy`, or allocate it with `cudaMallocManaged`",
        false => "copy it with the queue's `memcpy`, or allocate it with `sycl::malloc_shared`",
    };
    with_allocation(context, crossing(context, &DEVICE_POINTER_ON_HOST, at, message), allocation)
        .with_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Snippet, cuda, sycl};

    fn host(body: &str) -> Snippet {
        cuda(&format!(
            "__global__ void k(int *p) {{ p[0] = 1; }}
            int *upload() {{ int *p; cudaMalloc((void **)&p, 64); return p; }}
            void start(int *p) {{ k<<<1, 1>>>(p); }}
            void run(int n) {{ {body} }}"
        ))
    }

    #[test]
    fn every_kind_of_host_memory_is_found() {
        for body in [
            "int *p = (int *)malloc(64); k<<<1, 1>>>(«p + 2»);",
            "int a[4]; k<<<1, 1>>>(«a»);",
            "int one; k<<<1, 1>>>(«&one»);",
            "auto owner = std::make_unique<int[]>(4); k<<<1, 1>>>(«owner.get()»);",
            "struct Job { int *in; Job() { in = new int[4]; } } job; k<<<1, 1>>>(«job.in»);",
            "std::vector<int> v(4); k<<<1, 1>>>(«&v[0]»);",
            "struct { int *in; } job; job.in = new int[4]; k<<<1, 1>>>(«job.in»);",
        ] {
            host(body).check(&HOST_POINTER_IN_KERNEL);
        }
        sycl("void f(sycl::queue &q) { int *p = new int[4]; q.single_task([=] { «p»[0] = 1; }); }")
            .check(&HOST_POINTER_IN_KERNEL);
    }

    #[test]
    fn globals_and_fields_are_followed() {
        cuda("struct Job { int *in, *unused; }; Job job; __global__ void k(Job j) { j.in[0] = 1; }
            void prepare() { job.in = (int *)malloc(4); } void run() { prepare(); k<<<1, 1>>>(«job»); }
            void other() { cudaMalloc(&job.in, 4); job.unused = new int; k<<<1, 1>>>(job); }").check(&HOST_POINTER_IN_KERNEL);
    }

    #[test]
    fn memory_that_a_device_may_reach_is_clean() {
        for body in [
            "start(upload());",
            "int *p; cudaMallocHost(&p, 64); k<<<1, 1>>>(p);",
            "int *p = new int[4]; cudaHostRegister(p, 16, 0); k<<<1, 1>>>(p);",
            "int *p = new int[4]; if (n) p = upload(); k<<<1, 1>>>(p);",
            "int *p = new int[4]; replace(&p); k<<<1, 1>>>(p);",
        ] {
            host(body).check(&HOST_POINTER_IN_KERNEL);
        }
    }

    #[test]
    fn a_reference_parameter_takes_device_memory_unread() {
        let check = |parameter: &str, argument: &str| {
            cuda(&format!("__global__ void k({parameter} key, int *p) {{ *p = key; }}
                void f(int *p) {{ int *key; cudaMalloc(&key, 4); k<<<1, 1>>>({argument}, p); cudaFree(key); }}"))
            .check(&DEVICE_POINTER_ON_HOST)
        };
        check("const int &", "*key");
        check("int", "«*key»");
    }

    #[test]
    fn an_array_of_tensors_is_not_their_memory() {
        cuda("__global__ void k(float *p) { *p = 0; }
            void f(int i) { at::Tensor t[2]; t[0] = at::zeros({4}); k<<<1, 1>>>(t[i].data_ptr<float>()); }")
        .check(&HOST_POINTER_IN_KERNEL);
    }

    #[test]
    fn device_memory_may_be_pointed_into_and_not_touched() {
        host("int *p = upload(); «p[1]» = 0; n = «*p»; memset(«p», 0, 4);")
            .check(&DEVICE_POINTER_ON_HOST);
        host("int *p = upload(); start(&p[1]); n = sizeof(*p);").check(&DEVICE_POINTER_ON_HOST);
    }

    #[test]
    fn a_helper_is_not_blamed_for_a_mode_that_its_caller_does_not_choose() {
        let check = |helper: &str, call: &str| {
            cuda(&format!(
                "__global__ void k(int *p) {{ p[0] = 1; }}
                void fill(int *p, int mode, int n) {{ {helper} }}
                void run(int mode, int n) {{ int *p = (int *)malloc(64); {call} }}"
            ))
            .check(&HOST_POINTER_IN_KERNEL);
        };
        check("switch (mode) { case 1: k<<<1, 1>>>(p); }", "fill(p, 0, n);");
        check("if (mode == 1) k<<<1, 1>>>(p);", "fill(p, mode, n);");
        check("if (mode == 0) return; k<<<1, 1>>>(p);", "fill(p, mode, n);");
        check("if (mode == 1) k<<<1, 1>>>(«p»);", "fill(p, 1, n);");
        check("if (n > 0) k<<<1, 1>>>(«p»);", "fill(p, mode, n);");
    }

    #[test]
    fn symbols_and_references_have_host_addresses() {
        cuda(
            "__device__ int flag, table[4]; __managed__ int both;
            __global__ void k(int *p) { *p = 1; }
            __global__ void bound(int &n) { n = 1; }
            struct Negate {}; __global__ void apply(const Negate &op) {}
            void run(int *p) {
                int n = 0; Negate op; apply<<<1, 1>>>(op);
                k<<<1, 1>>>(«&flag»); k<<<1, 1>>>(«table»); k<<<1, 1>>>(&both);
                bound<<<1, 1>>>(«n»); bound<<<1, 1>>>(*p); bound<<<1, 1>>>(both);
            }",
        )
        .check(&HOST_POINTER_IN_KERNEL);
    }

    #[test]
    fn a_copy_leaves_behind_what_its_pointers_point_at() {
        let check = |body: &str| {
            cuda(
                &format!(
                    "struct Row {{ int n; int *cells; }};
            __global__ void one(Row *r) {{ r->cells[0] = 1; }}
            __global__ void count(Row *r) {{ r->n = 1; }}
            __global__ void table(int **t) {{ t[0][0] = 1; }}
            void run(int *on_device) {{ Row h, *d; int *rows[4], **t; {body} }}"
                )
                .replace("UP", "cudaMemcpyHostToDevice"),
            )
            .check(&HOST_POINTER_IN_KERNEL)
        };
        let copied = "h.cells = new int[4]; cudaMalloc(&d, 16); cudaMemcpy(d, &h, 16, UP);";
        check(&format!("{copied} one<<<1, 1>>>(«d»);"));
        check(&format!("{copied} count<<<1, 1>>>(d);"));
        check(&format!("{copied} cudaMemcpy(&d->cells, &on_device, 8, UP); one<<<1, 1>>>(d);"));
        let managed = "cudaMallocManaged(&d, 16); d->cells = new int[4];";
        check(&format!("{managed} one<<<1, 1>>>(«d»);"));
        check(&format!("{managed} d->cells = on_device; one<<<1, 1>>>(d);"));
        check(&format!("{managed} cudaMalloc(&d->cells, 16); one<<<1, 1>>>(d);"));
        let rest = "cudaMalloc(&t, 32); cudaMemcpy(t, rows, 32, UP); table<<<1, 1>>>";
        check(&format!("for (int i = 0; i < 4; i++) rows[i] = new int[4]; {rest}(«t»);"));
        check(&format!("for (int i = 0; i < 4; i++) cudaMalloc(&rows[i], 16); {rest}(t);"));
    }

    #[test]
    fn objects_lambdas_and_functions_are_on_the_host_too() {
        cuda(
            "struct Plain { int n; }; struct Own { int n; void *operator new(size_t); };
            template <class T> __global__ void k(T *p) { p->n = 1; }
            template <class F> __global__ void call(F f) { f(1); }
            __device__ void step(int) {}
            void run() {
                Plain *plain = new Plain; Own *own = new Own; int *p = new int[2];
                k<<<1, 1>>>(«plain»); k<<<1, 1>>>(own);
                call<<<1, 1>>>([=] __device__(int i) { «p»[i] = 0; });
                void (*chosen)(int); chosen = &step; call<<<1, 1>>>(«chosen»);
            }",
        )
        .check(&HOST_POINTER_IN_KERNEL);
    }

    #[test]
    fn libraries_have_sides_of_their_own() {
        let check = |call: &str| {
            host(&format!("float *h = new float[n], a; {call}")).check(&HOST_POINTER_IN_KERNEL)
        };
        check("cudaMemset(«h», 0, 4);");
        check("cublasSscal(handle, n, &a, «h», 1);");
        check("cublasSnrm2(handle, n, x, 1, h); cublasSetVector(n, 4, h, 1, x, 1);");
        host("int *p = upload(); thrust::sort(«p», p + n);").check(&DEVICE_POINTER_ON_HOST);
        host("int *p = upload(); thrust::sort(thrust::device, p, p + n);")
            .check(&DEVICE_POINTER_ON_HOST);
    }

    #[test]
    fn sycl_kernels_get_pointers_from_records_and_reductions() {
        let check = |body: &str| {
            sycl(&format!(
                "struct Fill {{ int *p; void operator()() const {{ p[0] = 1; }} }};
            void f(sycl::queue &q) {{ int h[4]; {body} }}"
            ))
            .check(&HOST_POINTER_IN_KERNEL)
        };
        check("Fill fill{h}; q.single_task(«fill»);");
        check("Fill fill{sycl::malloc_device<int>(4, q)}; q.single_task(fill);");
        check("Fill fill; fill.p = h; q.single_task([=] { «fill».p[0] = 1; });");
        check(
            "q.parallel_for(4, «sycl::reduction(h, sycl::plus<>())», [=](sycl::id<1>, auto &sum) {});",
        );
    }

    #[test]
    fn what_only_ever_holds_device_memory_does_so_everywhere() {
        let check = |text: &str| cuda(text).check(&DEVICE_POINTER_ON_HOST);
        let global = "int *all; void prepare() { cudaMalloc(&all, 4); }";
        check(&format!("{global} int first() {{ return «all[0]»; }}"));
        check(&format!(
            "{global} void other(int *h) {{ all = h; }} int first() {{ return all[0]; }}"
        ));
        check(&format!(
            "{global} void other() {{ replace(all); }} int first() {{ return all[0]; }}"
        ));
        let class = |rest: &str| {
            format!("struct Image {{ int *p; Image() {{ cudaMalloc(&p, 4); }} {rest} }};")
        };
        check(&class("int first() { return «p[0]»; }"));
        check(&class("__host__ __device__ int first() { return p[0]; }"));
        check(&class("Image(int *h) : p(h) {} int first() { return p[0]; }"));
        host("thrust::device_vector<int> v(4); int *p = thrust::raw_pointer_cast(v.data()); n = v[0] + «p[0]»;").check(&DEVICE_POINTER_ON_HOST);
    }

    #[test]
    fn a_pragma_may_put_a_device_address_in_place() {
        host("int *p = new int[4];\n#pragma acc host_data use_device(p)\n{ k<<<1, 1>>>(p); }")
            .check(&HOST_POINTER_IN_KERNEL);
    }

    #[test]
    fn a_pragma_may_move_a_loop_to_the_device() {
        host("int *d = upload();\n#pragma acc parallel loop deviceptr(d)\nfor (int i = 0; i < n; i++) d[i] = 0;")
            .check(&DEVICE_POINTER_ON_HOST);
    }

    #[test]
    fn a_flag_in_an_object_chooses_what_its_method_does() {
        let program = |method: &str, flag: &str| {
            let code = format!(
                "struct Table {{ int *slots; int place;
                    void create(int where) {{ place = where;
                        if (where == 1) cudaMalloc(&slots, 64); else cudaMallocManaged(&slots, 64); }}
                    void clear() {{ {method} }} }};
                int main() {{ Table t; t.create(1); {flag} t.clear(); }}"
            );
            crate::testing::cuda(&code).check(&DEVICE_POINTER_ON_HOST)
        };
        program("if (place != 1) slots[0] = 0;", "");
        program("if (place == 1) «slots[0]» = 0;", "");
        program("if (place != 1) slots[0] = 0;", "unseen();");
        program("switch (place) { case 0: slots[0] = 0; break; case 1: break; }", "");
        program("switch (place) { case 0: break; case 1: «slots[0]» = 0; }", "");
    }

    #[test]
    fn a_smart_pointer_with_a_deleter_holds_its_memory_until_it_is_reset() {
        let check = |body: &str| {
            crate::testing::cuda(&format!(
                "float f() {{ float *p; cudaMalloc(&p, 4); std::shared_ptr<float> owner(p, cudaFree); {body} }}"
            ))
            .check(&DEVICE_POINTER_ON_HOST)
        };
        check("return «owner.get()[0]»;");
        check("owner.reset(new float); return owner.get()[0];");
        check("replace(owner); return owner.get()[0];");
    }
}
