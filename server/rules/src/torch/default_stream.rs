use super::tensors::{Extension, Launch};
use crate::host::ignored_stream::{is_on_default_stream, launch_on};
use gpulint_base::{Finding, declare_rule};
use gpulint_model::Expr;

declare_rule! {
    /// A PyTorch extension launches a kernel on the default stream.
    ///
    /// PyTorch runs its own kernels on its current stream. Inside `torch.cuda.stream`, and while a
    /// CUDA graph is captured, that is not the default stream and does not synchronise with it. The
    /// kernel then reads tensors that are not ready, or its results are read too early, with no
    /// error. Each file gets one finding, which lists its other launches.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// #include <ATen/cuda/CUDAContext.h>
    /// __global__ void clear(float *out) { out[0] = 0; }
    /// void run(at::Tensor out) { clear<<<1, 1>>>(out.data_ptr<float>()); }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Launch on the current stream.
    ///
    /// ```cuda
    /// #include <ATen/cuda/CUDAContext.h>
    /// __global__ void clear(float *out) { out[0] = 0; }
    /// void run(at::Tensor out) {
    ///     clear<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>(out.data_ptr<float>());
    /// }
    /// ```
    pub const RULE = ("torch-default-stream", "host", Warning);
}

const CURRENT_STREAM: &str = "at::cuda::getCurrentCUDAStream()";

pub fn check(extension: &Extension) -> Vec<Finding> {
    let waits =
        |it: &&Expr| it.as_call().and_then(|it| it.library_name()) == Some("cudaDeviceSynchronize");
    // A function that waits for the whole device orders the streams by itself.
    let entries = extension.entries.iter().filter(|entry| !entry.exprs.iter().any(waits));
    let is_default = |launch: &&Launch| is_on_default_stream(extension.model, launch.configuration);
    entries
        .flat_map(|entry| extension.launches_of(entry))
        .filter(is_default)
        .map(|it| finding(extension, it))
        .collect()
}

fn finding(Extension { context, .. }: &Extension, launch: &Launch) -> Finding {
    let message = "this launches on the default stream, so it is not ordered with the work on PyTorch's current stream";
    let is_declared = context.source.includes.iter().any(|it| it.name == "ATen/cuda/CUDAContext.h");
    let title = "Launch on the current stream";
    let fix =
        launch_on(context, launch.configuration, CURRENT_STREAM, title).filter(|_| is_declared);
    let help = format!("pass `{CURRENT_STREAM}` as the launch's fourth parameter");
    context.finding(&RULE, launch.call.name_span, message).with_help(help).with_fix(fix)
}
