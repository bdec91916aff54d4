use crate::live::Body;
use crate::names::matches_any;
use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule};
use gpulint_model::{Span, StmtKind};

declare_rule! {
    /// Device code uses a compiler built-in or assembly that belongs to another vendor's GPUs.
    ///
    /// OpenCL C and SYCL are portable, but a back end's own built-ins and inline PTX are not. The
    /// build fails for every other back end.
    ///
    /// ## Example
    ///
    /// ```opencl --target intel-tgllp
    /// kernel void lanes(global uint *out) {
    ///     out[get_global_id(0)] = __builtin_amdgcn_mbcnt_lo(~0u, 0u);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Test the back end's macro, and write a fallback.
    ///
    /// ```opencl --target intel-tgllp
    /// kernel void lanes(global uint *out) {
    /// #ifdef __AMDGCN__
    ///     out[get_global_id(0)] = __builtin_amdgcn_mbcnt_lo(~0u, 0u);
    /// #else
    ///     out[get_global_id(0)] = get_local_id(0) % 32;
    /// #endif
    /// }
    /// ```
    const RULE = ("foreign-builtin", "portability", Error) rejected by OwnCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

struct BackEnd {
    vendor: &'static str,
    title: &'static str,
    functions: &'static str,
}

const NVPTX: BackEnd = BackEnd {
    vendor: "nvidia",
    title: "NVIDIA",
    functions: "__nvvm_* sycl::ext::oneapi::experimental::cuda::*",
};

const BACK_ENDS: [BackEnd; 3] = [
    NVPTX,
    BackEnd { vendor: "amd", title: "AMD", functions: "__builtin_amdgcn_* __ockl_* __ocml_*" },
    BackEnd {
        vendor: "intel",
        title: "Intel",
        functions: "__builtin_IB_* sycl::ext::intel::esimd::*",
    },
];

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if context.is(Language::Cuda) || context.audience.targets.is_empty() {
        return;
    }
    for body in context.live().on_device() {
        for back_end in &BACK_ENDS {
            let uses = uses(body, back_end);
            let [(subject, span), others @ ..] = &uses[..] else { continue };
            findings.extend(context.on_each_device(|target| {
                target.filter(|target| target.vendor != back_end.vendor)?;
                let title = back_end.title;
                let message =
                    format!("{subject} is {title}-only, and does not build for {{targets}}");
                let help = "choose the code by the back end's macro, with a fallback";
                let finding = context.finding_in(&RULE, body.id, *span, message).with_help(help);
                Some(finding.with_repeats(others.iter().map(|it| context.locate(it.1))))
            }));
        }
    }
}

fn uses(body: &Body, back_end: &BackEnd) -> Vec<(String, Span)> {
    let calls = body.library_calls().filter(|(name, _)| matches_any(back_end.functions, name));
    let stmts = body.stmts.iter().filter(|_| back_end.vendor == NVPTX.vendor);
    let ptx = stmts.filter(|it| matches!(&it.kind, StmtKind::Asm { text, .. } if is_ptx(text)));
    let calls = calls.map(|(name, call)| (format!("`{name}`"), call.name_span));
    calls.chain(ptx.map(|stmt| ("inline PTX".into(), stmt.span))).collect()
}

/// Only PTX ends an instruction's name with its type.
fn is_ptx(assembly: &str) -> bool {
    let types = [".b32", ".b64", ".u32", ".u64", ".s32", ".s64", ".f32", ".f64"];
    assembly.split_whitespace().any(|word| types.iter().any(|ty| word.ends_with(ty)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::{device, sycl_task};
    use crate::testing::opencl;
    use gpulint_base::Target;

    #[test]
    fn only_the_vendor_has_its_built_ins() {
        let amd = || Target { vendor: "amd".into(), ..device("t", &[]) };
        let body = "*p = __builtin_amdgcn_readfirstlane(*p) + «__nvvm_read_ptx_sreg_laneid»();";
        sycl_task("", body).with_target(amd()).check(&RULE);
        let code = r#"kernel void k(uint x) { asm("s_nop 0"); «asm("mov.u32 %0, %%laneid;" : "=r"(x));» }"#;
        opencl(code).with_target(amd()).check(&RULE);
    }
}
