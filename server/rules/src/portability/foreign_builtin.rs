use crate::live::Body;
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

/// Each vendor with a back end of its own, and how a message spells it.
const VENDORS: [(&str, &str); 3] = [("nvidia", "NVIDIA"), ("amd", "AMD"), ("intel", "Intel")];

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if context.is(Language::Cuda) || context.audience.targets.is_empty() {
        return;
    }
    for body in context.live().on_device() {
        for (vendor, title) in VENDORS {
            let uses = uses(body, vendor);
            let [(subject, span), others @ ..] = &uses[..] else { continue };
            findings.extend(context.on_each_device(|target| {
                target.filter(|target| target.vendor != vendor)?;
                let message =
                    format!("{subject} is {title}-only, and does not build for {{targets}}");
                let help = "choose the code by the back end's macro, with a fallback";
                let finding = context.finding_in(&RULE, body.id, *span, message).with_help(help);
                Some(finding.with_repeats(others.iter().map(|it| context.locate(it.1))))
            }));
        }
    }
}

fn uses(body: &Body, vendor: &str) -> Vec<(String, Span)> {
    let calls = body
        .library_calls()
        .filter(|(_, call)| call.builtin.is_some_and(|it| it.needs.vendor == Some(vendor)));
    let stmts = body.stmts.iter().filter(|_| vendor == "nvidia");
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
