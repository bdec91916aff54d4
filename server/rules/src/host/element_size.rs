//! Sizes in bytes that take `sizeof` a smaller type than the memory's elements have.

use super::transfer_size::TRANSFER_SIZE;
use crate::{Check, Context};
use gpulint_base::Finding;
use gpulint_library::{Host, Place};
use gpulint_model::{BinaryOp, Call, Expr, ExprKind, Model, Type};

pub const CHECK: Check = Check { rules: &[TRANSFER_SIZE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if !context.audience.is_host {
        return;
    }
    let model = context.model;
    for body in context.live().all() {
        for (_, call) in body.calls() {
            if let Some((size, element)) = size_and_element(model, call)
                && let Some([given, needed]) = shortfall(model, size, element)
            {
                let message = format!(
                    "`{}` allows {given} bytes for each element, but an element takes {needed}",
                    context.quote(size.span)
                );
                let finding = context.finding_in(&TRANSFER_SIZE, body.id, size.span, message);
                findings.push(finding.with_help("use `sizeof` the element's own type"));
            }
        }
    }
}

fn size_and_element<'a>(model: &Model, call: &'a Call) -> Option<(&'a Expr, &'a Type)> {
    let element = |index: usize| call.arguments.get(index)?.without_casts().ty.pointee();
    let of_copy = |destination, source: Option<usize>| {
        let own = element(destination)?;
        let agrees = |it| element(it).is_some_and(|it| model.size_of(it) == model.size_of(own));
        Some((call.arguments.get(2)?, own)).filter(|_| source.is_none_or(agrees))
    };
    match call.host_effect()? {
        Host::Allocates(it) if it.is_indirect && it.place != Place::Host => {
            Some((call.arguments.get(it.size?)?, element(0)?.pointee()?))
        }
        Host::Copies => of_copy(0, Some(1)),
        Host::Fills => of_copy(0, None),
        Host::Transfers { source, destination, counts_bytes: true } => of_copy(destination, source),
        _ => None,
    }
}

/// The bytes that a product gives each element, and those that one takes.
fn shortfall(model: &Model, size: &Expr, element: &Type) -> Option<[u64; 2]> {
    let mut factors = Vec::new();
    add_factors(model, size, &mut factors);
    let mut measured = factors.iter().filter_map(|it| match &it.kind {
        ExprKind::SizeOf(ty) => Some(ty),
        _ => None,
    });
    let (Some(ty), None) = (measured.next(), measured.next()) else { return None };
    let is_pointer = |ty: &Type| matches!(ty, Type::Pointer(..));
    // A vector or a record is often measured by its parts, and anything in bytes.
    let is_scalar = |ty: &Type| ty.is_arithmetic() || is_pointer(ty);
    let (given, needed) = (model.size_of(ty)?, model.size_of(element)?);
    let counts = factors.iter().filter(|it| !matches!(it.kind, ExprKind::SizeOf(_)));
    let makes_up = |it: &&Expr| it.constant == Some((needed / given).into());
    ((is_pointer(ty) || is_scalar(ty) && is_scalar(element))
        && (2..needed).contains(&given)
        && !counts.copied().any(|it| makes_up(&it)))
    .then_some([given, needed])
}

fn add_factors<'a>(model: &'a Model, expr: &'a Expr, factors: &mut Vec<&'a Expr>) {
    let expr = model.definition_of(expr).without_casts();
    match &expr.kind {
        ExprKind::Binary(BinaryOp::Mul, left, right) => {
            [left, right].into_iter().for_each(|it| add_factors(model, it, factors))
        }
        _ => factors.push(expr),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cuda;

    fn check(body: &str) {
        cuda(&format!(
            "struct Big {{ double a, b; }};
            struct S {{ double *d, *h; float *f, **rows; float3 *v; Big *big; void run(int n) {{ {body} }} }};"
        ))
        .check(&TRANSFER_SIZE);
    }

    #[test]
    fn a_smaller_type_leaves_the_memory_short() {
        check("cudaMalloc((void **)&d, «n * sizeof(float)»);");
        check("size_t bytes = sizeof(int) * n; cudaMemcpy(d, h, «bytes», cudaMemcpyDefault);");
        check("cudaMalloc(&rows, «n * sizeof(float)»);");
        check("cudaMalloc(&big, «n * sizeof(big)»);");
    }

    #[test]
    fn parts_and_other_views_of_the_memory_are_clean() {
        check("cudaMalloc(&d, 2 * n * sizeof(float)); cudaMalloc(&f, n * sizeof(char));");
        check("cudaMalloc(&v, n * sizeof(float)); cudaMalloc(&f, n * sizeof(double));");
        check("cudaMemcpy(d, f, n * sizeof(float), cudaMemcpyDefault);");
    }
}
