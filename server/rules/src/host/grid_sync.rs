use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule};
use gpulint_model::{Call, Expr, ExprKind, FunctionId, Intrinsic, Span, StmtKind};

declare_rule! {
    /// A kernel that synchronises its whole grid is launched with `<<<...>>>`.
    ///
    /// Only a cooperative launch keeps all blocks running at once. After any other,
    /// `this_grid().sync()` stops the kernel with an error.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// #include <cooperative_groups.h>
    /// __global__ void step() { cooperative_groups::this_grid().sync(); }
    /// void run() { step<<<8, 128>>>(); }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Launch it with `cudaLaunchCooperativeKernel`, or split it in two at the barrier.
    ///
    /// ```cuda
    /// #include <cooperative_groups.h>
    /// __global__ void step() { cooperative_groups::this_grid().sync(); }
    /// void run() { cudaLaunchCooperativeKernel((void *)step, 8, 128, nullptr, 0, 0); }
    /// ```
    const RULE = ("grid-sync-needs-cooperative-launch", "synchronization", Warning);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    // The host's pass has no kernel's body.
    if !context.is(Language::Cuda)
        || !context.audience.is_device
        || !context.source.text.contains("this_grid")
    {
        return;
    }
    for expr in context.live().all().flat_map(|body| &body.exprs) {
        if let ExprKind::Launch { call, .. } = &expr.kind
            && let Some(kernel) = call.function().filter(|_| !call.is_uncertain)
            && let Some(barrier) = sure_grid_barrier(context, kernel)
        {
            let message = format!(
                "`{}` synchronises its grid, and this launch is not cooperative",
                context.model[kernel].name
            );
            let finding = context
                .finding(&RULE, call.name_span, message)
                .with_related(context.locate(barrier), "this stops the kernel");
            findings.push(finding.with_help("launch it with `cudaLaunchCooperativeKernel`"));
        }
    }
}

/// One that stands under an `if` may be meant for other launches.
fn sure_grid_barrier(context: &Context, kernel: FunctionId) -> Option<Span> {
    let body = context.live().body(kernel);
    let is_optional = |span: Span| {
        body.stmts.iter().any(|it| {
            matches!(it.kind, StmtKind::If { .. } | StmtKind::Switch { .. })
                && it.span.contains(span)
        })
    };
    let barriers = body.calls().filter(|(_, call)| is_grid_barrier(call));
    barriers.map(|(expr, _)| expr.span).find(|&span| !is_optional(span))
}

fn is_grid_barrier(call: &Call) -> bool {
    let is_grid = |group: &Expr| group.ty.library_name() == Some("cooperative_groups::grid_group");
    matches!(call.intrinsic, Some(Intrinsic::Barrier { .. }))
        && call.object.iter().chain(&call.arguments).any(is_grid)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::cuda_program;

    #[test]
    fn only_a_sure_barrier_of_the_grid_counts() {
        let check = |kernel: &str, name: &str| {
            cuda_program(
                "namespace cg = cooperative_groups;",
                &format!("auto grid = cg::this_grid(); {kernel}"),
                &format!("{name}<<<2, 32>>>(p);"),
            )
            .check(&RULE)
        };
        check("grid.sync();", "«k»");
        check("for (int i = 0; i < 2; i++) cg::sync(grid);", "«k»");
        check("p[grid.thread_rank()] = 0; cg::this_thread_block().sync();", "k");
        check("if (grid.is_valid()) grid.sync();", "k");
    }
}
