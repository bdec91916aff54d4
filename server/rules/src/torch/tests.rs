use super::*;
use crate::testing::{Snippet, cuda};

const KERNELS: &str = "template <class T> __global__ void k(T *p) { p[threadIdx.x] = 1; }
__global__ void sum(float *p) { atomicAdd(p + threadIdx.x, 1); }
__global__ void set_and_sum(float *p) { p[threadIdx.x] = 0; p[threadIdx.x] += 1; }
__global__ void narrow(int n) { for (int i = 0; i < n; ++i) {} }";

fn extension(body: &str) -> Snippet {
    cuda(&format!(
        "#include <ATen/cuda/CUDAContext.h>\n{KERNELS}\nvoid run(at::Tensor x, cudaStream_t s) {{ {body} }}"
    ))
}

fn dispatch(before: &str, inside: &str) -> Snippet {
    extension(&format!(
        "{before}; AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), \"run\", ([&] {{ {inside}; }}));"
    ))
}

#[test]
fn a_dispatch_instantiates_its_lambda_for_each_type() {
    let snippet = extension(
        "AT_DISPATCH_FLOATING_TYPES_AND(at::kBFloat16, x.type(), \"\", [&] { k<<<1, 1>>>(x.data_ptr<scalar_t>()); });",
    );
    let analysis = snippet.analysis();
    let model = &analysis.passes[0].model;
    let names: Vec<_> =
        model.kernels().filter(|it| it.1.name == "k").map(|it| model.function_name(it.0)).collect();
    assert_eq!(names, ["k<float>", "k<double>", "k<at::BFloat16>"]);
}

#[test]
fn a_launch_needs_a_stream_unless_the_function_waits_for_the_device() {
    let rule = &default_stream::RULE;
    assert!(
        extension("«k»<<<1, 1>>>(x.data_ptr<int>());")
            .fix(rule)
            .contains("<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>")
    );
    extension("«k»<<<1, 1, 0, nullptr>>>(x.data_ptr<int>());").check(rule);
    assert_eq!(
        dispatch("", "«k»<<<1, 1>>>(x.data_ptr<scalar_t>()); narrow<<<1, 1>>>(1)").check(rule)[0]
            .repeats
            .len(),
        1
    );
    extension("k<<<1, 1, 0, s>>>(x.data_ptr<int>());").check(rule);
    extension("k<<<1, 1>>>(x.data_ptr<int>()); cudaDeviceSynchronize();").check(rule);
    cuda("__global__ void k() {} struct Tensor; void run(Tensor *t) { k<<<1, 1>>>(); }")
        .check(rule);
}

#[test]
fn an_element_type_follows_the_tensor_that_it_was_made_from() {
    let check = |before: &str, inside: &str| dispatch(before, inside).check(&element_type::RULE);
    let findings = check("auto y = at::zeros_like(x.contiguous())", "y.«data_ptr»<float>()");
    assert!(
        findings[0].message.starts_with("when the dispatched type is `double`"),
        "{findings:?}"
    );
    check("auto y = x.new_empty({1})", "y.«packed_accessor32»<float, 1>()");
    check(
        "auto o = torch::dtype(torch::kInt64).device(x.device()); auto y = torch::ones(3, o)",
        "y.«data_ptr»<int>(); y.data_ptr<long>()",
    );
    check(
        "auto y = at::empty({1}, x.options().dtype(at::kFloat))",
        "y.«data_ptr»<scalar_t>(); y.data_ptr<float>()",
    );
    check(
        "auto y = at::empty_like(x)",
        "y.data_ptr<scalar_t>(); if (std::is_same<scalar_t, float>::value) y.data_ptr<float>()",
    );
    check("TORCH_CHECK(x.scalar_type() == at::kFloat)", "x.data_ptr<float>()");
    check("auto y = at::empty_like(x); y = y.to(at::kFloat)", "y.data_ptr<float>()");
}

#[test]
fn an_empty_tensor_may_be_added_to_once_it_is_written() {
    let check = |body: &str| extension(body).check(&uninitialized::RULE);
    check("auto y = «at::empty_like(x)»; y.size(0); sum<<<1, 1>>>(y.data_ptr<float>());");
    for written in
        ["y.zero_()", "k<<<1, 1>>>(y.data_ptr<float>())", "fill(y)", "auto z = y; z.zero_()"]
    {
        check(&format!(
            "auto y = at::empty_like(x); {written}; sum<<<1, 1>>>(y.data_ptr<float>());"
        ));
    }
    check("auto y = at::empty_like(x); set_and_sum<<<1, 1>>>(y.data_ptr<float>());");
}
