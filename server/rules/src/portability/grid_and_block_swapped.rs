use super::limits::{MOST_THREADS, grouped, least_total};
use crate::{Check, Context};
use gpulint_base::{Edit, Finding, Fix, Safety, Severity, declare_rule};
use gpulint_library::{Effect, Operation};
use gpulint_model::{BinaryOp, Expr, ExprKind, Extent, Launch, Model};

declare_rule! {
    /// A launch gives the block first and the grid second.
    ///
    /// The first size between `<<<` and `>>>` is the number of blocks. With the two swapped a
    /// kernel often works on small inputs, and stops launching once the second size passes 1,024.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void fill(int *values, int n) {
    ///     int i = blockIdx.x * blockDim.x + threadIdx.x;
    ///     if (i < n) values[i] = 1;
    /// }
    ///
    /// void run(int *values, int n) {
    ///     fill<<<256, (n + 255) / 256>>>(values, n);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Give the number of blocks first.
    ///
    /// ```cuda
    /// __global__ void fill(int *values, int n) {
    ///     int i = blockIdx.x * blockDim.x + threadIdx.x;
    ///     if (i < n) values[i] = 1;
    /// }
    ///
    /// void run(int *values, int n) {
    ///     fill<<<(n + 255) / 256, 256>>>(values, n);
    /// }
    /// ```
    const RULE = ("grid-and-block-swapped", "host", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    for launch in context.live().launches().filter(|launch| is_swapped(context, launch)) {
        let (Some(grid), Some(block)) = (launch.groups, launch.group_size) else { continue };
        let (severity, effect) = match is_too_large(&block) {
            true => (Severity::Error, format!("this asks for {}", grouped(least_total(&block)))),
            false => (Severity::Warning, "a large input will ask for more".into()),
        };
        let message = format!(
            "the grid and the block look swapped: the limit is 1,024 threads a block, and {effect}"
        );
        let finding = context.finding_in(&RULE, launch.host, grid.span.to(block.span), message);
        let finding = finding.with_severity(severity).with_help("give the number of blocks first");
        findings.push(finding.with_fix(swap(context, &grid, &block)));
    }
}

fn is_too_large(block: &Extent) -> bool {
    least_total(block) > MOST_THREADS
}

/// The grid would make a usual block, and the block was worked out as a grid is.
pub fn is_swapped(context: &Context, launch: &Launch) -> bool {
    let (Some(grid), Some(block)) = (launch.groups, launch.group_size) else { return false };
    let is_usual = grid.total().is_some_and(|it| it >= 32 && it % 32 == 0) && !is_too_large(&grid);
    if !is_usual || (block.total().is_some() && !is_too_large(&block)) {
        return false;
    }
    let mut exprs = context.live().body(launch.host).exprs.iter();
    let written = exprs.find(|expr| expr.span == block.span);
    let divisor = written.and_then(|it| divisor_of(context.model, it, is_too_large(&block)));
    divisor.is_some() && divisor == grid.axes[0].map(i128::from)
}

/// What the first axis is divided by. Unless `is_any_division`, the division must round up.
fn divisor_of(model: &Model, size: &Expr, is_any_division: bool) -> Option<i128> {
    match &model.definition_of(size).without_casts().kind {
        ExprKind::Construct { arguments, .. } => {
            divisor_of(model, arguments.first()?, is_any_division)
        }
        ExprKind::Binary(BinaryOp::Add, quotient, one) if one.constant == Some(1) => {
            divisor_of(model, quotient, true)
        }
        ExprKind::Binary(BinaryOp::Div, dividend, divisor) => {
            let is_padded =
                matches!(dividend.kind, ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..));
            model.value_of(divisor.without_casts()).filter(|_| is_any_division || is_padded)
        }
        ExprKind::Call(call) => match (call.function(), &call.arguments[..]) {
            (Some(helper), [_, divisor]) => {
                let is_division =
                    |it: &Expr| matches!(it.kind, ExprKind::Binary(BinaryOp::Div, ..));
                model.value_of(divisor).filter(|_| {
                    model
                        .only_result(helper)
                        .is_some_and(|result| model.any_part(result, is_division))
                })
            }
            (None, [quotient]) if call.effect() == Effect::Computes(Operation::Ceil) => {
                divisor_of(model, quotient, true)
            }
            _ => None,
        },
        _ => None,
    }
}

fn swap(context: &Context, grid: &Extent, block: &Extent) -> Option<Fix> {
    let (first, second) = (context.locate(grid.span), context.locate(block.span));
    let are_apart = first.file == second.file && first.range.end < second.range.start;
    let edits = vec![Edit::new(first.clone(), second.text()), Edit::new(second, first.text())];
    are_apart.then(|| Fix {
        title: "Swap the grid and the block".into(),
        safety: Safety::Unsafe,
        edits,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::cuda_program;

    #[test]
    fn a_known_size_is_an_error_and_the_fix_swaps() {
        let host = "dim3 a(16, 16), b(1024 / a.x, 768 / a.y); k<<<«a, b»>>>(p);";
        assert_eq!(cuda_program("", "", host).check(&RULE)[0].severity, Severity::Error);
        assert!(cuda_program("", "", host).fix(&RULE).contains("k<<<b, a>>>"));
    }

    #[test]
    fn a_size_that_grows_with_the_input_is_a_warning() {
        let helper = "int tiles(int n, int size) { return (n + size - 1) / size; }";
        let host = "int t = 256; k<<<«t, (n + t - 1) / t»>>>(p); k<<<«t, tiles(n, t)»>>>(p);
            k<<<«t, n / t + 1»>>>(p);";
        assert_eq!(cuda_program(helper, "", host).check(&RULE)[0].severity, Severity::Warning);
    }

    #[test]
    fn a_fixed_number_of_blocks_is_clean() {
        let host =
            "k<<<64, n / 64>>>(p); k<<<4, (n + 3) / 4>>>(p); k<<<128, (999 + 127) / 128>>>(p);
            k<<<256, n>>>(p); k<<<64, 2048>>>(p);";
        cuda_program("", "", host).check(&RULE);
    }
}
